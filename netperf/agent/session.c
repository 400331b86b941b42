#include "netperf/agent/session.h"

#include <math.h>
#include <poll.h>
#include <string.h>

#include "core/clock.h"
#include "netperf/agent/survey.h"
#include "netperf/netperf.h"
#include "netperf/tcp/path.h"
#include "netperf/tcp/socket.h"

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

static bool say(const struct channel *channel, const json_t *message)
{
    AUTO_TEXT struct text line = {0};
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

/* One JSON object, or NULL. It looks before it reads, so the next line stays in the socket. */
static json_t *hear(const struct channel *channel, uint64_t most_ns)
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
            return NULL;
        text_add_bytes(&line, bytes, (size_t)got);
        json_auto_t *message = end ? json_loadb(line.data, line.length, 0, NULL) : NULL;
        if (end)
            return json_is_object(message) ? json_incref(message) : NULL;
    }
    return NULL;
}

static bool any_leg_failed(const json_t *result)
{
    DOC_EACH(leg, doc_get(result, "legs"))
        if (doc_get(leg, "error"))
            return true;
    return false;
}

static int transfer_and_swap(struct net_station *station, const struct channel *channel,
                             const json_t *plan, bool client, json_t *reply, struct error *err)
{
    union net_address local = net_address_local(channel->fd);
    json_auto_t *mark = net_traffic_mark();
    json_t *mine = doc_object(reply, client ? "client" : "server");
    station->sent_bytes = station->received_bytes = 0;
    station->numa_node = net_survey_numa_node(&local);
    json_object_set(reply, "plan", (json_t *)plan);
    int rc = net_transfer_run(station, plan, mine, err);
    if (rc < 0)
        return rc;
    AUTO_FREE char *stack = net_survey_stack();
    doc_set_str(mine, "stack", stack);
    doc_set_str(mine, "name", channel->agent->host);
    doc_set(mine, "traffic",
            net_traffic_since(mark, &local, station->sent_bytes, station->received_bytes));
    json_t *theirs =
        say(channel, mine) ? hear(channel, any_leg_failed(mine) ? NS_PER_SECOND : RESULT_NS) : NULL;
    if (!theirs)
        doc_set_str(reply, "error", "it stopped answering before the test was over");
    doc_set(reply, client ? "server" : "client", theirs);
    return 0;
}

int net_session_find(struct net_station *station, const json_t *request, json_t *reply,
                     struct error *err)
{
    union net_address addresses[8];
    struct net_dial dials[COUNT_OF(addresses)];
    int count =
        net_address_resolve(doc_str(request, "host", ""), (unsigned)doc_uint(request, "port", 0),
                            addresses, COUNT_OF(addresses), err);
    if (count < 0)
        return count;
    int best = 0;
    for (int i = 0; i < count; i++)
        dials[i] = (struct net_dial){.address = addresses[i], .greeting.purpose = NET_PROBE};
    net_dial_all(&station->dialer, dials, (size_t)count);
    for (int i = count; i-- > 0;) {
        if (dials[i].fd >= 0) {
            doc_set_str(reply, "address", net_address_format(&addresses[i]).text);
        } else if (dials[i].fd != -ECONNREFUSED) {
            best = i; /* any other answer says more than a refusal */
        }
        net_socket_abort(&dials[i].fd);
    }
    if (!doc_get(reply, "address") && count > 0) {
        doc_set_str(reply, "error", dials[best].error);
        doc_set_int(reply, "errno", -dials[best].fd);
    }
    return 0;
}

int net_session_connect(struct net_station *station, const json_t *request, json_t *reply,
                        struct error *err)
{
    const json_t *leg = json_array_get(doc_get(request, "legs"), 0);
    struct net_dial dial = {.greeting.purpose = NET_PROBE};
    net_address_parse(doc_str(leg, "address", ""), (unsigned)doc_uint(leg, "port", 0),
                      &dial.address);
    json_auto_t *paths = net_path_probe(&station->dialer, &dial, 1);
    json_t *path = json_array_get(paths, 0);
    json_object_set(reply, "path", path);
    if (doc_get(path, "error") || doc_get(path, "lost_mtu"))
        return 0;

