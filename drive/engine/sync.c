/* pread and pwrite. They cannot time out, so a stuck thread is left behind by its supervisor. */
#include <stdlib.h>
#include <unistd.h>

#include "drive/engine/engine.h"

static int sync_open(struct engine *engine, struct error *err)
{
    if (engine->depth != 1)
        return error_set(err, EINVAL, "the sync engine takes one request at a time");
    engine->features = (struct engine_features){0};
    engine->state = xcalloc(1, sizeof(struct engine_request));
    return 0;
}

static void sync_queue(struct engine *engine, const struct engine_request *request)
{
    *(struct engine_request *)engine->state = *request;
}

static int sync_reap(struct engine *engine, struct engine_completion *out, unsigned least,
                     uint64_t timeout_ns)
{
    (void)least;
    (void)timeout_ns;
    const struct engine_request *request = engine->state;
    off_t offset = (off_t)request->offset;
    ssize_t moved = engine->write ? pwrite(engine->fd, request->buffer, request->length, offset)
                                  : pread(engine->fd, request->buffer, request->length, offset);
    *out = (struct engine_completion){request->tag, moved < 0 ? -errno : (int32_t)moved};
    return 1;
}

static void sync_close(struct engine *engine)
{
    free(engine->state);
}

const struct engine_ops engine_sync = {
    .name = "sync",
    .blocking = true,
    .open = sync_open,
    .queue = sync_queue,
    .reap = sync_reap,
    .close = sync_close,
};
