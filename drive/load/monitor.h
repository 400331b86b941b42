/* The supervisor's view of one lane: its progress, its allowance, and in the end its figures. */
#pragma once

#include "drive/load/lanes.h"
#include "drive/load/pace.h"
#include "measure/window.h"

struct monitor {
    struct lane *lane;
    struct load_result *result;
    struct window_part *part;
    struct pace pace;
    uint64_t operations, window_operations;
    bool closed;    /* it has completed something since the window ended */
    bool abandoned; /* its threads are not coming back */
};

/* Feeds its part of the window from the streams' counters. */
void monitor_sample(struct monitor *monitor, const struct window *window);

/* Shares the drive's allowance among its streams, and wakes those that were waiting for some. */
void monitor_grant(struct monitor *monitor, uint64_t elapsed_ns);
void monitor_wake_all(struct monitor *monitor);

/* Fills the result. A window too short to time gives dd's figure, as one without edges does. */
void monitor_conclude(struct monitor *monitor, const struct window *window);
