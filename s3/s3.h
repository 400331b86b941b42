/* Measures a live S3 service. This is all that the rest of the program needs from the folder. */
#pragma once

#include "measure/probe.h"

extern const struct probe s3_probe;

extern const struct opt_row s3_connection_options[];
extern const struct opt_row s3_load_options[];
extern const struct opt_row s3_object_options[];
/* Flags of warp that change nothing here, or that are refused by name. */
extern const struct opt_row s3_warp_options[];

/*
 * Completes parsed options on the controller: takes the workload and an optional ALIAS[/BUCKET]
 * from `words`, finds the endpoints and keys, reads the CA file and fills in the workload's
 * defaults. Remarks for the user go to `notices`.
 */
int s3_complete_options(struct options *all, const struct strlist *words, struct texts *notices,
                        struct error *err);
