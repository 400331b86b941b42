/* Tells a slow drive from a shared limit and from noise. docs/model.md has the rules in words. */
#include <math.h>

#include "core/stats.h"
#include "report/judge/fleet.h"

/* One retested drive that is fine alone explains a node's shortfall down to this share. */
#define LONE_NOISE_LIMIT 0.8
/* Several drives under this share of their own rate alone did not all read low by chance. */
#define HELD_APART_LIMIT 0.75
/* From this size on, a block costs a drive no more for each byte than dd's do. */
#define LARGE_BLOCK_BYTES (1 << 20)

/* The drive's rate by itself, made comparable with its rate in the window. */
static double reference_rate(const struct fleet_drive *drive, enum io io, bool from_single)
{
    const struct drive_rating *rating = &drive->io[io];
    const struct figure *reference = from_single ? rating->single : rating->alone;
    double rate = figure_rate(reference) / (double)drive->sharers;
    if (!reference || !rating->jbod || HAS(reference, sustained_bytes_per_second))
        return rate;
    /* A short run that stayed in the write cache says nothing against a window that outran it. */
    double burst = rating->jbod->burst_bytes_per_second, sustained = rating->together.rate;
    if (sustained < SHARED_LIMIT * burst)
        return fmin(rate, fmax(sustained, rate * sustained / burst));
    return rate;
}

static bool same_model(const struct fleet_drive *a, const struct fleet_drive *b)
{
    return a->model == b->model || text_equal(a->model, b->model);
}

/* Gives all drives of one model what is typical of them. False if none of them can tell. */
static bool find_typical(const struct fleet_node *node, const struct fleet_drive *like, enum io io,
                         bool with_retested)
{
    AUTO_FREE double *rates = xcalloc(node->drives.count, sizeof *rates);
    AUTO_FREE double *gains = xcalloc(node->drives.count, sizeof *gains);
    size_t count = 0;
    EACH(drive, node->drives) {
        double alone = reference_rate(drive, io, node->controller[io].from_single);
        double together = drive->io[io].together.rate;
        if (alone > 0 && together > 0 && same_model(drive, like) &&
            (with_retested || !drive->in_window->retested)) {
            rates[count] = alone;
            gains[count++] = alone / together;
        }
    }
    double alone = stats_median(rates, count), gain = stats_median(gains, count);
    EACH(drive, node->drives) {
        if (!same_model(drive, like))
            continue;
        drive->io[io].typical_alone = alone;
        drive->io[io].typical_gain = gain;
    }
    return count > 0;
}

static bool first_of_its_model(const struct fleet_node *node, const struct fleet_drive *like)
{
    size_t first = 0;
    while (!same_model(node->drives.items[first], like))
        first++;
    return node->drives.items[first] == like;
}

static bool measured_alone(const struct fleet_node *node, enum io io)
{
    EACH(drive, node->drives)
        if (drive->io[io].alone)
            return true;
    return false;
}

/* A window of small or scattered blocks is slower than dd for reasons of its own. */
static bool is_like_dd(const struct drive_method *window)
{
    return !text_equal(window->pattern, "random") &&
           (!HAS(window, block_size) || window->block_size >= LARGE_BLOCK_BYTES);
}

/*
 * The node's own total is a mean. It is too high where a drive outran its write cache, and too low
 * where a tool gave each drive a fixed amount, so that the fast ones stood idle at the end.
 */
static struct interval window_total(const struct fleet_node *node, enum io io)
{
    const struct figure *window = &node->jbod->io[io];
    struct interval total = interval_of_repeats(window, &node->jbod->repeats, io);
    double sum = 0;
    bool any_sustained = false, any_idle = false;
    EACH(drive, node->drives) {
        const struct figure *figure = drive->io[io].jbod;
        sum += drive->io[io].together.rate;
        any_sustained |= figure && HAS(figure, sustained_bytes_per_second);
        any_idle |= figure && node->jbod->method.imported && figure->seconds > 0 &&
                    figure->seconds < SHARED_LIMIT * window->seconds;
    }
    return any_sustained || any_idle || total.rate <= 0 ? interval_moved_to(total, sum) : total;
}

/* Some tools give a node's total and nothing about each drive. */
static void judge_bare_total(struct fleet_node *node, enum io io)
{
    struct controller_rating *controller = &node->controller[io];
    bool all_known = true;
    EACH(drive, node->drives) {
        controller->sum_alone += reference_rate(drive, io, true);
        all_known &= reference_rate(drive, io, true) > 0;
    }
    controller->bare = all_known;
    controller->limited = controller->from_single && node->drives.count > 1 &&
                          controller->total < SHARED_LIMIT * controller->sum_alone;
}

