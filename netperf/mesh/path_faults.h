/* Names the hosts and pairs that lose packets, and the hosts that are far away. It sends nothing.
 */
#pragma once

#include "netperf/mesh/mesh.h"

/* Whether the path lost more than a stray packet of its paced ones. */
bool net_path_loses(const struct net_path *path);

/* Raises `packet-loss` and `delayed` from the mesh's paths, and marks those parts in the mesh. */
void net_find_path_faults(struct net_mesh *mesh);
