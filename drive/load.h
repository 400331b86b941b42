/*
 * One direction of load on some volumes, from the first request to the last flush.
 *
 * With a count, the figure is dd's: all the bytes over all the time. Without one, the load ramps
 * up, and a window opens and closes for all drives together. Each drive is timed from its first
 * completion after the opening to its first after the closing, and all stay loaded until the last
 * has closed. Both edges are found the same way, so large blocks, and completions that come in
 * bunches, bias neither.
 */
#pragma once

#include "drive/target/volume.h"
#include "measure/meter.h"
#include "measure/probe.h"

struct load_plan {
    struct drive_settings settings;
    const struct engine_ops *engine;
    bool write;
    unsigned streams; /* on each volume */
    unsigned depth;   /* on each stream */
    bool pin;         /* buffers may be registered */
};

enum load_fault { LOAD_FINE, LOAD_IO_ERROR, LOAD_STALLED, LOAD_NO_RESOURCES, LOAD_INTERRUPTED };

struct load_result {
    enum load_fault fault;
    bool left_behind; /* threads still have the volume, so it may only be released */
    struct error error;

    uint64_t operations; /* in the window */
    double seconds;      /* of the window, with the flush */
    double flush_seconds;
    bool windowed; /* false when the figure covers the whole load */
    bool settled;  /* the window was closed because every drive's rate was steady */
    struct hist latency;
    struct series series;

    uint64_t all_operations; /* with the ramp and the drain */
    uint64_t blank_blocks, bad_blocks, first_bad_offset;
    unsigned depth_reached; /* on the whole drive */
    struct engine_features features;
    bool huge_pages;
    int thread_node, buffer_node; /* where they really were, or -1 */
    double busiest_share;         /* of the time in which one thread ran or waited for a CPU */
};

struct load_cost {
    double cpu_seconds, seconds;
};

/* The memory that the plan maps on this many volumes, and the threads it starts on each. */
uint64_t load_memory_bytes(const struct load_plan *plan, size_t volumes);
unsigned load_threads(const struct load_plan *plan);

/*
 * Always returns: threads stuck on a drive are left behind, and that volume is LOAD_STALLED.
 * To be read, a volume needs at least one written block.
 */
struct load_cost load_run(const struct load_plan *plan, struct volume *const *volumes, size_t count,
                          struct agent *agent, struct load_result *results);
