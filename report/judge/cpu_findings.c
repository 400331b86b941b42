/* Nodes whose CPUs or memory lag their peers', and why. */
#include <math.h>

#include "core/units.h"
#include "report/judge/analysis.h"
#include "result/cpu_rate.h"
#include "result/peers.h"

/* One module of twelve is 8%. The kernel and the firmware keep less than 5% of a node's memory. */
#define BALANCED_SHARE 0.94

static void explain_cpu(struct finding *finding, const struct inventory_cpu *cpu)
{
    if (cpu->quota_cpus > 0 && cpu->quota_cpus < (double)cpu->count)
        finding_add_evidence(finding, "a cgroup quota holds it to %.3g of its %zu CPUs",
                             cpu->quota_cpus, (size_t)cpu->count);
    if (cpu->allowed)
        finding_add_evidence(finding, "an affinity or a cpuset holds it to %zu of its %zu CPUs",
                             (size_t)cpu->allowed, (size_t)cpu->count);
    if (cpu->governor && !text_equal(cpu->governor, "performance"))
        finding_add_evidence(finding, "its CPU governor is %s, not performance", cpu->governor);
}

static void explain_memory(struct finding *finding, const struct cpu_node *node, double floor)
{
    double fastest = 0;
    EACH(numa, node->numa)
        fastest = fmax(fastest, cpu_numa_rate(node, numa));
    EACH(numa, node->numa)
        if (cpu_numa_rate(node, numa) < floor * fastest)
            finding_add_evidence(finding, "NUMA node %zu reads %s, and its fastest %s",
                                 (size_t)numa->node, units_rate(cpu_numa_rate(node, numa)).text,
                                 units_rate(fastest).text);

    const struct numbers *sizes = &node->cpu.numa_memory_bytes;
    double least = INFINITY, most = 0;
    for (size_t i = 0; i < sizes->count; i++) {
        least = fmin(least, sizes->items[i]);
        most = fmax(most, sizes->items[i]);
    }
    if (least < BALANCED_SHARE * most)
        finding_add_evidence(finding, "its memory is unbalanced: one NUMA node has %s, another %s",
                             units_binary(least).text, units_binary(most).text);
}

static struct finding *blame(const struct analysis *analysis, const struct cpu_node *node,
                             enum finding_code code, const char *verb,
                             const struct peer_view *peers)
{
    struct finding *finding =
        analysis_finding(analysis, code, node->host, NULL, "%s %s", verb, describe_lag(peers));
    if (!node->retested || peers_only_warn(peers, &(struct sides){.confirmed = true}))
        finding->severity = SEVERITY_WARN;
    if (node->retested)
        finding_add_evidence(finding, "it was measured twice, and this is the better figure");
    else
        finding->remedy = "Confirm it with `hwceil cpu --hosts`, in one run with its peers.";
    return finding;
}

static void judge(const struct analysis *analysis, const struct cpu_node *node)
{
    double floor = analysis->settings.floor;
    /* Neighbours also take caches and hyperthreads, but they cannot be what set a quota. */
    bool sure = !cpu_was_shared(node) || peers_lags(&node->usable_peers, floor);
    if (sure && peers_lags(&node->speed_peers, floor))
        explain_cpu(blame(analysis, node, FINDING_SLOW_CPU, "hashes", &node->speed_peers),
                    &node->cpu);
    if (peers_lags(&node->memory_peers, floor))
        explain_memory(
            blame(analysis, node, FINDING_SLOW_MEMORY, "reads memory", &node->memory_peers), node,
            floor);
}

void cpu_findings_derive(const struct analysis *analysis)
{
    cpu_compare_peers(&analysis->result->cpu, analysis->settings.floor);
    EACH(node, analysis->result->cpu) {
        /* A run that was cut short may not have come to the second measurement. */
        if (node->retested || !result_unfinished(analysis->result))
            judge(analysis, node);
        if (cpu_was_shared(node))
            analysis_finding(analysis, FINDING_CPU_SHARED, node->host, NULL,
                             "something else was using its CPUs, so their figures are scaled up "
                             "from the CPU time that hwceil got, and only a quota or an affinity "
                             "is held against it");
    }
}
