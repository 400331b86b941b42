/* The limits of this process's cgroups, v1 or v2. A limit further up holds too. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "core/text.h"

/* Appends the folders of its cgroups for this controller, each followed by those above it. */
void cgroup_folders(const char *controller, struct strlist *folders);

/* The least number in a file of either name, or UINT64_MAX. */
uint64_t cgroup_limit(const char *controller, const char *v1_file, const char *v2_file);

/* How many CPUs' time it may have, or 0 if there is no quota. A `pid` of 0 is this process. */
double cgroup_cpu_quota_of(pid_t pid);
#define cgroup_cpu_quota() cgroup_cpu_quota_of(0)

/* The periods of its CPU quotas in which it has run, and those in which it used them up. */
struct cpu_periods {
    uint64_t all, throttled;
};

struct cpu_periods cgroup_cpu_periods_of(pid_t pid);
#define cgroup_cpu_periods() cgroup_cpu_periods_of(0)

/* Whether a quota stopped it often enough, between two readings, to lower a rate. */
bool cgroup_was_throttled(struct cpu_periods before, struct cpu_periods after);

uint64_t cgroup_memory_bytes(void);
