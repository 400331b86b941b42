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
    /* The rest is set only when the result has a ceiling. */
    struct model model;
    bool missing[IO_COUNT][RESOURCE_COUNT]; /* a resource that could bind, but has no figure */
    struct bounds bounds[IO_COUNT];
};

#define analysis_finding(analysis, ...) finding_derive(&(analysis)->result->findings, __VA_ARGS__)

/* Gathers the parts and rates them. `trust_single` is that of fleet_rate_drives. */
struct analysis analysis_begin(struct result *result, const struct options *given,
                               bool trust_single);

/* Whether the drives' figures are given, as in `plan`, and not measured. */
bool analysis_is_plan(const struct analysis *analysis);

/* "63% below its 95 peers: 41.0 MB/s against 110.8 MB/s" */
const char *describe_lag(const struct peer_view *peers);

/* A share or a ratio to six places, so that it reads the same after a trip through a file. */
double round_fraction(double value);

/* Fails, with the reason, for a run that did not finish or a cluster measured only in part. */
int coverage_check(const struct analysis *analysis, struct error *err);

/*
 * Builds the model and lays it out; with `repaired`, slow parts run as their peers do. Fails with
 * ENODATA when the number of drives is not known, and with EINVAL for a layout that cannot be.
 */
int capacities_build(const struct analysis *analysis, bool repaired, struct model *model,
                     struct error *err);

/* Fills in `missing`. False, with a finding, if only some drives have a figure for this. */
bool coverage_find(struct analysis *analysis, enum io io);

/* Sets `ceiling` or `no_ceiling`. Fails only for a layout that the user asked for. */
int ceiling_derive(struct analysis *analysis, struct error *err);

/* Its rate, and the part that sets it. */
struct ceiling_rate ceiling_of_bound(const struct bound *bound);

void what_if_derive(struct analysis *analysis);
void drive_findings_derive(const struct analysis *analysis);
void object_findings_derive(const struct analysis *analysis); /* after the one above */
struct texts object_suspect_hosts(const struct analysis *analysis);
void net_findings_derive(const struct analysis *analysis);
void cpu_findings_derive(const struct analysis *analysis);
void requirements_derive(const struct analysis *analysis);

/* Holds an S3 result against the ceiling. */
void achieved_derive(const struct analysis *analysis);
