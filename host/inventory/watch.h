/* What happens to a machine while other probes load it. */
#pragma once

#include "core/doc.h"

struct watch;

/* Takes the counters, and starts sampling the PCIe links of whatever is busy. */
struct watch *watch_start(const char *root, const json_t *paths);

/* Frees the watch, and returns a fresh record of the host with `rose` and `under_load` in it. */
json_t *watch_end(struct watch *watch);
void watch_free(struct watch *watch);

/* Copies what watch_end saw into an earlier record of the same host. */
void watch_merge(json_t *record, json_t *seen);
