/*
 * Whether a peer can be reached, how far away it is, and the largest packet that gets there. All
 * of it uses the data port, so a firewall that lets the test through lets this through too.
 */
#pragma once

#include "netperf/tcp/dial.h"

/*
 * Probes every peer at once, and tries a second time before it reports a fault. Each of `dials`
 * needs its address and greeting. Returns an array, in their order, of
 *
 *     {rtt_ns, path_mtu}             the path works
 *     {rtt_ns, path_mtu, lost_mtu}   packets of lost_mtu bytes, TCP's full size, vanish
 *     {error, errno}                 the peer cannot be reached
 */
json_t *net_path_probe(const struct net_dialer *dialer, struct net_dial *dials, size_t count);
