/* On the controller: one load on every generator, from its common start to its merged tally. */
#pragma once

#include "measure/probe.h"
#include "s3/load/oplog.h"
#include "s3/load/schedule.h"
#include "s3/load/steady.h"

/* What lasts through all the phases of a run. */
struct s3_run {
    struct job *job;
    struct s3_config config;
    json_t *section; /* the document's `s3` */
    struct s3_oplog *log;
    struct s3_tally *whole; /* of every phase, for its errors */
    uint64_t errors;
    uint64_t unlogged;
    uint64_t told_ns;
    json_t *told; /* the endpoints whose first failure has been shown */
    bool over;    /* interrupted, past the error budget, or short of a generator */
};

struct s3_phase {
    const char *label;
    enum s3_task task;
    unsigned workload;
    size_t slots; /* on each generator */
    bool stop_at_error;

    struct s3_tally *tally;
    json_t *generators; /* for each operation's name, an array of the hosts' rates */
    double seconds, cpu_seconds, held_bytes;
    double busiest_thread; /* the greatest share of the window that a thread spent on a CPU */
    size_t busiest_host;
    uint64_t unfinished;
    bool settled; /* --autoterm ended it */
};

/* Runs a phase whose first five fields are set, and fills in the others. */
void s3_phase_run(struct s3_run *run, struct s3_phase *phase);
void s3_phase_free(struct s3_phase *phase);

#define AUTO_S3_PHASE __attribute__((cleanup(s3_phase_free)))

/* For steps whose length depends on the number of objects. Each request has its own deadline. */
#define S3_LONG_STEP_SECONDS (7 * 86400.0)

/* As a step's `seconds`: shows its progress, with no estimate. */
#define S3_UNKNOWN_TIME 0.001

/* A step with this request for every host that is still there. */
struct step s3_step_for_all(const struct job *job, const char *op, const char *label,
                            double seconds);
