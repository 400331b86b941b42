/* Reduces a measured document to the summary that the history is made of (see history.h). */
#pragma once

#include "measure/probe.h"

/* A new summary of job->doc's drives and links. It has no status yet. */
json_t *summary_of(const struct job *job);

/* The host as a summary has it: empty in a local run, so that renaming the machine changes nothing.
 */
const char *summary_host(const struct targets *targets, const char *name);

/* The reverse. */
const char *summary_host_name(const struct targets *targets, const char *host);

/* Whether a drive of an earlier summary has lost its mount, by its host's present inventory. */
bool summary_is_unmounted(const json_t *known, const json_t *inventory);
