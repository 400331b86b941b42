/* Scheduled runs, compared with the same hardware's own history. */
#pragma once

#include "measure/probe.h"
#include "suite/baseline/qualification.h"

/* --state-dir; the options of `run` and `accept` that concern the store; and those of `run` alone.
 */
extern const struct opt_row baseline_state_options[], baseline_store_options[],
    baseline_run_options[];

struct baseline {
    struct store store;
    struct qualification qualification;
    struct map known;       /* the drives that its history follows, by host and path */
    struct targets present; /* the run's targets, less known drives that cannot be measured */
};

/* Measures and compares. Its job's `context` is a `struct baseline` whose store is open. */
extern const struct probe baseline_probe;

/* Stores a result that baseline_probe has filled in and the report has analysed, then prunes. */
int baseline_keep(struct store *store, struct result *result, const struct options *options,
                  struct error *err);

/* Starts the reference afresh at the newest valid run, which becomes the result's subject. */
int baseline_accept(struct store *store, struct result *result, struct error *err);

/* Fill in the result's `baseline`: the store's state; with every run; with the trend of every
 * figure. */
void baseline_describe(const struct store *store, struct result *result);
void baseline_list(const struct store *store, struct result *result);
void baseline_show(const struct store *store, const struct options *options, struct result *result);

/* Appends one line about a run's failures, for the journal. Nothing if it has none. */
void baseline_failure_line(const struct result *result, struct text *line);

/* --min-effect, as a share. */
double baseline_min_effect(const struct options *options);

void baseline_free(struct baseline *baseline);
