/* How full a host's CPUs were between two moments, whoever used them. */
#pragma once

#include <sched.h>

struct cpu_ticks {
    double all, idle;
};

/* The sums since boot, over these CPUs. */
struct cpu_ticks cpu_ticks_read(const cpu_set_t *cpus);

/* From 0 to 1. It is 0 if no tick has passed. */
double cpu_ticks_busy_share(struct cpu_ticks from, struct cpu_ticks to);
