#include "netperf/agent/legs.h"

#include <assert.h>

#include "core/clock.h"
#include "measure/meter.h"
#include "netperf/netperf.h"
#include "netperf/tcp/socket.h"

struct net_dial net_dial_for(const struct net_station *station, const struct net_leg_plan *leg,
                             enum net_purpose purpose, uint64_t round)
{
    struct net_dial dial = {
        .greeting = {purpose, (uint32_t)round, station->self, (uint32_t)leg->peer}};
    net_address_parse(leg->address, (unsigned)leg->port, &dial.address);
    return dial;
}

static void take_dialled(struct net_leg *leg, const struct net_dial *dials)
{
    for (size_t i = 0; i < leg->count; i++) {
        leg->streams[i].fd = dials[i].fd;
        if (dials[i].fd < 0 && !leg->error)
            leg->error = arena_text(dials[i].error);
    }
}

static void take_answered(struct net_station *station, const struct net_plan *plan,
                          struct net_leg *leg, uint64_t deadline_ns)
{
    struct net_greeting wanted = {.purpose = leg->sending ? NET_RECEIVE : NET_SEND,
                                  .round = (uint32_t)plan->round,
                                  .from = (uint32_t)leg->peer};
    struct error ignored; /* the setting was tried before the run */
    for (size_t i = 0; i < leg->count; i++) {
        int fd =
            station->listener ? net_listener_claim(station->listener, &wanted, deadline_ns) : -1;
        leg->streams[i].fd = fd;
        if (fd >= 0)
            net_socket_set_congestion(fd, station->dialer.congestion, &ignored);
        else
            leg->error = "its connections did not arrive";
    }
}

static void prepare_streams(const struct net_plan *plan, struct net_leg *leg, size_t first)
{
    /* In lock-step a thread needs a bundle to every peer. Otherwise they are just dealt out. */
    bool lockstep = leg->sending && plan->step_bytes;
    for (size_t i = 0; i < leg->count; i++) {
        struct net_stream *stream = &leg->streams[i];
        stream->lane = (unsigned)(lockstep ? i / plan->bundle : first + i);
        stream->limit_bytes = plan->budget_bytes ? plan->budget_bytes / leg->count : UINT64_MAX;
        if (leg->sending && plan->buffer_bytes)
            net_socket_bound_send_buffer(stream->fd, plan->buffer_bytes);
    }
}

struct net_legs net_legs_connect(struct net_station *station, const struct net_plan *plan)
{
    size_t total = 1, dial_count = 0;
    EACH(planned, plan->legs) {
        assert(planned->streams >= 1 && planned->streams <= NET_MOST_STREAMS);
        total += planned->streams;
    }
    AUTO_FREE struct net_dial *dials = xcalloc(total, sizeof *dials);
    EACH(planned, plan->legs)
        for (size_t i = 0; planned->address && i < planned->streams; i++)
            dials[dial_count++] = net_dial_for(
                station, planned, planned->sending ? NET_SEND : NET_RECEIVE, plan->round);
    net_dial_all(&station->dialer, dials, dial_count);
    agent_sync(station->dialer.agent);

    struct net_legs legs = {.out.streams = arena_alloc(total * sizeof(struct net_stream)),
                            .in.streams = arena_alloc(total * sizeof(struct net_stream))};
    uint64_t deadline_ns = clock_now_ns() + clock_ns(plan->wait_seconds);
    const struct net_dial *next_dial = dials;
    EACH(planned, plan->legs) {
        struct net_side *side = planned->sending ? &legs.out : &legs.in;
        struct net_leg *leg = APPEND(legs.all);
        *leg = (struct net_leg){.peer = planned->peer,
                                .sending = planned->sending,
                                .streams = side->streams + side->count,
                                .count = planned->streams};
        if (planned->address) {
            take_dialled(leg, next_dial);
            next_dial += leg->count;
        } else {
            take_answered(station, plan, leg, deadline_ns);
        }
        while (leg->error && leg->count)
            net_socket_abort(&leg->streams[--leg->count].fd);
        prepare_streams(plan, leg, side->count);
        side->count += leg->count;
    }
    return legs;
}

uint64_t net_side_close(struct net_side *side)
{
    uint64_t bytes = 0;
    net_pump_stop(&side->pump);
    for (; side->count; side->count--) {
        bytes += meter_read(&side->streams[side->count - 1].bytes);
        net_socket_abort(&side->streams[side->count - 1].fd);
    }
    return bytes;
}
