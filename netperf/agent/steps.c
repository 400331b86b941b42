#include "netperf/agent/steps.h"

#include <stdlib.h>
#include <string.h>

#include "netperf/agent/session.h"
#include "netperf/agent/survey.h"
#include "netperf/tcp/path.h"
#include "netperf/tcp/socket.h"

struct state {
    struct net_station station;
    json_t *settings; /* the latest "open" or "find" request, which the station's strings are in */
    json_t *traffic_mark;
    struct net_transfer *held;
};

typedef int operation(struct state *state, const json_t *request, json_t *reply, struct error *err);

static void shut_down(struct state *state)
{
    net_transfer_free(&state->held);
    net_listener_close(state->station.listener);
    json_decref(state->settings);
    json_decref(state->traffic_mark);
    *state = (struct state){.station.dialer.agent = state->station.dialer.agent};
}

static void take_settings(struct state *state, const json_t *request)
{
    shut_down(state);
    state->settings = json_deep_copy(request);
    state->station.dialer.token = doc_str(state->settings, "token", "");
    state->station.dialer.congestion = doc_str(state->settings, "congestion", NULL);
    state->station.self = (uint32_t)doc_uint(request, "self", 0);
}

/* With no host named it is every address: of both families, where the kernel has IPv6. */
static int own_address(const json_t *request, union net_address *address, struct error *err)
{
    const char *host = doc_str(request, "address", "");
    if (!*host) {
        AUTO_CLOSE int v6 = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);
        host = v6 >= 0 ? "::" : "0.0.0.0";
    }
    return net_address_resolve(host, (unsigned)doc_uint(request, "port", 0), address, 1, err);
}

static int survey(struct state *state, const json_t *request, json_t *reply, struct error *err)
{
    const char *next = doc_str(request, "next_host", NULL);
    return net_survey(next ? state->station.dialer.agent->host : NULL, next, reply, err);
}

/* Tries everything that "open" would do, short of listening. With no port, it will only dial. */
static int check(struct state *state, const json_t *request, json_t *reply, struct error *err)
{
    (void)state, (void)reply;
    AUTO_CLOSE int spare = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int rc = net_survey_room(doc_uint(request, "connections", 0), err);
    if (rc == 0)
        rc = net_socket_set_congestion(spare, doc_str(request, "congestion", NULL), err);
    if (rc < 0 || !doc_get(request, "port"))
        return rc;
    union net_address address;
    rc = own_address(request, &address, err);
    AUTO_CLOSE int bound = rc < 0 ? rc : net_listener_bind(&address, err);
    return bound < 0 ? bound : 0;
}

static int open_port(struct state *state, const json_t *request, json_t *reply, struct error *err)
{
    take_settings(state, request);
    struct net_station *station = &state->station;
    struct net_listener_config config = {.token = station->dialer.token,
                                         .congestion = station->dialer.congestion,
                                         .self = station->self,
                                         .expected = doc_uint(request, "incoming", 0)};
    int rc = net_survey_room(doc_uint(request, "connections", 0), err);
    if (rc == 0)
        rc = own_address(request, &config.address, err);
    if (rc >= 0)
        rc = net_listener_open(&config, &station->listener, err);
    if (rc < 0)
        return rc;
    station->dialer.source = net_listener_address(station->listener);
    station->numa_node = net_survey_numa_node(&station->dialer.source);
    state->traffic_mark = net_traffic_mark();
    doc_set_uint(reply, "port", net_address_port(&station->dialer.source));
    return 0;
}

static int close_port(struct state *state, const json_t *request, json_t *reply, struct error *err)
{
    (void)request, (void)err;
    const struct net_station *station = &state->station;
    if (station->listener)
        doc_set(reply, "traffic",
                net_traffic_since(state->traffic_mark, &station->dialer.source, station->sent_bytes,
                                  station->received_bytes));
    shut_down(state);
    return 0;
}

static int reach(struct state *state, const json_t *request, json_t *reply, struct error *err)
{
    (void)err;
    const json_t *peers = doc_get(request, "peers");
    AUTO_FREE struct net_dial *dials = xcalloc(json_array_size(peers) + 1, sizeof *dials);
    DOC_EACH(peer, peers) {
        dials[peer_index].greeting =
            (struct net_greeting){.purpose = NET_PROBE,
                                  .from = state->station.self,
                                  .to = (uint32_t)doc_uint(peer, "peer", 0)};
        net_address_parse(doc_str(peer, "address", ""), (unsigned)doc_uint(peer, "port", 0),
                          &dials[peer_index].address);
    }
    doc_set(reply, "paths", net_path_probe(&state->station.dialer, dials, json_array_size(peers)));
    return 0;
}

static int run_round(struct state *state, const json_t *request, json_t *reply, struct error *err)
{
    return net_transfer_run(&state->station, request, reply, err);
}

static int hold(struct state *state, const json_t *request, json_t *reply, struct error *err)
{
    (void)reply;
    net_transfer_free(&state->held);
    return net_transfer_begin(&state->station, request, &state->held, err);
}

static int release(struct state *state, const json_t *request, json_t *reply, struct error *err)
{
    (void)request, (void)err;
    if (!state->held)
        return 0;
    agent_sync(state->station.dialer.agent);
    net_transfer_end(&state->held, reply);
    return 0;
}

static int find(struct state *state, const json_t *request, json_t *reply, struct error *err)
{
    take_settings(state, request);
    return net_session_find(&state->station, request, reply, err);
}

static int connect_to(struct state *state, const json_t *request, json_t *reply, struct error *err)
{
    return net_session_connect(&state->station, request, reply, err);
}

static int serve(struct state *state, const json_t *request, json_t *reply, struct error *err)
{
    if (!state->station.listener)
        return error_set(err, EINVAL, "the data port is not open");
    return net_session_serve(&state->station, request, reply, err);
}

int net_agent_step(struct agent *agent, void **opaque, const json_t *request, json_t *reply,
                   struct error *err)
{
    static const struct {
        const char *name;
        operation *run;
    } operations[] = {
        {"survey", survey}, {"check", check}, {"open", open_port},     {"close", close_port},
        {"reach", reach},   {"hold", hold},   {"round", run_round},    {"release", release},
        {"find", find},     {"serve", serve}, {"connect", connect_to},
    };
    if (!*opaque)
        *opaque = xcalloc(1, sizeof(struct state));
    struct state *state = *opaque;
    state->station.dialer.agent = agent;
    const char *name = doc_str(request, "op", "");
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        if (text_equal(name, operations[i].name))
            return operations[i].run(state, request, reply, err);
    return error_set(err, EINVAL, "the network probe has no step '%s'", name);
}

void net_agent_finish(void *state)
{
    if (state)
        shut_down(state);
    free(state);
}
