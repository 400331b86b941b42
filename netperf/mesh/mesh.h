/* The controller's picture of the hosts in a network test, and their data ports. */
#pragma once

#include "netperf/results.h"

/* A host that looks slow is measured again with up to this many peers at once. */
#define NET_HELPERS 3
/*
 * Behind a shallow queue a connection now and then waits 0.2 s for a timeout. A store has others to
 * that peer meanwhile, and so has a lane of the lock-step mesh. Eight do no better than four.
 */
#define NET_MOST_IN_BUNDLE 4
/* A split between two racks breaks thousands of pairs. net.paths has them all. */
#define NET_MOST_FINDINGS 50
/* Dialling, the barrier and winding down, for the plan's estimate. */
#define NET_ROUND_OVERHEAD_SECONDS 0.1

/* One direction of a host. */
struct mesh_way {
    struct figure capacity;     /* its best rate so far, or empty */
    struct peer_view peers;     /* these two are from net_mesh_find_slow */
    bool slow;                  /* against the median, and so not if it is only `outpaced` */
    size_t paced;               /* its paths in the round of paced packets that is being made up */
    bool due, chosen, retested; /* a retest: wanted, in this round, gave a figure */
    unsigned tries;             /* how many it was given */
};

struct mesh_node {
    const char *name;
    struct net_host_address nic;
    const char *group;             /* the hosts that are its peers have the same */
    bool failed;                   /* in a step, after which it is left out */
    bool engaged;                  /* in the round that is being made up */
    bool busy;                     /* others were using its link while packets were paced */
    bool lossy, delayed, flapping; /* a finding says so */
    struct mesh_way way[WAY_COUNT];
};

/* One direction of a pair of peers. */
struct mesh_path {
    size_t from, to;
    struct net_path *record;
    bool explained; /* a finding covers what it lost */
};

struct mesh_path_list LIST_OF(struct mesh_path);

struct net_mesh {
    struct job *job;
    enum network network; /* which option chooses the addresses */
    struct mesh_node *nodes;
    size_t count;
    unsigned port;
    unsigned threads; /* of the host that has fewest */
    unsigned streams; /* between a pair */
    uint32_t rounds;
    struct mesh_path_list paths; /* by sender */
    /* The least share of its NICs that a pair got while others ran: a first idea of the fabric. */
    double contended_share;
    bool *cut;   /* count x count: the pairs that cannot be measured */
    bool *lossy; /* likewise: those that were found to lose packets */
};

/* The job's hosts, of which nothing is known yet. */
struct net_mesh net_mesh_of(struct job *job);

/* Chooses the addresses, and sees that every host could open its port. Opens nothing. */
int net_mesh_check(struct net_mesh *mesh, struct error *err);

/* Chooses the addresses and opens the ports. False, with a finding, if there can be no test. */
bool net_mesh_open(struct net_mesh *mesh);

/* Closes the ports, and records each node that has a capacity in net.nodes. */
void net_mesh_close(struct net_mesh *mesh);

/* Runs a step, reports the hosts that failed it, and leaves them out from then on. */
void net_mesh_run(struct net_mesh *mesh, struct step *step);

/* Adds a leg that dials `host`. */
struct net_leg_plan *net_mesh_aim(const struct net_mesh *mesh, size_t host, struct net_plan *plan);

bool net_mesh_has(const struct net_mesh *mesh, size_t host);
bool net_mesh_joins(const struct net_mesh *mesh, size_t a, size_t b);
void net_mesh_cut(struct net_mesh *mesh, size_t a, size_t b);

/* Whether a transfer between the two may fail for a cause that has been found: loss or flapping. */
bool net_mesh_is_lossy(const struct net_mesh *mesh, size_t a, size_t b);

/* The longest idle round trip between any two hosts. `out` says which to pass over, or is NULL. */
double net_mesh_rtt_seconds(const struct net_mesh *mesh, const bool *out);

/* In bytes a second; 0 if it is not known. */
double net_mesh_capacity(const struct net_mesh *mesh, size_t host, enum way way);

/* The share of its peers' rate below which a part is slow. */
double net_mesh_slow_share(const struct net_mesh *mesh);

/* Sets each node's `group`, from its pool and the speed of its NIC. */
void net_mesh_group(struct net_mesh *mesh);

/*
 * Takes in a figure of one direction of a host. Whatever goes wrong can only lower a rate, so the
 * best is kept. A retest says how much more the host might do, since no partner holds it back.
 */
void net_mesh_keep(struct mesh_way *way, const struct figure *rate, bool retest);

/* Sets `slow` where a capacity is unknown, or under `share` of the median of the host's peers. */
void net_mesh_find_slow(struct net_mesh *mesh, double share);

/* The streams to each peer when a host sends to `peers` at once at this rate in all. */
unsigned net_mesh_lanes(const struct net_mesh *mesh, size_t peers, double bytes_per_second);

/* The most that there may be to each. */
unsigned net_mesh_most_to_peer(size_t peers);
