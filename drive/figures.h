/* A trial as the document's rates. */
#pragma once

#include "drive/trial.h"

json_t *figures_drive(const struct trial *trial, size_t index);

/* The node's total, from `rates`, an array of what figures_drive gave. */
json_t *figures_total(const struct trial *trial, const json_t *rates);

/* Records on the drive's record what was really in force, and the other I/O that was seen. */
void figures_conditions(const struct trial *trial, size_t index);
