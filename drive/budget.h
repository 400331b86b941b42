/* The process's limits, checked before any load. Each error names the limit that is short. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/error.h"

/* These raise the soft limit where that is enough. */
int budget_descriptors(uint64_t count, struct error *err);
int budget_threads(uint64_t count, struct error *err);
bool budget_can_pin(uint64_t bytes);

int budget_aio_events(uint64_t count, struct error *err);

/* The lesser of the available memory and the cgroup's limit. */
uint64_t budget_memory_bytes(void);

/* Against available memory, the cgroup's limit and the address-space limit. */
int budget_memory(uint64_t bytes, struct error *err);

/* The largest file that may be made. */
uint64_t budget_file_bytes(void);
