/*
 * iperf3 -J and --json-stream, from the client or the server. Bytes count at the receiver. A test
 * is a link, not a capacity of either end: the report works those out from all the links.
 */
#include <arpa/inet.h>
#include <math.h>
#include <string.h>

#include "report/import/source.h"

#define PACED_SHARE 0.9 /* of the rate asked for with -b */

struct test {
    const json_t *start, *end, *settings;
    const char *here, *there; /* the host that wrote the file, and its peer */
    const char *own_name;     /* what `here` calls itself, if `here` is an address */
    bool loopback;
    double streams;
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

static void add_duplex(struct source *source, json_t *index, const char *host,
                       const char *direction, const json_t *rate)
{
    json_t *node = doc_get(index, host);
    if (!node) {
        node = figures_record(source, doc_object(source->doc, "net"), "duplex");
        doc_set_str(node, "host", host);
        json_object_set(index, host, node);
    }
    if (doc_real(rate, "bytes_per_second", 0) > doc_rate_of(node, direction))
        doc_set(node, direction, json_deep_copy(rate));
}

static bool is_paced(const struct test *test, const json_t *rate)
{
    double bits =
        fmax(doc_real(test->settings, "target_bitrate", 0), doc_real(test->settings, "fqrate", 0));
    return bits > 0 &&
           doc_real(rate, "bytes_per_second", 0) >= PACED_SHARE * test->streams * bits / 8;
}

static int add_link(struct source *source, json_t *index, const struct test *test, bool sending,
                    bool duplex, json_t *rate)
{
    if (doc_get(rate, "error"))
        return source_refuse(source, "iperf3 has no count of bytes received; give the client's "
                                     "output of a test that moved data");
    const char *from = sending ? test->here : test->there, *to = sending ? test->there : test->here;
    bool paced = is_paced(test, rate);
    if (paced && !test->loopback)
        return source_refuse(source, "iperf3 was held back by -b or --fq-rate, so it does not "
                                     "show what the network can do; measure again without it");
    json_t *link = figures_record(source, doc_object(source->doc, "net"), "links");
    doc_set_str(link, "from", from);
    doc_set_str(link, "to", to);
    json_object_update(link, rate);
    doc_set_whole(link, "streams", test->streams);
    doc_set_str(link, sending ? "from_name" : "to_name", test->own_name);
    if (duplex)
        doc_set_bool(link, "duplex", true);
    else if (doc_get(doc_get(test->end, "sum_sent"), "retransmits"))
        doc_set_uint(link, "retransmits",
                     doc_uint(doc_get(test->end, "sum_sent"), "retransmits", 0));
    if (test->loopback) {
        doc_set_bool(link, "loopback", true);
    } else if (duplex) {
        add_duplex(source, index, from, "tx", rate);
        add_duplex(source, index, to, "rx", rate);
    }
    return 0;
}

/* With --bidir, some versions give both directions' sums the same keys, so go by the streams. */
static json_t *rate_of_streams(const struct test *test, bool sending, size_t *count)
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

static int add_links(struct source *source, json_t *index, const struct test *test)
{
    size_t out_streams, in_streams;
    json_auto_t *out = rate_of_streams(test, true, &out_streams);
    json_auto_t *in = rate_of_streams(test, false, &in_streams);
    if (out_streams && in_streams) {
        int rc = add_link(source, index, test, true, true, out);
        return rc < 0 ? rc : add_link(source, index, test, false, true, in);
    }
    if (doc_int(test->settings, "bidir", 0))
        return source_refuse(source,
                             "iperf3 ran with --bidir, and its output does not tell the two "
                             "directions apart; measure one way, then with -R");
    const json_t *sum = doc_get(test->end, "sum_received");
    json_auto_t *rate = figures_rate(doc_real(sum, "bytes", 0), doc_real(sum, "seconds", 0));
    bool client = !doc_get(test->start, "accepted_connection");
    bool reverse = doc_int(test->settings, "reverse", 0) != 0;
    return add_link(source, index, test, client != reverse, false, rate);
}

static int read_test(struct source *source, json_t *index, const json_t *root)
{
    struct test test = {.start = doc_get(root, "start"), .end = doc_get(root, "end")};
    test.settings = doc_get(test.start, "test_start");
    test.streams = doc_real(test.settings, "num_streams", 1);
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
    test.here = doc_str(source->labels, "host", is_address(asked) || !*name ? local : name);
    test.there = doc_str(source->labels, "peer", test.loopback ? test.here : asked);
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
    json_auto_t *index = json_object();
    int rc = -ENOMSG;
    DOC_EACH(test, tests) {
        const char *why = doc_str(test, "error", NULL);
        if (why && rc == 0 && strstr(why, "the server has terminated") &&
            !json_array_size(doc_get(doc_get(test, "start"), "connected")))
            continue; /* an idle server was stopped after its tests */
        if (why)
            return source_refuse(source, "iperf3 failed, so there is no figure: %.300s", why);
        rc = read_test(source, index, test);
        if (rc < 0)
            break;
    }
    return rc;
}
