/* Picks each host's address for the test, from what the hosts say of themselves. */
#pragma once

#include "netperf/messages.h"

/*
 * Sets `chosen` for each host that has a `name`; one that did not answer has none. `wanted` is
 * the value of that network's option, or NULL. Fails if a host has no address to offer, or two
 * hosts are the same machine.
 */
int net_choose_addresses(const struct net_host_list *hosts, enum network network,
                         const char *wanted, struct error *err);
