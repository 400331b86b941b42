#include "netperf/tcp/pace.h"

#include <assert.h>

#include "core/clock.h"
#include "netperf/tcp/path.h"
#include "netperf/tcp/socket.h"

#define TICK_NS (2 * NS_PER_MS)
/* A last packet that was lost is sent again after TCP's least timeout, of 0.2 s. */
#define SETTLE_NS (300 * NS_PER_MS)
/* The packets that go unanswered before a dial gives up. */
#define DIAL_PACKETS 3

struct leg {
    const struct net_dial *dials;
    struct net_tcp_state *before; /* of each connection: a crowd of greetings is not paced */
    size_t count;
    double packets_per_second;
    uint64_t sent;
};

struct legs LIST_OF(struct leg);

/* A sender that was kept waiting catches up a little at a time, since a burst could overflow. */
static void send_due(struct leg *leg, double seconds, size_t packet_bytes)
{
    uint64_t due = (uint64_t)(seconds * leg->packets_per_second);
    uint64_t most = 1 + (uint64_t)(4 * clock_seconds(TICK_NS) * leg->packets_per_second);
    for (uint64_t burst = 0; leg->sent < due && burst < most; burst++) {
        int fd = leg->dials[leg->sent++ % leg->count].fd;
        if (fd >= 0)
            net_path_ask(fd, packet_bytes);
    }
}

static bool is_settled(const struct net_dial *dials, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (dials[i].fd >= 0 && net_socket_state(dials[i].fd).unacknowledged)
            return false;
    return true;
}

static struct net_path describe(const struct leg *leg)
{
    struct net_path path = {.ports = leg->count};
    for (size_t i = 0; i < leg->count; i++) {
        uint64_t lost = 0;
        if (leg->dials[i].fd >= 0) {
            struct net_tcp_state state = net_socket_state(leg->dials[i].fd);
            path.packets += state.segments_sent - leg->before[i].segments_sent;
            if (state.lost > leg->before[i].lost)
                lost = state.lost - leg->before[i].lost;
            if (state.min_rtt_ns && (path.rtt_ns <= 0 || (double)state.min_rtt_ns < path.rtt_ns))
                path.rtt_ns = (double)state.min_rtt_ns;
        } else if (leg->dials[i].fd == -ETIMEDOUT) {
            path.packets += lost = DIAL_PACKETS;
        }
        path.lost_packets += lost;
        path.lossy_ports += lost > 0;
    }
    return path;
}

struct net_path_outcome_list net_pace(const struct net_dialer *dialer, const struct net_plan *plan,
                                      struct net_dial *dials, size_t count)
{
    net_dial_all(dialer, dials, count);
    AUTO_FREE struct net_tcp_state *before = xcalloc(count + 1, sizeof *before);
    for (size_t i = 0; i < count; i++)
        before[i] = net_socket_state(dials[i].fd);
    struct legs legs = {0};
    size_t first = 0;
    EACH(planned, plan->legs) {
        *APPEND(legs) = (struct leg){dials + first, before + first, planned->streams,
                                     .packets_per_second = planned->packets_per_second};
        first += planned->streams;
    }
    assert(first == count);

    uint64_t start_ns = clock_now_ns(), end_ns = start_ns + clock_ns(plan->seconds);
    while (clock_now_ns() < end_ns && !agent_stopping(dialer->agent)) {
        EACH(leg, legs)
            send_due(leg, clock_seconds(clock_now_ns() - start_ns), plan->packet_bytes);
        clock_sleep_until(clock_now_ns() + TICK_NS);
    }
    while (clock_now_ns() < end_ns + SETTLE_NS && !agent_stopping(dialer->agent) &&
           !is_settled(dials, count))
        clock_sleep_until(clock_now_ns() + 10 * TICK_NS);

    struct net_path_outcome_list outcomes = {0};
    EACH(leg, legs)
        *APPEND(outcomes) = (struct net_path_outcome){.path = describe(leg)};
    for (size_t i = 0; i < count; i++)
        net_socket_abort(&dials[i].fd);
    return outcomes;
}
