#include "drive/engine/engine.h"

#include <stdio.h>

#include "core/text.h"
#include "drive/budget.h"

/* Rings count against the locked-memory limit, so only opening them all shows that they fit. */
static int try_engines(const struct engine_ops *ops, bool poll, unsigned count, unsigned depth,
                       struct error *err)
{
    AUTO_FREE struct engine *engines = xcalloc(count, sizeof *engines);
    _Atomic int poller = -1;
    unsigned opened = 0;
    int rc = 0;
    while (opened < count && !rc) {
        engines[opened] = (struct engine){
            .ops = ops, .fd = -1, .depth = depth, .features.sqpoll = poll, .poller = &poller};
        rc = ops->open(&engines[opened], err);
        opened += !rc;
    }
    while (opened--)
        ops->close(&engines[opened]);
    return rc;
}

static int try_aio(unsigned streams, unsigned depth, struct error *err)
{
    /* Closing a context takes tens of milliseconds, so the count is checked by arithmetic. */
    int rc = budget_aio_events((uint64_t)streams * depth, err);
    return rc ? rc : try_engines(&engine_aio, false, 1, depth, err);
}

int engine_choose(const char *name, bool poll, unsigned streams, unsigned depth,
                  struct engine_choice *choice, struct error *err)
{
    bool automatic = text_equal(name, "auto");
    *choice = (struct engine_choice){.ops = &engine_sync};
    if (text_equal(name, engine_sync.name))
        return 0;
    if (text_equal(name, engine_aio.name)) {
        choice->ops = &engine_aio;
        return try_aio(streams, depth, err);
    }

    choice->ops = text_equal(name, engine_nvme.name) ? &engine_nvme : &engine_uring;
    int rc = try_engines(&engine_uring, poll, streams, depth, err);
    if (!rc || !automatic || poll)
        return rc;

    struct error aio_err;
    bool aio = try_aio(streams, depth, &aio_err) == 0;
    choice->ops = aio ? &engine_aio : &engine_sync;
    snprintf(choice->reason, sizeof choice->reason, "%.250s%s%.250s", err->text, aio ? "" : "; ",
             aio ? "" : aio_err.text);
    return 0;
}
