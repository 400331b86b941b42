/* What iperf's JSON and its text share. */
#pragma once

#include "report/import/source.h"

/* One direction of a test, as the host that wrote the file saw it. */
struct iperf_link {
    const char *local, *remote; /* addresses; empty where the file does not say */
    const char *asked;          /* what the client was told to connect to */
    const char *own_name;       /* of that host, or NULL */
    const char *protocol;       /* NULL for TCP */
    bool sending, duplex, has_retransmits;
    uint64_t streams, retransmits;
    double target_bits; /* a second, for each stream; 0 without a limit */
    struct figure rate;
};

/* Names its ends and adds it, or leaves it out if it does not show what TCP can carry. */
void iperf_add_link(struct source *source, const struct iperf_link *test);

/* Leaves out a test that iperf called failed, under whichever names of its ends are known. */
void iperf_add_failure(struct source *source, const struct iperf_link *test, const char *why);
