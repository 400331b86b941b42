/*
 * One generator's load, seen from the agent's own thread. It outlives a step: the controller
 * ends the window everywhere, then waits for the transfers in flight, then takes the load off.
 */
#pragma once

#include "measure/probe.h"
#include "s3/load/schedule.h"

struct s3_generator;

struct s3_timing {
    double warmup_seconds;
    double seconds;       /* 0: until the task is done */
    double slice_seconds; /* how often to emit the work done, for --autoterm; 0 for never */
    uint64_t epoch_ns;    /* the controller's calendar time, for the log; 0 for no log */
};

/* Raises the limit on open files as far as it goes, and says how many slots that allows. */
size_t s3_generator_most_slots(void);

/* Gets everything ready, so that the start is quick. Free `*load` after a failure too. */
int s3_generator_new(struct s3_generator **load, const struct s3_schedule *schedule,
                     size_t generator, const struct s3_timing *timing, struct error *err);

/* Puts the load on, and returns with it still on once the window or the task is over. */
int s3_generator_run(struct s3_generator *load, struct agent *agent, struct error *err);

/* Waits until the operations that began inside the window have ended, for `seconds` at most. */
void s3_generator_drain(struct s3_generator *load, struct agent *agent, double seconds);

/* Takes the load off, and sets tally, seconds, cpu_seconds, busiest_thread and unfinished. */
void s3_generator_stop(struct s3_generator *load, struct agent *agent, json_t *reply);

void s3_generator_free(struct s3_generator *load);
