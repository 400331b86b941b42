/* Compares each part with the others of its kind, in O(n log n). */
#pragma once

#include "result/result.h"

/* Zero-initialised, it is empty. */
struct peers {
    struct peer *items;
    size_t count, capacity;
};

/* Parts with the same `group` are peers. Takes `group`, which was allocated. */
void peers_add(struct peers *peers, char *group, double rate, struct peer_view *view);

/* Fills in every view, and empties the list. */
void peers_compare(struct peers *peers);

/* Whether the part is under `floor`, a share, of its peers. One without peers never is. */
bool peers_lags(const struct peer_view *view, double floor);
