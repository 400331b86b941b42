/*
 * How long this host's TCP connections wait in the network's queues. A queue shows a full link
 * whose speed is not known, and one that is slower than it claims.
 */
#pragma once

#include <netinet/in.h>

#include "s3/watch/agent.h"

#define WATCH_MOST_ROUTES 256 /* of a host with more peers, the first stand for the rest */

/* Zero-initialised, it is empty. */
struct watch_routes {
    struct route_sums {
        struct in6_addr from, to; /* IPv4 is mapped into these */
        double seen, in_flight;   /* connections, summed over the polls */
        double log_rtt_us, least_rtt_us;
    } all[WATCH_MOST_ROUTES];
    size_t count, polls;
};

/* Adds one look at every connection. A kernel without sock_diag shows none. */
void watch_routes_poll(struct watch_routes *routes);

/* Those that leave the host. */
struct watch_route_list watch_routes_list(const struct watch_routes *routes);
