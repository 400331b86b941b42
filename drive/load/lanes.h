/* What the threads that do the I/O share with the one that supervises them. */
#pragma once

#include <pthread.h>

#include "drive/load/outcome.h"
#include "drive/load/plan.h"

enum stage {
    STAGE_PREPARING,
    STAGE_RAMP,
    STAGE_WINDOW,
    STAGE_CLOSING,  /* the window is over, but the load stays on */
    STAGE_DRAINING, /* nothing more is submitted */
    STAGE_OVER,     /* threads may now spend time on freeing what they hold */
};

#define LANE_UNLIMITED INT64_MAX

/* One volume's part in a load. */
struct lane {
    struct volume *volume;
    struct stream *streams;
    unsigned stream_count;
    _Atomic int64_t blocks_left;
    _Atomic bool halted;
    _Atomic unsigned preparing, running; /* streams */
    _Atomic bool finished;               /* and flushed */
    _Atomic uint64_t flush_start_ns;
    uint64_t flush_ns;
    int flush_errno;
    _Atomic int poller;
};

/* Freed by the last to leave, who may be a thread that was stuck. */
struct load {
    _Atomic unsigned references;
    struct load_plan plan;
    unsigned depth, slots; /* requests in flight, and buffers, for each thread */
    _Atomic unsigned stage;
    _Atomic unsigned news; /* counts events that the supervisor should wake for */
    struct lane *lanes;
    size_t lane_count;
};

struct stream {
    struct load *load;
    struct lane *lane;
    struct extent *extent;
    unsigned index;
    pthread_t thread;
    bool started;
    _Atomic unsigned granted; /* how many requests the supervisor allows it in flight */

    /* Written by the thread, and read at any time. */
    _Atomic uint64_t first_ns;             /* its first submission */
    _Atomic uint64_t opened_ns, closed_ns; /* its first completions in and after the window */
    _Atomic uint64_t window_operations;
    _Atomic unsigned depth_now; /* as it last submitted, or 0 while it waits for a grant */
    _Atomic int fault;          /* an enum load_fault, set after `error` */
    struct meter meter;

    /* Read only once its lane has finished. */
    uint64_t blank_blocks, bad_blocks, first_bad_offset;
    struct engine_features features;
    bool huge_pages;
    int thread_node, buffer_node;
    double busy_share, waiting_share;
    struct error error;
};

/* With a lane for each volume. No thread is started yet. */
struct load *load_new(const struct load_plan *plan, struct volume *const *volumes, size_t count);
void load_release(struct load *load);

/* Only forwards, since a stream and the supervisor may both end the window. */
void load_advance(struct load *load, enum stage to);
