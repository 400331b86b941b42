/* The connections of one round. A leg is all the streams to or from one peer. */
#pragma once

#include "netperf/agent/watch.h"
#include "netperf/tcp/dial.h"
#include "netperf/tcp/listener.h"
#include "netperf/tcp/pump.h"

/* What a host uses for every round of a run. */
struct net_station {
    struct net_dialer dialer;
    struct net_listener *listener; /* NULL if it only dials */
    uint32_t self;
    int numa_node;
    struct net_watch watch;
    uint64_t bytes[WAY_COUNT]; /* so far, ramps included */
};

struct net_leg {
    size_t peer;
    bool sending;
    struct net_stream *streams; /* within one of the two sides */
    size_t count;               /* 0 if it could not connect */
    const char *error;
    uint64_t arrived_bytes;      /* as in net_tcp_state, at the latest count... */
    uint64_t arrived_at_edge[2]; /* ...and when the window opened and closed */
};

struct net_side {
    struct net_stream *streams;
    size_t count;
    struct net_pump *pump;
};

struct net_legs {
    struct LIST_OF(struct net_leg) all;
    struct net_side out, in;
};

struct net_dial net_dial_for(const struct net_station *station, const struct net_leg_plan *leg,
                             enum net_purpose purpose, uint64_t round);

/* Connects every leg of the plan, and returns once all hosts have. Some legs may have errors. */
struct net_legs net_legs_connect(struct net_station *station, const struct net_plan *plan);

/* Stops the side's threads and resets its connections. Returns the bytes that it moved. */
uint64_t net_side_close(struct net_side *side);
