/* Measuring drives of the window again, one at a time on each host, with the same streams. */
#pragma once

#include "measure/probe.h"
#include "result/standing.h"

/*
 * Repeats job->result's window while `judge` has doubts, and gives `alone` to the drives that
 * jbod_choose picks. It is empty for one that could not be measured; what went wrong is then among
 * the findings.
 */
void jbod_confirm(struct job *job, drive_judge *judge);
