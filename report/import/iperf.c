/*
 * iperf3 -J and --json-stream, from the client or the server. Bytes count at the receiver. A test
 * is a link, not a capacity of either end: the report works those out from all the links.
 */
#include <arpa/inet.h>
#include <math.h>
#include <string.h>

#include "core/map.h"
#include "report/import/source.h"

/* A test that got this much of the rate asked for with -b was held by that, not by the link. */
#define PACED_SHARE 0.9

struct test {
    const json_t *start, *end, *settings;
    const char *here, *there; /* the host that wrote the file, and its peer */
    const char *own_name;     /* what `here` calls itself, if `here` is an address */
    bool loopback;
    uint64_t streams;
};

static bool is_address(const char *name)
{
    struct in6_addr address;
    return inet_pton(AF_INET, name, &address) == 1 || strchr(name, ':');
}

/* A server that listens on IPv6 shows IPv4 peers as mapped addresses. */
static const char *plain_address(const json_t *object, const char *key)
{
    const char *address = doc_str(object, key, "");
    return text_starts(address, "::ffff:") && strchr(address, '.') ? address + 7 : address;
}

/* The host name in `uname -a`. */
static char *node_name(const json_t *start)
{
    const char *name = strchr(doc_str(start, "system_info", ""), ' ');
    return name ? xstrndup(name + 1, strcspn(name + 1, " ")) : xstrdup("");
}

static void add_duplex(struct source *source, struct map *index, const char *host, enum way way,
                       const struct figure *rate)
{
    struct net_node *node = map_get(index, host, NULL);
    if (!node) {
        node = APPEND(source->result->net.duplex);
        *node = (struct net_node){.host = host, .imported = source->tool};
        map_put(index, host, NULL, node);
    }
    if (rate->bytes_per_second > node->way[way].bytes_per_second)
        node->way[way] = *rate;
}

static bool is_paced(const struct test *test, const struct figure *rate)
{
    double bits =
        fmax(doc_real(test->settings, "target_bitrate", 0), doc_real(test->settings, "fqrate", 0));
    return bits > 0 && rate->bytes_per_second >= PACED_SHARE * (double)test->streams * bits / 8;
}

static int add_link(struct source *source, struct map *index, const struct test *test, bool sending,
                    bool duplex, const struct figure *rate)
{
    if (rate->error)
        return source_refuse(source, "iperf3 has no count of bytes received; give the client's "
                                     "output of a test that moved data");
    if (is_paced(test, rate) && !test->loopback)
        return source_refuse(source, "iperf3 was held back by -b or --fq-rate, so it does not "
                                     "show what the network can do; measure again without it");
    struct net_link *link = APPEND(source->result->net.links);
    const char *here = arena_text(test->here), *there = arena_text(test->there);
    const char *own_name = arena_text(test->own_name);
    if (sending)
        *link = (struct net_link){.from = here, .to = there, .from_name = own_name};
    else
        *link = (struct net_link){.from = there, .to = here, .to_name = own_name};
    link->rate = *rate;
    link->rate.imported = source->tool;
    link->rate.duplex = duplex;
    link->rate.loopback = test->loopback;
    SET(link, streams, test->streams);
    const json_t *sent = doc_get(test->end, "sum_sent");
    if (!duplex && doc_get(sent, "retransmits"))
        SET(link, retransmits, doc_uint(sent, "retransmits", 0));
    if (duplex && !test->loopback) {
        add_duplex(source, index, link->from, WAY_TX, rate);
        add_duplex(source, index, link->to, WAY_RX, rate);
    }
    return 0;
}

