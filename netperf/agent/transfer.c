#include "netperf/agent/transfer.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

#include "core/clock.h"
#include "core/units.h"
#include "host/cgroup.h"
#include "measure/busy.h"
#include "measure/meter.h"
#include "measure/supervise.h"
#include "netperf/tcp/socket.h"

/* Two samples for each bin of a series. A budget may be over in a few of the fine ones. */
#define TICK_SECONDS 0.125
#define FINE_TICK_SECONDS 0.002
/* Four timeouts in a row on every stream. One percent of loss does not come near it. */
#define STALL_SECONDS 3
/* Among many flows, one can wait that long behind the others in a deep queue. */
#define CROWD_LEGS 8
#define CROWD_STALL_SECONDS 10
/* A window that ends on this much silence is watched until it is known to be a stall or not. */
#define DOUBT_SECONDS 0.5
/* Hosts leave the barrier a little apart. The load stays on until the last window has ended. */
#define TAIL_SECONDS 0.05
/* Queues are empty when nothing has come for longer than TCP's least timeout, of 0.2 s. */
#define DRAINED_NS (300 * NS_PER_MS)
#define LONGEST_DRAIN_NS (10 * NS_PER_SECOND)
#define DRAIN_TICK_NS (10 * NS_PER_MS)

/* The part of a budget that is timed: after slow start, and before the first stream runs dry. */
#define BUDGET_OPENS 0.15
#define BUDGET_CLOSES 0.85

/* Less than this beside our own bytes is half the default tolerance, and explains no verdict. */
#define CONTENDED_SHARE 0.1
/* Logins, monitoring and broadcasts, which even an idle server has. */
#define CHATTER_BYTES_PER_SECOND 125e3

struct net_transfer {
    struct net_station *station;
    struct net_legs legs;
    struct window window; /* with a part for each leg */
    double budget_bytes;  /* over all receiving legs; 0 if there is none */
    struct cpu_periods periods_at_opening;
};

static bool stopping(const struct net_transfer *transfer)
{
    return agent_stopping(transfer->station->dialer.agent);
}

static size_t count_ended(const struct net_stream *streams, size_t count)
{
    size_t ended = 0;
    for (size_t i = 0; i < count; i++)
        ended += atomic_load(&streams[i].ended);
    return ended;
}

static bool is_spent(const struct net_leg *leg, const struct window_part *part)
{
    assert(leg->count > 0); /* one without streams has an error */
    return part->bytes / leg->count >= leg->streams[0].limit_bytes;
}

/* The kernel's count is exact at any moment, however seldom the receiving thread wakes. */
static void count_received(struct net_leg *leg, struct window_part *part, uint64_t start_ns)
{
    uint64_t bytes = 0, quiet_ns = UINT64_MAX, now_ns = clock_now_ns();
    leg->arrived_bytes = 0;
    for (size_t i = 0; i < leg->count; i++) {
        struct net_tcp_state state = net_socket_state(leg->streams[i].fd);
        uint64_t arrived =
            state.received_bytes > NET_FRAME_BYTES ? state.received_bytes - NET_FRAME_BYTES : 0;
        leg->arrived_bytes += state.arrived_bytes;
        uint64_t read = meter_read(&leg->streams[i].bytes);
        bytes += arrived > read ? arrived : read;
        quiet_ns = state.quiet_ns < quiet_ns ? state.quiet_ns : quiet_ns;
    }
    if (bytes <= part->bytes)
        return;
    part->bytes = bytes;
    if (quiet_ns < now_ns - start_ns)
        part->moved_ns = now_ns - quiet_ns;
}

/* Brings every receiving leg up to date, and returns their sum. */
static uint64_t count_all_received(struct net_transfer *transfer)
{
    uint64_t total = 0;
    EACH(leg, transfer->legs.all) {
        if (leg->sending)
            continue;
        count_received(leg, &transfer->window.parts[leg_index], transfer->window.start_ns);
        total += transfer->window.parts[leg_index].bytes;
    }
    return total;
}

