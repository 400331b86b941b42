/* Starts the user's own server on scratch folders, loads it and removes it, for each parity. */
#pragma once

#include "measure/probe.h"

/* The job's context. */
struct trial_setup {
    struct job *generators;  /* hosts that make the load, or NULL for the servers themselves */
    unsigned named_port;     /* in the endpoints as they were typed, or 0 */
    struct trial_plan *plan; /* the probe's own */
};

extern const struct probe trial_probe;

extern const struct opt_row trial_server_options[];
extern const struct opt_row trial_load_options[];

/* Finds --server on this machine, where it is to run here or to go along with --deploy. */
int trial_find_server(struct options *options, bool remote, struct error *err);
