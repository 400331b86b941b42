/* Turns what agents reply into the result's links, nodes and findings. */
#pragma once

#include "netperf/messages.h"

/* A host's outcome of a round, and the place of one leg in it. */
struct net_end {
    const char *host; /* in the arena */
    const struct net_outcome *outcome;
    size_t leg;
};

/*
 * It has an error if the receiver had one, or did not answer. Either end may be a stranger, so
 * values are taken one by one: a whole record would bring its unknown fields along.
 */
struct net_link *net_link_of(struct net_end sender, struct net_end receiver, uint64_t streams);

/* Adds the rate of a transfer that ran at the same time as the others in `total`. */
void net_figure_add(struct figure *total, const struct figure *part);

/* Appends the host to net.nodes, with what its agent said of its interfaces. */
struct net_node *net_add_node(struct job *job, enum network network, const char *host,
                              const struct net_traffic *traffic);

/* Raises `cpu-bound` if the figure was, once for each host. */
void net_report_cpu_bound(struct job *job, const struct figure *figure);

void net_report_flaps(struct job *job, const char *host, const struct net_carrier_list *flaps);

/* A finding about a host, or about its path to `peer`. Either may be NULL. */
struct finding *net_report(struct job *job, enum finding_code code, const char *host,
                           const char *peer, const char *format, ...) PRINTF_LIKE(5);

/* What to do about a dial that failed with this errno. */
const char *net_remedy_for(uint64_t errnum, unsigned port);
