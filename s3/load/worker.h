/* A thread that keeps some of a load's slots busy, through libcurl's multi interface and epoll. */
#pragma once

#include <pthread.h>

#include "s3/client/operation.h"
#include "s3/load/schedule.h"
#include "s3/load/tally.h"

/* What the workers of one load share. */
struct s3_course {
    struct s3_schedule schedule;
    size_t buffer_bytes;
    size_t connections_per_slot;
    bool logging;            /* pass on every outcome, and not only the failures */
    uint64_t start_ns;       /* of the window */
    _Atomic uint64_t end_ns; /* may be brought forward to the present */
    _Atomic bool stop;
};

struct s3_slot;

struct s3_worker {
    struct s3_course *course;
    struct s3_slot *slots;
    size_t slot_count, busy_count, spent_count;
    pthread_t thread;
    bool running;
    CURLM *multi;
    int epoll_fd;
    uint64_t timer_ns;  /* when libcurl wants to be called; 0 for never */
    uint64_t stop_ns;   /* when it saw `stop` */
    uint64_t patrol_ns; /* when it last went round its slots */

    /* Read once the thread has ended. */
    struct s3_tally *tally;
    double busy_share; /* of the window, running or waiting for a CPU */

    /* Read at any time. */
    _Atomic uint64_t bytes, objects, errors; /* of finished operations, since the load began */
    _Atomic uint64_t last_end_ns;
    _Atomic uint64_t owed; /* operations in flight that began before the window's end */
    _Atomic bool drained;  /* the window is over, and none is owed */
    _Atomic bool ended;

    /* Outcomes on their way to the agent's own thread. When it is full, they are only counted. */
    struct s3_outcome *ring;
    size_t ring_size;
    _Atomic uint64_t ring_in, ring_out, ring_dropped;
};

/* Takes the slots first_slot, first_slot + stride and so on. Free it after a failure too. */
int s3_worker_init(struct s3_worker *worker, struct s3_course *course, size_t first_slot,
                   size_t stride, struct error *err);
int s3_worker_start(struct s3_worker *worker, struct error *err);
/* After course->stop is set, this takes a few seconds at most. */
void s3_worker_join(struct s3_worker *worker);
void s3_worker_free(struct s3_worker *worker);

/* The oldest outcome not yet taken. Only one thread may call it. */
bool s3_worker_take(struct s3_worker *worker, struct s3_outcome *outcome);
