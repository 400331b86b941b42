#include "result/cpu_rate.h"

#include <math.h>

#include "result/peers.h"

/* Interrupts and daemons take a few percent of an idle server, and a quota comes in bursts. */
#define UNSHARED_SHARE 0.8

static double rate_on(const struct figure *figure, double cpus)
{
    if (figure->error || figure->bytes <= 0 || figure->cpu_seconds <= 0 || cpus <= 0)
        return figure_mean(figure);
    return figure->bytes / figure->cpu_seconds * cpus;
}

double cpu_rate(const struct cpu_node *node, const struct figure *figure)
{
    if (figure == &node->md5_one_stream)
        return rate_on(figure, fmin(node->usable_cpus, 1));
    return rate_on(figure, node->usable_cpus);
}

double cpu_numa_rate(const struct cpu_node *node, const struct numa_bandwidth *numa)
{
    double share = node->threads ? (double)numa->threads / (double)node->threads : 0;
    return rate_on(&numa->rate, node->usable_cpus * share);
}

bool cpu_was_shared(const struct cpu_node *node)
{
    return node->obtained_cpus > 0 && node->obtained_cpus < UNSHARED_SHARE * node->usable_cpus;
}

/* A store's buffers lie on every NUMA node, and a total would halve the loss on one of two. */
double cpu_even_memory_rate(const struct cpu_node *node)
{
    double rate = cpu_rate(node, &node->memory);
    EACH(numa, node->numa)
        rate = fmin(rate, cpu_numa_rate(node, numa) * (double)node->numa.count);
    return rate;
}

static void add_peer(struct peers *peers, const char *measure, const struct cpu_node *node,
                     double rate, struct peer_view *view)
{
    *view = (struct peer_view){0};
    const char *model = node->cpu.model ? node->cpu.model : "";
    if (rate > 0)
        peers_add(peers, xasprintf("%s %zu %s", measure, (size_t)node->cpu.count, model), rate,
                  view);
}

void cpu_compare_peers(const struct cpu_node_list *nodes, double floor)
{
    struct peers peers = {.floor = floor};
    EACH(node, *nodes) {
        /* MD5 follows the clock, and hardly depends on the release of a library or a kernel. */
        add_peer(&peers, "speed", node, cpu_rate(node, &node->md5), &node->speed_peers);
        add_peer(&peers, "usable", node, node->usable_cpus, &node->usable_peers);
        /* With some CPUs held back, the figure says what the rest can fetch and no more. */
        bool whole = node->usable_cpus >= (double)node->cpu.count && !cpu_was_shared(node);
        add_peer(&peers, "memory", node, whole ? cpu_even_memory_rate(node) : 0,
                 &node->memory_peers);
    }
    peers_compare(&peers);
}
