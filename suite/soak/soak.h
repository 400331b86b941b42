/* `qualify --soak`: drives and network loaded together for hours, in laps. */
#pragma once

#include "measure/probe.h"

#define SOAK_MOST_SECONDS (30 * 86400)

/* The most that it writes to each drive. */
double soak_write_limit(const struct options *options);

/* As a probe's `check` and `measure`. The paths are the drives; every host joins the network. */
int soak_check(struct job *job, struct error *err);
void soak_measure(struct job *job);

/* How long the next lap of a soak of this many seconds loads the drives; 0 if it is over. */
double soak_lap_seconds(double soak, double elapsed, size_t laps_done);