static enum part_state sender_state(const struct net_leg *leg, struct window_part *part)
{
    size_t ended = count_ended(leg->streams, leg->count);
    if (ended)
        return ended == leg->count ? PART_DONE : PART_RESTING;
    uint64_t bytes = 0;
    for (size_t i = 0; i < leg->count; i++)
        bytes += net_socket_state(leg->streams[i].fd).acknowledged_bytes;
    if (bytes > part->bytes) {
        part->bytes = bytes;
        part->moved_ns = clock_now_ns();
    }
    return is_spent(leg, part) ? PART_RESTING : PART_WORKING;
}

static void sample(void *context, struct window *window)
{
    struct net_transfer *transfer = context;
    uint64_t received = count_all_received(transfer);
    if (transfer->budget_bytes > 0)
        window->budget_used = (double)received / transfer->budget_bytes;
    EACH(leg, transfer->legs.all) {
        struct window_part *part = &window->parts[leg_index];
        if (leg->error) {
            part->state = PART_DONE;
        } else if (leg->sending) {
            part->state = sender_state(leg, part);
        } else if (is_spent(leg, part)) {
            part->state = PART_RESTING;
        } else if (count_ended(leg->streams, leg->count)) {
            leg->error = "the connection was closed in mid-run";
            part->state = PART_DONE;
        }
    }
}

static void fail_stalled_legs(void *context, const struct window *window)
{
    EACH(leg, ((struct net_transfer *)context)->legs.all) {
        const struct window_part *part = &window->parts[leg_index];
        if (!part->stalled || leg->error)
            continue;
        double seconds = window_stall_seconds(window, part);
        if (leg->sending)
            leg->error =
                arena_printf("nothing was acknowledged for %s", units_duration(seconds).text);
        else
            leg->error =
                arena_printf("no data arrived for %s, after %s had", units_duration(seconds).text,
                             units_decimal((double)part->bytes).text);
    }
}

static void run_until(struct net_transfer *transfer, enum window_phase phase)
{
    struct supervision load = {.agent = transfer->station->dialer.agent,
                               .context = transfer,
                               .sample = sample,
                               .steer = fail_stalled_legs};
    supervise(&transfer->window, &load, phase);
}

/* Since the last call. */
static double busiest_thread(struct net_legs *legs)
{
    return fmax(net_pump_busiest(legs->out.pump), net_pump_busiest(legs->in.pump));
}

static void start_window(struct net_transfer *transfer, const struct net_plan *plan)
{
    const struct net_legs *legs = &transfer->legs;
    EACH(leg, legs->all)
        if (!leg->sending && !leg->error)
            transfer->budget_bytes += (double)plan->budget_bytes;
    bool crowd = legs->all.count > CROWD_LEGS;
    struct window_plan timing = {
        .edges = EDGES_CLOCK,
        .ramp_seconds = plan->ramp_seconds,
        .seconds = plan->seconds,
        .budget_opens = BUDGET_OPENS,
        .budget_closes = BUDGET_CLOSES,
        .stall_seconds = crowd ? CROWD_STALL_SECONDS : STALL_SECONDS,
        /* A crowd is not kept waiting: some flow of it is always between two bursts. */
        .doubt_seconds = crowd ? 0 : DOUBT_SECONDS,
        /* A host that only sends must see soon that its receivers have had enough. */
        .tick_seconds = legs->in.count ? TICK_SECONDS : TAIL_SECONDS,
        .progress_seconds = TICK_SECONDS};
    /* Only a lone flow's receiver may end a window early: its rivals would speed up. */
    if (legs->all.count == 1 && legs->in.count && !plan->budget_bytes)
        timing.shortest_seconds = plan->shortest_seconds;
    if (transfer->budget_bytes > 0)
        timing.tick_seconds = FINE_TICK_SECONDS;
    window_start(&transfer->window, &timing, legs->all.count, clock_now_ns());
    EACH(leg, legs->all)
        transfer->window.parts[leg_index].sending = leg->sending;
}

