/*
 * The data port. One thread greets all callers at once, so a silent or babbling one delays nobody.
 * It answers path probes itself, and keeps other connections until they are claimed.
 */
#pragma once

#include "netperf/tcp/address.h"
#include "netperf/tcp/greeting.h"

/* Connections that may wait to be greeted, beyond those that the test itself makes. */
#define NET_LISTENER_SPARE 16

struct net_listener;

struct net_listener_config {
    union net_address address;
    const char *token;
    const char *congestion; /* or NULL */
    uint32_t self;
    size_t expected; /* the most connections that the test makes to it at once */
};

/* A bound socket that does not listen yet, or a negative errno. It shows that the port is free. */
int net_listener_bind(const union net_address *address, struct error *err);

int net_listener_open(const struct net_listener_config *config, struct net_listener **listener,
                      struct error *err);
union net_address net_listener_address(const struct net_listener *listener);

/*
 * Takes a connection that came with this purpose, round and origin. Returns its descriptor, or
 * -ETIMEDOUT. Once a control connection has come, others are told "busy" until net_listener_idle.
 */
int net_listener_claim(struct net_listener *listener, const struct net_greeting *wanted,
                       uint64_t deadline_ns);

/* Drops the connections that nobody claimed, and lets the next control connection in. */
void net_listener_idle(struct net_listener *listener);

void net_listener_close(struct net_listener *listener);
