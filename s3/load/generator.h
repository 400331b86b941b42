/*
 * One host's load, seen from the agent's own thread. It outlives a step: the controller ends the
 * window everywhere, then waits for the transfers in flight, then takes the load off.
 */
#pragma once

#include "measure/probe.h"
#include "s3/load/schedule.h"

struct s3_generator;

/* Raises the limit on open files as far as it goes, and says how many slots that allows. */
size_t s3_generator_most_slots(void);

/* Gets everything ready, so that the start is quick. Free `*generator` after a failure too. */
int s3_generator_new(struct s3_generator **generator, const struct s3_schedule *schedule,
                     const struct s3_order *order, struct error *err);

/* Puts the load on, and returns with it still on once the window or the task is over. */
int s3_generator_run(struct s3_generator *self, struct agent *agent, struct error *err);

/* Waits until the operations that began inside the window have ended, for `seconds` at most. */
void s3_generator_drain(struct s3_generator *self, struct agent *agent, double seconds);

/* Takes the load off, and puts its figures in `reply`. */
void s3_generator_stop(struct s3_generator *self, struct agent *agent, struct s3_reply *reply);

void s3_generator_free(struct s3_generator *self);
