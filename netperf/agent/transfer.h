/*
 * One host's part in a round: connect, send and receive through a ramp and a window, wind down.
 *
 * The plan is {round, seconds, ramp_seconds, copy, legs: [{peer, sending, streams, address, port}]}
 * and a leg without an address waits to be dialled. It may also have
 *
 *     budget_bytes   each leg ends after this much
 *     step_bytes     lock-step: the most that one leg is written ahead of another
 *     buffer_bytes   the most that a stream has unacknowledged
 *     wait_seconds   how long a peer may take to dial, when no barrier says that it has
 *
 * The reply is {legs: [...], series, cpu_seconds, cpu_bound, copy}, with legs in the plan's order.
 * One that received is a rate. One that sent has rtt_ns and retransmits. Either may have an error.
 */
#pragma once

#include "netperf/tcp/dial.h"
#include "netperf/tcp/listener.h"

/* What a host uses for every round of a run. */
struct net_station {
    struct net_dialer dialer;
    struct net_listener *listener; /* NULL if it only dials */
    uint32_t self;
    int numa_node;
    uint64_t sent_bytes, received_bytes; /* so far, ramps included */
};

struct net_transfer;

/* Connects, waits for the other hosts, and returns with the load on and the window just begun. */
int net_transfer_begin(struct net_station *station, const json_t *plan,
                       struct net_transfer **transfer, struct error *err);

/* Waits for the end of the window. */
void net_transfer_watch(struct net_transfer *transfer);

/* Ends the window, lets the queues empty, fills `reply`, and frees the transfer. */
void net_transfer_end(struct net_transfer **transfer, json_t *reply);

/* Drops the load at once. */
void net_transfer_free(struct net_transfer **transfer);

/* The first three in turn. */
int net_transfer_run(struct net_station *station, const json_t *plan, json_t *reply,
                     struct error *err);
