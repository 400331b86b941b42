/* What went wrong during a trial, and what makes its figures doubtful. */
#pragma once

#include "drive/trial.h"

/* The drive's measurement could not finish. An interrupt is no finding. */
void findings_fault(json_t *reply, const char *path, enum load_fault fault, const char *why);

/* Errors, stalls and corruption. */
void findings_failures(json_t *reply, const struct trial *trial, size_t index);

/* Reasons not to believe `rate`, the figures of a drive that finished. */
void findings_doubts(json_t *reply, const struct trial *trial, size_t index, const json_t *rate);

void findings_cpu(json_t *reply, const struct trial *trial);

enum cache_risk { CACHE_NONE, CACHE_UNKNOWN, CACHE_RAID };

/* Whether a cache that no counter sees may stand between the kernel and this device's media. */
enum cache_risk findings_cache_risk(const struct blockdev *device);
