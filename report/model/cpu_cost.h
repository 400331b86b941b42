/*
 * What a node's CPUs and memory allow (docs/cpu.md). Only work that no store can avoid is counted,
 * at the best speed that was seen for it, so these are upper bounds.
 */
#pragma once

#include "report/model/demand.h"

/* Client bytes a second, for each node that takes requests. 0 is unknown. */
struct cpu_bounds {
    double cpu, memory;
};

/* `demand` is the store's, for that layout and workload. `node` may be NULL. */
struct cpu_bounds cpu_cost_bounds(const struct cpu_node *node, const struct layout *layout,
                                  const struct workload *workload, const struct demand *demand);

/* The most that one upload, or one part of it, can do; or 0. `node` may be NULL. */
double cpu_cost_one_upload(const struct cpu_node *node);

/* A node with this many CPUs, each as fast as a server's can be. Its memory is unknown. */
const struct cpu_node *cpu_cost_estimate(double cpus);
