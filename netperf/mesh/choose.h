/* Picks each host's address for the test, from what the hosts say of themselves. */
#pragma once

#include "netperf/messages.h"

/*
 * Sets `chosen` for each host that has a `name`; one that did not answer has none. `data_net` is
 * --data-net, or NULL. Fails if a host has no address to offer, or two hosts are the same machine.
 */
int net_choose_addresses(const struct net_host_list *hosts, const char *data_net,
                         struct error *err);