static void judge_controller(struct fleet_node *node, enum io io)
{
    struct controller_rating *controller = &node->controller[io];
    size_t busy = 0, held = 0, far_below = 0;
    EACH(drive, node->drives) {
        const struct drive_rating *rating = &drive->io[io];
        double together = rating->together.rate;
        if (together <= 0)
            continue;
        double alone = reference_rate(drive, io, controller->from_single);
        far_below += drive->sharers == 1 &&
                     interval_side(rating->together, HELD_APART_LIMIT * alone) == SIDE_PAST;
        /* Scaled from its own figure, a slow drive adds little to the sum, as it should. */
        if (alone <= 0)
            alone = fmax(together, fmin(together * rating->typical_gain, rating->typical_alone));
        busy++;
        held += together < SHARED_LIMIT * alone;
        controller->sum_alone += alone;
    }
    if (!busy) {
        judge_bare_total(node, io);
        return;
    }
    double share = controller->total / controller->sum_alone;
    bool repeated = node->jbod->repeats.count > 0;
    /* A shared limit does not leave two drives at full speed and starve a third, time after time.
     */
    bool one_explains = held == 1 && (controller->from_single || share >= LONE_NOISE_LIMIT ||
                                      (repeated && busy > 2));
    bool one_device = node->drives.items[0]->sharers == node->drives.count;
    controller->limited = busy > 1 && share < SHARED_LIMIT && !one_explains && !one_device &&
                          !controller->interval.held_back;
    if (!controller->limited && !controller->from_single && !repeated && far_below > 1)
        controller->held_apart = far_below;
}

static void rate_drive(const struct fleet_node *node, struct fleet_drive *drive, enum io io,
                       double floor)
{
    const struct controller_rating *controller = &node->controller[io];
    struct drive_rating *rating = &drive->io[io];
    double together = rating->together.rate;
    rating->interval = rating->together;
    if (together <= 0) {
        rating->interval = interval_of_repeats(rating->single, drive->repeats, io);
        rating->rate = rating->interval.rate / (double)drive->sharers;
    } else if (controller->limited) {
        double alone = reference_rate(drive, io, controller->from_single);
        rating->rate = fmax(together, alone > 0 ? alone : rating->typical_alone);
        rating->suspect = together * rating->typical_gain < floor * rating->typical_alone;
        if (alone > together)
            rating->interval =
                figure_interval(controller->from_single ? rating->single : rating->alone);
    } else {
        /* Its rate alone clears it only where the window was not repeated, as in 1.0.0. */
        double alone = rating->measured[1] ? 0 : reference_rate(drive, io, false);
        bool second_look = drive->in_window->retested || together < floor * alone;
        rating->rate = second_look ? fmax(together, alone) : together;
    }
    rating->interval = interval_moved_to(rating->interval, rating->rate);
}

/* Some drives, measured again since the window, may have been repaired: that is no controller. */
static bool partly_retested(const struct fleet_node *node)
{
    EACH(drive, node->drives)
        if (drive->single_run != node->drives.items[0]->single_run &&
            (drive->single_run > node->jbod->run ||
             node->drives.items[0]->single_run > node->jbod->run))
            return true;
    return false;
}

static void rate_node(struct fleet_node *node, enum io io, double floor, bool trust_single)
{
    struct controller_rating *controller = &node->controller[io];
    controller->interval = window_total(node, io);
    controller->total = controller->interval.rate;
    controller->from_single = trust_single && !measured_alone(node, io) &&
                              is_like_dd(&node->jbod->method) && !partly_retested(node);
    /* Suspects are not typical, so they count only where there is nothing else. */
    EACH(drive, node->drives)
        if (first_of_its_model(node, drive) && !find_typical(node, drive, io, false))
            find_typical(node, drive, io, true);
    if (controller->total > 0)
        judge_controller(node, io);
    EACH(drive, node->drives)
        rate_drive(node, drive, io, floor);
}

/*
 * Peers are drives of one pool and model that were given the same test. Behind a limited
 * controller even a drive alone may be held back, so its peers are its neighbours only.
 */
static const char *peer_group(const struct fleet_node *node, const struct fleet_drive *drive,
                              enum io io)
{
    const struct drive_method *method = drive->io[io].method;
    bool in_window = drive->io[io].jbod != NULL;
    size_t streams = in_window ? drive->in_window->streams : 0;
    const char *host = node->controller[io].limited ? node->host : "";
    return arena_printf("%zu/%d/%zu/%zu/%zu/%s/%s/%s", drive->pool, in_window,
                        (size_t)method->block_size, (size_t)method->depth, streams,
                        method->pattern ? method->pattern : "", host,
                        drive->model ? drive->model : "");
}

