/* Loads in which every host sends and receives at once. */
#pragma once

#include "netperf/mesh/mesh.h"

/* The lock-step mesh, and with --bidir the free-running one. It needs the nodes' capacities. */
void net_measure_all_to_all(struct net_mesh *mesh);
double net_all_to_all_seconds(const struct net_mesh *mesh);

/* A mesh of one host. */
void net_measure_loopback(struct net_mesh *mesh);

/* The probe's hold and release. */
void net_hold(struct job *job);
void net_release(struct job *job);
