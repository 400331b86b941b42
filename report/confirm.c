/* Chooses the drives that `qualify` measures alone before anything is blamed. */
#include <stdlib.h>
#include <string.h>

#include "report/cluster_model.h"
#include "report/report.h"

#define SAMPLES_OF_A_MODEL 3
/*
 * When noise made the slowest drive slow, clearing it only uncovers the next. These end that
 * walk: a drive this close to its peers needs no second look, and each node gets only so many.
 */
#define CLOSE_TO_PEERS 0.95
#define MOST_RETESTS_FOR_THE_CEILING 4

enum choice { CHOICE_NONE, CHOICE_SAMPLE, CHOICE_RETEST };

struct candidate {
    const struct survey_drive *drive;
    double rate;
};

static bool can_be_chosen(const struct survey_drive *drive)
{
    return (drive->io[IO_WRITE].jbod || drive->io[IO_READ].jbod) && !drive->error &&
           !doc_get(drive->in_window, "alone");
}

static bool is_suspect(const struct survey_drive *drive)
{
    return drive->io[IO_WRITE].suspect || drive->io[IO_READ].suspect;
}

static const char *model_of(const struct survey_drive *drive)
{
    return drive->model ? drive->model : "";
}

static int by_model_then_rate(const void *a, const void *b)
{
    const struct candidate *x = a, *y = b;
    int order = strverscmp(model_of(x->drive), model_of(y->drive));
    if (!order)
        order = (x->rate > y->rate) - (x->rate < y->rate);
    return order ? order : (x->drive > y->drive) - (x->drive < y->drive);
}

/* Those in the middle of each model's range, which speak best for the rest. */
static void choose_samples(const struct survey_node *node, enum choice *choices)
{
    AUTO_FREE struct candidate *list = xcalloc(node->drive_count, sizeof *list);
    size_t count = 0;
    SURVEY_EACH_DRIVE(drive, node)
        if (can_be_chosen(drive))
            list[count++] = (struct candidate){drive, survey_rate(drive->io[IO_WRITE].jbod) +
                                                          survey_rate(drive->io[IO_READ].jbod)};
    qsort(list, count, sizeof *list, by_model_then_rate);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && text_equal(model_of(list[first].drive), model_of(list[end].drive)))
            end++;
        size_t take = end - first < SAMPLES_OF_A_MODEL ? end - first : SAMPLES_OF_A_MODEL;
        for (size_t i = first + (end - first - take + 1) / 2; take--; i++)
            choices[list[i].drive - node->drives] =
                is_suspect(list[i].drive) ? CHOICE_RETEST : CHOICE_SAMPLE;
    }
}

/* The drives that bind the two ceilings, and whether this is the first look at any drive. */
struct binding {
    struct model_part drive[IO_COUNT];
    bool first_round;
};

static struct binding find_binding(const struct survey *survey, const struct settings *settings)
{
    struct binding binding = {.first_round = true};
    SURVEY_EACH_NODE(node, survey)
        SURVEY_EACH_DRIVE(drive, node)
            binding.first_round &= !doc_get(drive->in_window, "alone");
    AUTO_MODEL struct model model = {0};
    struct error refused;
    if (cluster_model_build(survey, settings, false, &model, &refused) < 0)
        return binding;
    for (enum io io = 0; io < IO_COUNT; io++) {
        struct bounds bounds = model_bounds(&model, io);
        if (bounds.count && bounds.tightest[0].resource == RESOURCE_DRIVE)
            binding.drive[io] = bounds.tightest[0].part;
    }
    return binding;
}

/* Nodes are measured side by side, so each retests its slowest drive while the binding one does. */
static void choose_for_ceiling(const struct survey_node *node, const struct binding *binding,
                               enum io io, enum choice *choices)
{
    const struct survey_drive *slowest = NULL;
    size_t retests = 0;
    SURVEY_EACH_DRIVE(drive, node) {
        retests += doc_bool(drive->in_window, "retested");
        if (drive->io[io].rate > 0 && (!slowest || drive->io[io].rate < slowest->io[io].rate))
            slowest = drive;
    }
    if (!slowest || !binding->drive[io].path || !can_be_chosen(slowest) ||
        retests >= MOST_RETESTS_FOR_THE_CEILING)
        return;
    const struct drive_figures *figures = &slowest->io[io];
    bool binds = binding->drive[io].host == node->host && binding->drive[io].path == slowest->path;
    if ((binds && binding->first_round) || figures->rate < CLOSE_TO_PEERS * figures->peers.median)
        choices[slowest - node->drives] = CHOICE_RETEST;
}

static void choose_on_node(const struct survey_node *node, const struct binding *binding,
                           json_t *list)
{
    AUTO_FREE enum choice *choices = xcalloc(node->drive_count + 1, sizeof *choices);
    bool sampled = node->drive_count < 2;
    SURVEY_EACH_DRIVE(drive, node)
        sampled |= doc_get(drive->in_window, "alone") != NULL;
    /* Suspects wait for the samples: behind a slow controller, every drive looks like one. */
    if (!sampled)
        choose_samples(node, choices);
    else
        SURVEY_EACH_DRIVE(drive, node)
            if (can_be_chosen(drive) && is_suspect(drive))
                choices[drive - node->drives] = CHOICE_RETEST;
    for (enum io io = 0; io < IO_COUNT; io++)
        choose_for_ceiling(node, binding, io, choices);
    for (size_t i = 0; i < node->drive_count; i++)
        if (choices[i] != CHOICE_NONE)
            json_array_append_new(list, json_pack("{s:s, s:s, s:b}", "host", node->host, "path",
                                                  node->drives[i].path, "retest",
                                                  choices[i] == CHOICE_RETEST));
}

json_t *report_drives_to_confirm(const json_t *doc, const json_t *options)
{
    struct settings settings;
    AUTO_SURVEY struct survey survey = {0};
    settings_read(doc, options, &settings);
    survey_read(doc, &survey);
    survey_judge_drives(&survey, settings.floor, false);
    survey_judge_net(&survey, settings.floor);
    struct binding binding = find_binding(&survey, &settings);
    json_t *list = json_array();
    SURVEY_EACH_NODE(node, &survey)
        choose_on_node(node, &binding, list);
    return list;
}
