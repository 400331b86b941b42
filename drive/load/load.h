/*
 * One direction of load on some volumes, from the first request to the last flush.
 *
 * With a count, the figure is dd's: all the bytes over all the time. Without one, the load ramps
 * up, and a window opens and closes for all drives together. Each drive is timed from its first
 * completion after the opening to its first after the closing, and all stay loaded until the last
 * has closed. Both edges are found the same way, so large blocks, and completions that come in
 * bunches, bias neither.
 */
#pragma once

#include "drive/load/outcome.h"
#include "drive/load/plan.h"
#include "measure/probe.h"
#include "measure/window.h"

struct window_plan load_window_plan(const struct drive_settings *settings);

struct load_cost {
    double cpu_seconds, seconds;
    bool throttled; /* by its cgroup's CPU quota */
};

/*
 * Always returns: threads stuck on a drive are left behind, and that volume is LOAD_STALLED.
 * To be read, a volume needs at least one written block.
 */
struct load_cost load_run(const struct load_plan *plan, struct volume *const *volumes, size_t count,
                          struct agent *agent, struct load_result *results);
