/* How each drive stands so far: report/ judges it, and jbod/ chooses by it what to measure again.
 */
#pragma once

#include "result/result.h"

/* The first, one to confirm it, and one more for when those two differ. */
#define MOST_DRIVE_MEASUREMENTS 3

struct drive_standing {
    const char *path;
    struct jbod_drive *record; /* in the window; empty if it was not there */
    bool measured;             /* it has a usable figure, and nothing failed */
    const char *model;         /* empty if it is unknown */
    bool suspect;              /* it looks slow */
    bool judged_alone;         /* its controller is the limit, so only its rate alone can tell */
};

struct node_standing {
    const char *host;
    struct LIST_OF(struct drive_standing) drives;
};

struct standings {
    struct LIST_OF(struct node_standing) nodes;
    bool in_doubt;         /* measuring all drives again could settle a finding... */
    bool ceiling_in_doubt; /* ...or correct the ceiling */
};

typedef struct standings drive_judge(struct result *result, const struct options *options);
