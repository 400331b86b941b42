#include "report/model/cpu_cost.h"

#include <assert.h>

#include "result/cpu_rate.h"

/*
 * MinIO codes with GFNI where it can, and ISA-L before 2.31 does not. One GFNI instruction does
 * the work of two table look-ups and their masking, in registers that may be twice as wide.
 */
#define GFNI_GAIN 4

/*
 * For one CPU in an estimate. A step of MD5 waits for the one before, which comes to at least 4.5
 * cycles a byte: this is at 4.5 GHz. The other two are generous, and count for little beside it.
 */
#define BEST_MD5_BYTES_PER_SECOND 1e9
#define BEST_CODING_BYTES_PER_SECOND 40e9
#define BEST_TCP_BYTES_PER_SECOND 10e9

/* Work that was not measured costs nothing, which errs on the safe side. */
static double seconds_for(const struct cpu_node *node, const struct figure *figure, double bytes)
{
    double rate = cpu_rate(node, figure);
    return rate > 0 ? bytes / rate : 0;
}

/* How often the nodes send or receive each client byte, between them. */
static double socket_ends(const struct workload *workload, const struct demand *demand)
{
    double ends = 2 * demand->on[RESOURCE_NIC];
    if (workload->clients == CLIENTS_COLOCATED)
        return ends + 2;
    return workload->clients == CLIENTS_BUILTIN ? ends : ends + 1;
}

static double put_seconds(const struct cpu_node *node, const struct layout *layout)
{
    double seconds = seconds_for(node, &node->md5, 1);
    /* Each byte of data is multiplied into every parity shard. Copies need no arithmetic. */
    double coded = layout->data > 1 ? (double)layout->parity / CPU_PARITY_SHARDS : 0;
    if (node->gfni)
        coded /= GFNI_GAIN;
    return seconds + seconds_for(node, &node->reed_solomon, coded);
}

/* Drives and NICs reach memory without a CPU, so a quota or an affinity does not limit them. */
static double whole_memory_rate(const struct cpu_node *node)
{
    double rate = cpu_rate(node, &node->memory), all = (double)node->cpu.count;
    if (node->usable_cpus > 0 && node->usable_cpus < all)
        return rate * all / node->usable_cpus;
    return rate;
}

struct cpu_bounds cpu_cost_bounds(const struct cpu_node *node, const struct layout *layout,
                                  const struct workload *workload, const struct demand *demand)
{
    struct cpu_bounds bounds = {0};
    if (!node)
        return bounds;
    /* The probe paid for both ends of each byte. */
    double ends = socket_ends(workload, demand);
    double seconds = seconds_for(node, &node->tcp, ends / 2);
    if (workload->io == IO_WRITE)
        seconds += put_seconds(node, layout);
    if (seconds > 0)
        bounds.cpu = 1 / seconds;

    /* One pass for each transfer by a drive or a NIC. The CPUs' own may stay in a cache. */
    double passes = ends + demand->on[RESOURCE_DRIVE];
    if (passes > 0)
        bounds.memory = whole_memory_rate(node) / passes;
    return bounds;
}

double cpu_cost_one_upload(const struct cpu_node *node)
{
    return node ? cpu_rate(node, &node->md5_one_stream) : 0;
}

const struct cpu_node *cpu_cost_estimate(double cpus)
{
    assert(cpus > 0);
    struct cpu_node *node = ARENA_NEW(struct cpu_node);
    node->usable_cpus = cpus;
    node->md5 = figure_of(cpus * BEST_MD5_BYTES_PER_SECOND, 1);
    node->md5_one_stream = figure_of(BEST_MD5_BYTES_PER_SECOND, 1);
    node->reed_solomon = figure_of(cpus * BEST_CODING_BYTES_PER_SECOND, 1);
    node->tcp = figure_of(cpus * BEST_TCP_BYTES_PER_SECOND, 1);
    return node;
}
