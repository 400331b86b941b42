/* Compares each part with the others of its kind, in O(n log n). */
#pragma once

#include "result/interval.h"

/* Zero-initialised, it is empty. */
struct peers {
    struct peer *items;
    size_t count, capacity;
    double floor; /* set it to look for two groups: the share of its peers that a part must reach */
};

/* Parts with the same `group` are peers. Takes `group`, which was allocated. */
void peers_add(struct peers *peers, char *group, double rate, struct peer_view *view);

/*
 * The same for a part that is to be judged. Where such parts fall into two groups and the median
 * is in the slower, those in it are `outpaced`, and are compared with the faster group.
 */
void peers_add_interval(struct peers *peers, char *group, struct interval interval,
                        struct peer_view *view);

/* Fills in every view, and empties the list. */
void peers_compare(struct peers *peers);

/* Whether the part is under `floor`, a share, of its peers. One without peers never is. */
bool peers_lags(const struct peer_view *view, double floor);

/* Where its interval lies against that line. One without peers is held against its own rate. */
enum side peers_side(const struct peer_view *view, double floor);

/*
 * Whether a part that is JUDGED_SLOW gets only a warning. It takes two faster parts and a second
 * measurement to fail a majority, since one fast figure may be a cache's.
 */
bool peers_only_warn(const struct peer_view *view, const struct sides *sides);

/* That share: from --tolerance, or its default. */
double peers_floor(const struct report_options *options);
