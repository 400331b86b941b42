/* Opens and greets many connections at once, and says in words why any of them failed. */
#pragma once

#include "measure/probe.h"
#include "netperf/tcp/address.h"
#include "netperf/tcp/greeting.h"

/* Long enough for a SYN to be lost twice. */
#define NET_DIAL_SECONDS 3.5

struct net_dialer {
    struct agent *agent;
    const char *token;
    const char *congestion;   /* or NULL */
    union net_address source; /* all zeros leaves the choice to the routing table */
};

struct net_dial {
    union net_address address;
    struct net_greeting greeting;
    int fd;          /* the result: a descriptor that the caller owns, or a negative errno */
    char error[200]; /* why it failed */
};

void net_dial_all(const struct net_dialer *dialer, struct net_dial *dials, size_t count);
