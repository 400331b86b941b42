/* The connections of one round. A leg is all the streams to or from one peer. */
#pragma once

#include "netperf/agent/transfer.h"
#include "netperf/tcp/pump.h"

struct net_leg {
    size_t peer;
    bool sending;
    struct net_stream *streams; /* within one of the two sides */
    size_t count;               /* 0 if it could not connect */
    char *error;
    uint64_t bytes;         /* received, or acknowledged by the receiver, so far */
    uint64_t opening_bytes; /* of those, before the window */
    uint64_t window_bytes;
    uint64_t moved_ns; /* when that last grew */
};

struct net_side {
    struct net_stream *streams;
    size_t count;
    struct net_pump *pump;
};

struct net_legs {
    struct net_leg *all;
    size_t count;
    struct net_side out, in;
};

/* Connects every leg of the plan, and returns once all hosts have. Some legs may have errors. */
void net_legs_connect(struct net_station *station, const json_t *plan, struct net_legs *legs);

/* Stops the side's threads and resets its connections. Returns the bytes that it moved. */
uint64_t net_side_close(struct net_side *side);

void net_legs_free(struct net_legs *legs);
