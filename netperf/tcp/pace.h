/*
 * Counts the packets that paths lose under a load far below their capacity. At full rate loss is
 * how TCP finds the limit, and says nothing.
 */
#pragma once

#include "netperf/messages.h"
#include "netperf/tcp/dial.h"

/*
 * Sends the plan's packets on each of its legs, in turn over that leg's connections. `dials` are
 * those of every leg in order, each with its address and greeting. Returns an outcome for each leg.
 */
struct net_path_outcome_list net_pace(const struct net_dialer *dialer, const struct net_plan *plan,
                                      struct net_dial *dials, size_t count);
