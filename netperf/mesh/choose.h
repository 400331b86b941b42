/* Picks each host's address for the test, from what the hosts say of themselves (agent/survey.h).
 */
#pragma once

#include "core/doc.h"

/*
 * `surveys` is an array with an object for each host that answered, which also has its `host`
 * name, and null for the others. `data_net` is --data-net, or NULL. Sets each object's `chosen` to
 * one of its addresses. Fails if a host has none to offer, or two hosts are the same machine.
 */
int net_choose_addresses(json_t *surveys, const char *data_net, struct error *err);
