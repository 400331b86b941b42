/* What a series says about a rate: whether it has settled, and whether it fell. */
#pragma once

#include <stdbool.h>

#include "result/series.h"

#define STEADY_MOST_PARTS 6

/*
 * A stretch of time is cut into equal parts. It is steady when their rates keep within these
 * limits, which are shares of their mean. A limit of 0 is not applied.
 */
struct steady_rule {
    unsigned parts;
    double range;     /* from the lowest part to the highest */
    double deviation; /* of any part from the mean */
    double drift;     /* of the line fitted through them, from the first part to the last */
};

/* --steady: five parts within 20%, drifting by under 10%. */
extern const struct steady_rule steady_drive;
/* The lock-step mesh: two halves within 5%. */
extern const struct steady_rule steady_mesh;
/* --autoterm: each of six slices within `percent` of their mean. */
struct steady_rule steady_autoterm(double percent);

/* The test itself, on `rule->parts` rates, or amounts of work in equal times. Idle is not steady.
 */
bool trend_parts_are_steady(const struct steady_rule *rule, const double *rates);

/*
 * The test on the last `seconds` of a series, or on its last quarter if that is longer: its bins
 * widen as it grows. A shorter series is not steady.
 */
bool trend_is_steady(const struct series *series, const struct steady_rule *rule, double seconds);

/* The mean rate of the stretch that trend_is_steady judges. */
double trend_late_mean(const struct series *series, double seconds);

/* The mean rate between two moments, in seconds from the start. */
double trend_mean(const struct series *series, double from_seconds, double to_seconds);

struct trend_cliff {
    double burst_bytes_per_second;
    double sustained_bytes_per_second;
    double after_seconds;
};

/*
 * True if the rate fell to under 70% and stayed down; unless it halved, also by more than its
 * noise. Each side must last a second and hold four blocks, or the gaps between a slow drive's
 * completions would pass for a cliff.
 */
bool trend_find_cliff(const struct series *series, double block_bytes, struct trend_cliff *cliff);
