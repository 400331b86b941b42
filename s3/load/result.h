/* From tallies to the document's `s3` section and its findings. */
#pragma once

#include "s3/load/phase.h"

/* {bytes, seconds, bytes_per_second, objects, objects_per_second, errors} */
json_t *s3_result_rate(const struct s3_sums *sums, double seconds);

/* Appends one host's rates to the arrays in `generators`. */
void s3_result_add_generator(json_t *generators, const char *host, const struct s3_tally *tally,
                             double seconds);

/* Appends a timed phase's operations. `whole` is false if it was cut short. */
void s3_result_add_phase(struct s3_run *run, const struct s3_phase *phase, bool whole);

/* One finding for each endpoint at which anything failed, in any phase. */
void s3_result_add_errors(struct s3_run *run);
