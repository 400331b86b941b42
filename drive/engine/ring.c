#include "drive/engine/ring.h"

#include <pthread.h>

#include "core/clock.h"

#define POLLER_IDLE_MS 100
#define MEMLOCK_RETRIES 15

static int setup(struct ring *ring, unsigned entries, unsigned flags, int shared_fd)
{
    for (int attempt = 0;; attempt++) {
        struct io_uring_params params = {.flags = flags};
        if (flags & IORING_SETUP_SQPOLL)
            params.sq_thread_idle = POLLER_IDLE_MS;
        if (shared_fd >= 0) {
            params.flags |= IORING_SETUP_ATTACH_WQ;
            params.wq_fd = (unsigned)shared_fd;
        }
        int rc = io_uring_queue_init_params(entries, &ring->uring, &params);
        /* The kernel gives back the locked memory of closed rings a little later. */
        if (rc != -ENOMEM || attempt == MEMLOCK_RETRIES)
            return rc;
        clock_sleep_until(clock_now_ns() + 20 * NS_PER_MS);
    }
}

/* The rings of one drive share one polling thread, or 64 streams would spin on 64 cores. */
static int setup_polled(struct ring *ring, struct engine *engine, unsigned entries, unsigned flags)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    flags |= IORING_SETUP_SQPOLL | (engine->features.iopoll ? IORING_SETUP_IOPOLL : 0);
    pthread_mutex_lock(&lock);
    int shared_fd = engine->poller ? *engine->poller : -1;
    int rc = setup(ring, entries, flags, shared_fd);
    if (!rc && engine->poller && shared_fd < 0)
        *engine->poller = ring->uring.ring_fd;
    pthread_mutex_unlock(&lock);
    return rc;
}

/* Completions are cheapest when they run only as this thread asks for them: Linux 6.1, 5.19. */
static int setup_plain(struct ring *ring, unsigned entries, unsigned flags)
{
    static const unsigned tunings[] = {
#ifdef HAVE_LIBURING_2_3
        IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN,
        IORING_SETUP_COOP_TASKRUN,
#endif
        0,
    };
    int rc = -EINVAL;
    for (size_t i = 0; i < COUNT_OF(tunings) && rc == -EINVAL; i++)
        rc = setup(ring, entries, flags | tunings[i], -1);
    return rc;
}

/* A sandbox may allow a ring to be made and still forbid its use. */
static int try_nop(struct ring *ring)
{
    struct io_uring_cqe *cqe = NULL;
    io_uring_prep_nop(ring_entry(ring));
    int rc = ring_exchange(ring, 1, NS_PER_SECOND);
    if (!rc && io_uring_peek_cqe(&ring->uring, &cqe) == 0)
        io_uring_cqe_seen(&ring->uring, cqe);
    return rc;
}

static int explain(int rc, bool polled, struct error *err)
{
    if (rc == -ENOMEM)
        return error_set(err, ENOMEM,
                         "io_uring's rings do not fit in the locked-memory limit (ulimit -l)");
    if (rc == -EMFILE)
        return error_set(err, EMFILE,
                         "io_uring's rings do not fit in the open-file limit (ulimit -n)");
    if (polled)
        return error_system(
            err, -rc, "--poll needs io_uring with SQPOLL (Linux 5.11), which is refused here");
    return error_system(err, -rc,
                        "io_uring is refused here (by kernel.io_uring_disabled, seccomp or the "
                        "kernel's age)");
}

int ring_open(struct ring *ring, struct engine *engine, unsigned entries, unsigned setup_flags,
              struct error *err)
{
    struct engine_features *features = &engine->features;
    int rc = features->sqpoll ? setup_polled(ring, engine, entries, setup_flags)
                              : setup_plain(ring, entries, setup_flags);
    if (rc)
        return explain(rc, features->sqpoll, err);
    /* Before Linux 5.11 a wait cannot have a timeout without using up an entry. */
    if (!(ring->uring.features & IORING_FEAT_EXT_ARG))
        rc = -ENOSYS;
    else if (engine->fd < 0 && !features->sqpoll)
        rc = try_nop(ring);
    if (rc) {
        ring_close(ring);
        return explain(rc, features->sqpoll, err);
    }

    struct iovec memory = {engine->memory, engine->memory_bytes};
    if (features->registered_buffers)
        features->registered_buffers = io_uring_register_buffers(&ring->uring, &memory, 1) == 0;
    bool fixed = engine->fd >= 0 && io_uring_register_files(&ring->uring, &engine->fd, 1) == 0;
    ring->fd = fixed ? 0 : engine->fd;
    ring->sqe_flags = fixed ? IOSQE_FIXED_FILE : 0;
    return 0;
}

int ring_exchange(struct ring *ring, unsigned least, uint64_t timeout_ns)
{
    struct __kernel_timespec timeout = {.tv_sec = (int64_t)(timeout_ns / NS_PER_SECOND),
                                        .tv_nsec = (int64_t)(timeout_ns % NS_PER_SECOND)};
    struct io_uring_cqe *cqe = NULL;
#ifdef HAVE_LIBURING_2_3
    int rc = io_uring_submit_and_wait_timeout(&ring->uring, &cqe, least, &timeout, NULL);
#else
    /* Two system calls, since liburing 2.1 cannot submit in a wait that has a timeout. */
    int rc = io_uring_submit(&ring->uring);
    if (rc >= 0)
        rc = io_uring_wait_cqes(&ring->uring, &cqe, least, &timeout, NULL);
#endif
    return rc >= 0 || rc == -ETIME || rc == -EINTR || rc == -EAGAIN || rc == -EBUSY ? 0 : rc;
}

void ring_close(struct ring *ring)
{
    /* A closed ring lets go of its file and pinned pages only later, in the background. */
    if (ring->sqe_flags & IOSQE_FIXED_FILE) {
        io_uring_unregister_files(&ring->uring);
        io_uring_unregister_buffers(&ring->uring);
    }
    io_uring_queue_exit(&ring->uring);
}
