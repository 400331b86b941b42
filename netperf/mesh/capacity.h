/*
 * Each host's tx and rx, one direction at a time. In a duplex test a slow sender's acknowledgements
 * queue behind its own data, so its receiving looks slow too.
 */
#pragma once

#include "netperf/mesh/mesh.h"

/* Sets the nodes' capacities, and appends to net.links. */
void net_capacity_measure(struct net_mesh *mesh);

/* How long that takes when nothing is slow. */
double net_capacity_seconds(const struct net_mesh *mesh);
