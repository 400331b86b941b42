#include "drive/objects/crew.h"

#include <stdlib.h>

#include "core/random.h"
#include "drive/load/futex.h"
#include "drive/load/thread.h"
#include "host/placement.h"
#include "measure/busy.h"
#include "measure/payload.h"
#include "measure/supervise.h"
#include "result/interval.h"

#define TICK_SECONDS 0.05
#define PROGRESS_SECONDS 0.5
/*
 * Among a hundred streams that wait for disks, a few always want a CPU on a busy machine. That
 * matters only if it takes this share of their time, or if they use this share of the CPUs.
 */
#define HELD_UP_SHARE 0.1
#define HEAVY_USE_SHARE 0.25

struct worker {
    struct crew_stream stream;
    struct shift *shift;
    pthread_t thread;
    uint64_t busy_ns; /* running, or waiting for a CPU */
};

/* One crew's part in the window. */
struct shift {
    struct crew *crew;
    struct run *run;
    struct worker *workers;
    unsigned started;
    struct placement_buffer buffers;
    _Atomic unsigned working;
    atomic_bool stop;
    uint64_t seen_signs;
};

struct run {
    struct LIST_OF(struct shift) shifts;
    _Atomic unsigned ready, go;
    _Atomic unsigned finished; /* shifts */
};

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct shift *shift = worker->shift;
    struct run *run = shift->run;
    struct crew *crew = shift->crew;
    placement_bind_thread(crew->numa_node);
    if (crew->buffer_bytes)
        payload_fill(worker->stream.buffer, crew->buffer_bytes, random_seed());
    run->ready++;
    futex_wake(&run->ready);
    while (!run->go)
        futex_wait(&run->go, 0, NS_PER_SECOND);

    struct busy_mark start = busy_mark_self();
    int rc = 0;
    do
        rc = crew->turn(&worker->stream);
    while (rc == 0 && !shift->stop);
    worker->busy_ns = busy_mark_self().busy_ns - start.busy_ns;
    if (rc < 0) {
        worker->stream.error.errnum = -rc;
        shift->stop = true;
    }
    if (--shift->working == 0) {
        run->finished++;
        futex_wake(&run->finished);
    }
    return NULL;
}

static int start_shift(struct shift *shift, struct error *err)
{
    struct crew *crew = shift->crew;
    shift->workers = xcalloc(crew->streams, sizeof *shift->workers);
    size_t bytes = crew->streams * crew->buffer_bytes;
    int rc = bytes ? placement_map(bytes, crew->numa_node, &shift->buffers, err) : 0;
    while (!rc && shift->started < crew->streams) {
        struct worker *worker = &shift->workers[shift->started];
        worker->shift = shift;
        worker->stream.crew = crew;
        if (bytes)
            worker->stream.buffer =
                (char *)shift->buffers.data + shift->started * crew->buffer_bytes;
        rc = thread_start(&worker->thread, work, worker);
        if (rc)
            return error_system(err, rc, "cannot start a thread (see ulimit -u and -v)");
        shift->working = ++shift->started;
    }
    return rc;
}

static void sample(void *context, struct window *window)
{
    struct run *run = context;
    EACH(shift, run->shifts) {
        struct window_part *part = &window->parts[shift_index];
        if (!shift->working)
            part->state = PART_DONE;
        uint64_t signs = shift->crew->moved ? *shift->crew->moved : 0;
        part->bytes = 0;
        for (unsigned i = 0; i < shift->started; i++) {
            const struct crew_stream *stream = &shift->workers[i].stream;
            uint64_t last_ns = meter_read(&stream->meter.last_ns);
            part->bytes += meter_read(&stream->meter.bytes);
            signs += meter_read(&stream->moved) + meter_read(&stream->meter.operations);
            if (last_ns > part->completed_ns)
                part->completed_ns = last_ns;
        }
        if (signs != shift->seen_signs)
            part->moved_ns = clock_now_ns();
        shift->seen_signs = signs;
    }
}

