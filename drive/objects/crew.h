/*
 * Threads that make blocking calls on one drive, and all the drives' crews in one window. A thread
 * can be stuck on a dead drive for good, so a crew and all that it points to live in the arena.
 */
#pragma once

#include "measure/meter.h"
#include "measure/probe.h"

#define CREW_FINISHED 1

struct crew_stream {
    struct crew *crew;
    void *buffer;
    _Atomic uint64_t moved; /* any change is a sign of life, as a completed operation is */
    struct meter meter;
    struct error error;
};

struct crew {
    /* One turn of one stream. 0 asks for another; else CREW_FINISHED, or an error in the stream. */
    int (*turn)(struct crew_stream *stream);
    void *task;
    unsigned streams;
    size_t buffer_bytes; /* for each stream, in whole pages */
    int numa_node;
    const _Atomic uint64_t *moved; /* optional: a sign of life that the task keeps */

    /* Found. */
    struct error error; /* of a turn that failed; its errnum is 0 if none did */
    bool stalled;
    bool abandoned;       /* stalled or interrupted, and its threads may still be at work */
    struct figure figure; /* of its meters, from the start to its last completion */
};

struct crews LIST_OF(struct crew);

/*
 * Every stream has a turn, and more until `seconds` are up, which may be INFINITY. Returns whether
 * the streams were short of CPU.
 */
bool crews_run(struct crews crews, double seconds, double stall_seconds, struct agent *agent);
