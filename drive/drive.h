/* Each drive alone, as dd measures it: write, flush, read. */
#pragma once

#include "measure/probe.h"

/*
 * With the option "busy_sample", in seconds, the `check` of either probe watches each device for
 * that long, and puts `busy_fraction` and `busy_bytes_per_second` on its plan item.
 */
extern const struct probe drive_probe;

/* No flag is in two of these tables, or in jbod_options, so a command can list them all. */
extern const struct opt_row drive_options[];         /* --count */
extern const struct opt_row drive_io_options[];      /* what drive and jbod share */
extern const struct opt_row drive_destroy_options[]; /* --destroy-data and --yes */
