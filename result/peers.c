#include "result/peers.h"

#include <stdlib.h>
#include <string.h>

#include "core/alloc.h"
#include "core/stats.h"

/* Two groups lie apart by this, which the rates of one healthy batch leave no room for. */
#define GROUP_GAP 0.9

/* Well clear of the few percent by which two measurements of a healthy part differ. */
#define DEFAULT_TOLERANCE_PERCENT 20

double peers_floor(const struct report_options *options)
{
    return 1 - (HAS(options, tolerance) ? options->tolerance : DEFAULT_TOLERANCE_PERCENT) / 100;
}

struct peer {
    char *group;
    struct interval interval;
    struct peer_view *view;
};

void peers_add(struct peers *peers, char *group, double rate, struct peer_view *view)
{
    peers_add_interval(peers, group, (struct interval){.low = rate, .rate = rate, .high = rate},
                       view);
}

void peers_add_interval(struct peers *peers, char *group, struct interval interval,
                        struct peer_view *view)
{
    if (peers->count == peers->capacity) {
        peers->capacity = peers->capacity * 2 + 16;
        peers->items = xreallocarray(peers->items, peers->capacity, sizeof *peers->items);
    }
    peers->items[peers->count++] = (struct peer){group, interval, view};
}

static int by_group(const void *a, const void *b)
{
    return strcmp(((const struct peer *)a)->group, ((const struct peer *)b)->group);
}

static double median_from(const double *sorted, size_t first, size_t count)
{
    return (sorted[(first + count - 1) / 2] + sorted[(first + count) / 2]) / 2;
}

/* Where a faster group begins that leaves the median behind; `count` if there is none. */
static size_t find_faster_group(const double *sorted, size_t count, double floor)
{
    double median = median_from(sorted, 0, count);
    for (size_t first = count / 2 + 1; first < count; first++) {
        /* One part is a group only if it leaves even the next fastest behind. */
        double gap = first + 1 == count ? floor : GROUP_GAP;
        if (sorted[first - 1] < gap * sorted[first] &&
            median < floor * median_from(sorted, first, count))
            return first;
    }
    return count;
}

static void compare_group(const struct peer *group, size_t count, double floor)
{
    AUTO_FREE double *rates = xcalloc(count, sizeof *rates);
    for (size_t i = 0; i < count; i++)
        rates[i] = group[i].interval.rate;
    stats_sort(rates, count);
    size_t faster = find_faster_group(rates, count, floor);
    for (size_t i = 0; i < count; i++) {
        struct interval own = group[i].interval;
        struct peer_view *view = group[i].view;
        *view = (struct peer_view){.rate = own.rate,
                                   .low = own.low,
                                   .high = own.high,
                                   .held_back = own.held_back,
                                   .median = stats_median_without(rates, count, own.rate),
                                   .count = count - 1};
        if (faster == count || own.rate >= rates[faster] || peers_lags(view, floor))
            continue;
        double fast = median_from(rates, faster, count);
        if (interval_side(own, floor * fast) == SIDE_PAST) {
            view->outpaced = true;
            view->median = fast;
            view->count = count - faster;
        }
    }
}

void peers_compare(struct peers *peers)
{
    if (peers->count)
        qsort(peers->items, peers->count, sizeof *peers->items, by_group);
    for (size_t first = 0, end = 0; first < peers->count; first = end) {
        while (end < peers->count && by_group(&peers->items[first], &peers->items[end]) == 0)
            end++;
        compare_group(&peers->items[first], end - first, peers->floor);
    }
    for (size_t i = 0; i < peers->count; i++)
        free(peers->items[i].group);
    free(peers->items);
    *peers = (struct peers){.floor = peers->floor};
}

bool peers_lags(const struct peer_view *view, double floor)
{
    return view->rate < floor * view->median;
}

enum side peers_side(const struct peer_view *view, double floor)
{
    struct interval own = {view->low, view->rate, view->high, view->held_back};
    return interval_side(own, floor * (view->count ? view->median : view->rate));
}

bool peers_only_warn(const struct peer_view *view, const struct sides *sides)
{
    return view->outpaced && (view->count < 2 || !sides->confirmed);
}
