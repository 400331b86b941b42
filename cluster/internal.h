/* Shared by the controller's two files: cluster.c starts and ends agents, steps.c runs steps. */
#pragma once

#include "cluster/child.h"
#include "cluster/cluster.h"

enum member_state {
    MEMBER_NEW,
    MEMBER_STARTING,
    MEMBER_IDLE,
    MEMBER_BUSY,
    MEMBER_SYNCING, /* busy, and waiting for the others */
    MEMBER_LOST,
};

struct member {
    struct child child;
    enum member_state state;
    char *why_lost;
    double bytes_per_second;
    bool said_bye;
};

struct cluster {
    struct fleet fleet; /* first: the callbacks cast back from it */
    struct cluster_setup setup;
    struct member *members;
    struct pollfd *fds;
    size_t count;
    uint64_t silence_ns; /* --host-timeout */
    uint64_t pinged_ns;
};

/* Waits up to `most_ms` for any agent, and moves what bytes can be moved. */
void cluster_poll(struct cluster *cluster, int most_ms);

/* Gives a host up. Its agent, if it still runs, sees its input close and cleans up. */
void cluster_lose(struct member *member, const char *format, ...) PRINTF_LIKE(2);

void cluster_run_step(struct fleet *fleet, struct step *step, const json_t *options);
