/* Chooses the drives that are measured alone before anything is blamed. */
#pragma once

#include "result/standing.h"

struct alone_request {
    const char *host;
    struct jbod_drive *record;
    bool retest; /* it is in doubt, and not just a sample of its node */
};

struct alone_requests LIST_OF(struct alone_request);

/*
 * A few drives of each model on every node, to judge its controller, and drives that look slow.
 * It goes by what has been measured alone already, so ask until it gives none.
 */
struct alone_requests jbod_choose(const struct standings *standings);
