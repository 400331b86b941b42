/* From tallies to the result's `s3` section and its findings. */
#pragma once

#include "s3/load/phase.h"

/* An operation's totals in a phase, without its latencies, series and shares. */
struct s3_op_record s3_result_totals(const struct s3_run *run, const struct s3_phase *phase,
                                     enum s3_op op);

/* Appends a timed phase's operations. `whole` is false if it was cut short. */
void s3_result_add_phase(struct s3_run *run, const struct s3_phase *phase, bool whole);

/* One finding for each endpoint at which anything failed, in any phase. */
void s3_result_add_errors(struct s3_run *run);
