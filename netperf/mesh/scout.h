/*
 * A pair runs at the pace of its slower end, so pairs hide a host that is faster than all of its
 * partners. Sending to two at once shows it, and a moment is enough to see a gain that large.
 */
#pragma once

#include "netperf/mesh/mesh.h"

/* A host that beats its pairs by this much shows that they do not fill its NIC. */
#define NET_BEYOND_PAIRS 1.25

/* Marks the sending of each such host as due for a retest. No figure is kept. */
void net_scout(struct net_mesh *mesh);

double net_scout_seconds(const struct net_mesh *mesh);
