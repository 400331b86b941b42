#include "s3/load/worker.h"

#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <unistd.h>

#include "core/clock.h"
#include "measure/busy.h"
#include "measure/meter.h"
#include "s3/client/discard.h"

#define PATROL_NS (20 * NS_PER_MS) /* how soon a stop, a timeout or the window's end is seen */
/* After a failure, so that a dead endpoint is not called in a tight loop. */
#define BACK_OFF_NS (100 * NS_PER_MS)
/* After a stop, for requests that the server has whole: they would land after the purge. */
#define GRACE_NS (5 * NS_PER_SECOND)

struct s3_slot {
    struct s3_operation operation;
    struct s3_turn turn;
    bool busy, spent;
    bool throttled; /* its request is to be sent again at resume_ns */
    uint64_t resume_ns;
    int curl_fd;    /* the socket that libcurl last asked us to watch for it */
    int discard_fd; /* the connection, once it has been taken from libcurl; else -1 */
};

/* An epoll event carries the slot above the descriptor. */
static uint64_t event_tag(const struct s3_worker *worker, const struct s3_slot *slot, int fd)
{
    return (uint64_t)(slot - worker->slots) << 32 | (uint32_t)fd;
}

static struct s3_slot *slot_of(CURL *easy)
{
    char *slot = NULL;
    curl_easy_getinfo(easy, CURLINFO_PRIVATE, &slot);
    return (struct s3_slot *)slot;
}

static int on_socket(CURL *easy, curl_socket_t fd, int what, void *context, void *known)
{
    struct s3_worker *worker = context;
    struct s3_slot *slot = slot_of(easy);
    if (slot && what != CURL_POLL_REMOVE)
        slot->curl_fd = fd;
    struct epoll_event event = {
        .events = (what & CURL_POLL_IN ? EPOLLIN : 0U) | (what & CURL_POLL_OUT ? EPOLLOUT : 0U),
        .data.u64 = event_tag(worker, slot ? slot : worker->slots, fd),
    };
    int change = known ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
    if (what == CURL_POLL_REMOVE)
        change = EPOLL_CTL_DEL;
    /* A socket that could not be watched makes no progress, and fails by --timeout. */
    if (epoll_ctl(worker->epoll_fd, change, fd, &event) == 0 && change == EPOLL_CTL_ADD)
        curl_multi_assign(worker->multi, fd, worker);
    return 0;
}

static int on_timer(CURLM *multi, long milliseconds, void *context)
{
    (void)multi;
    struct s3_worker *worker = context;
    worker->timer_ns = milliseconds < 0 ? 0 : clock_now_ns() + (uint64_t)milliseconds * NS_PER_MS;
    return 0;
}

static void launch(struct s3_worker *worker, struct s3_slot *slot)
{
    slot->busy = true;
    slot->throttled = false;
    worker->busy_count++;
    curl_multi_add_handle(worker->multi, slot->operation.call.easy);
}

static void recall(struct s3_worker *worker, struct s3_slot *slot)
{
    if (slot->discard_fd >= 0)
        close(slot->discard_fd);
    else
        curl_multi_remove_handle(worker->multi, slot->operation.call.easy);
    slot->discard_fd = -1;
    slot->busy = false;
    worker->busy_count--;
}

static void begin_next(struct s3_worker *worker, struct s3_slot *slot)
{
    struct s3_schedule *schedule = &worker->course->schedule;
    struct s3_choice choice;
    if (!s3_schedule_next(schedule, &slot->turn, &choice)) {
        slot->spent = true;
        worker->spent_count++;
        return;
    }
    s3_operation_begin(&slot->operation, choice.op, choice.endpoint, choice.object,
                       schedule->task == S3_TIMED ? &slot->turn.random : NULL);
    launch(worker, slot);
}

static void resume(struct s3_worker *worker, struct s3_slot *slot)
{
    if (slot->throttled)
        launch(worker, slot);
    else
        begin_next(worker, slot);
}

static void pass_on(struct s3_worker *worker, const struct s3_outcome *outcome)
{
    uint64_t in = worker->ring_in;
    if (in - worker->ring_out == worker->ring_size) {
        meter_add(&worker->ring_dropped, 1);
        return;
    }
    worker->ring[in % worker->ring_size] = *outcome;
    atomic_store_explicit(&worker->ring_in, in + 1, memory_order_release);
}

bool s3_worker_take(struct s3_worker *worker, struct s3_outcome *outcome)
{
    uint64_t out = worker->ring_out;
    if (out == worker->ring_in)
        return false;
    *outcome = worker->ring[out % worker->ring_size];
    atomic_store_explicit(&worker->ring_out, out + 1, memory_order_release);
    return true;
}

