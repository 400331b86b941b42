/* Makes one result of several. */
#pragma once

#include "result/result.h"

/*
 * Sets `*merged` to a result with the figures of all `results`, which are valid, and whose records
 * it shares and may change. Their order and any repeats make no difference.
 */
int result_merge(struct result_list results, struct result **merged, struct error *err);

/* Its two larger steps, for results that are in order of age. */

/* Gives the ends of imported links, which are addresses, the names of the hosts that have them. */
void merge_names(const struct result_list *results);

/* Puts into `merged` the best record of each part. */
void merge_records(const struct result_list *results, struct result *merged);
