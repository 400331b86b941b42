/*
 * iperf3 -J and --json-stream, from the client or the server. Bytes count at the receiver. A test
 * is a link, not a capacity of either end: the report works those out from all the links.
 */
#include "report/import/iperf.h"

#include <arpa/inet.h>
#include <math.h>
#include <string.h>

/* A test that got this much of the rate asked for with -b was held by that, not by the link. */
#define PACED_SHARE 0.9
/*
 * A test this short, and under this share of the file's longest, is mostly the filling of buffers
 * and a shaper's burst, which can outrun the link.
 */
#define BRIEF_SECONDS 2
#define BRIEF_SHARE 0.1

static bool is_address(const char *name)
{
    struct in6_addr address;
    return inet_pton(AF_INET, name, &address) == 1 || strchr(name, ':');
}

/* A server that listens on IPv6 shows IPv4 peers as mapped addresses. */
static const char *plain_address(const char *address)
{
    return text_starts(address, "::ffff:") && strchr(address, '.') ? address + 7 : address;
}

static void add_duplex(struct source *source, const char *host, enum way way,
                       const struct figure *rate)
{
    struct net_node *node = map_get(&source->duplex_by_host, host, NULL);
    if (!node) {
        node = APPEND(source->result->net.duplex);
        *node = (struct net_node){.host = host, .imported = source->tool};
        map_put(&source->duplex_by_host, host, NULL, node);
    }
    if (rate->bytes_per_second > node->way[way].bytes_per_second)
        node->way[way] = *rate;
}

static int check_test(struct source *source, const struct iperf_link *test, bool loopback)
{
    if (test->protocol)
        return source_refuse(source,
                             "%s ran over %.10s, whose rate is not what TCP can carry; "
                             "measure again without -u or --sctp",
                             source->tool, test->protocol);
    if (test->rate.error)
        return source_refuse(source,
                             "%s has no count of bytes received; give the client's output of a "
                             "test that moved data",
                             source->tool);
    double target = (double)test->streams * test->target_bits / 8;
    if (target > 0 && test->rate.bytes_per_second >= PACED_SHARE * target && !loopback)
        return source_refuse(source,
                             "%s was held back by -b or --fq-rate, so it does not show what the "
                             "network can do; measure again without it",
                             source->tool);
    return 0;
}

/* Names the ends of `link` as if the host that wrote the file were sending. */
static int name_ends(struct source *source, const struct iperf_link *test, struct net_link *link)
{
    const char *local = plain_address(test->local), *asked = plain_address(test->asked);
    const char *name = test->own_name && *test->own_name ? test->own_name : NULL;
    /* Both ends by name or both by address, so that files from the two ends agree. */
    const char *here = source->labels.host, *there = source->labels.peer;
    if (!here)
        here = name && (!*local || !is_address(asked)) ? name : local;
    if (!there)
        there = link->rate.loopback ? here : asked;
    if (source->labels.only_file) {
        here = *here ? here : UNNAMED;
        there = *there ? there : UNNAMED "-peer";
    }
    if (!*here || !*there)
        return source_refuse(source, "%s's output does not name its hosts; give --host and --peer",
                             source->tool);
    if (!link->rate.loopback && text_equal(here, there))
        return source_refuse(source,
                             "both ends of %s's test would be called %.80s; label the file as "
                             "host=NAME,peer=NAME:FILE",
                             source->tool, here);
    link->from = arena_text(here);
    link->to = arena_text(there);
    link->from_name = here == local ? arena_text(name) : NULL;
    int rc = labels_check("host", here, source->err);
    return rc < 0 ? rc : labels_check("peer", there, source->err);
}

void iperf_add_link(struct source *source, const struct iperf_link *test)
{
    const char *local = plain_address(test->local), *remote = plain_address(test->remote);
    bool loopback = (*local && text_equal(local, remote)) || text_starts(remote, "127.");
    struct net_link named = {.rate.loopback = loopback};
    if (check_test(source, test, loopback) < 0 || name_ends(source, test, &named) < 0) {
        source_leave_out(source, NULL, NULL);
        return;
    }
    struct net_link *link = APPEND(source->result->net.links);
    if (test->sending)
        *link = named;
    else
        *link = (struct net_link){.from = named.to, .to = named.from, .to_name = named.from_name};
    link->rate = test->rate;
    link->rate.imported = source->tool;
    link->rate.duplex = test->duplex;
    link->rate.loopback = loopback;
    SET(link, streams, test->streams);
    if (!test->duplex && test->has_retransmits)
        SET(link, retransmits, test->retransmits);
    if (test->duplex && !loopback) {
        add_duplex(source, link->from, WAY_TX, &test->rate);
        add_duplex(source, link->to, WAY_RX, &test->rate);
    }
}

void iperf_add_failure(struct source *source, const struct iperf_link *test, const char *why)
{
    const char *here = source->labels.host, *there = source->labels.peer;
    if (!here)
        here = test->own_name && *test->own_name ? test->own_name : plain_address(test->local);
    if (!there)
        there = plain_address(test->asked);
    source_skip_failed(source, here, there, source->tool, why);
}

