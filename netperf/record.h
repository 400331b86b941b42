/* What the mesh and the pair test share: a round's plan, and results turned into the document. */
#pragma once

#include "measure/probe.h"

/* The time before a window opens, in which TCP finds the path's rate. */
double net_ramp_seconds(const json_t *options);
double net_window_seconds(const json_t *options);

/* --streams, or the default for hosts that have this many threads. */
unsigned net_streams(const json_t *options, unsigned threads);

/* Fills in a plan (agent/transfer.h), but for its legs. */
void net_plan_fill(json_t *plan, const json_t *options, uint32_t round);
json_t *net_plan_leg(json_t *plan, size_t peer, bool sending, unsigned streams);

/* A host's reply to a round, and the place of one leg in it. */
struct net_end {
    const char *host;
    const json_t *reply;
    size_t leg;
};

/* A record for net.links. It has an `error` if the receiver had one, or did not answer. */
json_t *net_record_link(struct net_end sender, struct net_end receiver, unsigned streams);

/* A copy of the fields that make a link a rate. */
json_t *net_record_rate(const json_t *link);

/* Appends a record for the host to net.nodes, with what its agent said of its interfaces. */
json_t *net_record_node(struct job *job, const char *host, const json_t *traffic);

void net_record_cpu_bound(struct job *job, const char *host, const json_t *rate);

/* A finding of severity fail about a host, or about its path to `peer`. Either may be NULL. */
json_t *net_record_fault(struct job *job, const char *code, const char *host, const char *peer,
                         const char *remedy, const char *format, ...) PRINTF_LIKE(6);

/* What to do about a dial that failed with this errno. The caller frees it. */
char *net_remedy_for(int errnum, unsigned port);

extern const char net_remedy_mtu[], net_remedy_stalled[];
