/* Who talks to whom, and when. Hosts are numbered by their place in the user's list. */
#pragma once

#include <stddef.h>

#define NET_MOST_PEERS 64

/*
 * The hosts that `host` is tested against: all the others or, past NET_MOST_PEERS, an even sample
 * with its neighbours in it. Each host is a peer of its peers. Returns how many.
 */
size_t net_schedule_peers(size_t hosts, size_t host, size_t peers[NET_MOST_PEERS]);

struct net_match {
    size_t a, b;
    size_t turn; /* no host is in two matches of one turn */
};

struct net_schedule {
    struct net_match *matches; /* the caller frees it */
    size_t count, turns;
};

/* At most three turns: with the next host, with the one before, and with one far down the list. */
struct net_schedule net_schedule_few(size_t hosts);

/* Every host with each of its peers, once. */
struct net_schedule net_schedule_all(size_t hosts);