/* With --bidir, some versions give both directions' sums the same keys, so go by the streams. */
static struct figure rate_of_streams(const struct test *test, bool sending, size_t *count)
{
    double bytes = 0, seconds = 0;
    *count = 0;
    DOC_EACH(stream, doc_get(test->end, "streams")) {
        const json_t *receiver = doc_get(stream, "receiver");
        if (doc_bool(receiver, "sender") != sending)
            continue;
        ++*count;
        bytes += doc_real(receiver, "bytes", 0);
        seconds = fmax(seconds, doc_real(receiver, "end", 0) - doc_real(receiver, "start", 0));
    }
    return figures_rate(bytes, seconds);
}

static int add_links(struct source *source, struct map *index, const struct test *test)
{
    size_t out_streams, in_streams;
    struct figure out = rate_of_streams(test, true, &out_streams);
    struct figure in = rate_of_streams(test, false, &in_streams);
    if (out_streams && in_streams) {
        int rc = add_link(source, index, test, true, true, &out);
        return rc < 0 ? rc : add_link(source, index, test, false, true, &in);
    }
    if (doc_int(test->settings, "bidir", 0))
        return source_refuse(source,
                             "iperf3 ran with --bidir, and its output does not tell the two "
                             "directions apart; measure one way, then with -R");
    const json_t *sum = doc_get(test->end, "sum_received");
    struct figure rate = figures_rate(doc_real(sum, "bytes", 0), doc_real(sum, "seconds", 0));
    bool client = !doc_get(test->start, "accepted_connection");
    bool reverse = doc_int(test->settings, "reverse", 0) != 0;
    return add_link(source, index, test, client != reverse, false, &rate);
}

static int read_test(struct source *source, struct map *index, const json_t *root)
{
    struct test test = {.start = doc_get(root, "start"), .end = doc_get(root, "end")};
    test.settings = doc_get(test.start, "test_start");
    test.streams = doc_uint(test.settings, "num_streams", 1);
    const char *protocol = doc_str(test.settings, "protocol", "TCP");
    if (!text_equal(protocol, "TCP"))
        return source_refuse(source,
                             "iperf3 ran over %.10s, whose rate is not what TCP can carry; "
                             "measure again without -u or --sctp",
                             protocol);

    const json_t *socket = json_array_get(doc_get(test.start, "connected"), 0);
    const char *local = plain_address(socket, "local_host");
    const char *remote = plain_address(socket, "remote_host");
    const char *asked = doc_str(doc_get(test.start, "connecting_to"), "host", remote);
    AUTO_FREE char *name = node_name(test.start);
    test.loopback = (*local && text_equal(local, remote)) || text_starts(remote, "127.");
    /* Both ends by name or both by address, so that files from the two ends agree. */
    test.here = source->labels.host;
    if (!test.here)
        test.here = is_address(asked) || !*name ? local : name;
    test.there = source->labels.peer;
    if (!test.there)
        test.there = test.loopback ? test.here : asked;
    if (!*test.here || !*test.there)
        return source_refuse(source, "iperf3's output does not name its hosts; give --host and "
                                     "--peer");
    if (!test.loopback && text_equal(test.here, test.there))
        return source_refuse(source,
                             "both ends of iperf3's test would be called %.80s; label "
                             "the file as host=NAME,peer=NAME:FILE",
                             test.here);
    test.own_name = test.here == local && *name ? name : NULL;
    int rc = labels_check("host", test.here, source->err);
    if (rc == 0)
        rc = labels_check("peer", test.there, source->err);
    return rc < 0 ? rc : add_links(source, index, &test);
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
    AUTO_MAP struct map index = {0};
    int rc = -ENOMSG;
    DOC_EACH(test, tests) {
        const char *why = doc_str(test, "error", NULL);
        if (why && rc == 0 && strstr(why, "the server has terminated") &&
            !json_array_size(doc_get(doc_get(test, "start"), "connected")))
            continue; /* an idle server was stopped after its tests */
        if (why)
            return source_refuse(source, "iperf3 failed, so there is no figure: %.300s", why);
        rc = read_test(source, &index, test);
        if (rc < 0)
            break;
    }
    return rc;
}
