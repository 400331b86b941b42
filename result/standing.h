/* How each drive stands so far: report/ judges it, and jbod/ chooses by it what to measure again.
 */
#pragma once

#include "result/result.h"

struct drive_standing {
    struct jbod_drive *record; /* in the window; empty if it was not there */
    bool measured;             /* the window gave it a usable figure, and nothing failed */
    const char *model;         /* empty if it is unknown */
    bool suspect;              /* it looks slow */
    double rate[IO_COUNT];     /* what the ceiling takes it for; 0 is unknown */
    double peers_median[IO_COUNT];
};

struct node_standing {
    const char *host;
    struct LIST_OF(struct drive_standing) drives;
};

struct standings {
    struct LIST_OF(struct node_standing) nodes;
    const struct drive_standing *binding[IO_COUNT]; /* NULL where no drive sets the ceiling */
};
