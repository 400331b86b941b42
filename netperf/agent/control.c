#include "netperf/agent/control.h"

#include <assert.h>
#include <math.h>
#include <poll.h>
#include <string.h>

#include "core/clock.h"
#include "netperf/agent/interfaces.h"
#include "netperf/netperf.h"
#include "netperf/tcp/path.h"
#include "netperf/tcp/socket.h"

/* Bounds on one message, so that a peer can hold neither memory nor the listener. */
#define LINE_BYTES (64U << 10)
#define LINE_NS (5 * NS_PER_SECOND)
/* A sender is done first, while its receiver may still be emptying a deep queue. */
#define RESULT_NS (12 * NS_PER_SECOND)

struct channel {
    struct agent *agent;
    int fd;
};

static bool await(const struct channel *channel, short events, uint64_t deadline_ns)
{
    struct pollfd wait = {.fd = channel->fd, .events = events};
    while (poll(&wait, 1, 100) <= 0)
        if (clock_now_ns() > deadline_ns || agent_stopping(channel->agent))
            return false;
    return clock_now_ns() <= deadline_ns;
}

static bool say(const struct channel *channel, const struct record_type *type, const void *record)
{
    AUTO_TEXT struct text line = {0};
    json_auto_t *message = record_to_json(type, record);
    doc_dump(message, false, &line);
    uint64_t deadline_ns = clock_now_ns() + LINE_NS;
    while (line.length && await(channel, POLLOUT, deadline_ns)) {
        ssize_t sent = send(channel->fd, line.data, line.length, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent < 0)
            return false;
        text_drop(&line, (size_t)sent);
    }
    return !line.length;
}

/* One line of JSON. It looks before it reads, so the next line stays in the socket. */
static bool hear(const struct channel *channel, uint64_t most_ns, const struct record_type *type,
                 void *record)
{
    AUTO_TEXT struct text line = {0};
    uint64_t deadline_ns = clock_now_ns() + most_ns;
    char bytes[4096];
    while (line.length < LINE_BYTES && await(channel, POLLIN, deadline_ns)) {
        ssize_t got = recv(channel->fd, bytes, sizeof bytes, MSG_DONTWAIT | MSG_PEEK);
        const char *end = got > 0 ? memchr(bytes, '\n', (size_t)got) : NULL;
        if (got > 0)
            got = recv(channel->fd, bytes, (size_t)(end ? end - bytes + 1 : got), MSG_DONTWAIT);
        if (got <= 0)
            return false;
        text_add_bytes(&line, bytes, (size_t)got);
        if (end) {
            json_auto_t *message = json_loadb(line.data, line.length, 0, NULL);
            struct error ignored;
            return record_from_json(type, message, record, &ignored) == 0;
        }
    }
    return false;
}

static int transfer_and_swap(struct net_station *station, const struct channel *channel,
                             struct net_reply *reply, struct error *err)
{
    union net_address local = net_address_local(channel->fd);
    struct net_member_list mark = net_traffic_mark();
    station->watch = net_watch_start(&local);
    struct net_outcome *mine = &reply->outcome;
    station->bytes[WAY_TX] = station->bytes[WAY_RX] = 0;
    station->numa_node = net_numa_node(&local);
    int rc = net_transfer_run(station, &reply->plan, mine, err);
    if (rc < 0)
        return rc;
    mine->stack = net_stack_id();
    mine->name = channel->agent->host;
    mine->traffic = net_traffic_since(&mark, &local, station->bytes);
    uint64_t patience_ns = RESULT_NS;
    EACH(leg, mine->legs)
        if (leg->error)
            patience_ns = NS_PER_SECOND;
    if (!say(channel, net_outcome_type(), mine) ||
        !hear(channel, patience_ns, net_outcome_type(), &reply->peer_outcome))
        reply->error = "it stopped answering before the test was over";
    return 0;
}

int net_control_find(struct net_station *station, const struct net_request *request,
                     struct net_reply *reply, struct error *err)
{
    union net_address addresses[8];
    struct net_dial dials[COUNT_OF(addresses)];
    int count = net_address_resolve(request->address, (unsigned)request->port, addresses,
                                    COUNT_OF(addresses), err);
    if (count < 0)
        return count;
    for (int i = 0; i < count; i++)
        dials[i] = (struct net_dial){.address = addresses[i], .greeting.purpose = NET_PROBE};
    net_dial_all(&station->dialer, dials, (size_t)count);
    for (int i = 0; i < count; i++) {
        if (dials[i].fd >= 0 && !reply->peer_address)
            reply->peer_address = arena_text(net_address_format(&addresses[i]).text);
        /* Any other answer says more than a refusal. */
        if (dials[i].fd < 0 && (!reply->error || reply->errnum == ECONNREFUSED)) {
            reply->error = arena_text(dials[i].error);
            reply->errnum = (uint64_t)-dials[i].fd;
        }
        net_socket_abort(&dials[i].fd);
    }
    return 0;
}

