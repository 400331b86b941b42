#include "netperf/pair.h"

#include <string.h>

#include "core/file.h"
#include "core/random.h"
#include "core/units.h"
#include "netperf/netperf.h"
#include "netperf/record.h"
#include "netperf/tcp/address.h"
#include "netperf/tcp/greeting.h"
#include "netperf/tcp/pump.h"

/* A listener that is left running keeps the results of its latest tests only. */
#define MOST_LINKS 1000
#define LONGEST_TEST_SECONDS (86400 + 120)

bool net_pair_wanted(const json_t *options)
{
    return doc_get(options, "listen") || doc_get(options, "connect");
}

static struct net_endpoint endpoint_of(const json_t *options)
{
    struct net_endpoint endpoint = {0};
    struct error checked_by_the_parser;
    net_endpoint_parse(doc_str(options, "listen", doc_str(options, "connect", "")), &endpoint,
                       &checked_by_the_parser);
    if (!endpoint.port)
        endpoint.port = (unsigned)doc_uint(options, "port", NET_DEFAULT_PORT);
    return endpoint;
}

static int load_token(json_t *options, struct error *err)
{
    const char *path = doc_str(options, "token_file", NULL);
    AUTO_TEXT struct text text = {0};
    int rc = path ? file_read_text(path, 4096, &text, err) : 0;
    if (rc < 0)
        return rc;
    if (!path && !doc_get(options, "token"))
        return doc_get(options, "listen")
                   ? 0
                   : error_set(err, EINVAL,
                               "--connect needs the listener's token: set HWCEIL_TOKEN to what it "
                               "printed, or give --token-file");
    text_add(&text, path ? " " : doc_str(options, "token", " "));
    const char *token = text_trim(text.data);
    if (!*token || strlen(token) > NET_TOKEN_BYTES || strchr(token, '\n') || !text_is_utf8(token))
        return error_set(err, EINVAL, "%s must hold a token: one line of 1 to %d bytes",
                         path ? path : "HWCEIL_TOKEN", NET_TOKEN_BYTES);
    doc_set_str(options, "token", token);
    return 0;
}

static int check_host(struct job *job, const struct net_endpoint *endpoint, struct error *err)
{
    AUTO_STEP struct step step = step_new(job, "net", "net check", 0);
    json_t *request = step_request_json(&step, 0, "check");
    doc_set_str(request, "congestion", doc_str(job->options_json, "congestion", NULL));
    doc_set_uint(request, "connections",
                 net_streams(job->options_json, net_pump_most_threads()) *
                     (doc_bool(job->options_json, "bidir") ? 2U : 1U));
    if (doc_get(job->options_json, "listen")) {
        doc_set_str(request, "address", endpoint->host);
        doc_set_uint(request, "port", endpoint->port);
    }
    job_run(job, &step);
    return job_require(job, &step, err);
}

static void add_settings(json_t *request, const json_t *options)
{
    doc_set_str(request, "token", doc_str(options, "token", NULL));
    doc_set_str(request, "congestion", doc_str(options, "congestion", NULL));
}

static int find_listener(struct job *job, const struct net_endpoint *endpoint, struct error *err)
{
    AUTO_STEP struct step step = step_new(job, "net", "net check", 0);
    json_t *request = step_request_json(&step, 0, "find");
    add_settings(request, job->options_json);
    doc_set_str(request, "host", endpoint->host);
    doc_set_uint(request, "port", endpoint->port);
    job_run(job, &step);
    int rc = job_require(job, &step, err);
    const json_t *reply = step.calls[0].received;
    doc_set_str(job->options_json, "connect_address", doc_str(reply, "address", NULL));
    if (rc < 0 || doc_get(reply, "address"))
        return rc;
    int errnum = (int)doc_int(reply, "errno", EIO);
    AUTO_FREE char *remedy =
        errnum == EKEYREJECTED      ? xstrdup("Use the token that the listener printed or read.")
        : errnum == EPROTONOSUPPORT ? xstrdup("Install the same version on both.")
        : errnum == ECONNREFUSED
            ? xasprintf("Start `hwceil net --listen %u` there, and open the port in its firewall.",
                        endpoint->port)
            : net_remedy_for(errnum, endpoint->port);
    return error_set(err, errnum, "cannot test with %s, port %u: %s. %s", endpoint->host,
                     endpoint->port, doc_str(reply, "error", "?"), remedy);
}

