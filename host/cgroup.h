/* The limits of this process's cgroups, v1 or v2. A limit further up holds too. */
#pragma once

#include <stdint.h>

#include "core/text.h"

/* Appends the folders of its cgroups for this controller, each followed by those above it. */
void cgroup_folders(const char *controller, struct strlist *folders);

/* The least number in a file of either name, or UINT64_MAX. */
uint64_t cgroup_limit(const char *controller, const char *v1_file, const char *v2_file);

/* How many CPUs' time it may have, or 0 if there is no quota. */
double cgroup_cpu_quota(void);

uint64_t cgroup_memory_bytes(void);