/* A node is worth its best link, so one such test would set its capacity. */
void iperf_leave_out_brief_tests(struct source *source)
{
    struct net_link_list *links = &source->result->net.links, kept = {0};
    double longest = 0;
    EACH(link, *links)
        longest = fmax(longest, link->rate.seconds);
    EACH(link, *links) {
        if (link->rate.seconds >= fmin(BRIEF_SECONDS, BRIEF_SHARE * longest)) {
            PUSH(kept, link);
            continue;
        }
        error_format(source->err, 0,
                     "a test of %s lasted %.2g s beside others of %.0f s, too short to show what "
                     "the link sustains",
                     link->rate.imported, link->rate.seconds, longest);
        source_leave_out(source, link->from, NULL);
    }
    *links = kept;
}

/* The host name in `uname -a`. */
static char *node_name(const json_t *start)
{
    const char *name = strchr(doc_str(start, "system_info", ""), ' ');
    return name ? xstrndup(name + 1, strcspn(name + 1, " ")) : xstrdup("");
}

/* With --bidir, some versions give both directions' sums the same keys, so go by the streams. */
static bool take_streams(const json_t *end, bool sending, struct iperf_link *link)
{
    double bytes = 0, seconds = 0;
    bool any = false;
    DOC_EACH(stream, doc_get(end, "streams")) {
        const json_t *receiver = doc_get(stream, "receiver");
        if (doc_bool(receiver, "sender") != sending)
            continue;
        any = true;
        bytes += doc_real(receiver, "bytes", 0);
        seconds = fmax(seconds, doc_real(receiver, "end", 0) - doc_real(receiver, "start", 0));
    }
    link->rate = figures_rate(bytes, seconds);
    link->sending = sending;
    link->duplex = true;
    return any;
}

static void read_test(struct source *source, const json_t *root)
{
    const json_t *start = doc_get(root, "start"), *end = doc_get(root, "end");
    const json_t *settings = doc_get(start, "test_start"), *sent = doc_get(end, "sum_sent");
    const json_t *socket = json_array_get(doc_get(start, "connected"), 0);
    const char *protocol = doc_str(settings, "protocol", "TCP");
    AUTO_FREE char *name = node_name(start);
    struct iperf_link link = {
        .local = doc_str(socket, "local_host", ""),
        .remote = doc_str(socket, "remote_host", ""),
        .own_name = name,
        .protocol = text_equal(protocol, "TCP") ? NULL : protocol,
        .streams = doc_uint(settings, "num_streams", 1),
        .has_retransmits = doc_get(sent, "retransmits") != NULL,
        .retransmits = doc_uint(sent, "retransmits", 0),
        .target_bits =
            fmax(doc_real(settings, "target_bitrate", 0), doc_real(settings, "fqrate", 0)),
    };
    link.asked = doc_str(doc_get(start, "connecting_to"), "host", link.remote);
    if (doc_str(root, "error", NULL)) {
        iperf_add_failure(source, &link, doc_str(root, "error", ""));
        return;
    }

    struct iperf_link out = link, in = link;
    if (take_streams(end, true, &out) && take_streams(end, false, &in)) {
        iperf_add_link(source, &out);
        iperf_add_link(source, &in);
    } else if (doc_int(settings, "bidir", 0) && !link.protocol) {
        source_skip(source, "iperf3 ran with --bidir, and its output does not tell the two "
                            "directions apart; measure one way, then with -R");
    } else {
        const json_t *sum = doc_get(end, "sum_received");
        bool client = !doc_get(start, "accepted_connection");
        link.sending = client != (doc_int(settings, "reverse", 0) != 0);
        link.rate = figures_rate(doc_real(sum, "bytes", 0), doc_real(sum, "seconds", 0));
        iperf_add_link(source, &link);
    }
}

/* The tests in the file, each once. --json-stream prints a test's parts as separate events. */
static json_t *gather_tests(const json_t *roots)
{
    json_t *tests = json_array(), *streamed = NULL;
    DOC_EACH(root, roots) {
        const char *event = doc_str(root, "event", NULL);
        if (event && doc_get(root, "data")) {
            if (!streamed || text_equal(event, "start")) {
                streamed = json_object();
                json_array_append_new(tests, streamed);
            }
            json_object_set(streamed, event, doc_get(root, "data"));
        } else if ((doc_get(doc_get(root, "start"), "connected") ||
                    doc_get(doc_get(root, "end"), "sum_received")) &&
                   !json_equal(root, json_array_get(tests, json_array_size(tests) - 1))) {
            json_array_append(tests, root);
        }
    }
    return tests;
}

int iperf_import(struct source *source, const json_t *roots)
{
    source->tool = "iperf3";
    json_auto_t *tests = gather_tests(roots);
    DOC_EACH(test, tests) {
        const char *why = doc_str(test, "error", NULL);
        if (why && source_has_figures(source) && strstr(why, "the server has terminated") &&
            !json_array_size(doc_get(doc_get(test, "start"), "connected")))
            continue; /* an idle server was stopped after its tests */
        read_test(source, test);
    }
    return json_array_size(tests) ? 0 : -ENOMSG;
}