/* Each measurement of the drives is a comparison of its own, since all may change between two. */
static void compare_measurement(struct fleet *fleet, enum io io, size_t measurement, double floor)
{
    struct peers peers = {.floor = floor};
    EACH(node, fleet->nodes) {
        EACH(drive, node->drives) {
            struct drive_rating *rating = &drive->io[io];
            if (rating->group && rating->measured[measurement] && !node->controller[io].limited)
                peers_add_interval(&peers, xstrdup(rating->group),
                                   figure_interval(rating->measured[measurement]),
                                   &rating->views[measurement]);
        }
    }
    peers_compare(&peers);
}

static void weigh_repeats(struct drive_rating *rating, double floor)
{
    struct interval past = {0};
    if (!rating->measured[1] && !rating->measured[2])
        return;
    for (size_t i = 0; i < MOST_DRIVE_MEASUREMENTS; i++) {
        enum side side = peers_side(&rating->views[i], floor);
        sides_add(&rating->sides, side);
        if (side == SIDE_PAST)
            past = interval_combine(past, figure_interval(rating->measured[i]));
    }
    /* A better figure does not speak for a drive that was slow twice. */
    if (sides_judge(&rating->sides) == JUDGED_SLOW) {
        rating->interval = past;
        rating->rate = past.rate;
    }
}

static void find_peers(struct fleet *fleet, enum io io, double floor)
{
    struct peers totals = {0}, rates = {.floor = floor}, alone = {0}, single = {0};
    EACH(node, fleet->nodes) {
        struct controller_rating *controller = &node->controller[io];
        if (controller->total > 0)
            peers_add(&totals, xasprintf("%zu/%zu", node->pool, node->drives.count),
                      controller->total, &controller->peers);
        EACH(drive, node->drives) {
            struct drive_rating *rating = &drive->io[io];
            const char *group = rating->group;
            if (!group)
                continue;
            bool own_figure = !controller->limited || !rating->jbod ||
                              reference_rate(drive, io, controller->from_single) > 0;
            if (own_figure)
                peers_add_interval(&rates, xstrdup(group), rating->interval, &rating->peers);
            if (rating->alone)
                peers_add(&alone, xstrdup(group), figure_rate(rating->alone), &rating->peers_alone);
            if (rating->single && rating->jbod)
                peers_add(&single, xstrdup(group), figure_rate(rating->single),
                          &rating->peers_single);
        }
    }
    peers_compare(&totals);
    peers_compare(&rates);
    peers_compare(&alone);
    peers_compare(&single);
}

static void judge_drive(struct drive_rating *rating, bool controller_limited, double floor)
{
    /* Every drive gains a little alone, which must not carry a slow one over the line. */
    struct peer_view *peers = &rating->peers;
    if (!peers_lags(peers, floor) && peers_lags(&rating->peers_alone, floor) &&
        interval_side(rating->together, floor * peers->median) == SIDE_PAST) {
        peers->rate = rating->together.rate;
        peers->low = rating->together.low;
        peers->high = rating->together.high;
    }
    if (!rating->sides.taken)
        sides_add(&rating->sides, peers_side(peers, floor));
    enum judgement judgement = sides_judge(&rating->sides);
    rating->slow = judgement == JUDGED_SLOW && peers_lags(peers, floor);
    rating->unsteady = judgement != JUDGED_FINE && !rating->slow;
    rating->suspect |= peers_lags(peers, floor) ||
                       (controller_limited && peers_lags(&rating->peers_single, floor));
}

void fleet_rate_drives(struct fleet *fleet, double floor, bool trust_single)
{
    for (enum io io = 0; io < IO_COUNT; io++) {
        EACH(node, fleet->nodes) {
            rate_node(node, io, floor, trust_single);
            EACH(drive, node->drives)
                if (drive->io[io].rate > 0 && drive->sharers == 1)
                    drive->io[io].group = peer_group(node, drive, io);
        }
        for (size_t i = 0; i < MOST_DRIVE_MEASUREMENTS; i++)
            compare_measurement(fleet, io, i, floor);
        EACH(node, fleet->nodes)
            EACH(drive, node->drives)
                weigh_repeats(&drive->io[io], floor);
        find_peers(fleet, io, floor);
        EACH(node, fleet->nodes)
            EACH(drive, node->drives)
                judge_drive(&drive->io[io], node->controller[io].limited, floor);
    }
}
