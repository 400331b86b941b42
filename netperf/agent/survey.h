/* What a host tells the controller about its network, and which interfaces carried a test. */
#pragma once

#include "core/doc.h"
#include "netperf/tcp/address.h"

/*
 * Fills {stack, threads, addresses: [{address, prefix_bits, interface, mtu, speed, ...}]}. An
 * address may be marked `named` (`name` resolves to it here), `login` (ssh came in on it),
 * `gateway` (the default route uses its interface), `physical` or `loopback`. `next_addresses` is
 * what `next_name`, the next host's, resolves to here. Both names may be NULL.
 */
int net_survey(const char *name, const char *next_name, json_t *reply, struct error *err);

/* Equal for two processes only when they share a network stack. The caller frees it. */
char *net_survey_stack(void);

/* Raises the limit on open files, and fails if it still has no room for so many connections. */
int net_survey_room(size_t connections, struct error *err);

/* The NUMA node of the NIC that has this address, or -1. */
int net_survey_numa_node(const union net_address *address);

/* Every interface's byte counts now. */
json_t *net_traffic_mark(void);

/*
 * {interface, members[]}: the interface that carried most of what was sent and received since the
 * mark. When the address belongs to another, that one is `address_interface`.
 */
json_t *net_traffic_since(const json_t *mark, const union net_address *address, uint64_t sent_bytes,
                          uint64_t received_bytes);
