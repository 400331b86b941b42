/*
 * Whether a peer can be reached, how far away it is, and the largest packet that gets there. All
 * of it uses the data port, so a firewall that lets the test through lets this through too.
 */
#pragma once

#include "netperf/messages.h"
#include "netperf/tcp/dial.h"

/*
 * Probes every peer at once, and tries again until a fault is the same twice. Each of `dials`
 * needs its address and greeting. Returns an outcome for each, in their order: an error if the peer
 * cannot be reached, and a `lost_mtu` if packets of that size, TCP's full one, vanish.
 */
struct net_path_outcome_list net_path_probe(const struct net_dialer *dialer, struct net_dial *dials,
                                            size_t count);

/* Sends a packet of this payload on a NET_PROBE connection, which the peer answers with a byte. */
ssize_t net_path_ask(int fd, size_t bytes);
