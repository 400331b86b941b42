/* Tells a slow drive from a shared limit and from noise. docs/model.md has the rules in words. */
#include <math.h>

#include "core/stats.h"
#include "report/survey.h"

/* One retested drive that is fine alone explains a node's shortfall down to this share. */
#define LONE_NOISE_LIMIT 0.8
/* Several drives under this share of their own rate alone did not all read low by chance. */
#define HELD_APART_LIMIT 0.75

/* What is typical of a node's drives of one model, from those that were measured alone. */
struct sample {
    bool taken;
    double rate; /* alone */
    double gain; /* alone over in the window */
};

/* The drive's rate by itself, made comparable with its rate in the window. */
static double reference_rate(const struct survey_drive *drive, enum io io, bool from_single)
{
    const struct drive_figures *figures = &drive->io[io];
    const json_t *reference = from_single ? figures->single : figures->alone;
    double rate = survey_rate(reference) / (double)drive->sharers;
    /* A short run that stayed in the write cache says nothing against a window that outran it. */
    double burst = doc_real(figures->jbod, "burst_bytes_per_second", 0);
    double sustained = survey_rate(figures->jbod);
    if (sustained < SHARED_LIMIT * burst && !doc_get(reference, "sustained_bytes_per_second"))
        rate = fmin(rate, fmax(sustained, rate * sustained / burst));
    return rate;
}

static bool retested(const struct survey_drive *drive)
{
    return doc_bool(drive->in_window, "retested");
}

static bool same_model(const struct survey_drive *a, const struct survey_drive *b)
{
    return a->model == b->model || text_equal(a->model, b->model);
}

static struct sample take_sample(const struct survey_node *node, const struct survey_drive *like,
                                 enum io io, bool with_retested)
{
    AUTO_FREE double *rates = xcalloc(node->drive_count, sizeof *rates);
    AUTO_FREE double *gains = xcalloc(node->drive_count, sizeof *gains);
    size_t count = 0;
    SURVEY_EACH_DRIVE(drive, node) {
        double alone = reference_rate(drive, io, node->controller[io].from_single);
        double together = survey_rate(drive->io[io].jbod);
        if (alone > 0 && together > 0 && same_model(drive, like) &&
            (with_retested || !retested(drive))) {
            rates[count] = alone;
            gains[count++] = alone / together;
        }
    }
    return (struct sample){true, stats_median(rates, count), stats_median(gains, count)};
}

/* One for each drive. Suspects are not typical, so they count only where there is nothing else. */
static struct sample *take_samples(const struct survey_node *node, enum io io)
{
    struct sample *samples = xcalloc(node->drive_count + 1, sizeof *samples);
    for (size_t i = 0; i < node->drive_count; i++) {
        if (samples[i].taken)
            continue;
        struct sample sample = take_sample(node, &node->drives[i], io, false);
        if (sample.rate <= 0)
            sample = take_sample(node, &node->drives[i], io, true);
        for (size_t j = i; j < node->drive_count; j++)
            if (same_model(&node->drives[i], &node->drives[j]))
                samples[j] = sample;
    }
    return samples;
}

static bool measured_alone(const struct survey_node *node, enum io io)
{
    SURVEY_EACH_DRIVE(drive, node)
        if (drive->io[io].alone)
            return true;
    return false;
}

/* A window of small or scattered blocks is slower than dd for reasons of its own. */
static bool window_is_like_dd(const json_t *window)
{
    return !text_equal(doc_str(window, "pattern", NULL), "random") &&
           doc_real(window, "block_size", INFINITY) >= 1 << 20;
}

static double window_total(const struct survey_node *node, enum io io)
{
    const json_t *total = doc_get(node->jbod, io_keys[io]);
    double sum = 0;
    bool any_sustained = false;
    SURVEY_EACH_DRIVE(drive, node) {
        sum += survey_rate(drive->io[io].jbod);
        any_sustained |= doc_get(drive->io[io].jbod, "sustained_bytes_per_second") != NULL;
    }
    return any_sustained || survey_rate(total) <= 0 ? sum : survey_rate(total);
}

/* Some tools give a node's total and nothing about each drive. */
static void judge_bare_total(struct survey_node *node, enum io io)
{
    struct controller_figures *controller = &node->controller[io];
    bool all_known = true;
    SURVEY_EACH_DRIVE(drive, node) {
        controller->sum_alone += reference_rate(drive, io, true);
        all_known &= reference_rate(drive, io, true) > 0;
    }
    controller->bare = all_known;
    controller->limited = controller->from_single && node->drive_count > 1 &&
                          controller->total < SHARED_LIMIT * controller->sum_alone;
}

