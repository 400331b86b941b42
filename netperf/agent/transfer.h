/* One host's part in a round: connect, send and receive through a ramp and a window, wind down. */
#pragma once

#include "netperf/agent/legs.h"

struct net_transfer;

/* Connects, waits for the other hosts, and returns with the load on and the window just begun. */
int net_transfer_begin(struct net_station *station, const struct net_plan *plan,
                       struct net_transfer **transfer, struct error *err);

/* Waits for the window's end, lets the queues empty, fills `outcome`, and frees the transfer. */
void net_transfer_end(struct net_transfer **transfer, struct net_outcome *outcome);

/* Drops the load at once. */
void net_transfer_free(struct net_transfer **transfer);

/* Begins and ends. */
int net_transfer_run(struct net_station *station, const struct net_plan *plan,
                     struct net_outcome *outcome, struct error *err);
