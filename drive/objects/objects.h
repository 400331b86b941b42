/* What a store does to each drive for one object, on all the drives of a node at once. */
#pragma once

#include "measure/probe.h"

/*
 * Its `check` refuses nothing, and what it cannot measure does not make the result incomplete:
 * the drive's record says why, and the other probes' figures stand.
 */
extern const struct probe objects_probe;

/* For a command that has no other probe of drives: the few of their options that apply. */
extern const struct opt_row objects_options[];

/* For such a command, in place of `check`: refuses a path that would be skipped. */
int objects_check_strictly(struct job *job, struct error *err);

/* Gives the hosts with a drive that looks slow, and marks its sizes that are `suspect`. */
typedef struct texts objects_judge(struct result *result, const struct options *options);

/* Measures those hosts' drives again, under the same load, and keeps the best of the repeats. */
void objects_confirm(struct job *job, objects_judge *judge);
