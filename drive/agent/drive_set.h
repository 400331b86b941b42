/* The drives that one agent has in hand, from their inspection to their closing. */
#pragma once

#include "drive/load/load.h"

struct member {
    struct volume *volume;
    struct jbod_drive *record;
    bool failed;           /* it takes no further part */
    bool stuck;            /* another thread has its volume */
    struct error error;    /* why it failed before any load */
    uint64_t later_blocks; /* of the write limit, kept from the present lap of a soak */
};

struct drive_set {
    struct drive_settings settings;
    struct LIST_OF(struct member) members;
    struct engine_choice engine;
    unsigned streams;      /* on each drive */
    struct jbod_node node; /* its `drives` are the members' records */
};

/* Inspects every path, writing nothing. A path that cannot be used is a member that has failed. */
struct drive_set *drive_set_new(const struct drive_settings *settings, const struct texts *paths,
                                struct agent *agent);

/* Chooses the engine and sizes the volumes. An error is a limit of the host, not of one drive. */
int drive_set_plan(struct drive_set *set, struct error *err);

/* How many of its volumes use the free space of this one at once, with itself. */
unsigned drive_set_sharers(const struct drive_set *set, const struct volume *volume);

void drive_set_open(struct drive_set *set, struct agent *agent);
void drive_set_close(struct drive_set *set);

struct load_plan drive_set_load_plan(const struct drive_set *set, bool write);

/* Whether this load fits the process's limits, and so whether its buffers may be pinned. */
int drive_set_budget(const struct drive_set *set, struct load_plan *plan, struct error *err);
