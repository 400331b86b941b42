/* Threads that do one kind of work through one window. */
#pragma once

#include "cpu/work.h"
#include "measure/probe.h"

struct crew_plan {
    const struct work *work;
    unsigned threads;
    size_t buffer_bytes; /* of each */
    double seconds;      /* with the ramp */
};

/*
 * What they did between them, or an `error`. It is empty if the step was stopped. `by_numa_node`,
 * which may be NULL, gets the same for the threads of each NUMA node.
 */
struct figure crew_measure(struct agent *agent, const struct crew_plan *plan,
                           struct numa_bandwidth_list *by_numa_node);
