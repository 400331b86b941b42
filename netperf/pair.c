#include "netperf/pair.h"

#include <string.h>

#include "core/file.h"
#include "core/random.h"
#include "core/units.h"
#include "netperf/netperf.h"
#include "netperf/results.h"
#include "netperf/tcp/address.h"
#include "netperf/tcp/greeting.h"
#include "netperf/tcp/pump.h"

/* A listener that is left running keeps only this many of its latest links, nodes and findings. */
#define MOST_KEPT 1000
/* The longest --duration, with its ramp and its winding down. */
#define LONGEST_TEST_SECONDS (86400 + 120)

static struct net_endpoint endpoint_of(const struct net_options *options)
{
    struct net_endpoint endpoint = {0};
    struct error checked_by_the_parser;
    net_endpoint_parse(options->listen ? options->listen : options->connect, &endpoint,
                       &checked_by_the_parser);
    if (!endpoint.port)
        endpoint.port = options->port ? (unsigned)options->port : NET_DEFAULT_PORT;
    return endpoint;
}

static int load_token(struct net_options *options, struct error *err)
{
    const char *path = options->token_file;
    if (!path && !options->token && options->listen)
        return 0;
    if (!path && !options->token)
        return error_set(err, EINVAL,
                         "--connect needs the listener's token: set HWCEIL_TOKEN to what it "
                         "printed, or give --token-file");
    AUTO_TEXT struct text text = {0};
    int rc = path ? file_read_text(path, 4096, &text, err) : 0;
    if (rc < 0)
        return rc;
    text_add(&text, path ? " " : options->token);
    const char *token = options->token = arena_text(text_trim(text.data));
    if (!*token || strlen(token) > NET_TOKEN_BYTES || strchr(token, '\n') || !text_is_utf8(token))
        return error_set(err, EINVAL, "%s must hold a token: one line of 1 to %d bytes",
                         path ? path : "HWCEIL_TOKEN", NET_TOKEN_BYTES);
    return 0;
}

static struct net_request *ask_about(struct job *job, struct step *step, enum net_operation op,
                                     const struct net_endpoint *endpoint)
{
    struct net_request *request = net_ask(step, 0, op);
    request->token = job->options->net.token;
    request->address = endpoint->host;
    request->port = endpoint->port;
    return request;
}

static int check_host(struct job *job, const struct net_endpoint *endpoint, struct error *err)
{
    AUTO_STEP struct step step = step_new(job, "net", "net check", 0);
    struct net_request *request = ask_about(job, &step, NET_OP_CHECK, endpoint);
    request->connections = net_streams(job->options, net_pump_most_threads());
    request->connections *= job->options->net.bidir ? 2 : 1;
    if (!job->options->net.listen)
        request->port = 0;
    job_run(job, &step);
    return job_require(job, &step, err);
}

static int find_listener(struct job *job, const struct net_endpoint *endpoint, struct error *err)
{
    AUTO_STEP struct step step = step_new(job, "net", "net check", 0);
    ask_about(job, &step, NET_OP_FIND, endpoint);
    job_run(job, &step);
    int rc = job_require(job, &step, err);
    const struct net_reply *reply = net_reply_of(&step, 0);
    job->options->net.connect_address = reply->peer_address;
    if (rc < 0 || reply->peer_address)
        return rc;
    const char *remedy = net_remedy_for(reply->errnum, endpoint->port);
    if (reply->errnum == EKEYREJECTED)
        remedy = "Use the token that the listener printed or read.";
    else if (reply->errnum == EPROTONOSUPPORT)
        remedy = "Install the same version on both.";
    else if (reply->errnum == ECONNREFUSED)
        remedy = arena_printf("Start `hwceil net --listen %u` there, and open the port in its "
                              "firewall.",
                              endpoint->port);
    return error_set(err, (int)reply->errnum, "cannot test with %s, port %u: %s. %s",
                     endpoint->host, endpoint->port, reply->error ? reply->error : "?", remedy);
}

