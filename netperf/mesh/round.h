/* A set of flows that run in one common window. */
#pragma once

#include "netperf/mesh/mesh.h"

struct net_flow {
    size_t from, to;
    unsigned streams;
    bool pulled;             /* the receiver dials */
    size_t from_leg, to_leg; /* its place in each host's plan */
    json_t *link;            /* the result, as a record for net.links; NULL if it did not run */
};

struct net_round {
    const char *label;
    struct net_flow *flows;
    size_t count;
    json_t *settings; /* replaces fields of the plan (agent/transfer.h); the round owns it */
    bool joint;       /* one flow's failure spoils the others' figures */
    bool rivals;      /* its flows compete freely, so one may starve on a path that is sound */
    double drift;     /* a result: the total's second half over its first, less 1 */
};

#define AUTO_ROUND __attribute__((cleanup(net_round_free)))

/* Does nothing, and returns NULL, for a pair that cannot be measured. */
struct net_flow *net_round_add(const struct net_mesh *mesh, struct net_round *round, size_t from,
                               size_t to, unsigned streams);

/*
 * If a flow fails, it finds and reports the cause, and runs what can still run once more. Flows
 * that gave no figure are left without a link.
 */
void net_round_run(struct net_mesh *mesh, struct net_round *round);

/* Starts the flows and leaves them running. */
void net_round_hold(struct net_mesh *mesh, struct net_round *round);

/* What `host` sent or received in all, as a rate; NULL if nothing. */
json_t *net_round_total(const struct net_round *round, size_t host, enum net_direction direction);

void net_round_free(struct net_round *round);
