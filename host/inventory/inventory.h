/* What the hardware is (docs/inventory.md). It makes no load, and what it cannot read is absent. */
#pragma once

#include "measure/probe.h"

/*
 * `measure` appends a record for each host to the result's `inventory`. `hold` starts watching
 * links and counters; `release` adds what was seen in between to those same records.
 */
extern const struct probe inventory_probe;

/* --sysroot. */
extern const struct opt_row inventory_options[];

/* The CPUs alone, with what holds this process back. It adds their throttling to `counters`. */
void inventory_read_cpu(const char *root, struct inventory_cpu *cpu,
                        struct host_counters *counters);
