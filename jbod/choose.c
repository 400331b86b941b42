#include "jbod/choose.h"

#include <string.h>

#define SAMPLES_OF_A_MODEL 3 /* the fewest whose median one odd drive cannot move */
/*
 * When noise made the slowest drive slow, clearing it only uncovers the next. These end that
 * walk: a drive this close to its peers needs no second look, and each node gets only so many.
 */
#define CLOSE_TO_PEERS 0.95
#define MOST_RETESTS_FOR_THE_CEILING 4

static bool was_alone(const struct drive_standing *drive)
{
    return io_figures_present(&drive->record->alone);
}

static bool can_be_chosen(const struct drive_standing *drive)
{
    return drive->measured && !was_alone(drive);
}

static bool any_was_alone(const struct node_standing *node)
{
    EACH(drive, node->drives)
        if (was_alone(drive))
            return true;
    return false;
}

/* A drive that is chosen twice is measured once. */
static void choose(struct alone_requests *chosen, const struct node_standing *node,
                   const struct drive_standing *drive, bool retest)
{
    EACH(request, *chosen) {
        if (request->record == drive->record) {
            request->retest |= retest;
            return;
        }
    }
    *APPEND(*chosen) = (struct alone_request){node->host, drive->record, retest};
}

static double window_rates(const struct drive_standing *drive)
{
    return figure_rate(&drive->record->write) + figure_rate(&drive->record->read);
}

static int by_model_then_rate(const void *a, const void *b)
{
    const struct drive_standing *x = a, *y = b;
    int order = strverscmp(x->model, y->model);
    if (order)
        return order;
    return (window_rates(x) > window_rates(y)) - (window_rates(x) < window_rates(y));
}

/* Those in the middle of each model's range, which speak best for the rest. */
static void choose_samples(struct alone_requests *chosen, const struct node_standing *node)
{
    struct LIST_OF(struct drive_standing) sorted = {0};
    EACH(drive, node->drives)
        if (can_be_chosen(drive))
            PUSH(sorted, drive);
    list_sort(&sorted, by_model_then_rate);
    for (size_t first = 0, end = 0; first < sorted.count; first = end) {
        const char *model = sorted.items[first]->model;
        while (end < sorted.count && text_equal(sorted.items[end]->model, model))
            end++;
        size_t take = end - first < SAMPLES_OF_A_MODEL ? end - first : SAMPLES_OF_A_MODEL;
        for (size_t i = first + (end - first - take + 1) / 2; take--; i++)
            choose(chosen, node, sorted.items[i], sorted.items[i]->suspect);
    }
}

/* Nodes are measured side by side, so each retests its slowest drive while the binding one does. */
static void choose_for_ceiling(struct alone_requests *chosen, const struct node_standing *node,
                               enum io io, const struct drive_standing *binding, bool first_look)
{
    const struct drive_standing *slowest = NULL;
    size_t retests = 0;
    EACH(drive, node->drives) {
        retests += drive->record->retested;
        if (drive->rate[io] > 0 && (!slowest || drive->rate[io] < slowest->rate[io]))
            slowest = drive;
    }
    if (!slowest || !binding || !can_be_chosen(slowest) || retests >= MOST_RETESTS_FOR_THE_CEILING)
        return;
    if ((slowest == binding && first_look) ||
        slowest->rate[io] < CLOSE_TO_PEERS * slowest->peers_median[io])
        choose(chosen, node, slowest, true);
}

struct alone_requests jbod_choose(const struct standings *standings)
{
    struct alone_requests all = {0};
    bool first_look = true;
    EACH(node, standings->nodes)
        first_look &= !any_was_alone(node);
    EACH(node, standings->nodes) {
        struct alone_requests chosen = {0};
        /* Suspects wait for the samples: behind a slow controller, every drive looks like one. */
        if (node->drives.count > 1 && !any_was_alone(node))
            choose_samples(&chosen, node);
        else
            EACH(drive, node->drives)
                if (can_be_chosen(drive) && drive->suspect)
                    choose(&chosen, node, drive, true);
        for (enum io io = 0; io < IO_COUNT; io++)
            choose_for_ceiling(&chosen, node, io, standings->binding[io], first_look);
        EACH(request, chosen)
            PUSH(all, request);
    }
    return all;
}
