#include "s3/load/generator.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "core/clock.h"
#include "measure/meter.h"
#include "measure/supervise.h"
#include "s3/load/autoterm.h"
#include "s3/load/oplog.h"
#include "s3/load/worker.h"

#define TICK_SECONDS 0.02 /* a worker's ring then carries 800,000 operations a second */
#define SPARE_FILES 320   /* the workers' own, and the purge's */
#define FILES_PER_SLOT 3  /* its connection, and a pair of sockets while a name is looked up */
#define MOST_THREADS 64
#define BUFFERS_BYTES (16U << 20)  /* of all slots, so that memory does not grow with them */
#define LOG_EVENT_BYTES (1U << 20) /* well under the limit on one message */

struct s3_generator {
    struct s3_course course;
    struct s3_worker *workers;
    size_t worker_count;
    struct agent *agent;
    struct window window;
    uint64_t epoch_ns; /* the controller's calendar time at the window's start_ns */
    uint64_t errors_told;
    uint64_t slice_ns;          /* 0 without --autoterm */
    uint64_t slice, slice_work; /* the next edge between slices, and the work before the last */
};

size_t s3_generator_most_slots(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    struct rlimit raised = {limit.rlim_max, limit.rlim_max};
    size_t files = setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
    return files > SPARE_FILES ? (files - SPARE_FILES) / FILES_PER_SLOT : 0;
}

/* A slot keeps a connection to each endpoint, as far as the limit on open files allows. */
static size_t connections_per_slot(const struct s3_schedule *schedule)
{
    size_t files = FILES_PER_SLOT * s3_generator_most_slots() / schedule->slots;
    size_t spare = files > FILES_PER_SLOT ? files - FILES_PER_SLOT : 0;
    return MIN(1 + spare, schedule->endpoint_count);
}

static size_t thread_count(size_t slots)
{
    cpu_set_t allowed;
    size_t count = MIN(slots, MOST_THREADS);
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        count = MIN(count, (size_t)CPU_COUNT(&allowed));
    return count;
}

/* Large enough that system calls cost little, and no larger than the objects call for. */
static size_t buffer_bytes(const struct s3_schedule *schedule)
{
    size_t bytes = 256 << 10;
    while (bytes > 16 << 10 && (bytes * schedule->slots > BUFFERS_BYTES ||
                                bytes / 2 > schedule->dataset->config->most_bytes))
        bytes /= 2;
    return bytes;
}

int s3_generator_new(struct s3_generator **generator, const struct s3_schedule *schedule,
                     const struct s3_order *order, struct error *err)
{
    struct s3_generator *self = *generator = xcalloc(1, sizeof *self);
    self->epoch_ns = order->epoch_ns;
    self->course.schedule = *schedule;
    self->course.buffer_bytes = buffer_bytes(schedule);
    self->course.connections_per_slot = connections_per_slot(schedule);
    self->course.logging = order->epoch_ns != 0;
    s3_schedule_open(&self->course.schedule, order->generator);
    size_t threads = thread_count(schedule->slots);
    self->workers = xcalloc(threads, sizeof *self->workers);
    int rc = 0;
    for (; self->worker_count < threads && rc == 0; self->worker_count++)
        rc = s3_worker_init(&self->workers[self->worker_count], &self->course, self->worker_count,
                            threads, err);
    return rc;
}

/* The workers' counters, together. */
struct standing {
    uint64_t bytes, objects, errors, owed, last_end_ns;
    bool drained, ended;
};

static struct standing look(const struct s3_generator *self)
{
    struct standing all = {.drained = true, .ended = true};
    for (size_t i = 0; i < self->worker_count; i++) {
        struct s3_worker *worker = &self->workers[i];
        all.ended &= worker->ended;
        all.drained &= worker->drained;
        all.bytes += meter_read(&worker->bytes);
        all.objects += meter_read(&worker->objects);
        all.errors += meter_read(&worker->errors);
        all.owed += meter_read(&worker->owed);
        all.last_end_ns = MAX(all.last_end_ns, meter_read(&worker->last_end_ns));
    }
    return all;
}

static void emit_log(struct agent *agent, struct text *lines)
{
    if (lines->length)
        agent_emit(agent, &(struct s3_event){.log = lines->data});
    text_drop(lines, lines->length);
}

/* Passes on how many failures there are, each endpoint's first new one, and the log's lines. */
static void relay(struct s3_generator *self, struct agent *agent)
{
    uint64_t errors = look(self).errors;
    if (errors > self->errors_told)
        agent_emit(agent, &(struct s3_event){.errors = errors - self->errors_told});
    self->errors_told = errors;

    AUTO_TEXT struct text lines = {0};
    bool told[S3_MOST_ENDPOINTS] = {0};
    for (size_t i = 0; i < self->worker_count; i++) {
        struct s3_worker *worker = &self->workers[i];
        struct s3_outcome outcome;
        for (size_t left = worker->ring_size; left && s3_worker_take(worker, &outcome); left--) {
            if (*outcome.failure && !told[outcome.endpoint]) {
                told[outcome.endpoint] = true;
                AUTO_FREE char *why =
                    xasprintf("%s failed: %s", s3_op_names[outcome.op], outcome.failure);
                agent_emit(agent, &(struct s3_event){.failure = why, .endpoint = outcome.endpoint});
            }
            if (self->course.logging)
                s3_oplog_format(&lines, &outcome, self->course.schedule.dataset, agent->host,
                                self->epoch_ns - self->window.start_ns);
            if (lines.length > LOG_EVENT_BYTES)
                emit_log(agent, &lines);
        }
    }
    emit_log(agent, &lines);
}

