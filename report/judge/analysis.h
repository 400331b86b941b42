/* What the steps of report_analyse share, and the steps themselves, in the order they run. */
#pragma once

#include "report/judge/fleet.h"
#include "report/model/model.h"
#include "report/settings.h"
#include "result/finding.h"

struct analysis {
    struct result *result;
    struct settings settings;
    struct fleet fleet;
    struct fleet client_fleet; /* the same nodes on the client network; empty if there is none */
    const struct s3_cluster *live; /* whose pools and sets the model has; or NULL */
    double usable_bytes;           /* 0 if unknown. It needs a layout, but no ceiling */
    bool laid_out;
    /* The rest is set only when the result has a ceiling. */
    struct model model;
    bool missing[IO_COUNT][RESOURCE_COUNT]; /* a resource that could bind, but has no figure */
    bool covered[IO_COUNT];                 /* no drive lacks a figure that others have */
    struct bounds bounds[IO_COUNT];
};

#define analysis_finding(analysis, ...) finding_derive(&(analysis)->result->findings, __VA_ARGS__)

/* Gathers the parts and rates them. `trust_single` is that of fleet_rate_drives. */
struct analysis analysis_begin(struct result *result, const struct options *given,
                               bool trust_single);

/* Whether the drives' figures are given, as in `plan`, and not measured. */
bool analysis_is_plan(const struct analysis *analysis);

/* Whether it says that a drive, or a node's CPUs or memory, is slower than its peers. */
bool names_slow_part(const struct finding *finding);

/* "63% below its 95 peers: 41.0 MB/s against 110.8 MB/s" */
const char *describe_lag(const struct peer_view *peers);

/* A share or a ratio to six places, so that it reads the same after a trip through a file. */
double round_fraction(double value);

/* Takes the layout and the state of `s3.cluster`, where the options leave them open. */
void live_adopt(struct analysis *analysis);
int live_take_sets(const struct analysis *analysis, struct model *model, struct error *err);
/* What was offline in a cluster that has the layout of `analysis->live`. */
struct down live_down(const struct analysis *analysis, const struct s3_cluster *cluster);
bool live_same_layout(const struct s3_cluster *a, const struct s3_cluster *b);

/* Fails, with the reason, for a run that did not finish or a cluster measured only in part. */
int coverage_check(const struct analysis *analysis, struct error *err);

/*
 * Builds a model with no layout yet. With `repaired`, the parts that findings name as slow run as
 * their peers do. Fails with ENODATA when the number of drives is not known.
 */
int capacities_gather(const struct analysis *analysis, bool repaired, struct model *model,
                      struct error *err);

/* The same as measured, and laid out. Fails with EINVAL for a layout or a state that cannot be. */
int capacities_build(const struct analysis *analysis, struct model *model, struct error *err);

/* Fills in `missing`. False, with a finding, if only some drives have a figure for this. */
bool coverage_find(struct analysis *analysis, enum io io);

/* Sets `ceiling` or `no_ceiling`. Fails only for a layout that the user asked for. */
int ceiling_derive(struct analysis *analysis, struct error *err);

/* Its rate, and the part that sets it. */
struct ceiling_rate ceiling_of_bound(const struct bound *bound);

/* Both ceilings of the workload that was asked for, on another model or with other parts down. */
void ceiling_of_model(const struct analysis *analysis, const struct model *model,
                      const struct down *down, struct ceiling_rate rates[IO_COUNT]);

struct ceiling_layout ceiling_layout_of(const struct model *model);

/* What --require-put or --require-get is held against: its ceiling, or its part of the mix. */
struct bound requirement_bound(const struct settings *settings, const struct bounds alone[IO_COUNT],
                               enum io io);

/* Whether that rests on a resource that has no figure. */
bool requirement_lacks(const struct analysis *analysis, enum io io, enum resource resource);

/* Whether a model that is laid out has the required rates and capacity, in the state asked for. */
bool sizing_meets(const struct analysis *analysis, const struct model *model);

/* The fewest nodes like the model's that do; 0 if none do, or if too little is known to say. */
size_t sizing_fewest_nodes(const struct analysis *analysis, const struct model *model);

/* The nodes that any set can lose and still be read. */
size_t sizing_node_failures(const struct model *model);

/* Sets `fewest_nodes` and `layouts`, for nodes like this model's. */
void sizing_derive(const struct analysis *analysis, const struct model *model);

void drive_findings_derive(const struct analysis *analysis);
void object_findings_derive(const struct analysis *analysis); /* after the one above */
struct texts object_suspect_hosts(const struct analysis *analysis);
void drive_stalls_report(const struct analysis *analysis, const struct fleet_node *node);
void net_findings_derive(const struct analysis *analysis);
void cpu_findings_derive(const struct analysis *analysis);
void what_if_derive(struct analysis *analysis);
void soak_findings_derive(const struct analysis *analysis); /* the ceiling stays the window's */
void requirements_derive(const struct analysis *analysis);
/* Comes after every finding, since its verdicts are theirs. */
void sign_off_derive(const struct analysis *analysis);

/* A live figure may be this many times its ceiling: the model and the probes are that exact. */
#define ACHIEVED_MARGIN 1.03

/* For objects of this size; or else for large ones, and then it sets the size to 0. */
struct bounds achieved_bounds(const struct analysis *analysis, enum io io, double *object_bytes);

/* These hold an S3 result, and the runs of a trial, against the ceiling. */
void achieved_derive(const struct analysis *analysis);
void trial_derive(struct result *result, const struct options *given);

/*
 * Names what was full in a window of a watched load, and fills in its judged fields. `set_size` is
 * that of the servers' first pool, or 0 if it is not known.
 */
void watch_judge(const struct analysis *analysis, struct watch_window *window, size_t set_size);
/* The part of that which sets `traffic`. */
void watch_compare_traffic(const struct analysis *analysis, struct watch_window *window,
                           size_t set_size);
