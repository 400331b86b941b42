/* A set of flows that run in one common window. */
#pragma once

#include "netperf/mesh/mesh.h"

struct net_flow {
    size_t from, to;
    unsigned streams;
    bool pulled;                        /* the receiver dials */
    bool started;                       /* in the latest run */
    size_t from_leg, to_leg;            /* its place in each host's plan */
    struct net_link *link;              /* the result; NULL if it did not run */
    const struct figure_series *series; /* of all that its receiver got */
};

struct net_round {
    const char *label;
    struct net_plan plan; /* every host's, but for the legs */
    struct LIST_OF(struct net_flow) flows;
    bool joint;  /* one flow's failure spoils the others' figures */
    bool rivals; /* its flows compete freely, so one may starve on a path that is sound */
    bool steady; /* a result: of the sum of all flows */
};

/* With the plan that the options ask for, and no flows. */
struct net_round net_round_new(const struct net_mesh *mesh, const char *label);

/* One whose flows share NICs. They all get the same window, since none may end before another. */
struct net_round net_round_shared(const struct net_mesh *mesh, const char *label);

/* One for a rough rate: a ramp and a window of about this long each. */
struct net_round net_round_brief(const struct net_mesh *mesh, const char *label, double seconds);

/* How long it takes, if its rates are even. */
double net_round_seconds(const struct net_round *round);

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

/* The sum of all flows. It is held back if any flow was. */
struct figure net_round_sum(const struct net_round *round);

/* What `host` sent or received in all, or empty. It is held back only if each flow was. */
struct figure net_round_total(const struct net_round *round, size_t host, enum way way);
