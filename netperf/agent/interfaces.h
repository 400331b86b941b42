/* What a host tells the controller about its network, and which interfaces carried a test. */
#pragma once

#include "netperf/messages.h"
#include "netperf/tcp/address.h"

/* `name` is this host's and `next_name` the next one's. Without the second, neither is resolved. */
int net_describe_host(const char *name, const char *next_name, struct net_host *host,
                      struct error *err);

/* Equal for two processes only when they share a network stack; NULL if it is not known. */
const char *net_stack_id(void);

/*
 * Raises the limit on open files. Fails if it still has no room for so many connections, or if the
 * congestion control, which may be NULL, cannot be used.
 */
int net_check_sockets(size_t connections, const char *congestion, struct error *err);

/* The NUMA node of the NIC that has this address, or -1. */
int net_numa_node(const union net_address *address);

/* Every interface's byte counts now. */
struct net_member_list net_traffic_mark(void);

/* Which interface carried most of the bytes that were sent and received since the mark. */
struct net_traffic net_traffic_since(const struct net_member_list *mark,
                                     const union net_address *address,
                                     const uint64_t bytes[WAY_COUNT]);
