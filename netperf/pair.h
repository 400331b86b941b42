/* The controller half of --listen and --connect. */
#pragma once

#include "measure/probe.h"

/* Leaves the token and the listener's address in job->options, for net_pair_measure. */
int net_pair_check(struct job *job, struct error *err);
void net_pair_measure(struct job *job);
