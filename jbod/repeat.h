/* Measuring drives again under the same load, before any is blamed. */
#pragma once

#include "measure/probe.h"
#include "result/standing.h"

/*
 * Runs `probe` again on every host while `judge` has a drive in doubt, and adds the figures to each
 * record's `repeats`. For `drive` and `jbod` as commands: it makes the first measurement too, and
 * makes no other under a --write-limit, which is for the whole command.
 */
void jbod_measure_and_repeat(struct job *job, const struct probe *probe, drive_judge *judge);

/* That probe's `check`, with the plan saying how often it may write. */
int jbod_check_with_repeats(struct job *job, const struct probe *probe, struct error *err);

/* The same for a window that has been measured, where a doubt about the ceiling counts too. */
void jbod_repeat(struct job *job, drive_judge *judge);
