/* The controller's picture of the hosts in a network test, and their data ports. */
#pragma once

#include "measure/probe.h"

enum net_direction { NET_TX, NET_RX, NET_DIRECTIONS };

/* A host that looks slow is measured again with up to this many peers at once. */
#define NET_HELPERS 3

struct mesh_node {
    char *address, *interface, *subnet;
    unsigned port, mtu;
    bool open;                        /* its data port is open, and it has failed no step */
    json_t *capacity[NET_DIRECTIONS]; /* its best rate so far, or NULL */
    bool retested[NET_DIRECTIONS];
};

struct net_mesh {
    struct job *job;
    struct mesh_node *nodes;
    size_t count;
    unsigned threads; /* of the host that has fewest */
    unsigned streams; /* between a pair */
    uint32_t rounds;
    uint64_t rtt_ns; /* the longest between any pair, when idle */
    /* The least share of its NICs that a pair got while others ran: a first idea of the fabric. */
    double contended_share;
    bool *cut; /* count x count: the pairs that cannot be measured */
};

#define AUTO_MESH __attribute__((cleanup(net_mesh_free)))

/* Chooses the addresses, and sees that every host could open its port. Opens nothing. */
int net_mesh_check(struct job *job, struct net_mesh *mesh, struct error *err);

/* Chooses the addresses and opens the ports. False, with a finding, if there can be no test. */
bool net_mesh_open(struct job *job, struct net_mesh *mesh);

/* For a step that follows one in which the ports were left open. */
void net_mesh_resume(struct job *job, struct net_mesh *mesh);

/* Closes the ports, and records each node that has a capacity in net.nodes. */
void net_mesh_close(struct net_mesh *mesh);

void net_mesh_free(struct net_mesh *mesh);

/* Runs a step, reports the hosts that failed it, and leaves them out from then on. */
void net_mesh_run(struct net_mesh *mesh, struct step *step);

/* Tells a leg or a probe where `host` listens. */
void net_mesh_aim(const struct net_mesh *mesh, size_t host, json_t *leg);

bool net_mesh_has(const struct net_mesh *mesh, size_t host);
bool net_mesh_joins(const struct net_mesh *mesh, size_t a, size_t b);
void net_mesh_cut(struct net_mesh *mesh, size_t a, size_t b);

/* In bytes a second; 0 if it is not known. */
double net_mesh_capacity(const struct net_mesh *mesh, size_t host, enum net_direction direction);

/* The share of its peers' rate below which a part is slow. */
double net_mesh_slow_share(const struct net_mesh *mesh);

/* Sets slow[host] where the capacity is under `share` of the median of the others. */
void net_mesh_find_slow(const struct net_mesh *mesh, enum net_direction direction, double share,
                        bool *slow);

/* The streams to each peer when a host sends to `peers` at once at this rate in all. */
unsigned net_mesh_lanes(const struct net_mesh *mesh, size_t peers, double bytes_per_second);
