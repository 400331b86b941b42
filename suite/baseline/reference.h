/* What a figure is held to, and whether new measurements fall short of it. docs/baselines.md has
 * the method. */
#pragma once

#include "suite/baseline/history.h"

#define REFERENCE_RUNS 5
#define MOST_MEASUREMENTS 4 /* the first, and three more of a suspect */

/* The noise of a history, worked out once. */
struct noise {
    const struct history *history;
    double min_effect;           /* a share: 0.1 */
    double pooled[METRIC_COUNT]; /* standard deviations of the logarithm; below 0 when unknown */
};

struct reference {
    double bytes_per_second; /* 0 when there is none yet */
    double margin;           /* a regression is more than this share below it */
    double qualified;        /* the track's; it is also the rate above, if that is stricter */
    size_t count;
    size_t runs[REFERENCE_RUNS];
};

enum judgement { JUDGED_FINE, JUDGED_SUSPECT, JUDGED_REGRESSION };

struct noise reference_noise(const struct history *history, double min_effect);

/* `track` may be NULL. */
struct reference reference_of(const struct noise *noise, const struct track *track);

/* The mean of the values that lie near their median. */
double reference_centre(const double *values, size_t count);

/* JUDGED_SUSPECT asks for one more measurement. */
enum judgement reference_judge(const struct reference *reference, const double *values,
                               size_t count);

/* Sets `in_reference` on the runs that some reference rests on. */
void reference_mark_runs(struct history *history, double min_effect);

/* A figure's record for the result: its part, its state and its reference, but not its rate. */
struct baseline_figure reference_describe(const struct reference *reference,
                                          enum judgement judgement, enum metric metric,
                                          const char *host, const char *place);
