/* One load on a session's drives, with the devices' own counters read before and after. */
#pragma once

#include "drive/session.h"

/* What a device says it did. Paths that share it are compared with it together. */
struct tally {
    bool counted;
    uint64_t device_bytes;   /* in the load's direction */
    uint64_t expected_bytes; /* what we moved on that device */
    uint64_t other_bytes;    /* in both directions, beyond our own and our filesystem's */
};

struct trial {
    struct load_plan plan;
    struct load_cost cost;
    size_t count; /* of the drives that took part */
    struct member **members;
    struct load_result *results;
    struct tally *tallies;
};

#define AUTO_TRIAL __attribute__((cleanup(trial_free)))

/* Drives that have failed, or have nothing to write or to read, sit it out. */
struct trial trial_run(struct session *session, const struct load_plan *plan, struct agent *agent);
void trial_free(struct trial *trial);

/* The bytes of a drive that the load ranged over. */
uint64_t trial_working_set(const struct trial *trial, size_t index);
