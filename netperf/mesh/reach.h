/* Probes the paths between hosts, cuts the broken ones out of the mesh, and says whose fault it is.
 */
#pragma once

#include "netperf/mesh/mesh.h"

/* Before any load. Fills net.paths, and reports `unreachable` and `mtu`. */
void net_reach_all(struct net_mesh *mesh);

/* After a transfer has failed. Reports what has broken since as `stalled`. */
void net_reach_again(struct net_mesh *mesh);

/* Cuts the broken paths without a word, for a load whose faults have been reported already. */
void net_reach_quietly(struct net_mesh *mesh);