/* Operations that begin after the window only keep the load up for those still in flight. */
static void count(struct s3_worker *worker, const struct s3_outcome *outcome)
{
    const struct s3_course *course = worker->course;
    uint64_t end_ns = course->end_ns;
    if (outcome->start_ns >= end_ns)
        return;
    s3_tally_add(worker->tally, outcome, end_ns);
    if (*outcome->failure) {
        meter_add(&worker->errors, 1);
    } else {
        meter_add(&worker->bytes, outcome->bytes);
        meter_add(&worker->objects, outcome->objects);
    }
    atomic_store_explicit(&worker->last_end_ns, outcome->end_ns, memory_order_relaxed);
    if (*outcome->failure || (course->logging && outcome->end_ns > course->start_ns))
        pass_on(worker, outcome);
}

static void complete(struct s3_worker *worker, struct s3_slot *slot, CURLcode result)
{
    struct s3_operation *operation = &slot->operation;
    uint64_t now_ns = clock_now_ns();
    recall(worker, slot);
    /* Under a timed load a 429 is an error: waiting it out would pass for the store's speed. */
    if (worker->course->schedule.task != S3_TIMED && !worker->stop_ns) {
        slot->resume_ns = s3_call_back_off(&operation->call);
        slot->throttled = slot->resume_ns != 0;
        if (slot->throttled)
            return;
    }
    if (s3_operation_advance(operation, result)) {
        if (!worker->stop_ns || operation->stage == S3_ABORT || s3_operation_abandon(operation))
            launch(worker, slot);
        return;
    }
    if (operation->stage == S3_ABORT && !*operation->outcome.failure)
        return; /* given up by us */
    operation->outcome.slot = slot->turn.slot;
    operation->outcome.end_ns = now_ns;
    count(worker, &operation->outcome);
    if (*operation->outcome.failure)
        slot->resume_ns = now_ns + BACK_OFF_NS;
    else if (!worker->stop_ns)
        begin_next(worker, slot);
}

static void discard(struct s3_worker *worker, struct s3_slot *slot)
{
    CURLcode result = CURLE_OK;
    if (s3_discard(&slot->operation.call, slot->discard_fd, &result))
        complete(worker, slot, result);
}

static void take_over(struct s3_worker *worker, struct s3_slot *slot)
{
    struct s3_call *call = &slot->operation.call;
    if (!s3_discard_suits(call, slot->curl_fd))
        return;
    epoll_ctl(worker->epoll_fd, EPOLL_CTL_DEL, slot->curl_fd, NULL);
    int fd = s3_discard_begin(call, slot->curl_fd);
    if (fd >= 0) {
        curl_multi_remove_handle(worker->multi, call->easy);
        slot->discard_fd = fd;
    } else {
        fd = slot->curl_fd;
    }
    struct epoll_event event = {.events = EPOLLIN, .data.u64 = event_tag(worker, slot, fd)};
    epoll_ctl(worker->epoll_fd, EPOLL_CTL_ADD, fd, &event);
}

static void wind_down(struct s3_worker *worker, struct s3_slot *slot, uint64_t now_ns)
{
    bool in_grace = now_ns < worker->stop_ns + GRACE_NS;
    if (in_grace && s3_call_may_take_effect(&slot->operation.call))
        return;
    recall(worker, slot);
    if (in_grace && s3_operation_abandon(&slot->operation))
        launch(worker, slot);
}

static void patrol(struct s3_worker *worker)
{
    uint64_t end_ns = worker->course->end_ns, now_ns = clock_now_ns(), owed = 0;
    if (!worker->stop_ns && worker->course->stop)
        worker->stop_ns = now_ns;
    /* Time that this thread was away, hashing a large upload perhaps, is not the server's. */
    bool was_away = now_ns > worker->patrol_ns + NS_PER_SECOND;
    worker->patrol_ns = now_ns;
    for (struct s3_slot *slot = worker->slots; slot < worker->slots + worker->slot_count; slot++) {
        struct s3_exchange *exchange = &slot->operation.call.now;
        if (was_away) {
            exchange->progress_ns = now_ns;
            exchange->lap_ns = MAX(exchange->lap_ns, now_ns);
        }
        /* A trickle too thin to wake us is still progress. */
        if (slot->discard_fd >= 0 && now_ns > exchange->progress_ns + BACK_OFF_NS)
            discard(worker, slot);
        if (slot->busy && worker->stop_ns)
            wind_down(worker, slot, now_ns);
        else if (slot->busy && s3_call_stalled(&slot->operation.call, now_ns))
            complete(worker, slot, CURLE_OPERATION_TIMEDOUT);
        else if (!slot->busy && !slot->spent && !worker->stop_ns && now_ns >= slot->resume_ns)
            resume(worker, slot);
        owed += slot->busy && slot->operation.outcome.start_ns < end_ns;
    }
    worker->owed = owed;
    worker->drained = now_ns >= end_ns && !owed;
}

