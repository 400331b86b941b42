#include "netperf/agent/transfer.h"

#include <math.h>
#include <stdlib.h>

#include "core/clock.h"
#include "core/units.h"
#include "measure/meter.h"
#include "netperf/agent/legs.h"
#include "netperf/tcp/socket.h"

#define TICK_NS (125 * NS_PER_MS)
#define FINE_TICK_NS (2 * NS_PER_MS)
/* Four timeouts in a row on every stream. One percent of loss does not come near it. */
#define STALL_NS (3 * NS_PER_SECOND)
/* Among many flows, one can wait that long behind the others in a deep queue. */
#define CROWD_LEGS 8
#define CROWD_STALL_NS (10 * NS_PER_SECOND)
/* A window that ends on this much silence is watched until it is known to be a stall or not. */
#define SUSPECT_NS (NS_PER_SECOND / 2)
/* Hosts leave the barrier a little apart. The load stays on until the last window has ended. */
#define TAIL_NS (50 * NS_PER_MS)
#define DRAIN_NS (10 * NS_PER_SECOND)
#define DRAINED_NS (300 * NS_PER_MS)
#define CPU_BOUND_SHARE 0.9

/* The part of a budget that is timed: after slow start, and before the first stream runs dry. */
#define BUDGET_OPENS 0.15
#define BUDGET_CLOSES 0.85

struct net_transfer {
    struct net_station *station;
    struct net_legs legs;
    double budget_bytes; /* over all receiving legs; 0 if there is none */
    uint64_t window_ns;
    uint64_t started_ns, opened_ns, closed_ns, sampled_ns;
    uint64_t received_bytes, window_bytes;
    uint64_t shown_ns, shown_bytes; /* at the last word of progress */
    double cpu_seconds, busiest;
    struct series series;
};

static bool stopping(const struct net_transfer *transfer)
{
    return agent_stopping(transfer->station->dialer.agent);
}

static uint64_t stall_ns(const struct net_transfer *transfer)
{
    return transfer->legs.count > CROWD_LEGS ? CROWD_STALL_NS : STALL_NS;
}

static uint64_t sender_stall_ns(const struct net_transfer *transfer)
{
    return stall_ns(transfer) + NS_PER_SECOND;
}

static bool is_receiving(const struct net_leg *leg)
{
    return !leg->sending && !leg->error;
}

/* The kernel's count is exact at any moment, however seldom the receiving thread wakes. */
static void sample_received(struct net_leg *leg, uint64_t started_ns)
{
    uint64_t bytes = 0, quiet_ns = UINT64_MAX, now_ns = clock_now_ns();
    for (size_t i = 0; i < leg->count; i++) {
        struct net_tcp_state state = net_socket_state(leg->streams[i].fd);
        uint64_t arrived =
            state.received_bytes > NET_FRAME_BYTES ? state.received_bytes - NET_FRAME_BYTES : 0;
        uint64_t read = meter_read(&leg->streams[i].bytes);
        bytes += arrived > read ? arrived : read;
        quiet_ns = state.quiet_ns < quiet_ns ? state.quiet_ns : quiet_ns;
    }
    if (bytes > leg->bytes && quiet_ns < now_ns - started_ns)
        leg->moved_ns = now_ns - quiet_ns;
    leg->bytes = bytes > leg->bytes ? bytes : leg->bytes;
}

static void sample_sent(struct net_leg *leg)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < leg->count; i++)
        bytes += net_socket_state(leg->streams[i].fd).acknowledged_bytes;
    if (bytes > leg->bytes) {
        leg->bytes = bytes;
        leg->moved_ns = clock_now_ns();
    }
}

