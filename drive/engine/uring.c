/* io_uring: one system call submits a batch and waits for the next. */
#include <stdlib.h>

#include "drive/engine/ring.h"

static int uring_open(struct engine *engine, struct error *err)
{
    struct ring *ring = xcalloc(1, sizeof *ring);
    /* A polling thread may post a completion before it gives back the entry, so leave room. */
    int rc = ring_open(ring, engine, engine->depth * (engine->features.sqpoll ? 2 : 1), 0, err);
    if (rc)
        free(ring);
    else
        engine->state = ring;
    return rc;
}

static void uring_queue(struct engine *engine, const struct engine_request *request)
{
    static const int opcodes[2][2] = {{IORING_OP_READ, IORING_OP_READ_FIXED},
                                      {IORING_OP_WRITE, IORING_OP_WRITE_FIXED}};
    struct ring *ring = engine->state;
    struct io_uring_sqe *sqe = ring_entry(ring);
    io_uring_prep_rw(opcodes[engine->write][engine->features.registered_buffers], sqe, ring->fd,
                     request->buffer, request->length, request->offset);
    sqe->flags = ring->sqe_flags;
    sqe->user_data = request->tag;
}

static int uring_reap(struct engine *engine, struct engine_completion *out, unsigned least,
                      uint64_t timeout_ns)
{
    struct ring *ring = engine->state;
    int rc = ring_exchange(ring, least, timeout_ns);
    if (rc)
        return rc;
    struct io_uring_cqe *cqe;
    unsigned head, count = 0;
    io_uring_for_each_cqe(&ring->uring, head, cqe)
    {
        out[count++] = (struct engine_completion){(uint32_t)cqe->user_data, cqe->res};
    }
    io_uring_cq_advance(&ring->uring, count);
    return (int)count;
}

static void uring_close(struct engine *engine)
{
    ring_close(engine->state);
    free(engine->state);
}

const struct engine_ops engine_uring = {
    .name = "io_uring",
    .open = uring_open,
    .queue = uring_queue,
    .reap = uring_reap,
    .close = uring_close,
};