static void steer(void *context, const struct window *window)
{
    struct run *run = context;
    EACH(shift, run->shifts)
        if (window->phase >= WINDOW_DRAINING || window->parts[shift_index].stalled)
            shift->stop = true;
}

/* There are many short windows, so none may wait out a tick with nothing to do. */
static void sleep_while_working(void *context, uint64_t until_ns)
{
    struct run *run = context;
    unsigned finished = run->finished;
    uint64_t now_ns = clock_now_ns();
    if (finished < run->shifts.count && now_ns < until_ns)
        futex_wait(&run->finished, finished, until_ns - now_ns);
}

/* Returns the time for which its streams wanted a CPU. */
static double end_shift(struct shift *shift, const struct window_part *part, uint64_t start_ns)
{
    struct crew *crew = shift->crew;
    crew->stalled = part->stalled;
    crew->abandoned = part->stalled || part->state != PART_DONE;
    if (crew->abandoned) {
        for (unsigned i = 0; i < shift->started; i++)
            pthread_detach(shift->workers[i].thread);
        return 0;
    }
    AUTO_FREE struct hist *latency = xcalloc(1, sizeof *latency);
    uint64_t busy_ns = 0;
    for (struct worker *worker = shift->workers; worker < shift->workers + shift->started;
         worker++) {
        pthread_join(worker->thread, NULL);
        hist_merge(latency, &worker->stream.meter.latency);
        busy_ns += worker->busy_ns;
        if (worker->stream.error.errnum)
            crew->error = worker->stream.error;
    }
    if (latency->count) {
        crew->figure = meter_figure(
            &(struct meter_window){.bytes = (double)part->bytes,
                                   .seconds = clock_seconds(part->completed_ns - start_ns),
                                   .operations = (double)latency->count,
                                   .latency = latency});
        /* Ten series for each drive would make up most of a result, so only this is kept. */
        struct figure_series rates = series_rates(&part->series);
        figure_set_interval(&crew->figure, &rates);
    }
    placement_unmap(&shift->buffers);
    free(shift->workers);
    return clock_seconds(busy_ns);
}

bool crews_run(struct crews crews, double seconds, double stall_seconds, struct agent *agent)
{
    struct run *run = ARENA_NEW(struct run);
    unsigned threads = 0;
    EACH(crew, crews) {
        struct shift *shift = APPEND(run->shifts);
        shift->crew = crew;
        shift->run = run;
        crew->error.errnum = -start_shift(shift, &crew->error);
        shift->stop = crew->error.errnum != 0;
        run->finished += !shift->started;
        threads += shift->started;
    }
    for (unsigned ready; (ready = run->ready) < threads;)
        futex_wait(&run->ready, ready, NS_PER_SECOND);

    /* Syncs share commits, so operations end in bursts. Only the whole of a load counts evenly. */
    struct window_plan plan = {.edges = EDGES_NONE,
                               .seconds = seconds,
                               .stall_seconds = stall_seconds,
                               .tick_seconds = TICK_SECONDS,
                               .progress_seconds = PROGRESS_SECONDS};
    struct supervision load = {agent, run, sample, steer, sleep_while_working};
    struct window window;
    window_start(&window, &plan, crews.count, clock_now_ns());
    run->go = 1;
    futex_wake(&run->go);
    supervise(&window, &load, WINDOW_OVER);

    /* Each crew over its own time, or one slow drive would hide that the others ran short. */
    double wanted_cpus = 0;
    EACH(shift, run->shifts) {
        double busy_seconds = end_shift(shift, &window.parts[shift_index], window.start_ns);
        if (shift->crew->figure.seconds > 0)
            wanted_cpus += busy_seconds / shift->crew->figure.seconds;
    }
    double cores = placement_core_count();
    bool held_up = wanted_cpus > HELD_UP_SHARE * threads ||
                   window.cpu_seconds > HEAVY_USE_SHARE * cores * window.cpu_elapsed_seconds;
    window_free(&window);
    return held_up && busy_is_cpu_bound(wanted_cpus / cores);
}
