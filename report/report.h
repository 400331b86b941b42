/* Turns the figures in a result into a ceiling, findings and a verdict. Never sees hardware. */
#pragma once

#include "core/options.h"
#include "result/result.h"
#include "result/standing.h"

/* --parity, --set-size, --clients, --nodes, --nic and --client-bandwidth. */
extern const struct opt_row report_layout_options[];
/* Those of them that bear on a watched load. */
extern const struct opt_row report_watch_options[];
/* --store, --replicas and --erasure. */
extern const struct opt_row report_store_options[];
/* --obj.size, whose value is in s3_options. */
extern const struct opt_row report_object_size_options[];
/* --get-share and --down. */
extern const struct opt_row report_workload_options[];
/* --require-usable and --require-drives. */
extern const struct opt_row report_capacity_options[];
/* --drives and --drive-capacity, for `report` and `plan`. */
extern const struct opt_row report_size_options[];
/* --drive-read, --drive-write, --drive-iops and --cores, which stand in for probes in `plan`. */
extern const struct opt_row report_plan_options[];
/* The --require-* options, --tolerance and --fail-on. */
extern const struct opt_row report_verdict_options[];

struct deployment {
    struct topology topology;
    bool local; /* its settings name no host */
};

/*
 * Puts the measured drives in the deployment's pools. If they are other drives, it sets the options
 * that project them to it, and a `notice` that says so.
 */
int report_take_pools(struct result *result, const struct deployment *named, struct options *given,
                      const char **notice, struct error *err);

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
