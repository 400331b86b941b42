#include "netperf/agent/steps.h"

#include <stdlib.h>
#include <unistd.h>

#include "host/placement.h"
#include "netperf/agent/control.h"
#include "netperf/agent/interfaces.h"
#include "netperf/tcp/pace.h"
#include "netperf/tcp/path.h"

struct state {
    struct net_station station;
    struct net_member_list traffic_mark;
    struct net_transfer *held;
};

static void shut_down(struct state *state)
{
    net_transfer_free(&state->held);
    net_listener_close(state->station.listener);
    *state = (struct state){.station.dialer.agent = state->station.dialer.agent};
}

static void start_afresh(struct state *state, const struct net_request *request)
{
    shut_down(state);
    state->station.dialer.token = request->token ? request->token : "";
    state->station.dialer.congestion = state->station.dialer.agent->options->net.congestion;
    state->station.self = (uint32_t)request->self;
}

/* With no host named it is every address: of both families, where the kernel has IPv6. */
static int own_address(const struct net_request *request, union net_address *address,
                       struct error *err)
{
    const char *host = request->address;
    if (!host || !*host) {
        AUTO_CLOSE int v6 = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);
        host = v6 >= 0 ? "::" : "0.0.0.0";
    }
    return net_address_resolve(host, (unsigned)request->port, address, 1, err);
}

static int check(const struct agent *agent, const struct net_request *request, struct error *err)
{
    int rc = net_check_sockets(request->connections, agent->options->net.congestion, err);
    if (rc < 0 || !request->port)
        return rc;
    union net_address address;
    rc = own_address(request, &address, err);
    AUTO_CLOSE int bound = rc < 0 ? rc : net_listener_bind(&address, err);
    return bound < 0 ? bound : 0;
}

static int open_port(struct state *state, const struct net_request *request,
                     struct net_reply *reply, struct error *err)
{
    start_afresh(state, request);
    struct net_station *station = &state->station;
    struct net_listener_config config = {.token = station->dialer.token,
                                         .congestion = station->dialer.congestion,
                                         .self = station->self,
                                         .expected = request->incoming};
    int rc = net_check_sockets(request->connections, NULL, err);
    if (rc == 0)
        rc = own_address(request, &config.address, err);
    if (rc >= 0)
        rc = net_listener_open(&config, &station->listener, err);
    if (rc < 0)
        return rc;
    station->dialer.source = net_listener_address(station->listener);
    station->numa_node = net_numa_node(&station->dialer.source);
    station->watch = net_watch_start(&station->dialer.source);
    state->traffic_mark = net_traffic_mark();
    reply->port = net_address_port(&station->dialer.source);
    return 0;
}

static struct net_path_outcome_list reach(const struct net_station *station,
                                          const struct net_plan *plan)
{
    AUTO_FREE struct net_dial *dials = xcalloc(plan->legs.count + 1, sizeof *dials);
    EACH(leg, plan->legs)
        dials[leg_index] = net_dial_for(station, leg, NET_PROBE, 0);
    return net_path_probe(&station->dialer, dials, plan->legs.count);
}

#define FEW_CPUS 8 /* fewer than this may not fill a 100 Gbit/s link both ways */

/* Slurm gives a task one CPU unless it is asked for more. */
static void warn_of_few_cpus(struct agent *agent)
{
    unsigned own = placement_core_count();
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    if (own < FEW_CPUS && 2L * own <= online)
        agent_notice(
            agent,
            "may use only %u of the host's %ld CPUs, which can hold the figures down; with "
            "srun, add --exclusive --cpu-bind=none",
            own, online);
}

static void pace(struct net_station *station, const struct net_plan *plan, struct net_reply *reply)
{
    size_t count = 0;
    EACH(leg, plan->legs)
        count += leg->streams;
    AUTO_FREE struct net_dial *dials = xcalloc(count + 1, sizeof *dials);
    struct net_dial *next = dials;
    EACH(leg, plan->legs)
        for (size_t i = 0; i < leg->streams; i++)
            *next++ = net_dial_for(station, leg, NET_PROBE, 0);
    net_watch_mark(&station->watch);
    reply->paths = net_pace(&station->dialer, plan, dials, count);
    struct net_watch_count moved = net_watch_count(&station->watch);
    reply->interface_bytes_per_second =
        (double)(moved.bytes[WAY_TX] + moved.bytes[WAY_RX]) / moved.seconds;
}

static int carry_out(struct state *state, const struct net_request *request,
                     struct net_reply *reply, struct error *err)
{
    struct net_station *station = &state->station;
    struct agent *agent = station->dialer.agent;
    switch (request->op) {
    case NET_OP_DESCRIBE:
        if (!agent->options->run.lap)
            warn_of_few_cpus(agent);
        return net_describe_host(agent->host, request->address, &reply->host, err);
    case NET_OP_CHECK:
        return check(agent, request, err);
    case NET_OP_OPEN:
        return open_port(state, request, reply, err);
    case NET_OP_CLOSE:
        if (station->listener)
            reply->outcome.traffic =
                net_traffic_since(&state->traffic_mark, &station->dialer.source, station->bytes);
        reply->flaps = net_watch_flaps(&station->watch);
        shut_down(state);
        break;
    case NET_OP_REACH:
        reply->paths = reach(station, &request->plan);
        break;
    case NET_OP_PACE:
        pace(station, &request->plan, reply);
        break;
    case NET_OP_ROUND:
        return net_transfer_run(station, &request->plan, &reply->outcome, err);
    case NET_OP_HOLD:
        net_transfer_free(&state->held);
        return net_transfer_begin(station, &request->plan, &state->held, err);
    case NET_OP_RELEASE:
        if (state->held) {
            agent_sync(agent);
            net_transfer_end(&state->held, &reply->outcome);
        }
        break;
    case NET_OP_FIND:
        start_afresh(state, request);
        return net_control_find(station, request, reply, err);
    case NET_OP_CONNECT:
        return net_control_connect(station, &request->plan, reply, err);
    case NET_OP_SERVE:
        agent->repeating = true;
        return net_control_serve(station, request->idle_seconds, reply, err);
    }
    return 0;
}

int net_agent_step(struct agent *agent, void **opaque, const void *request, void *any_reply,
                   struct error *err)
{
    if (!*opaque)
        *opaque = xcalloc(1, sizeof(struct state));
    struct state *state = *opaque;
    struct net_reply *reply = any_reply;
    state->station.dialer.agent = agent;
    int rc = carry_out(state, request, reply, err);
    if (state->station.listener)
        reply->flaps = net_watch_flaps(&state->station.watch);
    return rc;
}

void net_agent_finish(void *state)
{
    if (state)
        shut_down(state);
    free(state);
}
