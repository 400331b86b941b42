/* `qualify`: inventory, drive, jbod and net in turn, with suspects measured again. */
#pragma once

#include "measure/probe.h"

/* It has a controller half only, which runs the other probes. */
extern const struct probe qualify_probe;

/* --profile. */
extern const struct opt_row qualify_options[];
