/* All the drives of a node at once, in one common window. It also takes drive.h's shared tables. */
#pragma once

#include "measure/probe.h"

extern const struct probe jbod_probe;

extern const struct opt_row jbod_options[]; /* --threads */

/*
 * For a soak, which opens the drives once. A lap writes up to `write_bytes` to each drive, or reads
 * if that is 0, for --duration at most. --write-limit, as it was at the opening, is for all laps.
 */
struct jbod_node_list jbod_open(struct job *job);
struct jbod_node_list jbod_lap(struct job *job, uint64_t write_bytes);
void jbod_close(struct job *job);
