/* Turns the figures in a result into a ceiling, findings and a verdict. Never sees hardware. */
#pragma once

#include "core/options.h"
#include "result/result.h"
#include "result/standing.h"

/* --parity, --set-size, --clients, --nodes, --nic and --client-bandwidth. */
extern const struct opt_row report_layout_options[];
/* --drives and --drive-capacity, for `report` and `plan`. */
extern const struct opt_row report_size_options[];
/* --drive-read and --drive-write, which stand in for measured drives in `plan`. */
extern const struct opt_row report_plan_options[];
/* The --require-* options, --tolerance and --fail-on. */
extern const struct opt_row report_verdict_options[];

/* Refuses layout options that the result's topology cannot have, before anything is measured. */
int report_check_layout(struct result *result, const struct options *given, struct error *err);

/*
 * Replaces the ceiling, the what-ifs, the derived findings and the verdict. An option that `given`
 * lacks is taken from the result's own. `given` may be NULL.
 */
int report_analyse(struct result *result, const struct options *given, struct error *err);

/* How each drive stands before any is confirmed. It points into `result`, and changes nothing. */
struct standings report_standings(struct result *result, const struct options *given);

/* The hosts with a drive that lags in `objects`, and that nothing else has failed yet. */
struct texts report_object_suspects(struct result *result, const struct options *given);
