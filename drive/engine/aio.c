/* Linux native AIO, for kernels and sandboxes that forbid io_uring. */
#include <libaio.h>
#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "drive/engine/engine.h"

struct aio {
    io_context_t context;
    struct iocb *blocks; /* the kernel copies them, so they only hold the batch */
    struct iocb **batch;
    struct io_event *events;
    unsigned queued;
};

static int aio_open(struct engine *engine, struct error *err)
{
    io_context_t context = NULL;
    int rc = io_setup((int)engine->depth, &context);
    if (rc == -EAGAIN)
        return error_set(err, EAGAIN, "libaio has run out of events; raise fs.aio-max-nr");
    if (rc)
        return error_system(err, -rc, "libaio is refused here (by seccomp or the kernel's build)");
    struct aio *aio = xcalloc(1, sizeof *aio);
    aio->context = context;
    aio->blocks = xcalloc(engine->depth, sizeof *aio->blocks);
    aio->batch = xcalloc(engine->depth, sizeof(struct iocb *));
    aio->events = xcalloc(engine->depth, sizeof *aio->events);
    for (unsigned i = 0; i < engine->depth; i++)
        aio->batch[i] = &aio->blocks[i];
    engine->features = (struct engine_features){0};
    engine->state = aio;
    return 0;
}

static void aio_queue(struct engine *engine, const struct engine_request *request)
{
    struct aio *aio = engine->state;
    struct iocb *block = &aio->blocks[aio->queued++];
    (engine->write ? io_prep_pwrite : io_prep_pread)(block, engine->fd, request->buffer,
                                                     request->length, (long long)request->offset);
    uintptr_t tag = request->tag;
    memcpy(&block->data, &tag, sizeof tag);
}

/* A request that the kernel turns away becomes a completion with that error. Returns how many. */
static unsigned submit(struct aio *aio, struct engine_completion *refused)
{
    unsigned count = 0;
    for (unsigned sent = 0; sent < aio->queued;) {
        int rc = io_submit(aio->context, aio->queued - sent, aio->batch + sent);
        if (rc > 0)
            sent += (unsigned)rc;
        else
            refused[count++] = (struct engine_completion){
                (uint32_t)(uintptr_t)aio->blocks[sent++].data, rc ? rc : -EAGAIN};
    }
    aio->queued = 0;
    return count;
}

static int aio_reap(struct engine *engine, struct engine_completion *out, unsigned least,
                    uint64_t timeout_ns)
{
    struct aio *aio = engine->state;
    unsigned refused = submit(aio, out);
    struct timespec timeout = clock_timespec(timeout_ns);
    int count = io_getevents(aio->context, refused ? 0 : least, engine->depth - refused,
                             aio->events, &timeout);
    if (count < 0)
        return count == -EINTR ? (int)refused : count;
    for (int i = 0; i < count; i++)
        out[refused + (unsigned)i] = (struct engine_completion){
            (uint32_t)(uintptr_t)aio->events[i].data, (int32_t)aio->events[i].res};
    return count + (int)refused;
}

static void aio_close(struct engine *engine)
{
    struct aio *aio = engine->state;
    io_destroy(aio->context);
    free(aio->blocks);
    free(aio->batch);
    free(aio->events);
    free(aio);
}

const struct engine_ops engine_aio = {
    .name = "libaio",
    .open = aio_open,
    .queue = aio_queue,
    .reap = aio_reap,
    .close = aio_close,
};
