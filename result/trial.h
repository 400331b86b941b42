/* What all who handle the runs of a trial must agree on. */
#pragma once

#include "result/result.h"

/* "EC:2 with 10 MiB" */
const char *trial_run_name(const struct trial_run *run);

/* Leaves only what was measured. */
void trial_run_drop_judged(struct trial_run *run);

/* Whether the load ran on the servers, each loading the others over its own links. */
bool trial_run_loads_others(const struct trial_run *run);
