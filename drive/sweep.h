/* --sweep: the rate at each depth, and the depth past which a drive gains nothing. */
#pragma once

#include "core/doc.h"

/* Files `rate` under record.sweep[], taking the reference, and updates `saturation_depth`. */
void sweep_add(json_t *record, unsigned depth, const char *direction, json_t *rate);

/* False once two doublings in a row have gained under 5% on the best before them. */
bool sweep_is_gaining(const json_t *record, const char *direction);