int net_pair_check(struct job *job, struct error *err)
{
    struct net_options *options = &job->options->net;
    struct net_endpoint endpoint = endpoint_of(options);
    int rc = load_token(options, err);
    if (rc == 0)
        rc = check_host(job, &endpoint, err);
    if (rc == 0 && options->connect)
        rc = find_listener(job, &endpoint, err);
    if (rc < 0)
        return rc;
    struct plan_item *item = job_plan_item(job, "net", job_host_name(job, 0), NULL);
    if (options->listen) {
        item->action = arena_printf("wait for tests on TCP port %u", endpoint.port);
        return 0;
    }
    struct net_plan plan = net_plan_of(job->options);
    item->action =
        arena_printf("load the network to %s, TCP port %u", endpoint.host, endpoint.port);
    job_plan_seconds(job, plan.ramp_seconds + plan.seconds);
    return 0;
}

/* A host's capacity is the best of its links that went one way. */
static void credit_node(struct job *job, struct net_end end, enum way way,
                        const struct figure *rate)
{
    struct net_node *node = NULL;
    EACH(known, job->result->net.nodes)
        if (text_equal(known->host, end.host))
            node = known;
    if (!node)
        node = net_add_node(job, NETWORK_DATA, end.host, &end.outcome->traffic);
    if (!rate->duplex && rate->bytes_per_second > node->way[way].bytes_per_second)
        node->way[way] = *rate;
}

static void record_test(struct job *job, const struct net_reply *reply, const char *peer)
{
    bool listening = job->options->net.listen;
    bool loopback = text_equal(reply->outcome.stack, reply->peer_outcome.stack);
    const char *me = arena_text(job_host_name(job, 0)), *error = NULL;
    EACH(leg, reply->plan.legs) {
        struct net_end here = {me, &reply->outcome, leg_index};
        struct net_end there = {peer, &reply->peer_outcome, leg_index};
        struct net_end sender = leg->sending ? here : there, receiver = leg->sending ? there : here;
        struct net_link *link = net_link_of(sender, receiver, leg->streams);
        PUSH(job->result->net.links, link);
        link->rate.duplex = reply->plan.legs.count > 1;
        link->rate.loopback = loopback;
        if (!error)
            error = link->rate.error;
        if (listening && !link->rate.error)
            job_notice(job, "%s to %s: %s", link->from, link->to,
                       units_rate(link->rate.bytes_per_second).text);
        if (loopback || link->rate.error)
            continue;
        net_report_cpu_bound(job, &link->rate);
        credit_node(job, sender, WAY_TX, &link->rate);
        credit_node(job, receiver, WAY_RX, &link->rate);
    }
    if (loopback && !listening)
        job_notice(job, "%s is this host, so the figure is not a network's", peer);
    if (!error || job_interrupted(job))
        return;
    job->result->incomplete = true;
    const struct finding *finding =
        net_report(job, FINDING_STALLED, me, peer, "the test with %s broke off: %s", peer,
                   reply->error ? reply->error : error);
    if (listening)
        job_notice(job, "%s", finding->message);
}

static void record_path(struct job *job, struct net_path_outcome *outcome,
                        const struct net_endpoint *endpoint)
{
    struct net_path *path = PUSH(job->result->net.paths, &outcome->path);
    path->from = arena_text(job_host_name(job, 0));
    path->to = arena_text(endpoint->host);
    if (job_interrupted(job) || (!path->error && !path->lost_mtu))
        return;
    job->result->incomplete = true;
    if (!path->error) {
        net_report(job, FINDING_MTU, path->from, path->to,
                   "packets of %ju bytes never reach %s; those of %ju do",
                   (uintmax_t)path->lost_mtu, path->to, (uintmax_t)path->path_mtu);
        return;
    }
    struct finding *finding = net_report(job, FINDING_UNREACHABLE, path->from, path->to,
                                         "cannot test with %s: %s", path->to, path->error);
    finding->remedy = net_remedy_for(outcome->errnum, endpoint->port);
    if (outcome->errnum == EBUSY || outcome->errnum == EREMOTE)
        finding->remedy = "Run again when the listener is able to take the test.";
}

static void run_client(struct job *job, const struct net_endpoint *endpoint)
{
    const struct net_options *options = &job->options->net;
    struct net_plan plan = net_plan_of(job->options);
    plan.round = (uint32_t)random_seed();
    for (int i = 0; i <= options->bidir; i++)
        *APPEND(plan.legs) =
            (struct net_leg_plan){.sending = options->reverse == i,
                                  .streams = net_streams(job->options, net_pump_most_threads()),
                                  .address = options->connect_address,
                                  .port = endpoint->port};
    AUTO_STEP struct step step = step_new(job, "net", "net", plan.ramp_seconds + plan.seconds);
    net_ask(&step, 0, NET_OP_CONNECT)->plan = plan;
    job_run(job, &step);
    job_collect(job, &step, FINDING_UNREACHABLE);
    const struct net_reply *reply = net_reply_of(&step, 0);
    EACH(path, reply->paths)
        record_path(job, path, endpoint);
    record_test(job, reply, arena_text(endpoint->host));
}

