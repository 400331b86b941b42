/* The supervisor: starts the streams, moves the load through its stages, and gives up on the dead.
 */
#include "drive/load.h"

#include <stdlib.h>

#include "core/units.h"
#include "drive/futex.h"
#include "drive/thread.h"
#include "drive/watch.h"
#include "host/placement.h"
#include "result/trend.h"

/* No body comes round again within this much of a stream, however small the blocks. */
#define BODIES_BYTES (16U << 20)
#define BODIES_LEAST_BYTES (1U << 20)

#define RAMP_LEAST_NS (300 * NS_PER_MS)
#define RAMP_MOST_NS NS_PER_SECOND
#define STOP_GRACE_NS (1500 * NS_PER_MS)
#define JOIN_SECONDS 5

struct supervisor {
    struct load *load;
    struct agent *agent;
    struct watch *watches;
    uint64_t now_ns, start_ns, opened_ns;
    uint64_t give_up_ns; /* after an interrupt */
    uint64_t shown_ns, shown_operations;
    double cpu_at_opening;
    struct load_cost cost;
    bool whole, cut_short;
};

unsigned load_threads(const struct load_plan *plan)
{
    return plan->streams * (plan->engine->blocking ? plan->depth : 1);
}

static unsigned slots_of(const struct load_plan *plan, size_t volumes)
{
    unsigned depth = plan->engine->blocking ? 1 : plan->depth;
    size_t bytes = BODIES_BYTES / volumes / load_threads(plan);
    size_t bodies =
        (bytes > BODIES_LEAST_BYTES ? bytes : BODIES_LEAST_BYTES) / plan->settings.block_bytes;
    return plan->write && bodies > depth ? (unsigned)bodies : depth;
}

uint64_t load_memory_bytes(const struct load_plan *plan, size_t volumes)
{
    uint64_t bytes = (uint64_t)slots_of(plan, volumes) * plan->settings.block_bytes;
    if (bytes > PLACEMENT_HUGE_PAGE_BYTES)
        bytes += -bytes % PLACEMENT_HUGE_PAGE_BYTES;
    return (bytes + THREAD_STACK_BYTES / 4) * load_threads(plan) * volumes;
}

void load_release(struct load *load)
{
    if (--load->references)
        return;
    for (size_t i = 0; i < load->lane_count; i++) {
        volume_release(load->lanes[i].volume);
        free(load->lanes[i].streams);
    }
    free(load->lanes);
    free(load);
}

static int64_t blocks_allowed(const struct load_plan *plan, const struct volume *volume)
{
    uint64_t blocks = plan->settings.count ? plan->settings.count : LANE_UNLIMITED;
    if (plan->write && volume->writable_blocks < blocks)
        blocks = volume->writable_blocks;
    return (int64_t)blocks;
}

/* Readers go round the extents that were written, which on a slow drive may be few. */
static void lane_init(struct load *load, struct lane *lane, struct volume *volume)
{
    lane->volume = volume_hold(volume);
    lane->stream_count = load_threads(&load->plan);
    lane->preparing = lane->running = lane->stream_count;
    lane->blocks_left = blocks_allowed(&load->plan, volume);
    lane->poller = -1;
    lane->streams = xcalloc(lane->stream_count, sizeof *lane->streams);
    size_t next = 0;
    for (unsigned i = 0; i < lane->stream_count; i++) {
        struct stream *stream = &lane->streams[i];
        do
            stream->extent = &volume->extents[next++ % volume->extent_count];
        while (!load->plan.write && !stream->extent->writes);
        stream->load = load;
        stream->lane = lane;
        stream->index = i;
    }
}