static void sample(struct net_transfer *transfer)
{
    uint64_t total = 0, before_ns = clock_now_ns();
    for (size_t i = 0; i < transfer->legs.count; i++) {
        struct net_leg *leg = &transfer->legs.all[i];
        if (leg->sending)
            continue;
        sample_received(leg, transfer->started_ns);
        total += leg->bytes;
    }
    uint64_t now_ns = before_ns + (clock_now_ns() - before_ns) / 2;
    double fresh = (double)(total - transfer->received_bytes);
    if (transfer->opened_ns && !transfer->closed_ns)
        series_credit(&transfer->series, transfer->sampled_ns, now_ns, fresh);
    if (now_ns >= transfer->shown_ns + TICK_NS) {
        agent_progress(transfer->station->dialer.agent,
                       (double)(total - transfer->shown_bytes) /
                           clock_seconds(now_ns - transfer->shown_ns));
        transfer->shown_ns = now_ns;
        transfer->shown_bytes = total;
    }
    transfer->received_bytes = total;
    transfer->sampled_ns = now_ns;
}

static size_t count_ended(const struct net_stream *streams, size_t count)
{
    size_t ended = 0;
    for (size_t i = 0; i < count; i++)
        ended += atomic_load(&streams[i].ended);
    return ended;
}

static bool is_spent(const struct net_leg *leg)
{
    return leg->bytes / leg->count >= leg->streams[0].limit_bytes;
}

/* The receiver decides first. This only frees a sender that will never hear from it. */
static void give_up_on_silent_receivers(struct net_transfer *transfer)
{
    for (size_t i = 0; i < transfer->legs.count; i++) {
        struct net_leg *leg = &transfer->legs.all[i];
        if (!leg->sending || leg->error || count_ended(leg->streams, leg->count))
            continue;
        sample_sent(leg);
        if (!is_spent(leg) && clock_now_ns() - leg->moved_ns > sender_stall_ns(transfer))
            leg->error = xasprintf("nothing was acknowledged for %s",
                                   units_duration(clock_seconds(sender_stall_ns(transfer))).text);
    }
}

static bool is_sending(const struct net_legs *legs)
{
    for (const struct net_leg *leg = legs->all; leg < legs->all + legs->count; leg++)
        if (leg->sending && !leg->error && count_ended(leg->streams, leg->count) < leg->count)
            return true;
    return false;
}

/* The longest that a leg has waited for data that is due. */
static uint64_t find_faults(struct net_transfer *transfer)
{
    uint64_t longest_ns = 0;
    for (size_t i = 0; i < transfer->legs.count; i++) {
        struct net_leg *leg = &transfer->legs.all[i];
        if (!is_receiving(leg) || is_spent(leg))
            continue;
        uint64_t quiet_ns = clock_now_ns() - leg->moved_ns;
        if (count_ended(leg->streams, leg->count))
            leg->error = xstrdup("the connection was closed in mid-run");
        else if (quiet_ns > stall_ns(transfer))
            leg->error = xasprintf("no data arrived for %s, after %s had",
                                   units_duration(clock_seconds(stall_ns(transfer))).text,
                                   units_decimal((double)leg->bytes).text);
        else if (quiet_ns > longest_ns)
            longest_ns = quiet_ns;
    }
    return longest_ns;
}

static bool is_alive(const struct net_transfer *transfer)
{
    for (size_t i = 0; i < transfer->legs.count; i++)
        if (is_receiving(&transfer->legs.all[i]))
            return true;
    return is_sending(&transfer->legs);
}

/* Samples until the deadline, or until that share of the budget has come. */
static void run_until(struct net_transfer *transfer, uint64_t deadline_ns, double budget_share)
{
    bool budgeted = transfer->budget_bytes > 0;
    while (clock_now_ns() < deadline_ns && !stopping(transfer) && is_alive(transfer)) {
        if (budgeted && (double)transfer->received_bytes >= budget_share * transfer->budget_bytes)
            return;
        uint64_t tick_ns = budgeted ? FINE_TICK_NS : transfer->legs.in.count ? TICK_NS : TAIL_NS;
        uint64_t next_ns = clock_now_ns() + tick_ns;
        clock_sleep_until(next_ns < deadline_ns ? next_ns : deadline_ns);
        sample(transfer);
        find_faults(transfer);
        give_up_on_silent_receivers(transfer);
    }
}

