/* Loads in which every host sends and receives at once. */
#pragma once

#include "netperf/mesh/mesh.h"

/* The lock-step mesh, and with --bidir the free-running one. It needs the nodes' capacities. */
void net_together_measure(struct net_mesh *mesh);
double net_together_seconds(const json_t *options);

/* A mesh of one host. */
void net_together_loopback(struct net_mesh *mesh);

/* The probe's hold and release. */
void net_together_hold(struct job *job);
void net_together_release(struct job *job);
