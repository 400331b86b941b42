/* The probe's `check`: asks the servers, describes and plans the run, and prepares the bucket. */
#pragma once

#include "measure/probe.h"

int s3_preflight(struct job *job, struct error *err);

/* False after a check that succeeded only so that the offline parts that it met are reported. */
bool s3_preflight_passed(const struct job *job);
