/*
 * The measured loops: threads that fill or empty sockets until they are stopped.
 *
 * A sender lends the kernel the pages of one buffer through a pipe, and a receiver has the kernel
 * discard what arrives, so neither touches the payload. In copying mode both use send and recv.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "core/error.h"

#define NET_MOST_THREADS 32
#define NET_DESCRIPTORS_PER_THREAD 3

struct net_stream {
    int fd;
    unsigned lane;        /* the streams of a lane share a thread */
    uint64_t limit_bytes; /* a sender writes no more than this */
    _Atomic uint64_t bytes;
    _Atomic bool ended; /* the other end has closed it, or it broke */
    bool ready, closing;
    char apart[64]; /* keeps two threads' counters off one cache line */
};

struct net_pump_config {
    bool sending;
    bool copy;
    /* Lock-step: no bundle of a thread is written further ahead of another than this. 0: free. */
    uint64_t step_bytes;
    size_t bundle;         /* so many streams in a row lead to one peer, and have one lane */
    uint64_t buffer_bytes; /* what the send buffers were bounded to, or 0 */
    int numa_node;         /* the NIC's, or -1 */
};

struct net_pump;

/* One thread for each CPU that this process may use, up to NET_MOST_THREADS. */
unsigned net_pump_most_threads(void);

/* The streams must outlive the pump. With no streams, *pump is NULL, which every call takes. */
int net_pump_start(const struct net_pump_config *config, struct net_stream *streams, size_t count,
                   struct net_pump **pump, struct error *err);

/* True if a sender copies, whether it was asked to or the kernel refused the other way. */
bool net_pump_copies(const struct net_pump *pump);

/* Since the last call: the largest share of the time that a thread ran or waited for a CPU. */
double net_pump_busiest(struct net_pump *pump);

void net_pump_stop(struct net_pump **pump);
