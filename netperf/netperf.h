/* TCP throughput: on loopback, between a pair of hosts, or over a whole cluster. */
#pragma once

#include "measure/probe.h"

#define NET_DEFAULT_PORT 7771
#define NET_MOST_STREAMS 128

extern const struct probe net_probe;

/* For every command that runs the probe. It also reads "duration", and "tolerance" if it is set. */
extern const struct opt_row net_options[];

/* --client-net, for the commands whose result has a ceiling. */
extern const struct opt_row net_client_options[];

/* --listen, --connect and what goes with them, for `net` alone. */
extern const struct opt_row net_pair_options[];
