/* Starts the streams, has them follow the window through its phases, and gives up on the dead. */
#include "drive/load/load.h"

#include <math.h>

#include "core/units.h"
#include "drive/load/futex.h"
#include "drive/load/monitor.h"
#include "drive/load/stream.h"
#include "host/cgroup.h"
#include "measure/supervise.h"

/* A fast drive has its full queue within the first. A slow one has earned all it will by the
 * second. */
#define RAMP_SECONDS 0.3
#define LONGEST_RAMP_SECONDS 1.0
/* Most of a write limit is kept for the window. */
#define RAMP_BUDGET_SHARE 0.2
/* Mapping and filling the buffers of thousands of threads can take this long. */
#define PREPARING_SECONDS 30
#define JOIN_SECONDS 5

struct supervisor {
    struct load *load;
    struct monitor *monitors;
    struct window window;
    unsigned news;   /* the load's count of them, before the latest sample */
    bool called_off; /* before it began */
};

// NOLINTBEGIN(bugprone-macro-parentheses): `monitor` is a name being declared
#define EACH_MONITOR(monitor, supervisor)                  \
    for (struct monitor *monitor = (supervisor)->monitors; \
         (monitor) < (supervisor)->monitors + (supervisor)->load->lane_count; (monitor)++)
// NOLINTEND(bugprone-macro-parentheses)

struct window_plan load_window_plan(const struct drive_settings *settings)
{
    return (struct window_plan){
        .edges = settings->count ? EDGES_NONE : EDGES_COMPLETIONS,
        .ramp_seconds = RAMP_SECONDS,
        .longest_ramp_seconds = LONGEST_RAMP_SECONDS,
        .seconds = settings->seconds,
        .shortest_seconds = settings->shortest_seconds,
        .longest_seconds = settings->count ? 0 : settings->longest_seconds,
        .steady = steady_drive,
        .budget_opens = RAMP_BUDGET_SHARE,
        .stall_seconds = settings->stall_seconds,
        .tick_seconds = 0.1,
        .progress_seconds = 0.5,
    };
}

static void abandon(struct monitor *monitor)
{
    monitor->lane->halted = true;
    monitor->abandoned = true;
}

static void declare_stalled(struct monitor *monitor, const struct load_plan *plan)
{
    const char *what = plan->write ? "no write completed" : "no read completed";
    if (monitor->lane->flush_start_ns)
        what = "the flush did not end";
    monitor->result->fault = LOAD_STALLED;
    error_format(&monitor->result->error, 0, "%s in %s", what,
                 units_duration(plan->settings.stall_seconds).text);
    abandon(monitor);
}

static void declare_interrupted(struct monitor *monitor)
{
    monitor->result->fault = LOAD_INTERRUPTED;
    error_format(&monitor->result->error, 0, FIGURE_INTERRUPTED);
    monitor->lane->halted = true;
}

static void await_preparation(struct supervisor *supervisor, struct agent *agent)
{
    struct load *load = supervisor->load;
    uint64_t deadline_ns =
        clock_now_ns() + clock_ns(PREPARING_SECONDS + load->plan.settings.stall_seconds);
    EACH_MONITOR(monitor, supervisor)
    {
        for (unsigned news = load->news; monitor->lane->preparing && !monitor->abandoned;
             news = load->news) {
            if (agent_stopping(agent))
                return;
            if (clock_now_ns() > deadline_ns)
                declare_stalled(monitor, &load->plan);
            futex_wait(&load->news, news, 100 * NS_PER_MS);
        }
    }
}

static double budget_used(const struct monitor *monitor)
{
    int64_t left = monitor->lane->blocks_left;
    if (left == LANE_UNLIMITED || monitor->part->state != PART_WORKING)
        return 0;
    return left > 0 ? (double)monitor->operations / ((double)monitor->operations + (double)left)
                    : 1;
}

static void sample(void *context, struct window *window)
{
    struct supervisor *supervisor = context;
    supervisor->news = supervisor->load->news;
    EACH_MONITOR(monitor, supervisor)
    {
        monitor_sample(monitor, window);
        window->budget_used = fmax(window->budget_used, budget_used(monitor));
    }
    window->spent = supervisor->load->stage >= STAGE_CLOSING;
    window->stopping |= supervisor->called_off;
}

