/* What all who handle the runs of a trial must agree on. */
#pragma once

#include "result/result.h"

/* "EC:2 with 10 MiB" */
const char *trial_run_name(const struct trial_run *run);

/* Leaves only what was measured. */
void trial_run_drop_judged(struct trial_run *run);