/* Only the controller sees every generator's work, so it is there that --autoterm is decided. */
static void emit_slice(struct s3_generator *self)
{
    const struct s3_schedule *schedule = &self->course.schedule;
    struct standing now = look(self);
    bool by_bytes = schedule->dataset->config->workload != S3_MIXED && now.bytes;
    uint64_t work = by_bytes ? now.bytes : now.objects;
    if (self->slice) {
        struct s3_event event = {.slice = self->slice - 1};
        SET(&event, work, (double)(work - self->slice_work));
        agent_emit(self->agent, &event);
    }
    self->slice++;
    self->slice_work = work;
}

static void sample(void *context, struct window *window)
{
    struct standing now = look(context);
    window->parts->bytes = now.bytes;
    window->parts->state = now.ended ? PART_DONE : PART_WORKING;
}

static void steer(void *context, const struct window *window)
{
    struct s3_generator *self = context;
    struct s3_course *course = &self->course;
    if (window->phase >= WINDOW_CLOSING && window->now_ns < course->end_ns) {
        /* Cut short. Where the work ran out, the time since its last operation is not counted. */
        struct standing now = look(self);
        course->end_ns = now.ended && now.last_end_ns ? now.last_end_ns : clock_now_ns();
    }
    if (window->progress_due)
        agent_emit(self->agent, &(struct s3_event){0});
    if (self->slice_ns && window->phase == WINDOW_OPEN && window->now_ns < course->end_ns &&
        window->now_ns >= course->start_ns + self->slice * self->slice_ns)
        emit_slice(self);
    relay(self, self->agent);
}

int s3_generator_run(struct s3_generator *self, struct agent *agent, struct error *err)
{
    const struct options *options = agent->options;
    struct s3_course *course = &self->course;
    bool timed = course->schedule.task == S3_TIMED;
    /* It has no stall_seconds: each request has --timeout, and one that stalls is an error. */
    struct window_plan plan = {.ramp_seconds = timed ? options->s3.warmup : 0,
                               .seconds = timed ? options->run.duration : INFINITY,
                               .tick_seconds = TICK_SECONDS,
                               .progress_seconds = 1};
    if (timed && options->s3.autoterm)
        self->slice_ns = clock_ns(options->s3.autoterm_dur / S3_SLICES);
    self->agent = agent;
    window_start(&self->window, &plan, 1, clock_now_ns());

    /* Workers credit each operation by its own times, so they get the edges in advance. */
    course->start_ns = self->window.start_ns + clock_ns(plan.ramp_seconds);
    course->end_ns = timed ? course->start_ns + clock_ns(plan.seconds) : UINT64_MAX;
    for (size_t i = 0; i < self->worker_count; i++)
        if (s3_worker_start(&self->workers[i], err) < 0)
            return -EAGAIN;
    struct supervision load = {.agent = agent, .context = self, .sample = sample, .steer = steer};
    supervise(&self->window, &load, WINDOW_CLOSING);
    return 0;
}

void s3_generator_drain(struct s3_generator *self, struct agent *agent, double seconds)
{
    uint64_t deadline_ns = clock_now_ns() + clock_ns(seconds);
    while (!look(self).drained && clock_now_ns() < deadline_ns && !agent_stopping(agent)) {
        relay(self, agent);
        clock_sleep_until(clock_now_ns() + clock_ns(TICK_SECONDS));
    }
}

static void halt(struct s3_generator *self)
{
    self->course.stop = true;
    for (size_t i = 0; i < self->worker_count; i++)
        s3_worker_join(&self->workers[i]);
}

void s3_generator_stop(struct s3_generator *self, struct agent *agent, struct s3_reply *reply)
{
    const struct s3_course *course = &self->course;
    reply->unfinished = look(self).owed;
    halt(self);
    relay(self, agent);
    AUTO_S3_TALLY struct s3_tally *sum =
        s3_tally_new(course->schedule.dataset->config->endpoint_count, course->start_ns);
    for (size_t i = 0; i < self->worker_count && self->workers[i].tally; i++) {
        const struct s3_worker *worker = &self->workers[i];
        s3_tally_merge(sum, worker->tally);
        reply->busiest_thread = fmax(reply->busiest_thread, worker->busy_share);
        reply->unlogged += course->logging ? worker->ring_dropped : 0;
    }
    if (course->end_ns > course->start_ns && course->end_ns != UINT64_MAX) {
        reply->seconds = clock_seconds(course->end_ns - course->start_ns);
        s3_tally_close(sum, course->end_ns);
    }
    reply->tally = s3_tally_pack(sum);
    reply->cpu_seconds = self->window.cpu_seconds;
}

void s3_generator_free(struct s3_generator *self)
{
    if (!self)
        return;
    halt(self);
    for (size_t i = 0; i < self->worker_count; i++)
        s3_worker_free(&self->workers[i]);
    window_free(&self->window);
    free(self->workers);
    free(self);
}