static double busiest_thread(struct net_legs *legs)
{
    double sending = net_pump_busiest(legs->out.pump);
    return fmax(sending, net_pump_busiest(legs->in.pump));
}

static void open_window(struct net_transfer *transfer)
{
    busiest_thread(&transfer->legs);
    sample(transfer);
    transfer->cpu_seconds = clock_process_cpu_seconds();
    transfer->opened_ns = transfer->sampled_ns;
    /* A budget that was over in a moment is timed as a whole. */
    bool whole =
        transfer->budget_bytes > 0 && (double)transfer->received_bytes > transfer->budget_bytes / 2;
    if (whole)
        transfer->opened_ns = transfer->started_ns;
    series_start(&transfer->series, transfer->sampled_ns);
    for (size_t i = 0; i < transfer->legs.count; i++)
        transfer->legs.all[i].opening_bytes = whole ? 0 : transfer->legs.all[i].bytes;
}

static void close_window(struct net_transfer *transfer)
{
    sample(transfer);
    transfer->cpu_seconds = clock_process_cpu_seconds() - transfer->cpu_seconds;
    transfer->closed_ns = transfer->sampled_ns;
    transfer->busiest = busiest_thread(&transfer->legs);
    for (size_t i = 0; i < transfer->legs.count; i++) {
        struct net_leg *leg = &transfer->legs.all[i];
        leg->window_bytes = leg->bytes - leg->opening_bytes;
        transfer->window_bytes += leg->sending ? 0 : leg->window_bytes;
    }
    /* A crowd is not kept waiting: some flow of it is always between two bursts. */
    while (!stopping(transfer) && find_faults(transfer) > SUSPECT_NS &&
           transfer->legs.count <= CROWD_LEGS) {
        clock_sleep_until(clock_now_ns() + TICK_NS);
        sample(transfer);
    }
}

static int start_pumps(struct net_transfer *transfer, const json_t *plan, struct error *err)
{
    struct net_side *in = &transfer->legs.in, *out = &transfer->legs.out;
    struct net_pump_config config = {.copy = doc_bool(plan, "copy"),
                                     .numa_node = transfer->station->numa_node};
    int rc = net_pump_start(&config, in->streams, in->count, &in->pump, err);
    config.sending = true;
    config.step_bytes = doc_uint(plan, "step_bytes", 0);
    config.buffer_bytes = doc_uint(plan, "buffer_bytes", 0);
    return rc < 0 ? rc : net_pump_start(&config, out->streams, out->count, &out->pump, err);
}

int net_transfer_begin(struct net_station *station, const json_t *plan, struct net_transfer **begun,
                       struct error *err)
{
    struct net_transfer *transfer = *begun = xcalloc(1, sizeof *transfer);
    transfer->station = station;
    transfer->window_ns = clock_ns(doc_real(plan, "seconds", 1));
    net_legs_connect(station, plan, &transfer->legs);
    transfer->started_ns = transfer->sampled_ns = transfer->shown_ns = clock_now_ns();
    for (size_t i = 0; i < transfer->legs.count; i++) {
        transfer->legs.all[i].moved_ns = transfer->started_ns;
        if (is_receiving(&transfer->legs.all[i]))
            transfer->budget_bytes += doc_real(plan, "budget_bytes", 0);
    }
    int rc = start_pumps(transfer, plan, err);
    if (rc < 0) {
        net_transfer_free(begun);
        return rc;
    }
    run_until(transfer, transfer->started_ns + clock_ns(doc_real(plan, "ramp_seconds", 0)),
              BUDGET_OPENS);
    open_window(transfer);
    return 0;
}

void net_transfer_watch(struct net_transfer *transfer)
{
    run_until(transfer, transfer->opened_ns + transfer->window_ns, BUDGET_CLOSES);
}