static int start_pumps(struct net_transfer *transfer, const struct net_plan *plan,
                       struct error *err)
{
    struct net_side *in = &transfer->legs.in, *out = &transfer->legs.out;
    struct net_pump_config config = {.copy = plan->copy, .numa_node = transfer->station->numa_node};
    int rc = net_pump_start(&config, in->streams, in->count, &in->pump, err);
    config.sending = true;
    config.step_bytes = plan->step_bytes;
    config.bundle = plan->bundle;
    config.buffer_bytes = plan->buffer_bytes;
    return rc < 0 ? rc : net_pump_start(&config, out->streams, out->count, &out->pump, err);
}

int net_transfer_begin(struct net_station *station, const struct net_plan *plan,
                       struct net_transfer **begun, struct error *err)
{
    struct net_transfer *transfer = *begun = xcalloc(1, sizeof *transfer);
    net_watch_mark(&station->watch);
    *transfer = (struct net_transfer){.station = station, .legs = net_legs_connect(station, plan)};
    start_window(transfer, plan);
    int rc = start_pumps(transfer, plan, err);
    if (rc < 0) {
        net_transfer_free(begun);
        return rc;
    }
    run_until(transfer, WINDOW_OPEN);
    EACH(leg, transfer->legs.all)
        leg->arrived_at_edge[0] = leg->arrived_bytes;
    busiest_thread(&transfer->legs);
    transfer->periods_at_opening = cgroup_cpu_periods();
    return 0;
}

static struct net_leg_outcome describe(const struct net_transfer *transfer,
                                       const struct net_leg *leg, const struct window_part *part)
{
    struct net_leg_outcome outcome = {
        .peer = leg->peer, .streams = leg->count, .error = leg->error};
    if (leg->sending) {
        outcome.has.segments = true;
        for (size_t i = 0; i < leg->count; i++) {
            struct net_tcp_state state = net_socket_state(leg->streams[i].fd);
            outcome.rtt_ns += state.rtt_ns / leg->count;
            outcome.retransmits += state.retransmits;
            outcome.segments += state.segments_sent;
        }
        return outcome;
    }
    SET(&outcome, bytes, part->window_bytes);
    /* What waited behind a lost segment when the window opened did not arrive in it. */
    uint64_t arrived = leg->arrived_at_edge[1] - leg->arrived_at_edge[0];
    if (transfer->window.opened_ns > transfer->window.start_ns && arrived < outcome.bytes)
        outcome.bytes = arrived;
    outcome.seconds = window_seconds(&transfer->window);
    if (!leg->error && stopping(transfer) && outcome.seconds < TICK_SECONDS)
        outcome.error = FIGURE_INTERRUPTED;
    else if (!leg->error && !transfer->window.window_bytes)
        outcome.error = "no data arrived in the window";
    return outcome;
}

/* From the first connection on, so that what is in a queue at the window's edges does not count. */
static void look_for_others(const struct net_transfer *transfer, struct net_outcome *outcome)
{
    uint64_t own[WAY_COUNT] = {0};
    const struct net_watch *watch = &transfer->station->watch;
    struct net_watch_count moved = net_watch_count(watch);
    EACH(leg, transfer->legs.all) {
        for (size_t i = 0; i < leg->count; i++) {
            struct net_tcp_state state = net_socket_state(leg->streams[i].fd);
            own[WAY_TX] += state.wire_sent_bytes;
            own[WAY_RX] += state.wire_received_bytes;
        }
    }
    double others = 0;
    for (enum way way = 0; way < WAY_COUNT; way++)
        others += fmax(0, (double)moved.bytes[way] - (double)own[way]);
    outcome->contended =
        others > CONTENDED_SHARE * fmax((double)own[WAY_TX], (double)own[WAY_RX]) &&
        others > CHATTER_BYTES_PER_SECOND * moved.seconds;
}

