/* Measuring drives of the window again, one at a time on each host, with the same streams. */
#pragma once

#include "measure/probe.h"
#include "result/standing.h"

typedef struct standings drive_judge(struct result *result, const struct options *options);

/*
 * Gives `alone` to the drives in job->result's window that jbod_choose picks by what `judge` says.
 * It is empty for one that could not be measured; what went wrong is then among the findings.
 */
void jbod_confirm(struct job *job, drive_judge *judge);