static json_t *describe_sent(const struct net_leg *leg)
{
    uint64_t rtt_ns = 0, retransmits = 0, segments = 0;
    for (size_t i = 0; i < leg->count; i++) {
        struct net_tcp_state state = net_socket_state(leg->streams[i].fd);
        rtt_ns += state.rtt_ns / leg->count;
        retransmits += state.retransmits;
        segments += state.segments_sent;
    }
    json_t *sent = json_object();
    doc_set_uint(sent, "rtt_ns", rtt_ns);
    doc_set_uint(sent, "retransmits", retransmits);
    doc_set_uint(sent, "segments", segments);
    return sent;
}

static json_t *describe(const struct net_transfer *transfer, const struct net_leg *leg)
{
    double seconds = clock_seconds(transfer->closed_ns - transfer->opened_ns);
    json_t *result =
        leg->sending ? describe_sent(leg) : doc_rate((double)leg->window_bytes, seconds);
    doc_set_uint(result, "peer", leg->peer);
    doc_set_uint(result, "streams", leg->count);
    bool brief = stopping(transfer) && seconds < clock_seconds(TICK_NS);
    if (is_receiving(leg) && (brief || !transfer->window_bytes))
        doc_set_str(result, "error", brief ? "interrupted" : "no data arrived in the window");
    doc_set_str(result, "error", leg->error);
    return result;
}

static void wait_for_receivers(struct net_transfer *transfer)
{
    uint64_t deadline_ns = clock_now_ns() + sender_stall_ns(transfer);
    while (is_sending(&transfer->legs) && clock_now_ns() < deadline_ns && !stopping(transfer))
        clock_sleep_until(clock_now_ns() + 5 * FINE_TICK_NS);
}

static void wait_for_empty_queues(struct net_transfer *transfer)
{
    const struct net_side *in = &transfer->legs.in;
    uint64_t deadline_ns = clock_now_ns() + DRAIN_NS, moved_ns = clock_now_ns();
    while (count_ended(in->streams, in->count) < in->count && !stopping(transfer) &&
           clock_now_ns() < deadline_ns && clock_now_ns() < moved_ns + DRAINED_NS) {
        uint64_t before = transfer->received_bytes;
        clock_sleep_until(clock_now_ns() + 5 * FINE_TICK_NS);
        sample(transfer);
        if (transfer->received_bytes > before)
            moved_ns = clock_now_ns();
    }
}

/*
 * A receiver closes its half to say that it has enough, and the sender then resets. The reset
 * queues behind the data, so once it is here nothing of this round is left to slow the next.
 */
void net_transfer_end(struct net_transfer **ending, json_t *reply)
{
    struct net_transfer *transfer = *ending;
    struct net_legs *legs = &transfer->legs;
    close_window(transfer);
    doc_set(reply, "series", series_json(&transfer->series));
    doc_set_real(reply, "cpu_seconds", transfer->cpu_seconds);
    doc_set_bool(reply, "cpu_bound", transfer->busiest > CPU_BOUND_SHARE);
    doc_set_bool(reply, "copy", net_pump_copies(legs->out.pump));
    for (size_t i = 0; i < legs->count; i++)
        json_array_append_new(doc_array(reply, "legs"), describe(transfer, &legs->all[i]));

    if (legs->in.count && !stopping(transfer))
        clock_sleep_until(clock_now_ns() + TAIL_NS);
    for (size_t i = 0; i < legs->in.count; i++)
        shutdown(legs->in.streams[i].fd, SHUT_WR);
    wait_for_receivers(transfer);
    transfer->station->sent_bytes += net_side_close(&legs->out);
    wait_for_empty_queues(transfer);
    transfer->station->received_bytes += transfer->received_bytes;
    net_transfer_free(ending);
}

void net_transfer_free(struct net_transfer **transfer)
{
    if (!*transfer)
        return;
    net_legs_free(&(*transfer)->legs);
    free(*transfer);
    *transfer = NULL;
}

int net_transfer_run(struct net_station *station, const json_t *plan, json_t *reply,
                     struct error *err)
{
    struct net_transfer *transfer = NULL;
    int rc = net_transfer_begin(station, plan, &transfer, err);
    if (rc < 0)
        return rc;
    net_transfer_watch(transfer);
    net_transfer_end(&transfer, reply);
    return 0;
}
