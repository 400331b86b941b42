#include "result/peers.h"

#include <stdlib.h>
#include <string.h>

#include "core/alloc.h"
#include "core/stats.h"

struct peer {
    char *group;
    double rate;
    struct peer_view *view;
};

void peers_add(struct peers *peers, char *group, double rate, struct peer_view *view)
{
    if (peers->count == peers->capacity) {
        peers->capacity = peers->capacity * 2 + 16;
        peers->items = xreallocarray(peers->items, peers->capacity, sizeof *peers->items);
    }
    peers->items[peers->count++] = (struct peer){group, rate, view};
}

static int by_group(const void *a, const void *b)
{
    return strcmp(((const struct peer *)a)->group, ((const struct peer *)b)->group);
}

static void compare_group(const struct peer *group, size_t count)
{
    AUTO_FREE double *rates = xcalloc(count, sizeof *rates);
    for (size_t i = 0; i < count; i++)
        rates[i] = group[i].rate;
    stats_sort(rates, count);
    for (size_t i = 0; i < count; i++)
        *group[i].view = (struct peer_view){
            .rate = group[i].rate,
            .median = stats_median_without(rates, count, group[i].rate),
            .count = count - 1,
        };
}

void peers_compare(struct peers *peers)
{
    if (peers->count)
        qsort(peers->items, peers->count, sizeof *peers->items, by_group);
    for (size_t first = 0, end = 0; first < peers->count; first = end) {
        while (end < peers->count && by_group(&peers->items[first], &peers->items[end]) == 0)
            end++;
        compare_group(&peers->items[first], end - first);
    }
    for (size_t i = 0; i < peers->count; i++)
        free(peers->items[i].group);
    free(peers->items);
    *peers = (struct peers){0};
}

bool peers_lags(const struct peer_view *view, double floor)
{
    return view->rate < floor * view->median;
}
