#include "jbod/choose.h"

#include <string.h>

#define SAMPLES_OF_A_MODEL 3 /* the fewest whose median one odd drive cannot move */
/* Where the window has decided, a rate alone only points to the cause, which a few will show. */
#define MOST_RETESTS_FOR_THE_CAUSE 4

static bool was_alone(const struct drive_standing *drive)
{
    return io_figures_present(&drive->record->alone);
}

static bool can_be_chosen(const struct drive_standing *drive)
{
    return drive->measured && drive->record->path;
}

static bool any_was_alone(const struct node_standing *node)
{
    EACH(drive, node->drives)
        if (was_alone(drive))
            return true;
    return false;
}

static void choose(struct alone_requests *chosen, const struct node_standing *node,
                   const struct drive_standing *drive)
{
    *APPEND(*chosen) = (struct alone_request){node->host, drive->record, drive->suspect};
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
            choose(chosen, node, sorted.items[i]);
    }
}

/* One that is judged by its rate alone gets a second measurement of that, as any part would. */
static void choose_suspects(struct alone_requests *chosen, const struct node_standing *node)
{
    size_t retests = 0;
    EACH(drive, node->drives)
        retests += drive->record->retested;
    EACH(drive, node->drives) {
        if (!can_be_chosen(drive) || !drive->suspect || drive->record->alone_twice)
            continue;
        if (drive->judged_alone || (!was_alone(drive) && retests++ < MOST_RETESTS_FOR_THE_CAUSE))
            choose(chosen, node, drive);
    }
}

struct alone_requests jbod_choose(const struct standings *standings)
{
    struct alone_requests chosen = {0};
    EACH(node, standings->nodes) {
        /* Suspects wait for the samples: behind a slow controller, every drive looks like one. */
        if (!any_was_alone(node))
            choose_samples(&chosen, node);
        else
            choose_suspects(&chosen, node);
    }
    return chosen;
}
