/* Holds a run to the history, and measures its suspects again. */
#pragma once

#include "measure/probe.h"
#include "suite/baseline/history.h"

/*
 * Fills in baseline.figures and adds a `regression` for each that stays low. A figure that was
 * measured again is replaced in `summary` by the centre of its measurements. `is_disturbed` says
 * whether other work spoiled a side measurement; then nothing is judged and the result is false.
 */
bool compare_figures(struct job *job, const struct history *history, json_t *summary,
                     bool (*is_disturbed)(struct job *job, const json_t *measured));

/* Adds a finding for each known drive that is gone or was replaced. */
void compare_drives(struct job *job, const struct history *history, json_t *summary);

/* Adds that finding for one drive, unless it has it. */
void compare_report_vanished(struct job *job, const json_t *known, const char *why);

/* A new {host: {path: part}} of the drives that the history follows. */
json_t *compare_known_places(const struct history *history);
