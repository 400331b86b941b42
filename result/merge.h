/*
 * Makes one result of several, by one rule: newer evidence about a part replaces older evidence
 * that is no stronger, and a failure shows until it is replaced. docs/importing.md has it in full.
 */
#pragma once

#include "result/result.h"

/* Derives findings from a result's figures, as report_analyse does. */
typedef int result_judge(struct result *result, const struct options *given, struct error *err);

/*
 * Sets `*merged` to a result with the figures of all `results`, which are valid, and whose records
 * it shares and may change. Their order and any repeats make no difference, and one that was
 * itself merged counts as its sources. `judge` tells, with `given`, which evidence is a failure.
 */
int result_merge(struct result_list results, result_judge *judge, const struct options *given,
                 struct result **merged, struct error *err);

/* The runs that a result was merged from, whole and oldest first; or else the result itself. */
struct result_list result_sources(struct result *result);

/* How hard a run tried its drives, or its other parts. More is stronger; only the order counts. */
double run_strength(const struct result *run, bool of_drives);
