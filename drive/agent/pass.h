/* One write or read pass over a set of drives, with the devices' counters read before and after. */
#pragma once

#include "drive/agent/drive_set.h"

struct counter_reading {
    bool counted;
    struct blockdev_counters own, around;
};

/* One drive's part in a pass. */
struct pass_drive {
    struct member *member;
    const struct volume *volume;
    struct jbod_drive *record;
    const struct load_result *result;
    uint64_t total_bytes;       /* with the ramp and the drain */
    uint64_t working_set_bytes; /* what the load ranged over */
    bool cpu_bound;             /* our own CPU may have held it back */
    struct figure figure;

    /* What the device says it did. Paths that share it are compared with it together. */
    struct counter_reading before;
    bool counted;
    uint64_t device_bytes;   /* in the load's direction */
    uint64_t expected_bytes; /* what we moved on that device */
    uint64_t other_bytes;    /* in both directions, beyond our own and our filesystem's */
    bool contended;          /* those are enough to lower its figure */
};

struct pass {
    const struct drive_set *set;
    struct load_plan plan;
    struct load_cost cost;
    bool used_all_cores;
    struct LIST_OF(struct pass_drive) drives;
    struct load_result *results;
};

#define AUTO_PASS __attribute__((cleanup(pass_free)))

/* Drives that have failed, or have nothing to write or to read, sit it out. */
struct pass pass_run(struct drive_set *set, const struct load_plan *plan, struct agent *agent);
void pass_free(struct pass *pass);
