/*
 * --reference: a saved run that every later one is held to, beside each part's own history. The
 * store keeps a copy, so giving it again changes nothing. It is data: only its figures and the
 * shape of its load are used.
 */
#pragma once

#include "measure/probe.h"
#include "suite/baseline/store.h"

/* Zero-initialised, there is none. */
struct qualification {
    struct result *run;
    const struct result *load; /* the part of it whose options shaped the JBOD window */
    const char *file;
    const char *started; /* of its newest part, which tells it from another */
    bool applies;        /* until `accept` makes a run that was held to it the new normal */
    struct map windows;  /* by host, and by its short name alone */
    struct map drives;   /* struct loaded_drive: by host and path, and by id alone */
    struct map links;    /* by sender and receiver */
    struct map doubts;   /* a part's gravest finding: by host, and path or peer */
};

/* Reads `given`, or else the store's copy if it has one. */
int qualification_open(struct qualification *self, const struct store *store, const char *given,
                       struct error *err);

/* Indexes a run that has been analysed, or refuses it. */
int qualification_take(struct qualification *self, struct result *run, struct error *err);

/* Sets the load's options that stand at their defaults to the qualification's. */
int qualification_shape_load(const struct qualification *self, const struct opt_group *groups,
                             struct options *options, struct error *err);

/* Adds its drives at the job's paths to those known, so that a first run can miss one. */
void qualification_expect_drives(const struct qualification *self, const struct job *job,
                                 struct history *history);

/* Refuses the run of other machines. The job has been planned. */
int qualification_check(const struct qualification *self, const struct job *job, struct error *err);

/* Sets `qualified` on the track of each figure that it has the like of, and names the others. */
void qualification_apply(const struct qualification *self, struct job *job,
                         const struct run_summary *summary, struct history *history);

int qualification_keep(const struct qualification *self, const struct store *store,
                       struct error *err);
void qualification_free(struct qualification *self);