static void serve(struct s3_worker *worker, uint64_t until_ns)
{
    struct epoll_event events[64];
    int running = 0;
    if (worker->timer_ns && worker->timer_ns < until_ns)
        until_ns = worker->timer_ns;
    int ready = epoll_wait(worker->epoll_fd, events, COUNT_OF(events), clock_ms_until(until_ns));
    for (int i = 0; i < ready; i++) {
        uint32_t seen = events[i].events;
        int mask = (seen & (EPOLLIN | EPOLLHUP | EPOLLERR) ? CURL_CSELECT_IN : 0) |
                   (seen & EPOLLOUT ? CURL_CSELECT_OUT : 0);
        struct s3_slot *slot = &worker->slots[events[i].data.u64 >> 32];
        int fd = (int)(uint32_t)events[i].data.u64;
        if (fd == slot->discard_fd)
            discard(worker, slot);
        else
            curl_multi_socket_action(worker->multi, fd, mask, &running);
    }
    if (worker->timer_ns && clock_now_ns() >= worker->timer_ns) {
        worker->timer_ns = 0;
        curl_multi_socket_action(worker->multi, CURL_SOCKET_TIMEOUT, 0, &running);
    }
    for (const CURLMsg *message; (message = curl_multi_info_read(worker->multi, &running));)
        complete(worker, slot_of(message->easy_handle), message->data.result);
    for (int i = 0; i < ready; i++) {
        struct s3_slot *slot = &worker->slots[events[i].data.u64 >> 32];
        if (slot->busy && slot->discard_fd < 0)
            take_over(worker, slot);
    }
}

/* Works until that moment, which may move, or until there is nothing left to do. */
static void serve_until(struct s3_worker *worker, const _Atomic uint64_t *until_ns)
{
    for (uint64_t now_ns; (now_ns = clock_now_ns()) < meter_read(until_ns);) {
        if (now_ns >= worker->patrol_ns + PATROL_NS)
            patrol(worker);
        if (worker->stop_ns ? !worker->busy_count : worker->spent_count == worker->slot_count)
            return;
        serve(worker, worker->patrol_ns + PATROL_NS);
    }
}

static void *run(void *context)
{
    struct s3_worker *worker = context;
    const struct s3_course *course = worker->course;
    _Atomic uint64_t start_ns = course->start_ns, never_ns = UINT64_MAX;
    serve_until(worker, &start_ns);
    struct busy_mark opening = busy_mark_self();
    serve_until(worker, &course->end_ns);
    worker->busy_share = busy_share(opening, busy_mark_self());
    serve_until(worker, &never_ns);
    worker->owed = 0;
    worker->drained = true;
    worker->ended = true;
    return NULL;
}

int s3_worker_init(struct s3_worker *worker, struct s3_course *course, size_t first_slot,
                   size_t stride, struct error *err)
{
    struct s3_schedule *schedule = &course->schedule;
    worker->course = course;
    worker->slot_count = (schedule->slots - first_slot + stride - 1) / stride;
    worker->slots = xcalloc(worker->slot_count, sizeof *worker->slots);
    worker->ring_size = course->logging ? 16384 : 64;
    worker->ring = xcalloc(worker->ring_size, sizeof *worker->ring);
    for (size_t i = 0; i < worker->slot_count; i++) {
        struct s3_slot *slot = &worker->slots[i];
        slot->discard_fd = -1;
        slot->turn = s3_schedule_turn(schedule, first_slot + i * stride);
        s3_operation_init(&slot->operation, schedule->dataset, course->buffer_bytes);
        curl_easy_setopt(slot->operation.call.easy, CURLOPT_PRIVATE, slot);
    }
    worker->multi = curl_multi_init();
    worker->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    if (worker->epoll_fd < 0 || !worker->multi)
        return error_system(err, errno, "cannot make an event loop");
    curl_multi_setopt(worker->multi, CURLMOPT_SOCKETFUNCTION, on_socket);
    curl_multi_setopt(worker->multi, CURLMOPT_SOCKETDATA, worker);
    curl_multi_setopt(worker->multi, CURLMOPT_TIMERFUNCTION, on_timer);
    curl_multi_setopt(worker->multi, CURLMOPT_TIMERDATA, worker);
    curl_multi_setopt(worker->multi, CURLMOPT_MAXCONNECTS,
                      (long)(worker->slot_count * course->connections_per_slot));
    return 0;
}

int s3_worker_start(struct s3_worker *worker, struct error *err)
{
    const struct s3_course *course = worker->course;
    worker->tally =
        s3_tally_new(course->schedule.dataset->config->endpoint_count, course->start_ns);
    int rc = pthread_create(&worker->thread, NULL, run, worker);
    worker->running = rc == 0;
    return rc ? error_system(err, rc, "cannot start a thread; lower --concurrent") : 0;
}

void s3_worker_join(struct s3_worker *worker)
{
    if (worker->running)
        pthread_join(worker->thread, NULL);
    worker->running = false;
}

void s3_worker_free(struct s3_worker *worker)
{
    for (size_t i = 0; i < worker->slot_count; i++)
        s3_operation_free(&worker->slots[i].operation);
    curl_multi_cleanup(worker->multi);
    if (worker->epoll_fd >= 0)
        close(worker->epoll_fd);
    s3_tally_free(&worker->tally);
    free(worker->slots);
    free(worker->ring);
}