    dial.greeting.purpose = NET_CONTROL;
    net_dial_all(&station->dialer, &dial, 1);
    AUTO_CLOSE int fd = dial.fd;
    struct channel channel = {station->dialer.agent, fd};
    json_auto_t *consent = fd >= 0 && say(&channel, request) ? hear(&channel, LINE_NS) : NULL;
    if (consent && !doc_get(consent, "error")) {
        int rc = transfer_and_swap(station, &channel, request, true, reply, err);
        /* The listener hangs up once it is free for the next test. */
        await(&channel, POLLIN, clock_now_ns() + NS_PER_SECOND);
        return rc;
    }
    doc_set_str(path, "error",
                fd < 0 ? dial.error : doc_str(consent, "error", "it did not take up the test"));
    doc_set_int(path, "errno", fd < 0 ? -fd : EREMOTE);
    return 0;
}

/* The listener's half of a client's plan. Only known fields are kept, each within its limits. */
static json_t *mirror(const json_t *asked, size_t *connections)
{
    json_t *plan = json_object();
    doc_set_uint(plan, "round", doc_uint(asked, "round", 0));
    doc_set_real(plan, "seconds", fmin(fmax(doc_real(asked, "seconds", 1), 0.1), 86400));
    doc_set_real(plan, "ramp_seconds", fmin(fmax(doc_real(asked, "ramp_seconds", 0), 0), 60));
    doc_set_real(plan, "wait_seconds", NET_DIAL_SECONDS + 0.5);
    doc_set_uint(plan, "budget_bytes", doc_uint(asked, "budget_bytes", 0));
    doc_set_bool(plan, "copy", doc_bool(asked, "copy"));
    DOC_EACH(leg, doc_get(asked, "legs")) {
        uint64_t streams = doc_uint(leg, "streams", 0);
        if (leg_index >= 2 || streams < 1 || streams > NET_MOST_STREAMS)
            break;
        *connections += streams;
        json_array_append_new(doc_array(plan, "legs"),
                              json_pack("{sb sI}", "sending", !doc_bool(leg, "sending"), "streams",
                                        (json_int_t)streams));
    }
    return plan;
}

static int check_asked(const char *congestion, size_t connections, struct error *err)
{
    AUTO_CLOSE int spare = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int rc = net_socket_set_congestion(spare, congestion, err);
    return rc < 0 ? rc : net_survey_room(connections, err);
}

static int serve_client(struct net_station *station, int fd, json_t *reply, struct error *err)
{
    struct channel channel = {station->dialer.agent, fd};
    union net_address peer = net_address_peer(fd);
    doc_set_str(reply, "peer_address", net_address_format(&peer).text);
    json_auto_t *asked = hear(&channel, LINE_NS);
    size_t connections = 0;
    json_auto_t *plan = mirror(asked, &connections);
    if (!connections) {
        doc_set_str(reply, "error", "it connected, but asked for no test");
        return 0;
    }
    struct net_station serving = *station;
    serving.dialer.congestion = doc_str(asked, "congestion", station->dialer.congestion);
    json_auto_t *consent = json_object();
    if (check_asked(serving.dialer.congestion, connections, err) < 0) {
        doc_set_format(consent, "error", "it refused the test: %s", err->text);
        doc_set_str(reply, "error", err->text);
        say(&channel, consent);
        return 0;
    }
    say(&channel, consent);
    return transfer_and_swap(&serving, &channel, plan, false, reply, err);
}

int net_session_serve(struct net_station *station, const json_t *request, json_t *reply,
                      struct error *err)
{
    uint64_t deadline_ns = clock_now_ns() + clock_ns(doc_real(request, "seconds", 0));
    const struct net_greeting wanted = {.purpose = NET_CONTROL};
    AUTO_CLOSE int fd = -1;
    while (fd < 0 && clock_now_ns() < deadline_ns && !agent_stopping(station->dialer.agent))
        fd = net_listener_claim(station->listener, &wanted, clock_now_ns() + 200 * NS_PER_MS);
    if (fd < 0) {
        doc_set_bool(reply, "idle", true);
        return 0;
    }
    int rc = serve_client(station, fd, reply, err);
    net_listener_idle(station->listener);
    return rc;
}
