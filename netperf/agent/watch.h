/* What happens to the tested interface that is not the test's doing. */
#pragma once

#include "netperf/messages.h"
#include "netperf/tcp/address.h"

struct net_watch {
    char interface[IF_NAMESIZE];      /* empty for loopback, which is not watched */
    struct net_carrier_list carriers; /* of the adapters under it, at the start */
    uint64_t mark_ns, mark_bytes[WAY_COUNT];
};

/* For the interface that has this address. */
struct net_watch net_watch_start(const union net_address *address);

/* The adapters whose link has gone down and come back since the start. */
struct net_carrier_list net_watch_flaps(const struct net_watch *watch);

void net_watch_mark(struct net_watch *watch);

/* All that it has moved since the mark, whoever's it was. */
struct net_watch_count {
    uint64_t bytes[WAY_COUNT];
    double seconds;
};

struct net_watch_count net_watch_count(const struct net_watch *watch);
