/* What the io_uring and passthrough engines share: a ring, set up as well as the kernel allows. */
#pragma once

#include <liburing.h>
#include <stdlib.h>

#include "drive/engine/engine.h"

struct ring {
    struct io_uring uring;
    int fd;            /* for entries: the file, or its index when it is registered */
    uint8_t sqe_flags; /* for entries */
};

/* Clears in engine->features what it could not have. Polling that was asked for is an error. */
int ring_open(struct ring *ring, struct engine *engine, unsigned entries, unsigned setup_flags,
              struct error *err);

/* A ring has room for all that its engine can have in flight. */
static inline struct io_uring_sqe *ring_entry(struct ring *ring)
{
    struct io_uring_sqe *sqe = io_uring_get_sqe(&ring->uring);
    if (!sqe)
        abort();
    return sqe;
}

/* Submits what is queued and waits. 0 also after a timeout, or a negative errno. */
int ring_exchange(struct ring *ring, unsigned least, uint64_t timeout_ns);

void ring_close(struct ring *ring);
