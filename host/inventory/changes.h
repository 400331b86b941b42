/* What changed on a host between two readings. */
#pragma once

#include "result/result.h"

enum rises {
    RISES_COUNTED, /* from the counters of the two readings */
    RISES_COPIED,  /* from the later one, in which they were counted already */
};

/* Gives each part that both have its `rose`, its `under_load`, its latest health and its peak heat.
 */
void inventory_add_changes(struct inventory_host *earlier, const struct inventory_host *later,
                           enum rises rises);

/* For a reading between the two: the errors that its queries caused are not the drives' either. */
void inventory_add_own_errors(struct inventory_host *earlier, const struct inventory_host *between);
