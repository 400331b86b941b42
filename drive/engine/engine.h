/*
 * The seam between the measured loop and the kernel. One thread opens, uses and closes an engine,
 * for one file and one direction. Only `open` may allocate.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/error.h"

struct engine_request {
    char *buffer;
    uint64_t offset;
    uint32_t length;
    uint32_t tag; /* comes back in the completion; below `depth` for reads */
};

struct engine_completion {
    uint32_t tag;
    int32_t result; /* bytes moved, perhaps too few, or a negative errno */
};

/* What an engine may use, and afterwards what it really used. */
struct engine_features {
    bool registered_buffers;
    bool sqpoll;
    bool iopoll;
};

struct engine {
    const struct engine_ops *ops;
    int fd;
    bool write;
    unsigned depth; /* the most requests in flight */
    uint32_t block_bytes;
    char *memory; /* holds every request's buffer */
    size_t memory_bytes;
    struct engine_features features;
    uint32_t most_transfer_bytes; /* passthrough: the largest command the device takes */
    _Atomic int *poller;          /* with sqpoll: a ring whose thread to share, or -1; optional */
    void *state;
};

struct engine_ops {
    const char *name;
    bool blocking; /* one request at a time, so depth takes threads */
    int (*open)(struct engine *engine, struct error *err);
    /* Adds to the batch that the next reap submits. */
    void (*queue)(struct engine *engine, const struct engine_request *request);
    /*
     * Submits the batch and waits for `least` completions or the timeout. Returns how many it
     * stored, at most `depth` and perhaps none, or a negative errno if the engine itself broke.
     */
    int (*reap)(struct engine *engine, struct engine_completion *out, unsigned least,
                uint64_t timeout_ns);
    void (*close)(struct engine *engine);
};

extern const struct engine_ops engine_uring, engine_aio, engine_sync, engine_nvme;

struct engine_choice {
    const struct engine_ops *ops;
    char reason[512]; /* why `auto` passed over better engines; empty if it did not */
};

/*
 * Finds out whether `streams` engines of this name can be open at once, with no I/O. "auto" tries
 * io_uring, libaio and sync in turn; any other name is that engine or an error.
 */
int engine_choose(const char *name, bool poll, unsigned streams, unsigned depth,
                  struct engine_choice *choice, struct error *err);
