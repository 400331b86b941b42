/*
 * How many requests a drive may have in flight: about what it completes in a second. More would
 * make a slow drive no faster, and would take it half a minute to drain.
 */
#pragma once

#include <stdint.h>

#define PACE_SAMPLES 32

/* Zero-initialised, it allows one. */
struct pace {
    uint64_t operations[PACE_SAMPLES]; /* the total at each tenth of a second */
    uint64_t tenths;
};

/* Takes the drive's total of completions so far. The result is at least 1. */
uint64_t pace_allowance(struct pace *pace, uint64_t elapsed_ns, uint64_t operations);
