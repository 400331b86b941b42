#include "netperf/agent/legs.h"

#include <stdlib.h>

#include "core/clock.h"
#include "measure/meter.h"
#include "netperf/netperf.h"
#include "netperf/tcp/socket.h"

static size_t streams_of(const json_t *planned)
{
    uint64_t streams = doc_uint(planned, "streams", 1);
    return streams < 1 ? 1 : streams > NET_MOST_STREAMS ? NET_MOST_STREAMS : (size_t)streams;
}

static size_t plan_dials(const struct net_station *station, const json_t *plan,
                         struct net_dial *dials)
{
    size_t count = 0;
    DOC_EACH(planned, doc_get(plan, "legs")) {
        struct net_dial dial = {
            .greeting = {.purpose = doc_bool(planned, "sending") ? NET_SEND : NET_RECEIVE,
                         .round = (uint32_t)doc_uint(plan, "round", 0),
                         .from = station->self,
                         .to = (uint32_t)doc_uint(planned, "peer", 0)}};
        if (!doc_get(planned, "address"))
            continue;
        net_address_parse(doc_str(planned, "address", ""), (unsigned)doc_uint(planned, "port", 0),
                          &dial.address);
        for (size_t i = 0; i < streams_of(planned); i++)
            dials[count++] = dial;
    }
    return count;
}

static void take_dialled(struct net_leg *leg, const struct net_dial *dials)
{
    for (size_t i = 0; i < leg->count; i++) {
        leg->streams[i].fd = dials[i].fd;
        if (dials[i].fd < 0 && !leg->error)
            leg->error = xstrdup(dials[i].error);
    }
}

static void take_answered(struct net_station *station, const json_t *plan, const json_t *planned,
                          struct net_leg *leg, uint64_t deadline_ns)
{
    struct net_greeting wanted = {.purpose = leg->sending ? NET_RECEIVE : NET_SEND,
                                  .round = (uint32_t)doc_uint(plan, "round", 0),
                                  .from = (uint32_t)doc_uint(planned, "peer", 0)};
    struct error ignored; /* the setting was tried before the run */
    for (size_t i = 0; i < leg->count; i++) {
        int fd =
            station->listener ? net_listener_claim(station->listener, &wanted, deadline_ns) : -1;
        leg->streams[i].fd = fd;
        if (fd >= 0)
            net_socket_set_congestion(fd, station->dialer.congestion, &ignored);
        else if (!leg->error)
            leg->error = xstrdup("its connections did not arrive");
    }
}

static void prepare_streams(const json_t *plan, struct net_leg *leg, size_t first)
{
    uint64_t budget = doc_uint(plan, "budget_bytes", 0);
    uint64_t buffer = doc_uint(plan, "buffer_bytes", 0);
    /* In lock-step a thread needs a stream to every peer. Otherwise they are just dealt out. */
    bool lockstep = leg->sending && doc_uint(plan, "step_bytes", 0);
    for (size_t i = 0; i < leg->count; i++) {
        struct net_stream *stream = &leg->streams[i];
        stream->lane = (unsigned)(lockstep ? i : first + i);
        stream->limit_bytes = budget ? budget / leg->count : UINT64_MAX;
        if (leg->sending && buffer)
            net_socket_bound_send_buffer(stream->fd, buffer);
    }
}

void net_legs_connect(struct net_station *station, const json_t *plan, struct net_legs *legs)
{
    size_t total = 1;
    DOC_EACH(planned, doc_get(plan, "legs"))
        total += streams_of(planned);
    *legs = (struct net_legs){
        .all = xcalloc(json_array_size(doc_get(plan, "legs")) + 1, sizeof *legs->all),
        .out.streams = xcalloc(total, sizeof(struct net_stream)),
        .in.streams = xcalloc(total, sizeof(struct net_stream)),
    };
    AUTO_FREE struct net_dial *dials = xcalloc(total, sizeof *dials);
    net_dial_all(&station->dialer, dials, plan_dials(station, plan, dials));
    agent_sync(station->dialer.agent);

    uint64_t deadline_ns = clock_now_ns() + clock_ns(doc_real(plan, "wait_seconds", 0));
    size_t dialled = 0;
    DOC_EACH(planned, doc_get(plan, "legs")) {
        struct net_leg *leg = &legs->all[legs->count++];
        leg->sending = doc_bool(planned, "sending");
        leg->peer = doc_uint(planned, "peer", 0);
        struct net_side *side = leg->sending ? &legs->out : &legs->in;
        leg->streams = side->streams + side->count;
        leg->count = streams_of(planned);
        if (doc_get(planned, "address")) {
            take_dialled(leg, dials + dialled);
            dialled += leg->count;
        } else {
            take_answered(station, plan, planned, leg, deadline_ns);
        }
        while (leg->error && leg->count)
            net_socket_abort(&leg->streams[--leg->count].fd);
        prepare_streams(plan, leg, side->count);
        side->count += leg->count;
    }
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

void net_legs_free(struct net_legs *legs)
{
    net_side_close(&legs->out);
    net_side_close(&legs->in);
    for (size_t i = 0; i < legs->count; i++)
        free(legs->all[i].error);
    free(legs->all);
    free(legs->out.streams);
    free(legs->in.streams);
    *legs = (struct net_legs){0};
}