static void steer(void *context, const struct window *window)
{
    /* Threads stay in STAGE_DRAINING until their figures have been read. */
    static const enum stage stages[] = {
        [WINDOW_RAMP] = STAGE_RAMP,       [WINDOW_OPEN] = STAGE_WINDOW,
        [WINDOW_CLOSING] = STAGE_CLOSING, [WINDOW_DRAINING] = STAGE_DRAINING,
        [WINDOW_OVER] = STAGE_DRAINING,
    };
    struct supervisor *supervisor = context;
    EACH_MONITOR(monitor, supervisor)
    if (window->stopped_ns && !monitor->lane->halted && !monitor->lane->finished)
        declare_interrupted(monitor);
    load_advance(supervisor->load, stages[window->phase]);
    EACH_MONITOR(monitor, supervisor)
    {
        const struct lane *lane = monitor->lane;
        if (window->phase >= WINDOW_DRAINING || lane->halted || lane->blocks_left <= 0)
            monitor_wake_all(monitor);
        else
            monitor_grant(monitor, window->now_ns - window->start_ns);
        if (monitor->part->stalled && !monitor->abandoned)
            declare_stalled(monitor, &supervisor->load->plan);
    }
}

/* Briefly while a drive is still being let up to speed, and otherwise long: waking costs CPU. */
static uint64_t longest_sleep_ns(const struct supervisor *supervisor)
{
    const struct window *window = &supervisor->window;
    bool early = window->now_ns - window->start_ns < 100 * NS_PER_MS;
    EACH_MONITOR(monitor, supervisor)
    if (monitor->part->warming && monitor->part->state == PART_WORKING)
        return (early ? 1 : 20) * NS_PER_MS;
    if (window->phase == WINDOW_RAMP)
        return 20 * NS_PER_MS;
    return window->phase == WINDOW_CLOSING ? 10 * NS_PER_MS : UINT64_MAX;
}

static void sleep_until_news(void *context, uint64_t until_ns)
{
    struct supervisor *supervisor = context;
    uint64_t due_ns = until_ns - supervisor->window.now_ns, most_ns = longest_sleep_ns(supervisor);
    futex_wait(&supervisor->load->news, supervisor->news, due_ns < most_ns ? due_ns : most_ns);
}

static void run_window(struct supervisor *supervisor, struct agent *agent)
{
    struct window *window = &supervisor->window;
    struct window_plan plan = load_window_plan(&supervisor->load->plan.settings);
    window_start(window, &plan, supervisor->load->lane_count, clock_now_ns());
    EACH_MONITOR(monitor, supervisor)
    {
        monitor->part = &window->parts[monitor - supervisor->monitors];
        monitor_grant(monitor, 0);
    }
    supervise(window, &(struct supervision){agent, supervisor, sample, steer, sleep_until_news},
              WINDOW_OVER);
    EACH_MONITOR(monitor, supervisor)
    {
        if (!monitor->lane->finished)
            abandon(monitor);
        monitor_conclude(monitor, window);
    }
}

static void end_threads(struct supervisor *supervisor)
{
    struct timespec deadline =
        clock_timespec(clock_read_ns(CLOCK_REALTIME) + JOIN_SECONDS * NS_PER_SECOND);
    load_advance(supervisor->load, STAGE_OVER);
    EACH_MONITOR(monitor, supervisor)
    {
        monitor_wake_all(monitor);
        for (unsigned i = 0; i < monitor->lane->stream_count; i++) {
            const struct stream *stream = &monitor->lane->streams[i];
            if (stream->started &&
                (monitor->abandoned || pthread_timedjoin_np(stream->thread, NULL, &deadline)))
                pthread_detach(stream->thread);
        }
    }
}

struct load_cost load_run(const struct load_plan *plan, struct volume *const *volumes, size_t count,
                          struct agent *agent, struct load_result *results)
{
    AUTO_FREE struct monitor *monitors = xcalloc(count, sizeof *monitors);
    struct supervisor supervisor = {.load = load_new(plan, volumes, count), .monitors = monitors};
    for (size_t i = 0; i < count; i++) {
        struct lane *lane = &supervisor.load->lanes[i];
        results[i] = (struct load_result){0};
        monitors[i] = (struct monitor){.lane = lane, .result = &results[i]};
        for (unsigned j = 0; j < lane->stream_count; j++)
            stream_start(&lane->streams[j]);
    }
    await_preparation(&supervisor, agent);
    supervisor.called_off = agent_stopping(agent) || !agent_sync(agent);
    struct cpu_periods before = cgroup_cpu_periods();
    run_window(&supervisor, agent);
    bool throttled = cgroup_was_throttled(before, cgroup_cpu_periods());
    for (size_t i = 0; i < count; i++)
        if (plan->write && volumes[i]->writable_blocks != UINT64_MAX)
            volumes[i]->writable_blocks -= results[i].all_operations;
    end_threads(&supervisor);
    load_release(supervisor.load);
    window_free(&supervisor.window);
    return (struct load_cost){supervisor.window.cpu_seconds, supervisor.window.cpu_elapsed_seconds,
                              throttled};
}
