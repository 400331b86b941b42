/*
 * Each host's tx and rx, one direction at a time. In a duplex test a slow sender's acknowledgements
 * queue behind its own data, so its receiving looks slow too.
 */
#pragma once

#include "netperf/mesh/mesh.h"

/* Sets the nodes' capacities, and appends to net.links. */
void net_capacity_measure(struct net_mesh *mesh);

/* How many rounds that takes when nothing is slow. */
size_t net_capacity_rounds(const struct net_mesh *mesh);
