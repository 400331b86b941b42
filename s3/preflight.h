/* The probe's `check`: asks the servers, describes and plans the run, and prepares the bucket. */
#pragma once

#include "measure/probe.h"

int s3_prepare(struct job *job, struct error *err);

/* The same, but it succeeds where the load cannot run for parts that are offline. */
int s3_preflight(struct job *job, struct error *err);

/* False in that case, where there are only findings to report. */
bool s3_preflight_passed(const struct job *job);
