/* The probe's `check`: asks the servers, describes and plans the run, and prepares the bucket. */
#pragma once

#include "measure/probe.h"

int s3_preflight(struct job *job, struct error *err);