static void judge_controller(struct survey_node *node, enum io io, const struct sample *samples)
{
    struct controller_figures *controller = &node->controller[io];
    size_t busy = 0, held = 0, far_below = 0;
    SURVEY_EACH_DRIVE(drive, node) {
        const struct sample *sample = &samples[drive - node->drives];
        double together = survey_rate(drive->io[io].jbod);
        if (together <= 0)
            continue;
        double alone = reference_rate(drive, io, controller->from_single);
        far_below += drive->sharers == 1 && together < HELD_APART_LIMIT * alone;
        /* Scaled from its own figure, a slow drive adds little to the sum, as it should. */
        if (alone <= 0)
            alone = fmax(together, fmin(together * sample->gain, sample->rate));
        busy++;
        held += together < SHARED_LIMIT * alone;
        controller->sum_alone += alone;
    }
    if (!busy) {
        judge_bare_total(node, io);
        return;
    }
    double share = controller->total / controller->sum_alone;
    bool one_explains = held == 1 && (controller->from_single || share >= LONE_NOISE_LIMIT);
    bool one_device = node->drives[0].sharers == node->drive_count;
    controller->limited = busy > 1 && share < SHARED_LIMIT && !one_explains && !one_device;
    if (!controller->limited && !controller->from_single && far_below > 1)
        controller->held_apart = far_below;
}

static void rate_drive(const struct survey_node *node, struct survey_drive *drive, enum io io,
                       const struct sample *sample, double floor)
{
    const struct controller_figures *controller = &node->controller[io];
    struct drive_figures *figures = &drive->io[io];
    double together = survey_rate(figures->jbod);
    if (together <= 0) {
        figures->rate = survey_rate(figures->single) / (double)drive->sharers;
    } else if (controller->limited) {
        double alone = reference_rate(drive, io, controller->from_single);
        figures->rate = fmax(together, alone > 0 ? alone : sample->rate);
        figures->suspect = together * sample->gain < floor * sample->rate;
    } else {
        double alone = reference_rate(drive, io, false);
        bool second_look = retested(drive) || together < floor * alone;
        figures->rate = second_look ? fmax(together, alone) : together;
    }
}

static void rate_node(struct survey_node *node, enum io io, double floor, bool trust_single)
{
    struct controller_figures *controller = &node->controller[io];
    controller->total = window_total(node, io);
    controller->from_single =
        trust_single && !measured_alone(node, io) && window_is_like_dd(node->jbod);
    AUTO_FREE struct sample *samples = take_samples(node, io);
    if (controller->total > 0)
        judge_controller(node, io, samples);
    SURVEY_EACH_DRIVE(drive, node)
        rate_drive(node, drive, io, &samples[drive - node->drives], floor);
}

/*
 * Peers are drives of one pool and model that were given the same test. Behind a limited
 * controller even a drive alone may be held back, so its peers are its neighbours only.
 */
static char *peer_group(const struct survey_node *node, const struct survey_drive *drive,
                        enum io io)
{
    const struct drive_figures *figures = &drive->io[io];
    return xasprintf("%zu/%d/%.0f/%.0f/%.0f/%s/%s/%s", drive->pool, figures->jbod != NULL,
                     doc_real(figures->test, "block_size", 0), doc_real(figures->test, "depth", 0),
                     figures->jbod ? doc_real(drive->in_window, "streams", 0) : 0,
                     doc_str(figures->test, "pattern", ""),
                     node->controller[io].limited ? node->host : "",
                     drive->model ? drive->model : "");
}

static void find_peers(struct survey *survey, enum io io)
{
    struct peers rates = {0}, alone = {0}, single = {0};
    SURVEY_EACH_NODE(node, survey) {
        struct controller_figures *controller = &node->controller[io];
        if (controller->bare && !node->drive_count)
            peers_add(&rates, xasprintf("totals/%zu", node->pool), controller->total,
                      &controller->peers);
        SURVEY_EACH_DRIVE(drive, node) {
            struct drive_figures *figures = &drive->io[io];
            if (figures->rate <= 0 || drive->sharers > 1)
                continue;
            bool own_figure = !controller->limited || !figures->jbod ||
                              reference_rate(drive, io, controller->from_single) > 0;
            if (own_figure)
                peers_add(&rates, peer_group(node, drive, io), figures->rate, &figures->peers);
            if (figures->alone)
                peers_add(&alone, peer_group(node, drive, io), survey_rate(figures->alone),
                          &figures->peers_alone);
            if (figures->single && controller->limited)
                peers_add(&single, peer_group(node, drive, io), survey_rate(figures->single),
                          &figures->peers_single);
        }
    }
    peers_compare(&rates);
    peers_compare(&alone);
    peers_compare(&single);
}

static void judge_drive(struct drive_figures *figures, double floor)
{
    /* Every drive gains a little alone, which must not carry a slow one over the line. */
    bool slow_twice = figures->alone && figures->jbod &&
                      survey_rate(figures->jbod) < floor * figures->peers.median &&
                      survey_rate(figures->alone) < floor * figures->peers_alone.median;
    figures->slow = slow_twice || figures->rate < floor * figures->peers.median;
    figures->suspect |=
        figures->slow || survey_rate(figures->single) < floor * figures->peers_single.median;
}

void survey_judge_drives(struct survey *survey, double floor, bool trust_single)
{
    for (enum io io = 0; io < IO_COUNT; io++) {
        SURVEY_EACH_NODE(node, survey)
            rate_node(node, io, floor, trust_single);
        find_peers(survey, io);
        SURVEY_EACH_NODE(node, survey)
            SURVEY_EACH_DRIVE(drive, node)
                judge_drive(&drive->io[io], floor);
    }
}
