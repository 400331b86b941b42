/* Calls that a dead drive or a frozen filesystem can block for ever, given a deadline. */
#pragma once

#include "drive/target/volume.h"
#include "measure/probe.h"

#define DEADLINE_MISSED 1

/*
 * Runs `work` on each volume in a thread of its own, and stores what it returned, or
 * DEADLINE_MISSED if it was still running after `seconds` or soon after the step was told to stop.
 * That thread keeps a reference, and only the path of its volume may be looked at again. `agent`
 * may be NULL.
 */
void deadline_run(int (*work)(struct volume *), struct volume *const *volumes, size_t count,
                  double seconds, struct agent *agent, int *results);