int net_pair_check(struct job *job, struct error *err)
{
    struct net_endpoint endpoint = endpoint_of(job->options_json);
    bool listening = doc_get(job->options_json, "listen");
    int rc = load_token(job->options_json, err);
    if (rc == 0)
        rc = check_host(job, &endpoint, err);
    if (rc == 0 && !listening)
        rc = find_listener(job, &endpoint, err);
    if (rc < 0)
        return rc;
    json_t *item = job_plan_item_json(job, "net", job_host_name(job, 0), NULL);
    if (listening) {
        doc_set_format(item, "action", "wait for tests on TCP port %u", endpoint.port);
        return 0;
    }
    doc_set_format(item, "action", "load the network to %s, TCP port %u", endpoint.host,
                   endpoint.port);
    job_plan_seconds(job,
                     net_ramp_seconds(job->options_json) + net_window_seconds(job->options_json));
    return 0;
}

/* One test, as either end saw it. */
struct test {
    const json_t *plan, *mine, *theirs;
    const char *me, *peer;
    bool loopback;
};

/* The node that an earlier test made for this host, or a new one. */
static json_t *node_for(struct job *job, const char *host, const json_t *result)
{
    DOC_EACH(node, doc_get(doc_get(job->doc, "net"), "nodes"))
        if (text_equal(doc_str(node, "host", NULL), host))
            return node;
    return net_record_node(job, host, doc_get(result, "traffic"));
}

static void keep_best(json_t *node, const char *direction, const json_t *link)
{
    if (doc_real(link, "bytes_per_second", 0) > doc_rate_of(node, direction))
        doc_set(node, direction, net_record_rate(link));
}

static json_t *record_leg(struct job *job, const struct test *test, size_t index)
{
    const json_t *legs = doc_get(test->plan, "legs"), *leg = json_array_get(legs, index);
    struct net_end here = {test->me, test->mine, index}, there = {test->peer, test->theirs, index};
    struct net_end sender = doc_bool(leg, "sending") ? here : there;
    struct net_end receiver = doc_bool(leg, "sending") ? there : here;
    json_t *link = net_record_link(sender, receiver, (unsigned)doc_uint(leg, "streams", 1));
    json_t *links = doc_array(doc_object(job->doc, "net"), "links");
    json_array_append_new(links, link);
    if (json_array_size(links) > MOST_LINKS)
        json_array_remove(links, 0);
    bool duplex = json_array_size(legs) > 1;
    if (duplex)
        doc_set_bool(link, "duplex", true);
    if (test->loopback)
        doc_set_bool(link, "loopback", true);
    if (test->loopback || doc_get(link, "error"))
        return link;
    if (doc_get(link, "cpu_bound_host"))
        net_record_cpu_bound(job, doc_str(link, "cpu_bound_host", NULL), link);
    json_t *from = node_for(job, sender.host, sender.reply);
    json_t *to = node_for(job, receiver.host, receiver.reply);
    if (!duplex) {
        keep_best(from, "tx", link);
        keep_best(to, "rx", link);
    }
    return link;
}

static void record_test(struct job *job, const json_t *reply, bool client, const char *peer)
{
    struct test test = {.plan = doc_get(reply, "plan"),
                        .mine = doc_get(reply, client ? "client" : "server"),
                        .theirs = doc_get(reply, client ? "server" : "client"),
                        .me = job_host_name(job, 0),
                        .peer = peer};
    test.loopback =
        text_equal(doc_str(test.mine, "stack", NULL), doc_str(test.theirs, "stack", NULL));
    const char *error = NULL;
    DOC_EACH(leg, doc_get(test.plan, "legs")) {
        json_t *link = record_leg(job, &test, leg_index);
        error = error ? error : doc_str(link, "error", NULL);
        if (!client && !doc_get(link, "error"))
            job_notice(job, "%s to %s: %s", doc_str(link, "from", ""), doc_str(link, "to", ""),
                       units_rate(doc_real(link, "bytes_per_second", 0)).text);
    }
    if (test.loopback && client)
        job_notice(job, "%s is this host, so the figure is not a network's", peer);
    if (!error || job_interrupted(job))
        return;
    error = doc_str(reply, "error", error);
    doc_mark_incomplete(job->doc);
    net_record_fault(job, "stalled", test.me, peer, net_remedy_stalled,
                     "the test with %s broke off: %s", peer, error);
    if (!client)
        job_notice(job, "the test with %s broke off: %s", peer, error);
}

static void record_path(struct job *job, const json_t *path, const struct net_endpoint *endpoint)
{
    const char *me = job_host_name(job, 0);
    json_t *record = json_pack("{so so}", "from", doc_string(me), "to", doc_string(endpoint->host));
    json_object_update(record, (json_t *)path);
    json_object_del(record, "errno");
    json_array_append_new(doc_array(doc_object(job->doc, "net"), "paths"), record);
    int errnum = (int)doc_int(path, "errno", 0);
    AUTO_FREE char *remedy = errnum == EBUSY || errnum == EREMOTE
                                 ? xstrdup("Run again when the listener is able to take the test.")
                                 : net_remedy_for(errnum, endpoint->port);
    if (job_interrupted(job) || (!doc_get(path, "error") && !doc_get(path, "lost_mtu")))
        return;
    doc_mark_incomplete(job->doc);
    if (doc_get(path, "error"))
        net_record_fault(job, "unreachable", me, endpoint->host, remedy, "cannot test with %s: %s",
                         endpoint->host, doc_str(path, "error", ""));
    else
        net_record_fault(job, "mtu", me, endpoint->host, net_remedy_mtu,
                         "packets of %.0f bytes never reach %s; those of %.0f do",
                         doc_real(path, "lost_mtu", 0), endpoint->host,
                         doc_real(path, "path_mtu", 0));
}

