/* Bytes over time in fixed memory: when the bins run out, neighbours merge and each lasts twice as
 * long. */
#pragma once

#include "result/result.h"

#define SERIES_BINS 120

/* Bins blur the stretches in which nothing moved, so the window counts those as they end. */
struct pauses {
    unsigned count;
    double seconds, longest_seconds;
};

struct series {
    uint64_t start_ns;
    uint64_t interval_ns;
    uint64_t end_ns; /* the latest moment credited */
    double bytes[SERIES_BINS];
    struct pauses pauses; /* of one part; merging leaves them out */
};

/* Bins are a quarter of a second to begin with. */
void series_start(struct series *series, uint64_t start_ns);

/* Spreads `bytes` evenly over the time they took. The part before the start is not counted. */
void series_credit(struct series *series, uint64_t from_ns, uint64_t to_ns, double bytes);

/* Adds `from` bin by bin, as if both had started at the same moment. */
void series_merge(struct series *into, const struct series *from);

double series_seconds(const struct series *series);

/* The interval_margin() of its rates. */
double series_margin(const struct series *series);

/* Its rates, as a figure holds them. Empty if it covers less than half a bin. */
struct figure_series series_rates(const struct series *series);
