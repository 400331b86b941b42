/* Calls that a dead drive or a frozen filesystem can block for ever, given a deadline. */
#pragma once

#include "drive/volume.h"
#include "measure/probe.h"

#define GUARD_STUCK 1

/*
 * Runs `work` on each volume in a thread of its own, and stores what it returned, or GUARD_STUCK
 * if it was still running after `seconds` or soon after the step was told to stop. That thread
 * keeps a reference, and only the path of its volume may be looked at again. `agent` may be NULL.
 */
void guard_run(int (*work)(struct volume *), struct volume *const *volumes, size_t count,
               double seconds, struct agent *agent, int *results);
