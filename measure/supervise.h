/*
 * Runs a window against a live load: the clock, the sleeping, the agent's stop and progress line.
 *
 *   window_start(&window, &plan, count, clock_now_ns());
 *   struct supervision load = {.agent = agent, .context = self, .sample = read_counters};
 *   supervise(&window, &load, WINDOW_OPEN);       the ramp
 *   ... take busy marks; a held load returns to its caller here, with `seconds` of 0 ...
 *   supervise(&window, &load, WINDOW_CLOSING);    the window
 *   supervise(&window, &load, WINDOW_DRAINING);   with `doubt_seconds`: until no part is in doubt
 *
 * A load that steers itself by window.phase asks for WINDOW_OVER in one call.
 */
#pragma once

#include "measure/probe.h"
#include "measure/window.h"

struct supervision {
    struct agent *agent;
    void *context;
    /* Feeds the window from the load's counters. */
    void (*sample)(void *context, struct window *window);
    /* Optional: acts on each step's outcome, such as a new phase or a part that has `stalled`. */
    void (*steer)(void *context, const struct window *window);
    /* Optional, in place of a plain sleep. It may return early. */
    void (*sleep)(void *context, uint64_t until_ns);
};

/* Steps, at once and then as they fall due, until the window is in phase `until` or a later one. */
void supervise(struct window *window, const struct supervision *load, enum window_phase until);
