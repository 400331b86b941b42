/* Chooses the drives that `qualify` measures alone before anything is blamed. */
#include <stdlib.h>
#include <string.h>

#include "report/judge/analysis.h"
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
    const struct fleet_drive *drive;
    double rate;
    size_t place; /* among the node's drives */
};

static bool can_be_chosen(const struct fleet_drive *drive)
{
    return (drive->io[IO_WRITE].jbod || drive->io[IO_READ].jbod) && !drive->error &&
           !io_figures_present(&drive->in_window->alone);
}

static bool is_suspect(const struct fleet_drive *drive)
{
    return drive->io[IO_WRITE].suspect || drive->io[IO_READ].suspect;
}

static const char *model_of(const struct fleet_drive *drive)
{
    return drive->model ? drive->model : "";
}

static int by_model_then_rate(const void *a, const void *b)
{
    const struct candidate *x = a, *y = b;
    int order = strverscmp(model_of(x->drive), model_of(y->drive));
    if (!order)
        order = (x->rate > y->rate) - (x->rate < y->rate);
    return order ? order : (x->place > y->place) - (x->place < y->place);
}

/* Those in the middle of each model's range, which speak best for the rest. */
static void choose_samples(const struct fleet_node *node, enum choice *choices)
{
    AUTO_FREE struct candidate *list = xcalloc(node->drives.count, sizeof *list);
    size_t count = 0;
    EACH(drive, node->drives)
        if (can_be_chosen(drive))
            list[count++] = (struct candidate){
                drive, figure_rate(drive->io[IO_WRITE].jbod) + figure_rate(drive->io[IO_READ].jbod),
                drive_index};
    qsort(list, count, sizeof *list, by_model_then_rate);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && text_equal(model_of(list[first].drive), model_of(list[end].drive)))
            end++;
        size_t take = end - first < SAMPLES_OF_A_MODEL ? end - first : SAMPLES_OF_A_MODEL;
        for (size_t i = first + (end - first - take + 1) / 2; take--; i++)
            choices[list[i].place] = is_suspect(list[i].drive) ? CHOICE_RETEST : CHOICE_SAMPLE;
    }
}

/* The drives that bind the two ceilings, and whether this is the first look at any drive. */
struct binding {
    struct capacity drive[IO_COUNT];
    bool first_round;
};

static struct binding find_binding(const struct analysis *analysis)
{
    struct binding binding = {.first_round = true};
    EACH(node, analysis->fleet.nodes)
        EACH(drive, node->drives)
            binding.first_round &= !io_figures_present(&drive->in_window->alone);
    struct model model;
    struct error refused;
    if (capacities_build(analysis, false, &model, &refused) < 0)
        return binding;
    for (enum io io = 0; io < IO_COUNT; io++) {
        struct bounds bounds = model_bounds(&model, &analysis->settings.workloads[io]);
        if (bounds.count && bounds.tightest[0].resource == RESOURCE_DRIVE)
            binding.drive[io] = bounds.tightest[0].part;
    }
    return binding;
}

/* Nodes are measured side by side, so each retests its slowest drive while the binding one does. */
static void choose_for_ceiling(const struct fleet_node *node, const struct binding *binding,
                               enum io io, enum choice *choices)
{
    const struct fleet_drive *slowest = NULL;
    size_t place = 0, retests = 0;
    EACH(drive, node->drives) {
        retests += drive->in_window->retested;
        if (drive->io[io].rate > 0 && (!slowest || drive->io[io].rate < slowest->io[io].rate)) {
            slowest = drive;
            place = drive_index;
        }
    }
    if (!slowest || !binding->drive[io].path || !can_be_chosen(slowest) ||
        retests >= MOST_RETESTS_FOR_THE_CEILING)
        return;
    const struct drive_rating *rating = &slowest->io[io];
    bool binds = binding->drive[io].host == node->host && binding->drive[io].path == slowest->path;
    if ((binds && binding->first_round) || rating->rate < CLOSE_TO_PEERS * rating->peers.median)
        choices[place] = CHOICE_RETEST;
}

static void choose_on_node(const struct fleet_node *node, const struct binding *binding,
                           json_t *list)
{
    AUTO_FREE enum choice *choices = xcalloc(node->drives.count + 1, sizeof *choices);
    bool sampled = node->drives.count < 2;
    EACH(drive, node->drives)
        sampled |= io_figures_present(&drive->in_window->alone);
    /* Suspects wait for the samples: behind a slow controller, every drive looks like one. */
    if (!sampled)
        choose_samples(node, choices);
    else
        EACH(drive, node->drives)
            if (can_be_chosen(drive) && is_suspect(drive))
                choices[drive_index] = CHOICE_RETEST;
    for (enum io io = 0; io < IO_COUNT; io++)
        choose_for_ceiling(node, binding, io, choices);
    for (size_t i = 0; i < node->drives.count; i++)
        if (choices[i] != CHOICE_NONE)
            json_array_append_new(list, json_pack("{s:s, s:s, s:b}", "host", node->host, "path",
                                                  node->drives.items[i]->path, "retest",
                                                  choices[i] == CHOICE_RETEST));
}

json_t *report_drives_to_confirm(const json_t *doc, const json_t *options)
{
    /* LEGACY */
    struct analysis analysis = analysis_begin(result_of_doc(doc), options_of_json(options), false);
    struct binding binding = find_binding(&analysis);
    json_t *list = json_array();
    EACH(node, analysis.fleet.nodes)
        choose_on_node(node, &binding, list);
    return list;
}
