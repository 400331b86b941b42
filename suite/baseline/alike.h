/* What a qualification's figure says of a baseline's, which was taken in a smaller window. */
#pragma once

#include "result/result.h"

/* One drive in one JBOD window. */
struct loaded_drive {
    const struct jbod_node *window;
    const struct jbod_drive *drive;
    bool raw; /* the load went to the device, and not through a filesystem */
};

struct expectation {
    double bytes_per_second; /* 0 if the two cannot be compared */
    const char *doubt;       /* why not; or why the rate is only a lower bound; or NULL */
    bool failed;             /* the doubt is that the part failed its qualification */
};

struct expectation alike_drive(const struct loaded_drive *then, const struct loaded_drive *now,
                               enum io io);
struct expectation alike_link(const struct net_link *then, const struct net_link *now,
                              double budget_bytes);
