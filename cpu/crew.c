#include "cpu/crew.h"

#include <pthread.h>
#include <stdlib.h>

#include "core/clock.h"
#include "measure/meter.h"
#include "measure/supervise.h"
#include "result/interval.h"

/* Long enough for a CPU to leave its idle frequency, even in the shortest usual window. */
#define RAMP_SHARE 0.1
#define TICK_SECONDS 0.02
#define CACHE_LINE_BYTES 128

struct worker {
    struct crew *crew;
    pthread_t thread;
    unsigned place;
    _Atomic uint64_t bytes;
    _Atomic bool timing, failed;

    /* Read once it has ended. */
    struct bench bench;
    int numa_node;
    double timed_bytes, timed_cpu_seconds;
    char apart[CACHE_LINE_BYTES]; /* from the next worker's counter */
};

struct crew {
    const struct crew_plan *plan;
    struct worker *workers;
    _Atomic enum window_phase phase;
    double seconds; /* of the window, or 0 if it did not run its course */
    struct figure_series rates;
};

static int take_place(struct worker *worker)
{
    const struct crew_plan *plan = worker->crew->plan;
    /* Left alone, the kernel can take much of a window to spread threads over every CPU. */
    bool on_every_cpu = plan->threads == placement_core_count();
    if (on_every_cpu)
        placement_pin_thread(worker->place);
    worker->numa_node = placement_thread_node();
    if (!on_every_cpu)
        placement_bind_thread(worker->numa_node);
    return placement_map(plan->buffer_bytes, worker->numa_node, &worker->bench.buffer,
                         &worker->bench.error);
}

/* False if the work failed. */
static bool work_through(struct worker *worker, enum window_phase phase)
{
    const struct crew *crew = worker->crew;
    while (crew->phase == phase) {
        ssize_t bytes = crew->plan->work->step(&worker->bench);
        if (bytes < 0)
            return false;
        meter_add(&worker->bytes, (uint64_t)bytes);
        if (phase == WINDOW_OPEN && !worker->timing)
            worker->timing = true;
    }
    return true;
}

/* A worker reads its own bytes and CPU time, since any other thread may be held up in between. */
static bool work_and_time(struct worker *worker)
{
    if (!work_through(worker, WINDOW_RAMP))
        return false;
    uint64_t bytes_before = worker->bytes;
    double cpu_before = clock_thread_cpu_seconds();
    bool sound = work_through(worker, WINDOW_OPEN);
    worker->timed_cpu_seconds = clock_thread_cpu_seconds() - cpu_before;
    worker->timed_bytes = (double)(worker->bytes - bytes_before);
    return sound;
}

static void *run_worker(void *argument)
{
    struct worker *worker = argument;
    const struct work *work = worker->crew->plan->work;
    bool placed = take_place(worker) == 0;
    worker->failed = !placed || work->begin(&worker->bench) < 0 || !work_and_time(worker);
    if (placed)
        work->end(worker->bench.state);
    placement_unmap(&worker->bench.buffer);
    return NULL;
}

static void sample(void *context, struct window *window)
{
    const struct crew *crew = context;
    for (size_t i = 0; i < window->count; i++) {
        const struct worker *worker = &crew->workers[i];
        struct window_part *part = &window->parts[i];
        part->bytes = meter_read(&worker->bytes);
        part->lagging = window->phase == WINDOW_RAMP ? !part->bytes : !worker->timing;
        window->spent |= worker->failed;
    }
}

static void steer(void *context, const struct window *window)
{
    struct crew *crew = context;
    crew->phase = window->phase;
}

static void run_window(struct agent *agent, struct crew *crew)
{
    const struct window_plan plan = {.edges = EDGES_CLOCK,
                                     .ramp_seconds = crew->plan->seconds * RAMP_SHARE,
                                     .seconds = crew->plan->seconds * (1 - RAMP_SHARE),
                                     .tick_seconds = TICK_SECONDS};
    struct window window;
    window_start(&window, &plan, crew->plan->threads, clock_now_ns());
    struct supervision load = {.agent = agent, .context = crew, .sample = sample, .steer = steer};
    supervise(&window, &load, WINDOW_CLOSING);
    crew->seconds = window.stopping ? 0 : window_seconds(&window);
    struct series series = window_series(&window);
    crew->rates = series_rates(&series);
    window_free(&window);
}

/* Returns how many were started. */
static unsigned start_workers(struct crew *crew)
{
    for (unsigned place = 0; place < crew->plan->threads; place++) {
        struct worker *worker = &crew->workers[place];
        worker->crew = crew;
        worker->place = place;
        int rc = pthread_create(&worker->thread, NULL, run_worker, worker);
        if (rc) {
            error_system(&worker->bench.error, rc, "cannot start a thread");
            worker->failed = true;
            return place;
        }
    }
    return crew->plan->threads;
}

static void add_work(struct figure *sum, const struct worker *worker)
{
    double cpu_seconds = sum->cpu_seconds + worker->timed_cpu_seconds;
    *sum = figure_of(sum->bytes + worker->timed_bytes, worker->crew->seconds);
    sum->cpu_seconds = cpu_seconds;
    figure_set_interval(sum, &worker->crew->rates);
}

static struct numa_bandwidth *entry_for(struct numa_bandwidth_list *list, int node)
{
    uint64_t number = node < 0 ? 0 : (uint64_t)node;
    EACH(entry, *list)
        if (entry->node == number)
            return entry;
    struct numa_bandwidth *entry = APPEND(*list);
    entry->node = number;
    return entry;
}

struct figure crew_measure(struct agent *agent, const struct crew_plan *plan,
                           struct numa_bandwidth_list *by_numa_node)
{
    AUTO_FREE struct worker *workers = xcalloc(plan->threads, sizeof *workers);
    struct crew crew = {.plan = plan, .workers = workers, .phase = WINDOW_RAMP};
    unsigned started = start_workers(&crew);
    run_window(agent, &crew);
    for (unsigned i = 0; i < started; i++)
        pthread_join(workers[i].thread, NULL);

    for (unsigned i = 0; i < plan->threads; i++)
        if (workers[i].failed)
            return (struct figure){.error = arena_text(workers[i].bench.error.text)};
    struct figure total = {0};
    for (unsigned i = 0; i < plan->threads && crew.seconds > 0; i++) {
        add_work(&total, &workers[i]);
        if (by_numa_node) {
            struct numa_bandwidth *entry = entry_for(by_numa_node, workers[i].numa_node);
            entry->threads++;
            add_work(&entry->rate, &workers[i]);
        }
    }
    return total;
}