int net_control_connect(struct net_station *station, const struct net_plan *plan,
                        struct net_reply *reply, struct error *err)
{
    assert(plan->legs.count > 0);
    struct net_dial dial = net_dial_for(station, plan->legs.items[0], NET_PROBE, 0);
    reply->paths = net_path_probe(&station->dialer, &dial, 1);
    struct net_path_outcome *probed = reply->paths.items[0];
    if (probed->path.error || probed->path.lost_mtu)
        return 0;

    dial.greeting.purpose = NET_CONTROL;
    net_dial_all(&station->dialer, &dial, 1);
    AUTO_CLOSE int fd = dial.fd;
    struct channel channel = {station->dialer.agent, fd};
    struct net_consent consent = {0};
    if (fd < 0)
        consent.error = arena_text(dial.error);
    else if (!say(&channel, net_plan_type(), plan) ||
             !hear(&channel, LINE_NS, net_consent_type(), &consent))
        consent.error = "it did not take up the test";
    if (consent.error) {
        probed->path.error = consent.error;
        probed->errnum = fd < 0 ? (uint64_t)-fd : EREMOTE;
        return 0;
    }
    reply->plan = *plan;
    int rc = transfer_and_swap(station, &channel, reply, err);
    /* The listener hangs up once it is free for the next test. */
    await(&channel, POLLIN, clock_now_ns() + NS_PER_SECOND);
    return rc;
}

/*
 * The listener's half of a client's plan. Only known fields are kept, each within the limits of its
 * option. No leg has an address, so a client cannot make the listener dial anyone.
 */
static struct net_plan mirror(const struct net_plan *asked, size_t *connections)
{
    struct net_plan plan = {.round = asked->round,
                            .seconds = fmin(fmax(asked->seconds, 0.1), 86400),
                            .shortest_seconds = asked->shortest_seconds,
                            .ramp_seconds = fmin(asked->ramp_seconds, 60),
                            .wait_seconds = NET_DIAL_SECONDS + 0.5,
                            .budget_bytes = asked->budget_bytes,
                            .copy = asked->copy};
    EACH(leg, asked->legs) {
        if (leg_index >= 2 || leg->streams < 1 || leg->streams > NET_MOST_STREAMS)
            return plan;
        *connections += leg->streams;
        *APPEND(plan.legs) =
            (struct net_leg_plan){.sending = !leg->sending, .streams = leg->streams};
    }
    return plan;
}

static int serve_client(struct net_station station, int fd, struct net_reply *reply,
                        struct error *err)
{
    struct channel channel = {station.dialer.agent, fd};
    union net_address peer = net_address_peer(fd);
    reply->peer_address = arena_text(net_address_format(&peer).text);
    struct net_plan asked = {0};
    hear(&channel, LINE_NS, net_plan_type(), &asked);
    size_t connections = 0;
    struct net_plan plan = mirror(&asked, &connections);
    if (!connections) {
        reply->error = "it connected, but asked for no test";
        return 0;
    }
    if (asked.congestion)
        station.dialer.congestion = asked.congestion;
    struct net_consent consent = {0};
    if (net_check_sockets(connections, station.dialer.congestion, err) < 0) {
        consent.error = arena_printf("it refused the test: %s", err->text);
        reply->error = arena_text(err->text);
    }
    say(&channel, net_consent_type(), &consent);
    if (consent.error)
        return 0;
    reply->plan = plan;
    return transfer_and_swap(&station, &channel, reply, err);
}

int net_control_serve(struct net_station *station, double idle_seconds, struct net_reply *reply,
                      struct error *err)
{
    if (!station->listener)
        return error_set(err, EINVAL, "the data port is not open");
    uint64_t deadline_ns = clock_now_ns() + clock_ns(idle_seconds);
    const struct net_greeting wanted = {.purpose = NET_CONTROL};
    AUTO_CLOSE int fd = -1;
    while (fd < 0 && clock_now_ns() < deadline_ns && !agent_stopping(station->dialer.agent))
        fd = net_listener_claim(station->listener, &wanted, clock_now_ns() + 200 * NS_PER_MS);
    reply->idle = fd < 0;
    if (reply->idle)
        return 0;
    int rc = serve_client(*station, fd, reply, err);
    net_listener_idle(station->listener);
    return rc;
}