static struct load *load_start(const struct load_plan *plan, struct volume *const *volumes,
                               size_t count)
{
    struct load *load = xcalloc(1, sizeof *load);
    load->references = 1;
    load->plan = *plan;
    load->depth = plan->engine->blocking ? 1 : plan->depth;
    load->slots = slots_of(plan, count);
    load->lanes = xcalloc(count, sizeof *load->lanes);
    load->lane_count = count;
    for (size_t i = 0; i < count; i++) {
        struct lane *lane = &load->lanes[i];
        lane_init(load, lane, volumes[i]);
        for (unsigned j = 0; j < lane->stream_count; j++) {
            struct stream *stream = &lane->streams[j];
            load->references++;
            int rc = thread_start(&stream->thread, stream_main, stream);
            stream->started = rc == 0;
            if (rc) {
                load->references--;
                stream_abort(stream, rc);
            }
        }
    }
    return load;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `watch` is a name being declared
#define EACH_WATCH(watch, supervisor)                 \
    for (struct watch *watch = (supervisor)->watches; \
         (watch) < (supervisor)->watches + (supervisor)->load->lane_count; (watch)++)
// NOLINTEND(bugprone-macro-parentheses)

static void abandon(struct watch *watch)
{
    watch->lane->halted = true;
    watch->abandoned = true;
}

static void declare_stalled(struct watch *watch, const struct load_plan *plan)
{
    const char *what = watch->lane->flush_start_ns ? "the flush did not end"
                       : plan->write               ? "no write completed"
                                                   : "no read completed";
    watch->result->fault = LOAD_STALLED;
    error_format(&watch->result->error, 0, "%s in %s", what,
                 units_duration(plan->settings.stall_seconds).text);
    abandon(watch);
}

static void await_preparation(struct supervisor *supervisor)
{
    struct load *load = supervisor->load;
    uint64_t deadline_ns = clock_now_ns() + clock_ns(30 + load->plan.settings.stall_seconds);
    EACH_WATCH(watch, supervisor) {
        for (unsigned news = load->news; watch->lane->preparing && !watch->abandoned;
             news = load->news) {
            if (agent_stopping(supervisor->agent))
                return;
            if (clock_now_ns() > deadline_ns)
                declare_stalled(watch, &load->plan);
            futex_wait(&load->news, news, 100 * NS_PER_MS);
        }
    }
}

/* Only forwards, since a stream may have ended the window meanwhile. */
static void advance(struct load *load, enum stage to)
{
    unsigned stage = load->stage;
    while (stage < to && !atomic_compare_exchange_weak(&load->stage, &stage, to))
        continue;
    if (stage == STAGE_PREPARING || to == STAGE_OVER)
        futex_wake(&load->stage);
}

static void open_window(struct supervisor *supervisor)
{
    supervisor->opened_ns = supervisor->now_ns;
    supervisor->cpu_at_opening = clock_process_cpu_seconds();
    EACH_WATCH(watch, supervisor) {
        series_start(&watch->result->series, supervisor->now_ns);
        watch->recording = true;
    }
    advance(supervisor->load, STAGE_WINDOW);
}

static void note_cost(struct supervisor *supervisor)
{
    supervisor->cost = (struct load_cost){clock_process_cpu_seconds() - supervisor->cpu_at_opening,
                                          clock_seconds(clock_now_ns() - supervisor->opened_ns)};
}

static bool ramp_is_over(const struct supervisor *supervisor)
{
    uint64_t elapsed_ns = supervisor->now_ns - supervisor->start_ns;
    bool full = true, moving = true;
    EACH_WATCH(watch, supervisor) {
        if (watch_is_out(watch))
            continue;
        /* Keep most of a write limit for the window. */
        int64_t left = watch->lane->blocks_left;
        if (left != LANE_UNLIMITED && (int64_t)watch->operations * 4 >= left)
            return true;
        full &= watch->full;
        moving &= watch->operations > 0;
    }
    return moving && elapsed_ns >= (full ? RAMP_LEAST_NS : RAMP_MOST_NS);
}

static bool window_is_over(struct supervisor *supervisor)
{
    const struct drive_settings *settings = &supervisor->load->plan.settings;
    double elapsed = clock_seconds(supervisor->now_ns - supervisor->opened_ns);
    if (elapsed < settings->seconds)
        return false;
    EACH_WATCH(watch, supervisor) {
        if (watch_is_out(watch) || supervisor->whole)
            continue;
        if (!watch->window_operations)
            return false;
        if (elapsed < settings->longest_seconds &&
            !trend_is_steady(&watch->result->series, &steady_drive, settings->seconds))
            return false;
    }
    EACH_WATCH(watch, supervisor)
        watch->result->settled = elapsed < settings->longest_seconds;
    return true;
}

static bool all_closed(const struct supervisor *supervisor)
{
    EACH_WATCH(watch, supervisor)
        if (!watch->closed && !watch_is_out(watch) && !supervisor->whole)
            return false;
    return true;
}

static void step_stage(struct supervisor *supervisor)
{
    struct load *load = supervisor->load;
    if (load->stage == STAGE_RAMP && ramp_is_over(supervisor))
        open_window(supervisor);
    else if (load->stage == STAGE_WINDOW && window_is_over(supervisor))
        advance(load, STAGE_CLOSING);
    if (load->stage == STAGE_CLOSING && all_closed(supervisor)) {
        advance(load, STAGE_DRAINING);
        if (supervisor->whole)
            return;
        note_cost(supervisor);
        EACH_WATCH(watch, supervisor)
            watch->recording = false;
    }
}

static void interrupt(struct supervisor *supervisor)
{
    supervisor->give_up_ns = supervisor->now_ns + STOP_GRACE_NS;
    EACH_WATCH(watch, supervisor) {
        if (watch_is_out(watch))
            continue;
        watch->result->fault = LOAD_INTERRUPTED;
        error_format(&watch->result->error, 0, "interrupted");
        watch->lane->halted = true;
    }
    advance(supervisor->load, STAGE_DRAINING);
}

/* Returns whether any lane is still to be waited for. */
static bool tend_lanes(struct supervisor *supervisor)
{
    const struct load *load = supervisor->load;
    uint64_t stall_ns = clock_ns(load->plan.settings.stall_seconds);
    bool waiting = false;
    EACH_WATCH(watch, supervisor) {
        struct lane *lane = watch->lane;
        if (load->stage >= STAGE_DRAINING || lane->halted || lane->blocks_left <= 0)
            watch_wake_all(watch);
        else
            watch_grant(watch, supervisor->now_ns - supervisor->start_ns);
        if (lane->finished || watch->abandoned)
            continue;
        if (supervisor->give_up_ns && supervisor->now_ns > supervisor->give_up_ns)
            abandon(watch);
        else if (supervisor->now_ns > watch->progress_ns + stall_ns)
            declare_stalled(watch, &load->plan);
        waiting |= !watch->abandoned;
    }
    return waiting;
}

static void show_progress(struct supervisor *supervisor)
{
    uint64_t operations = 0, elapsed_ns = supervisor->now_ns - supervisor->shown_ns;
    EACH_WATCH(watch, supervisor)
        operations += watch->operations;
    if (elapsed_ns < NS_PER_SECOND / 2 || operations == supervisor->shown_operations)
        return;
    agent_progress(supervisor->agent, (double)(operations - supervisor->shown_operations) *
                                          supervisor->load->plan.settings.block_bytes /
                                          clock_seconds(elapsed_ns));
    supervisor->shown_ns = supervisor->now_ns;
    supervisor->shown_operations = operations;
}

/* Often while a drive is still being let up to speed, and otherwise seldom: waking costs CPU. */
static uint64_t time_to_sleep(const struct supervisor *supervisor)
{
    uint64_t sleep_ns = (supervisor->load->stage == STAGE_CLOSING ? 10 : 100) * NS_PER_MS;
    bool early = supervisor->now_ns - supervisor->start_ns < 100 * NS_PER_MS;
    EACH_WATCH(watch, supervisor)
        if (!watch->full && !watch_is_out(watch))
            sleep_ns = (early ? 1 : 20) * NS_PER_MS;
    if (supervisor->load->stage == STAGE_RAMP && sleep_ns > 20 * NS_PER_MS)
        sleep_ns = 20 * NS_PER_MS;
    uint64_t end_ns = supervisor->opened_ns + clock_ns(supervisor->load->plan.settings.seconds);
    if (end_ns > supervisor->now_ns && end_ns - supervisor->now_ns < sleep_ns)
        sleep_ns = end_ns - supervisor->now_ns;
    return sleep_ns;
}

static void supervise(struct supervisor *supervisor)
{
    struct load *load = supervisor->load;
    supervisor->now_ns = supervisor->start_ns = clock_now_ns();
    supervisor->opened_ns = supervisor->shown_ns = supervisor->start_ns;
    supervisor->cpu_at_opening = clock_process_cpu_seconds();
    EACH_WATCH(watch, supervisor) {
        watch->last_ns = supervisor->start_ns;
        series_start(&watch->result->series, supervisor->start_ns);
        watch_grant(watch, 0);
    }
    if (supervisor->cut_short)
        interrupt(supervisor);
    else if (supervisor->whole)
        open_window(supervisor);
    else
        advance(load, STAGE_RAMP);

    for (;;) {
        unsigned news = load->news;
        supervisor->now_ns = clock_now_ns();
        EACH_WATCH(watch, supervisor)
            watch_sample(watch);
        if (!supervisor->give_up_ns && agent_stopping(supervisor->agent))
            interrupt(supervisor);
        step_stage(supervisor);
        if (!tend_lanes(supervisor))
            break;
        show_progress(supervisor);
        futex_wait(&load->news, news, time_to_sleep(supervisor));
    }
    if (supervisor->cost.seconds <= 0)
        note_cost(supervisor);
}

static void end_threads(struct supervisor *supervisor)
{
    struct timespec deadline =
        clock_timespec(clock_read_ns(CLOCK_REALTIME) + JOIN_SECONDS * NS_PER_SECOND);
    advance(supervisor->load, STAGE_OVER);
    EACH_WATCH(watch, supervisor) {
        watch_wake_all(watch);
        for (unsigned i = 0; i < watch->lane->stream_count; i++) {
            const struct stream *stream = &watch->lane->streams[i];
            if (stream->started &&
                (watch->abandoned || pthread_timedjoin_np(stream->thread, NULL, &deadline)))
                pthread_detach(stream->thread);
        }
    }
}

struct load_cost load_run(const struct load_plan *plan, struct volume *const *volumes, size_t count,
                          struct agent *agent, struct load_result *results)
{
    AUTO_FREE struct watch *watches = xcalloc(count, sizeof *watches);
    struct supervisor supervisor = {.load = load_start(plan, volumes, count),
                                    .agent = agent,
                                    .watches = watches,
                                    .whole = plan->settings.count != 0};
    for (size_t i = 0; i < count; i++) {
        results[i] = (struct load_result){0};
        watches[i] = (struct watch){.lane = &supervisor.load->lanes[i], .result = &results[i]};
    }
    await_preparation(&supervisor);
    supervisor.cut_short = agent_stopping(agent) || !agent_sync(agent);
    supervise(&supervisor);
    for (size_t i = 0; i < count; i++) {
        watch_conclude(&watches[i], supervisor.whole);
        results[i].left_behind = watches[i].abandoned;
        if (plan->write && volumes[i]->writable_blocks != UINT64_MAX)
            volumes[i]->writable_blocks -= results[i].all_operations;
    }
    end_threads(&supervisor);
    load_release(supervisor.load);
    return supervisor.cost;
}
