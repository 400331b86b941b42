/* The supervisor's view of one lane: its progress, its allowance, and in the end its figures. */
#pragma once

#include "drive/pace.h"
#include "drive/stream.h"

struct watch {
    struct lane *lane;
    struct load_result *result;
    struct pace pace;
    uint64_t operations, window_operations;
    uint64_t last_ns;     /* its latest completion, or the start */
    uint64_t progress_ns; /* the same, or the start of its flush */
    unsigned allowance;
    bool full;      /* it is allowed all that the plan asks for */
    bool closed;    /* it has completed something since the window ended */
    bool abandoned; /* its threads are not coming back */
    bool recording; /* completions go into result->series */
};

/* Reads the streams' counters. */
void watch_sample(struct watch *watch);

/* Shares the drive's allowance among its streams, and wakes those that were waiting for some. */
void watch_grant(struct watch *watch, uint64_t elapsed_ns);
void watch_wake_all(struct watch *watch);

/* Whether the window need no longer wait for it. */
bool watch_is_out(const struct watch *watch);

/* Fills the result. `whole` asks for dd's figure; so does a window too short to time. */
void watch_conclude(struct watch *watch, bool whole);
