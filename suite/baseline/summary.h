/* Reduces a measured result to the summary that the history is made of. */
#pragma once

#include "measure/probe.h"

/* The drives and links that the job has measured. It has no status yet. */
struct run_summary summary_of(const struct job *job);

/* The host as a summary has it: empty in a local run, so that renaming the machine changes nothing.
 */
const char *summary_host(const struct targets *targets, const char *name);

/* The reverse. */
const char *summary_host_name(const struct targets *targets, const char *host);

/* Whether a drive of an earlier summary has lost its mount, by its host's present inventory. */
bool summary_is_unmounted(const struct summary_drive *known,
                          const struct inventory_host *inventory);
