/* Holds a run to the history, and measures its suspects again. */
#pragma once

#include "measure/probe.h"
#include "suite/baseline/history.h"

/*
 * Fills in baseline.figures and adds a `regression` for each that stays low. A figure that was
 * measured again is replaced in `summary` by the centre of its measurements. If such a measurement
 * failed, or other work spoiled it, nothing is judged and the result is false.
 */
bool compare_figures(struct job *job, const struct history *history, struct run_summary *summary);

/* Adds a finding for each known drive that is gone or was replaced, unless its host is lost. */
void compare_drives(struct job *job, const struct history *history, struct run_summary *summary);

/* Adds that finding for one drive, unless it has it. */
void compare_report_vanished(struct job *job, const struct summary_drive *known, const char *why);