static void run_client(struct job *job, const struct net_endpoint *endpoint)
{
    const json_t *options = job->options_json;
    AUTO_STEP struct step step =
        step_new(job, "net", "net", net_ramp_seconds(options) + net_window_seconds(options));
    json_t *plan = step_request_json(&step, 0, "connect");
    net_plan_fill(plan, options, (uint32_t)random_seed());
    unsigned threads = net_pump_most_threads();
    for (int i = 0; i <= doc_bool(options, "bidir"); i++) {
        json_t *leg =
            net_plan_leg(plan, 0, doc_bool(options, "reverse") == i, net_streams(options, threads));
        doc_set_str(leg, "address", doc_str(options, "connect_address", ""));
        doc_set_uint(leg, "port", endpoint->port);
    }
    job_run(job, &step);
    job_collect_json(job, &step, "unreachable");
    if (!step.calls[0].received)
        return;
    record_path(job, doc_get(step.calls[0].received, "path"), endpoint);
    record_test(job, step.calls[0].received, true, endpoint->host);
}

static bool open_listener(struct job *job, const struct net_endpoint *endpoint)
{
    char fresh[33] = "";
    if (!doc_get(job->options_json, "token")) {
        random_token(fresh, sizeof fresh);
        doc_set_str(job->options_json, "token", fresh);
    }
    AUTO_STEP struct step step = step_new(job, "net", "opening the data port", 0);
    json_t *request = step_request_json(&step, 0, "open");
    add_settings(request, job->options_json);
    doc_set_str(request, "address", endpoint->host);
    doc_set_uint(request, "port", endpoint->port);
    doc_set_uint(request, "incoming", 2 * NET_MOST_STREAMS + 1);
    job_run(job, &step);
    job_collect_json(job, &step, "unreachable");
    if (!step.calls[0].received)
        return false;
    const char *host = *endpoint->host ? endpoint->host : job_host_name(job, 0);
    bool v6 = strchr(host, ':');
    job_notice(job, "listening; on the other host, run: %s%s%shwceil net --connect %s%s%s:%u",
               *fresh ? "HWCEIL_TOKEN=" : "", fresh, *fresh ? " " : "", v6 ? "'[" : "", host,
               v6 ? "]'" : "", endpoint->port);
    return true;
}

/* Returns false when it is time to stop listening. */
static bool serve_one(struct job *job)
{
    double idle_seconds = doc_real(job->options_json, "idle_timeout", 600);
    AUTO_STEP struct step step = step_new(job, "net", "listening", 0);
    step.deadline_seconds = idle_seconds + LONGEST_TEST_SECONDS;
    doc_set_real(step_request_json(&step, 0, "serve"), "seconds", idle_seconds);
    job_run(job, &step);
    job_collect_json(job, &step, "unreachable");
    const json_t *reply = step.calls[0].received;
    if (doc_bool(reply, "idle") && !job_interrupted(job) && !doc_get(job->doc, "net")) {
        doc_mark_incomplete(job->doc);
        net_record_fault(job, "unreachable", job_host_name(job, 0), NULL,
                         "Start the client sooner, or raise --idle-timeout.",
                         "no client ran a test within %s", units_duration(idle_seconds).text);
    }
    if (!reply || doc_bool(reply, "idle"))
        return false;
    const char *address = doc_str(reply, "peer_address", "?");
    if (!doc_get(reply, "plan")) {
        job_notice(job, "%s: %s", address, doc_str(reply, "error", "no test"));
        return true;
    }
    const char *name = doc_str(doc_get(reply, "client"), "name", "");
    bool telling = *name && !text_equal(name, job_host_name(job, 0));
    AUTO_FREE char *peer = xstrndup(telling ? name : address, LIMIT_HOST_NAME_BYTES);
    text_make_printable(peer);
    record_test(job, reply, false, peer);
    return !doc_bool(job->options_json, "once");
}

void net_pair_measure(struct job *job)
{
    struct net_endpoint endpoint = endpoint_of(job->options_json);
    if (doc_get(job->options_json, "connect"))
        run_client(job, &endpoint);
    else if (open_listener(job, &endpoint))
        while (serve_one(job) && !job_interrupted(job))
            continue;
}
