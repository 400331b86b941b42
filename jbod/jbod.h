/* All the drives of a node at once, in one common window. It also takes drive.h's shared tables. */
#pragma once

#include "measure/probe.h"

extern const struct probe jbod_probe;

extern const struct opt_row jbod_options[]; /* --threads */
