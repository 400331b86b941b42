#include "s3/load/generator.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "core/clock.h"
#include "measure/meter.h"
#include "s3/load/oplog.h"
#include "s3/load/worker.h"

#define POLL_NS (20 * NS_PER_MS)
#define SPARE_FILES 320 /* the workers' own, and the purge's */
#define MOST_THREADS 64
#define BUFFERS_BYTES (16U << 20)
#define LOG_EVENT_BYTES (1U << 20)

struct s3_generator {
    struct s3_course course;
    struct s3_timing timing;
    struct s3_worker *workers;
    size_t worker_count;
    uint64_t launch_ns;
    double cpu_seconds;
    uint64_t errors_told;
    uint64_t slice, slice_work; /* the next slice to emit, and the work done before it */
    uint64_t progress_ns, progress_bytes;
};

static size_t file_limit(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    struct rlimit raised = {limit.rlim_max, limit.rlim_max};
    return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

/* A slot needs its connection, and a pair of sockets while a name is looked up. */
size_t s3_generator_most_slots(void)
{
    size_t limit = file_limit();
    return limit > SPARE_FILES ? (limit - SPARE_FILES) / 3 : 0;
}

/* A slot keeps a connection to each endpoint, as far as the limit on open files allows. */
static size_t connections_per_slot(const struct s3_schedule *schedule)
{
    size_t room = 3 * s3_generator_most_slots() / schedule->slots;
    room = room > 3 ? room - 2 : 1;
    return room < schedule->endpoint_count ? room : schedule->endpoint_count;
}

static size_t thread_count(size_t slots)
{
    cpu_set_t allowed;
    size_t cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (size_t)CPU_COUNT(&allowed)
                                                                      : MOST_THREADS;
    size_t count = cpus < slots ? cpus : slots;
    return count < MOST_THREADS ? count : MOST_THREADS;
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

int s3_generator_new(struct s3_generator **out, const struct s3_schedule *schedule,
                     size_t generator, const struct s3_timing *timing, struct error *err)
{
    struct s3_generator *load = *out = xcalloc(1, sizeof *load);
    load->timing = *timing;
    load->course.schedule = *schedule;
    load->course.buffer_bytes = buffer_bytes(schedule);
    load->course.connections_per_slot = connections_per_slot(schedule);
    load->course.logging = timing->epoch_ns != 0;
    s3_schedule_open(&load->course.schedule, generator);
    size_t threads = thread_count(schedule->slots);
    load->workers = xcalloc(threads, sizeof *load->workers);
    int rc = 0;
    for (; load->worker_count < threads && rc == 0; load->worker_count++)
        rc = s3_worker_init(&load->workers[load->worker_count], &load->course, load->worker_count,
                            threads, err);
    return rc;
}

struct standing {
    uint64_t bytes, objects, errors, owed, last_end_ns;
    bool settled, ended;
};

static struct standing look(const struct s3_generator *load)
{
    struct standing all = {.settled = true, .ended = true};
    for (size_t i = 0; i < load->worker_count; i++) {
        struct s3_worker *worker = &load->workers[i];
        all.ended &= worker->ended;
        all.settled &= worker->settled;
        all.bytes += meter_read(&worker->bytes);
        all.objects += meter_read(&worker->objects);
        all.errors += meter_read(&worker->errors);
        all.owed += meter_read(&worker->owed);
        if (meter_read(&worker->last_end_ns) > all.last_end_ns)
            all.last_end_ns = meter_read(&worker->last_end_ns);
    }
    return all;
}

static void emit_log(struct agent *agent, struct text *lines)
{
    if (lines->length)
        agent_emit_json(agent, json_pack("{so}", "log", doc_string(lines->data)));
    text_drop(lines, lines->length);
}

/* Passes on the log's lines, each endpoint's first new failure, and how many failures there are. */
static void relay(struct s3_generator *load, struct agent *agent)
{
    AUTO_TEXT struct text lines = {0};
    json_auto_t *failures = json_object();
    const struct s3_dataset *dataset = load->course.schedule.dataset;
    uint64_t errors = look(load).errors;
    for (size_t i = 0; i < load->worker_count; i++) {
        struct s3_worker *worker = &load->workers[i];
        struct s3_record record;
        for (size_t left = worker->ring_size; left && s3_worker_take(worker, &record); left--) {
            const char *url = dataset->config->endpoints[record.endpoint].url;
            if (*record.failure && !doc_get(failures, url))
                doc_set_format(failures, url, "%s failed: %s", s3_op_names[record.op],
                               record.failure);
            if (load->course.logging)
                s3_oplog_format(&lines, &record, dataset, agent->host,
                                load->timing.epoch_ns - load->launch_ns);
            if (lines.length > LOG_EVENT_BYTES)
                emit_log(agent, &lines);
        }
    }
    emit_log(agent, &lines);
    if (errors > load->errors_told || json_object_size(failures))
        agent_emit_json(agent,
                        json_pack("{sI sO}", "errors", (json_int_t)(errors - load->errors_told),
                                  "failures", failures));
    load->errors_told = errors;
}

static void report_pace(struct s3_generator *load, struct agent *agent, struct standing now,
                        uint64_t now_ns)
{
    if (now_ns >= load->progress_ns + NS_PER_SECOND) {
        agent_progress(agent, (double)(now.bytes - load->progress_bytes) /
                                  clock_seconds(now_ns - load->progress_ns));
        load->progress_ns = now_ns;
        load->progress_bytes = now.bytes;
        agent_emit_json(agent, json_pack("{sb}", "tick", true));
    }
    uint64_t slice_ns = clock_ns(load->timing.slice_seconds);
    if (!slice_ns || now_ns < load->course.start_ns + load->slice * slice_ns)
        return;
    unsigned workload = load->course.schedule.workload;
    bool by_bytes = (workload == S3_PUT || workload == S3_GET) && now.bytes;
    uint64_t work = by_bytes ? now.bytes : now.objects;
    if (load->slice++)
        agent_emit_json(agent, json_pack("{sI sI}", "slice", (json_int_t)load->slice - 2, "work",
                                         (json_int_t)(work - load->slice_work)));
    load->slice_work = work;
}

int s3_generator_run(struct s3_generator *load, struct agent *agent, struct error *err)
{
    struct s3_course *course = &load->course;
    load->launch_ns = load->progress_ns = clock_now_ns();
    course->start_ns = load->launch_ns + clock_ns(load->timing.warmup_seconds);
    course->end_ns =
        load->timing.seconds > 0 ? course->start_ns + clock_ns(load->timing.seconds) : UINT64_MAX;
    double cpu_before = clock_process_cpu_seconds();
    for (size_t i = 0; i < load->worker_count; i++) {
        struct s3_worker *worker = &load->workers[i];
        int rc = s3_worker_start(worker, err);
        if (rc < 0)
            return rc;
    }
    for (uint64_t now_ns; (now_ns = clock_now_ns()) < course->end_ns;) {
        struct standing now = look(load);
        if (now_ns < course->start_ns)
            cpu_before = clock_process_cpu_seconds();
        if (now.ended || agent_stopping(agent)) {
            course->end_ns = now.ended && now.last_end_ns ? now.last_end_ns : clock_now_ns();
            break;
        }
        report_pace(load, agent, now, now_ns);
        relay(load, agent);
        clock_sleep_until(now_ns + POLL_NS);
    }
    load->cpu_seconds = clock_process_cpu_seconds() - cpu_before;
    relay(load, agent);
    return 0;
}

void s3_generator_drain(struct s3_generator *load, struct agent *agent, double seconds)
{
    uint64_t deadline_ns = clock_now_ns() + clock_ns(seconds);
    while (!look(load).settled && clock_now_ns() < deadline_ns && !agent_stopping(agent)) {
        relay(load, agent);
        clock_sleep_until(clock_now_ns() + POLL_NS);
    }
}

static void halt(struct s3_generator *load)
{
    load->course.stop = true;
    for (size_t i = 0; i < load->worker_count; i++)
        s3_worker_join(&load->workers[i]);
}

void s3_generator_stop(struct s3_generator *load, struct agent *agent, json_t *reply)
{
    const struct s3_course *course = &load->course;
    doc_set_uint(reply, "unfinished", look(load).owed);
    halt(load);
    relay(load, agent);
    uint64_t end_ns = course->end_ns, dropped = 0;
    bool opened = end_ns > course->start_ns && end_ns != UINT64_MAX;
    double seconds = opened ? clock_seconds(end_ns - course->start_ns) : 0, busiest = 0;
    struct s3_tally *sum = s3_tally_new(course->schedule.dataset->config->endpoint_count, 0);
    for (size_t i = 0; i < load->worker_count; i++) {
        struct s3_worker *worker = &load->workers[i];
        if (!worker->tally)
            continue;
        if (opened)
            s3_tally_close(worker->tally, end_ns);
        json_auto_t *packed = s3_tally_pack(worker->tally);
        s3_tally_merge(sum, packed);
        busiest = fmax(busiest, worker->window_cpu_seconds);
        dropped += course->logging ? worker->ring_dropped : 0;
    }
    doc_set(reply, "tally", s3_tally_pack(sum));
    s3_tally_free(sum);
    doc_set_real(reply, "seconds", seconds);
    doc_set_real(reply, "cpu_seconds", load->cpu_seconds);
    doc_set_real(reply, "busiest_thread", opened ? busiest / seconds : 0);
    doc_set_uint(reply, "unlogged", dropped);
}

void s3_generator_free(struct s3_generator *load)
{
    if (!load)
        return;
    halt(load);
    for (size_t i = 0; i < load->worker_count; i++)
        s3_worker_free(&load->workers[i]);
    s3_schedule_close(&load->course.schedule);
    free(load->workers);
    free(load);
}