static bool is_sending(const struct net_legs *legs)
{
    EACH(leg, legs->all)
        if (leg->sending && !leg->error && count_ended(leg->streams, leg->count) < leg->count)
            return true;
    return false;
}

static void wait_for_receivers(struct net_transfer *transfer)
{
    double seconds =
        window_stall_seconds(&transfer->window, &(struct window_part){.sending = true});
    uint64_t deadline_ns = clock_now_ns() + clock_ns(seconds);
    while (is_sending(&transfer->legs) && clock_now_ns() < deadline_ns && !stopping(transfer))
        clock_sleep_until(clock_now_ns() + DRAIN_TICK_NS);
}

/* Returns the bytes that came in all. */
static uint64_t wait_for_empty_queues(struct net_transfer *transfer)
{
    const struct net_side *in = &transfer->legs.in;
    uint64_t deadline_ns = clock_now_ns() + LONGEST_DRAIN_NS, moved_ns = clock_now_ns();
    uint64_t bytes = transfer->window.bytes;
    while (count_ended(in->streams, in->count) < in->count && !stopping(transfer) &&
           clock_now_ns() < deadline_ns && clock_now_ns() < moved_ns + DRAINED_NS) {
        uint64_t before = bytes;
        clock_sleep_until(clock_now_ns() + DRAIN_TICK_NS);
        bytes = count_all_received(transfer);
        if (bytes > before)
            moved_ns = clock_now_ns();
    }
    return bytes;
}

/*
 * A receiver closes its half to say that it has enough, and the sender then resets. The reset
 * queues behind the data, so once it is here nothing of this round is left to slow the next.
 */
void net_transfer_end(struct net_transfer **ending, struct net_outcome *outcome)
{
    struct net_transfer *transfer = *ending;
    struct net_legs *legs = &transfer->legs;
    run_until(transfer, WINDOW_CLOSING);
    EACH(leg, legs->all)
        leg->arrived_at_edge[1] = leg->arrived_bytes;
    bool throttled = cgroup_was_throttled(transfer->periods_at_opening, cgroup_cpu_periods());
    /* Socket buffers ride out a wait in the run queue, so that alone lowers no rate. */
    outcome->cpu_bound =
        busy_is_held_back(busiest_thread(legs), 0, throttled) && transfer->window.opened;
    look_for_others(transfer, outcome);
    run_until(transfer, WINDOW_DRAINING);
    struct series series = window_series(&transfer->window);
    outcome->series = series_rates(&series);
    outcome->cpu_seconds = transfer->window.cpu_seconds;
    outcome->copy = net_pump_copies(legs->out.pump);
    EACH(leg, legs->all)
        *APPEND(outcome->legs) = describe(transfer, leg, &transfer->window.parts[leg_index]);

    if (legs->in.count && !stopping(transfer))
        clock_sleep_until(clock_now_ns() + clock_ns(TAIL_SECONDS));
    for (size_t i = 0; i < legs->in.count; i++)
        shutdown(legs->in.streams[i].fd, SHUT_WR);
    wait_for_receivers(transfer);
    transfer->station->bytes[WAY_TX] += net_side_close(&legs->out);
    transfer->station->bytes[WAY_RX] += wait_for_empty_queues(transfer);
    net_transfer_free(ending);
}

void net_transfer_free(struct net_transfer **transfer)
{
    if (!*transfer)
        return;
    net_side_close(&(*transfer)->legs.out);
    net_side_close(&(*transfer)->legs.in);
    window_free(&(*transfer)->window);
    free(*transfer);
    *transfer = NULL;
}

int net_transfer_run(struct net_station *station, const struct net_plan *plan,
                     struct net_outcome *outcome, struct error *err)
{
    struct net_transfer *transfer = NULL;
    int rc = net_transfer_begin(station, plan, &transfer, err);
    if (rc == 0)
        net_transfer_end(&transfer, outcome);
    return rc;
}
