/* What a time series says about a drive: whether its rate fell, and whether it has settled. */
#pragma once

#include <stdbool.h>

#include "result/series.h"

struct trend_cliff {
    double burst_bytes_per_second;
    double sustained_bytes_per_second;
    double after_seconds;
};

/*
 * True if the rate fell to under 70% and stayed down. Each side must last a second and hold four
 * blocks, or the gaps between a slow drive's completions would pass for a cliff.
 */
bool trend_find_cliff(const struct series *series, double block_bytes, struct trend_cliff *cliff);

/*
 * Judges the last `window_seconds`, or the last quarter of the series if that is longer, in five
 * equal parts. It is steady when they lie within 20% of their mean, and the line fitted through
 * them moves by under 10% of it. The mean is given either way.
 */
bool trend_is_steady(const struct series *series, double window_seconds,
                     double *mean_bytes_per_second);

/* The mean rate between two moments, in seconds from the start. */
double trend_mean(const struct series *series, double from_seconds, double to_seconds);
