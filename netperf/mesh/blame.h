/* Explains faults on paths by the fewest parts: the whole network, a host, or else each pair. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum net_culprit {
    NET_NO_FAULT,
    NET_WHOLE_NETWORK,
    NET_HOST_FROM,
    NET_HOST_TO,
    NET_PAIR,
};

/* One direction of one pair. */
struct net_verdict {
    size_t from, to;
    bool faulty;
    enum net_culprit culprit; /* the result */
};

/* A host is to blame when it has a fault with each of its peers, and has more than one peer. */
void net_blame(struct net_verdict *paths, size_t count, size_t hosts);
