#include "netperf/tcp/pump.h"

#include <assert.h>
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/random.h"
#include "host/placement.h"
#include "measure/busy.h"
#include "measure/meter.h"
#include "netperf/tcp/socket.h"

#define LENT_BYTES ((size_t)1 << 20)
/* One call copies the same piece many times: few system calls, and a piece that stays in cache. */
#define PIECE_BYTES ((size_t)64 << 10)
#define PIECES 16
#define COPIED_BYTES (PIECES * PIECE_BYTES)
#define DISCARDED_BYTES ((size_t)16 << 20)
/* A receiver sleeps until this much has come. Rates use the kernel's count, so they lose nothing.
 */
#define WAKE_BYTES (1 << 20)

struct worker {
    struct net_pump *pump;
    pthread_t thread;
    bool started;
    _Atomic int thread_id;
    struct busy_mark mark;
    struct net_stream **streams;
    size_t count;
    int epoll_fd, pipe_fds[2];
    size_t lent_bytes; /* in the pipe now */
    struct placement_buffer buffer;
    struct iovec pieces[PIECES];
};

struct net_pump {
    struct net_pump_config config;
    _Atomic bool stopping, refused_lending;
    int stop_fd;
    unsigned count;
    struct worker workers[NET_MOST_THREADS];
};

unsigned net_pump_most_threads(void)
{
    unsigned cpus = placement_core_count();
    return cpus < NET_MOST_THREADS ? cpus : NET_MOST_THREADS;
}

static void stop_lending(struct worker *worker)
{
    for (size_t i = 0; i < 2; i++) {
        alloc_close_indirect(&worker->pipe_fds[i]);
        worker->pipe_fds[i] = -1;
    }
    atomic_store(&worker->pump->refused_lending, true);
}

static bool is_refusal(int errnum)
{
    return errnum == ENOSYS || errnum == EPERM || errnum == EINVAL || errnum == EOPNOTSUPP;
}

/* The payload means nothing, so what one stream leaves in the pipe serves for the next. */
static ssize_t lend(struct worker *worker, int fd, size_t most)
{
    if (!worker->lent_bytes) {
        struct iovec pages = {worker->buffer.data, LENT_BYTES};
        ssize_t lent = vmsplice(worker->pipe_fds[1], &pages, 1, SPLICE_F_NONBLOCK);
        if (lent <= 0) {
            errno = EOPNOTSUPP;
            return -1;
        }
        worker->lent_bytes = (size_t)lent;
    }
    ssize_t sent = splice(worker->pipe_fds[0], NULL, fd, NULL,
                          most < worker->lent_bytes ? most : worker->lent_bytes, SPLICE_F_NONBLOCK);
    if (sent > 0)
        worker->lent_bytes -= (size_t)sent;
    return sent;
}

