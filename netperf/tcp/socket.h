/* Socket settings, and the kernel's account of a connection. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/error.h"

struct net_tcp_state {
    uint64_t received_bytes; /* in order, whether or not they have been read */
    uint64_t arrived_bytes;  /* no less than all that has come, in order or not */
    uint64_t acknowledged_bytes;
    uint64_t quiet_ns; /* since data last arrived */
    uint64_t rtt_ns, min_rtt_ns;
    uint64_t retransmits, segments_sent;
    uint64_t lost;           /* segments that were sent again, and turned out to be needed */
    uint64_t unacknowledged; /* segments */
    /* No less than what it has put on the wire and taken off it, with every header. */
    uint64_t wire_sent_bytes, wire_received_bytes;
    unsigned segment_bytes; /* the payload of a full segment */
    unsigned header_bytes;  /* what IP and TCP add to it */
};

/* What the kernel does not report is zero. */
struct net_tcp_state net_socket_state(int fd);

int net_socket_set(int fd, int level, int name, int value);

/* NULL leaves the system's default. */
int net_socket_set_congestion(int fd, const char *name, struct error *err);

/* Caps the bytes that are unsent or unacknowledged. False if the system allows only a lower cap. */
bool net_socket_bound_send_buffer(int fd, uint64_t bytes);

/* Closes with a reset, which drops what is unsent and leaves no TIME_WAIT. Sets *fd to -1. */
void net_socket_abort(int *fd);