static bool open_listener(struct job *job, const struct net_endpoint *endpoint)
{
    AUTO_STEP struct step step = step_new(job, "net", "opening the data port", 0);
    struct net_request *request = ask_about(job, &step, NET_OP_OPEN, endpoint);
    request->incoming = 2 * NET_MOST_STREAMS + 1; /* both ways, and the control connection */
    char fresh[33];
    const char *setting = "";
    if (!request->token) {
        random_token(fresh, sizeof fresh);
        request->token = fresh;
        setting = arena_printf("HWCEIL_TOKEN=%s ", fresh);
    }
    job_run(job, &step);
    job_collect(job, &step, FINDING_UNREACHABLE);
    if (!step.calls[0].reply)
        return false;
    const char *host = *endpoint->host ? endpoint->host : job_host_name(job, 0);
    job_notice(job, "listening; on the other host, run: %shwceil net --connect %s:%u", setting,
               strchr(host, ':') ? arena_printf("'[%s]'", host) : host, endpoint->port);
    return true;
}

/* Returns false when it is time to stop listening. */
static bool serve_one(struct job *job)
{
    const struct net_options *options = &job->options->net;
    const char *me = job_host_name(job, 0);
    double idle_seconds = options->idle_timeout > 0 ? options->idle_timeout : 600;
    AUTO_STEP struct step step = step_new(job, "net", "listening", 0);
    step.deadline_seconds = idle_seconds + LONGEST_TEST_SECONDS;
    net_ask(&step, 0, NET_OP_SERVE)->idle_seconds = idle_seconds;
    job_run(job, &step);
    job_collect(job, &step, FINDING_UNREACHABLE);
    const struct net_reply *reply = net_reply_of(&step, 0);
    if (reply->idle && !job_interrupted(job) && !job->result->net.links.count) {
        job->result->incomplete = true;
        struct finding *finding =
            net_report(job, FINDING_UNREACHABLE, me, NULL, "no client ran a test within %s",
                       units_duration(idle_seconds).text);
        finding->remedy = "Start the client sooner, or raise --idle-timeout.";
    }
    if (!reply->peer_address)
        return false;
    if (!reply->plan.legs.count) {
        job_notice(job, "%s: %s", reply->peer_address, reply->error ? reply->error : "no test");
        return true;
    }
    const char *name = reply->peer_outcome.name;
    bool telling = name && *name && !text_equal(name, me);
    AUTO_FREE char *peer = xstrndup(telling ? name : reply->peer_address, LIMIT_HOST_NAME_BYTES);
    text_make_printable(peer);
    record_test(job, reply, arena_text(peer));
    return !options->once;
}

static void keep_latest(void *any_list)
{
    struct list *list = any_list;
    if (list->count > MOST_KEPT)
        *list = (struct list){list->items + list->count - MOST_KEPT, MOST_KEPT, MOST_KEPT};
}

/* Each test is served in scratch memory, and what the result keeps is carried over as JSON. */
static void serve_all(struct job *job)
{
    AUTO_SCRATCH struct scratch scratch = {0};
    for (bool more = true; more;) {
        arena_divert(&scratch);
        more = serve_one(job) && !job_interrupted(job);
        struct result kept = {.net = job->result->net, .findings = job->result->findings};
        keep_latest(&kept.net.links);
        keep_latest(&kept.net.nodes);
        keep_latest(&kept.findings);
        json_auto_t *saved = result_to_json(&kept);
        scratch_free(&scratch);
        arena_divert(more ? &scratch : NULL);
        struct result fresh = {0};
        struct error within_limits; /* net_link_of has seen to that */
        result_from_json(saved, &fresh, &within_limits);
        job->result->net = fresh.net;
        job->result->findings = fresh.findings;
    }
}

void net_pair_measure(struct job *job)
{
    struct net_endpoint endpoint = endpoint_of(&job->options->net);
    if (job->options->net.connect)
        run_client(job, &endpoint);
    else if (open_listener(job, &endpoint))
        serve_all(job);
}
