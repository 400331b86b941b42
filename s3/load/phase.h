/* On the controller: one load on every generator, from its common start to its merged tally. */
#pragma once

#include "measure/probe.h"
#include "s3/load/oplog.h"
#include "s3/load/tally.h"

/* What lasts through all the phases of a run. */
struct s3_run {
    struct job *job;
    struct s3_config config;
    bool bounded;    /* see struct s3_schedule */
    bool avoids_own; /* a generator that is on a server loads the other servers */
    struct s3_oplog *log;
    struct s3_tally *whole; /* of every phase, for its errors */
    uint64_t errors, unlogged;
    uint64_t told_ns;             /* when a failure was last shown */
    uint64_t nudged_ns;           /* when the watched servers last heard from us */
    bool told[S3_MOST_ENDPOINTS]; /* whether the endpoint's first failure has been */
    bool over;                    /* interrupted, past the error budget, or short of a generator */
};

struct s3_phase {
    const char *label;
    enum s3_task task;
    unsigned workload; /* an operation, or S3_MIXED */
    size_t slots;      /* on each generator */
    bool stop_at_error;

    struct s3_tally *tally;
    struct s3_share_list generators[S3_OPS];
    double seconds, cpu_seconds, held_bytes;
    double busiest_thread;
    size_t busiest_host;
    uint64_t unfinished;
    bool steady;                /* --autoterm ended it */
    struct watch_window *watch; /* or NULL */
};

/* Runs a phase whose first five fields are set, and fills in the others. */
void s3_phase_run(struct s3_run *run, struct s3_phase *phase);
void s3_phase_free(struct s3_phase *phase);

#define AUTO_S3_PHASE __attribute__((cleanup(s3_phase_free)))