static ssize_t transmit(struct worker *worker, int fd, uint64_t most)
{
    /*
     * The kernel looks at the bound only between packets of up to 64 KiB. A smaller one holds only
     * if each write is a packet by itself. Such rates are too low for the copy to matter.
     */
    uint64_t half = worker->pump->config.buffer_bytes / 2;
    if (half && half < PIECE_BYTES)
        return send(fd, worker->buffer.data, (size_t)(most < half ? most : half),
                    MSG_DONTWAIT | MSG_NOSIGNAL | MSG_EOR);
    if (worker->pipe_fds[0] >= 0) {
        ssize_t sent = lend(worker, fd, most < LENT_BYTES ? (size_t)most : LENT_BYTES);
        if (sent >= 0 || !is_refusal(errno))
            return sent;
        stop_lending(worker); /* some container profiles deny vmsplice */
    }
    if (most < PIECE_BYTES)
        return send(fd, worker->buffer.data, (size_t)most, MSG_DONTWAIT | MSG_NOSIGNAL);
    struct msghdr message = {.msg_iov = worker->pieces,
                             .msg_iovlen =
                                 most < COPIED_BYTES ? (size_t)most / PIECE_BYTES : PIECES};
    return sendmsg(fd, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void end_stream(struct net_stream *stream)
{
    stream->ready = false;
    atomic_store(&stream->ended, true);
}

/* Takes the result of a send or a receive. True if bytes moved. */
static bool account(struct net_stream *stream, ssize_t moved)
{
    if (moved > 0)
        meter_add(&stream->bytes, (uint64_t)moved);
    else if (moved < 0 && errno == EAGAIN)
        stream->ready = false;
    else if (moved == 0 || errno != EINTR)
        end_stream(stream);
    return moved > 0;
}

/* In lock-step, a worker's streams to one peer stand together and are counted as one. */
static size_t bundle_size(const struct worker *worker)
{
    return worker->pump->config.step_bytes ? worker->pump->config.bundle : 1;
}

static uint64_t bundle_bytes(const struct worker *worker, size_t first)
{
    uint64_t bytes = 0;
    for (size_t i = first; i < first + bundle_size(worker); i++)
        bytes += meter_read(&worker->streams[i]->bytes);
    return bytes;
}

/* The byte count that no bundle may pass for now. */
static uint64_t front_line(const struct worker *worker)
{
    uint64_t step = worker->pump->config.step_bytes, line = UINT64_MAX;
    for (size_t first = 0; step && first < worker->count; first += bundle_size(worker)) {
        uint64_t reach = (bundle_bytes(worker, first) / step + 1) * step;
        if (reach < line && !atomic_load(&worker->streams[first]->ended))
            line = reach;
    }
    return line;
}

/* Its streams take the steps in turn, and one that is full leaves its turn to the next. */
static bool send_bundle(struct worker *worker, size_t first, uint64_t line)
{
    size_t size = bundle_size(worker);
    uint64_t turn = size > 1 ? line / worker->pump->config.step_bytes : 0;
    bool more = false;
    for (size_t i = 0; i < size; i++) {
        struct net_stream *stream = worker->streams[first + (turn + i) % size];
        uint64_t sent = bundle_bytes(worker, first);
        uint64_t until = stream->limit_bytes < line ? stream->limit_bytes : line;
        if (stream->ready && stream->closing) {
            end_stream(stream);
            more = true;
        } else if (stream->ready && sent < until) {
            more |= account(stream, transmit(worker, stream->fd, until - sent));
        }
    }
    return more;
}

static bool send_pass(struct worker *worker)
{
    uint64_t line = front_line(worker);
    bool more = false;
    for (size_t first = 0; first < worker->count; first += bundle_size(worker))
        more |= send_bundle(worker, first, line);
    return more;
}

static bool receive_pass(struct worker *worker)
{
    bool copy = worker->pump->config.copy, more = false;
    size_t most = copy ? COPIED_BYTES : DISCARDED_BYTES;
    for (size_t i = 0; i < worker->count; i++) {
        struct net_stream *stream = worker->streams[i];
        if (!stream->ready)
            continue;
        struct msghdr message = {.msg_iov = worker->pieces, .msg_iovlen = PIECES};
        ssize_t got = copy ? recvmsg(stream->fd, &message, MSG_DONTWAIT)
                           : recv(stream->fd, worker->buffer.data, most, MSG_DONTWAIT | MSG_TRUNC);
        /* A short read has emptied the socket, so there is no need to ask again. */
        if (account(stream, got) && (size_t)got < most && !stream->closing)
            stream->ready = false;
        more |= stream->ready;
    }
    return more;
}

static void take_events(struct worker *worker, int timeout_ms)
{
    struct epoll_event events[64];
    int count = epoll_wait(worker->epoll_fd, events, COUNT_OF(events), timeout_ms);
    for (int i = 0; i < count; i++) {
        struct net_stream *stream = events[i].data.ptr;
        if (!stream || atomic_load(&stream->ended))
            continue;
        stream->ready = true;
        stream->closing |= (events[i].events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR)) != 0;
    }
}

static void *work(void *context)
{
    struct worker *worker = context;
    struct net_pump *pump = worker->pump;
    sigset_t all; /* splice has no MSG_NOSIGNAL */
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    atomic_store(&worker->thread_id, (int)syscall(SYS_gettid));
    placement_bind_thread(pump->config.numa_node);
    for (size_t i = 0; i < PIECES; i++)
        worker->pieces[i] = (struct iovec){worker->buffer.data, PIECE_BYTES};
    uint64_t seed = random_seed();
    for (size_t i = 0; pump->config.sending && i < LENT_BYTES / sizeof seed; i++)
        ((uint64_t *)worker->buffer.data)[i] = random_next(&seed);

    for (unsigned pass = 0; !atomic_load_explicit(&pump->stopping, memory_order_relaxed); pass++) {
        bool more = pump->config.sending ? send_pass(worker) : receive_pass(worker);
        /* Even while one stream keeps it busy, look for others that have become ready. */
        if (!more || worker->count > 1 || pass % 16 == 0)
            take_events(worker, more ? 0 : 1000);
    }
    return NULL;
}

static int watch_streams(struct worker *worker)
{
    bool sending = worker->pump->config.sending;
    struct epoll_event event = {.events = EPOLLIN};
    worker->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    if (worker->epoll_fd < 0 ||
        epoll_ctl(worker->epoll_fd, EPOLL_CTL_ADD, worker->pump->stop_fd, &event) < 0)
        return -1;
    for (size_t i = 0; i < worker->count; i++) {
        struct net_stream *stream = worker->streams[i];
        if (!sending)
            net_socket_set(stream->fd, SOL_SOCKET, SO_RCVLOWAT, WAKE_BYTES);
        event.events = EPOLLET | EPOLLRDHUP | (sending ? EPOLLOUT : EPOLLIN);
        event.data.ptr = stream;
        if (epoll_ctl(worker->epoll_fd, EPOLL_CTL_ADD, stream->fd, &event) < 0)
            return -1;
    }
    return 0;
}

static int start_worker(struct worker *worker, struct error *err)
{
    const struct net_pump_config *config = &worker->pump->config;
    /* Pieces of one huge page join into few, large fragments. Discarding touches no page. */
    size_t bytes = config->sending || config->copy ? PLACEMENT_HUGE_PAGE_BYTES : DISCARDED_BYTES;
    int rc = placement_map(bytes, config->numa_node, &worker->buffer, err);
    if (rc < 0)
        return rc;
    if (watch_streams(worker) < 0)
        return error_system(err, errno, "cannot set up a network thread");
    if (config->sending && !config->copy) {
        /* A user past fs.pipe-user-pages-soft gets pipes so small that copying is cheaper. */
        if (pipe2(worker->pipe_fds, O_CLOEXEC) < 0 ||
            (fcntl(worker->pipe_fds[1], F_SETPIPE_SZ, (int)LENT_BYTES) < 0 &&
             fcntl(worker->pipe_fds[1], F_GETPIPE_SZ) < 65536))
            stop_lending(worker);
    }
    rc = pthread_create(&worker->thread, NULL, work, worker);
    worker->started = rc == 0;
    return rc ? error_system(err, rc, "cannot start a network thread") : 0;
}

int net_pump_start(const struct net_pump_config *config, struct net_stream *streams, size_t count,
                   struct net_pump **started, struct error *err)
{
    *started = NULL;
    if (!count)
        return 0;
    struct net_pump *pump = xcalloc(1, sizeof *pump);
    pump->config = *config;
    pump->stop_fd = eventfd(0, EFD_CLOEXEC);
    int rc = pump->stop_fd < 0 ? error_system(err, errno, "cannot set up the network threads") : 0;
    unsigned threads = net_pump_most_threads();
    for (unsigned thread = 0; thread < threads && rc == 0; thread++) {
        struct worker *worker = &pump->workers[pump->count++];
        *worker = (struct worker){.pump = pump, .epoll_fd = -1, .pipe_fds = {-1, -1}};
        worker->streams = xcalloc(count, sizeof(struct net_stream *));
        for (size_t i = 0; i < count; i++)
            if (streams[i].lane % threads == thread)
                worker->streams[worker->count++] = &streams[i];
        assert(worker->count % bundle_size(worker) == 0);
        if (worker->count)
            rc = start_worker(worker, err);
    }
    if (rc < 0)
        net_pump_stop(&pump);
    *started = pump;
    return rc;
}

bool net_pump_copies(const struct net_pump *pump)
{
    return pump && (pump->config.copy || atomic_load(&pump->refused_lending));
}

double net_pump_busiest(struct net_pump *pump)
{
    double busiest = 0;
    for (unsigned i = 0; pump && i < pump->count; i++) {
        struct worker *worker = &pump->workers[i];
        if (!worker->started)
            continue;
        struct busy_mark now = busy_mark_thread(worker->thread, atomic_load(&worker->thread_id));
        busiest = fmax(busiest, busy_share(worker->mark, now));
        worker->mark = now;
    }
    return busiest;
}

void net_pump_stop(struct net_pump **running)
{
    struct net_pump *pump = *running;
    if (!pump)
        return;
    atomic_store(&pump->stopping, true);
    eventfd_write(pump->stop_fd, 1);
    for (struct worker *worker = pump->workers; worker < pump->workers + pump->count; worker++) {
        if (worker->started)
            pthread_join(worker->thread, NULL);
        stop_lending(worker);
        alloc_close_indirect(&worker->epoll_fd);
        placement_unmap(&worker->buffer);
        free(worker->streams);
    }
    alloc_close_indirect(&pump->stop_fd);
    free(pump);
    *running = NULL;
}
