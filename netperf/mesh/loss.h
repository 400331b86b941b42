/* Sends paced packets over every path, and again over those that lost some. */
#pragma once

#include "netperf/mesh/mesh.h"

/* Adds the counts to the records of the mesh's paths. */
void net_loss_measure(struct net_mesh *mesh);

/* How long that takes when nothing is lost. */
double net_loss_seconds(const struct net_mesh *mesh);

/* The connections to each peer, each from a port of its own. */
unsigned net_loss_ports(size_t peers);
