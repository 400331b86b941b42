/* Measuring drives of a JBOD window again, one at a time on each host, with the same streams. */
#pragma once

#include "measure/probe.h"

/* Gets a drive's record in job->doc's JBOD window, the request for it, and its new record. */
typedef void alone_result(json_t *drive, const json_t *request, const json_t *fresh, void *context);

/*
 * `requests` is an array of {host, path}. Hosts work side by side. `fresh` is NULL for a drive that
 * could not be measured; what went wrong is then among job->doc's findings.
 */
void alone_measure(struct job *job, const json_t *requests, alone_result *take, void *context);

/* A job that is `job` with a new, empty document. End it with alone_end_aside. */
struct job alone_begin_aside(const struct job *job);

/* Keeps the failures of a side measurement, since its warnings only repeat the main one's. */
void alone_end_aside(struct job *job, struct job *aside);
