/* The probe's wire messages (messages.def), and the plan that the options ask for. */
#pragma once

#include "measure/probe.h"

enum net_operation {
    NET_OP_DESCRIBE = 1, /* its addresses, and those of the next host, whose name is `address` */
    NET_OP_CHECK,        /* tries all that opening would, short of listening; no port: only dials */
    NET_OP_OPEN,         /* the data port */
    NET_OP_CLOSE,
    NET_OP_REACH, /* probes the path of each of the plan's legs */
    NET_OP_PACE,  /* counts the packets that each of them loses */
    NET_OP_ROUND, /* carries out the plan */
    NET_OP_HOLD,  /* starts it, and leaves it running */
    NET_OP_RELEASE,
    NET_OP_FIND, /* these three: agent/control.h */
    NET_OP_CONNECT,
    NET_OP_SERVE,
};

#define RECORDS "netperf/messages.def"
#include "result/record_declare.h"

/* It has no round and no legs yet. */
struct net_plan net_plan_of(const struct options *options);

/* --streams, or the default for hosts that have this many threads. */
unsigned net_streams(const struct options *options, unsigned threads);

/* Enrols a host in the step. */
struct net_request *net_ask(struct step *step, size_t host, enum net_operation op);

/* The host's reply, or an empty one if it gave none. */
struct net_reply *net_reply_of(const struct step *step, size_t host);
