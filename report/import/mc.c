/* mc support perf: one merged document or one for each test, and the admin API's own replies. */
#include <math.h>
#include <string.h>

#include "report/import/source.h"

#define AGREEING_SHARE 0.95 /* of all the bytes sent, those received */

/* mc renames some of the API's fields. */
static json_t *either(const json_t *object, const char *key, const char *other)
{
    return doc_get(object, doc_get(object, key) ? key : other);
}

static const char *failure_of(const json_t *object, const char *other_key)
{
    const char *why = json_string_value(either(object, "error", other_key));
    return why && *why ? why : NULL;
}

static char *host_of(const json_t *server, bool with_port)
{
    const char *endpoint = doc_str(server, "endpoint", ""), *scheme = strstr(endpoint, "://");
    const char *start = scheme ? scheme + 3 : endpoint;
    if (with_port)
        return xstrndup(start, strcspn(start, "/"));
    if (*start == '[')
        return xstrndup(start + 1, strcspn(start + 1, "]"));
    return xstrndup(start, strcspn(start, ":/"));
}

/* Whether some machine runs more than one of the servers, which only their ports tell apart. */
static bool share_a_host(const json_t *servers)
{
    json_auto_t *seen = json_object();
    DOC_EACH(server, servers) {
        AUTO_FREE char *host = host_of(server, false);
        AUTO_FREE char *full = host_of(server, true);
        if (!text_equal(doc_str(seen, host, full), full))
            return true;
        doc_set_str(seen, host, full);
    }
    return false;
}

static void read_drives(struct source *source, const json_t *servers, bool serial)
{
    static const char *const sides[][2] = {{"write", "writeThroughput"},
                                           {"read", "readThroughput"}};
    bool with_port = share_a_host(servers);
    DOC_EACH(server, servers) {
        AUTO_FREE char *host = host_of(server, with_port);
        const json_t *drives = either(server, "perf", "drivePerf");
        /* The API files a server's error under the key "string". */
        const char *server_failure = failure_of(server, "string");
        for (size_t i = 0; i < COUNT_OF(sides); i++) {
            struct imported_rate figure = {.host = *host ? host : NULL, .direction = sides[i][0]};
            DOC_EACH(drive, drives) {
                const char *why = failure_of(drive, "err");
                figure.path = doc_str(drive, "path", NULL);
                figure.together = !serial;
                figure.rate = why ? figures_failure(why)
                                  : figures_bare_rate(doc_real(drive, sides[i][1], NAN));
                figures_add(source, &figure);
            }
            if (server_failure || !json_array_size(drives)) {
                figure.path = NULL;
                figure.together = figure.total = true;
                figure.rate = figures_failure(server_failure ? server_failure : "it has no drives");
                figures_add(source, &figure);
            }
        }
    }
}

static void add_mesh_rate(struct source *source, json_t *node, const json_t *server,
                          const char *direction)
{
    const json_t *perf = doc_get(server, "perf") ? doc_get(server, "perf") : server;
    const char *why = failure_of(server, "err");
    json_t *rate = why ? figures_failure(why) : figures_bare_rate(doc_real(perf, direction, NAN));
    bool reported = doc_get(doc_get(node, "tx"), "error") != NULL;
    doc_set_bool(rate, "duplex", true);
    doc_set(node, direction, rate);
    if (!doc_get(rate, "error") || reported)
        return;
    json_t *finding =
        doc_add_finding(source->doc, SEVERITY_FAIL, "unreachable", doc_str(node, "host", ""), NULL,
                        "mc's network test failed: %s", doc_str(rate, "error", ""));
    doc_set_str(finding, "remedy", "Check that this server is up, and measure again.");
    doc_mark_incomplete(source->doc);
}

/* MinIO counts what it sends as it goes into buffers. No more can have left than arrived. */
static void discount_buffered(const json_t *nodes)
{
    double sent = 0, received = 0;
    DOC_EACH(node, nodes) {
        if (doc_rate_of(node, "tx") <= 0 || doc_rate_of(node, "rx") <= 0)
            return;
        sent += doc_rate_of(node, "tx");
        received += doc_rate_of(node, "rx");
    }
    if (received >= AGREEING_SHARE * sent)
        return;
    DOC_EACH(node, nodes)
        doc_set_real(doc_get(node, "tx"), "sustained_bytes_per_second",
                     doc_rate_of(node, "tx") * received / sent);
}

/*
 * Every server sends to all the others at once. The rates are lower bounds, which
 * stand in for a capacity, marked `duplex`. Where servers share a machine, some of the bytes never
 * crossed a NIC, and the figures are only shown.
 */
static int read_network(struct source *source, const json_t *servers)
{
    bool shared = share_a_host(servers), loopback = shared;
    DOC_EACH(server, servers) {
        AUTO_FREE char *host = host_of(server, false);
        loopback |= text_starts(host, "127.") || text_equal(host, "localhost");
    }
    json_t *net = doc_object(source->doc, "net");
    const char *list = loopback ? "duplex" : "nodes";
    doc_set(net, list, json_array()); /* a later run replaces an earlier one */
    DOC_EACH(server, servers) {
        AUTO_FREE char *host = host_of(server, shared);
        int rc = labels_check("host", host, source->err);
        if (rc < 0)
            return rc;
        json_t *node = figures_record(source, net, list);
        doc_set_str(node, "host", host);
        add_mesh_rate(source, node, server, "tx");
        add_mesh_rate(source, node, server, "rx");
    }
    discount_buffered(doc_get(net, list));
    return 0;
}

/* Go's durations are nanoseconds. NULL when none was recorded. */
static json_t *latency_of(const json_t *timings)
{
    static const char *const names[][2] = {{"min", "min"}, {"avg", "mean"},  {"p50", "p50"},
                                           {"p99", "p99"}, {"p999", "p999"}, {"max", "max"}};
    if (!doc_uint(timings, "max", 0))
        return NULL;
    json_t *latency = json_object();
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (doc_get(timings, names[i][0]))
            doc_set_uint(latency, names[i][1], doc_uint(timings, names[i][0], 0));
    return latency;
}

static void add_object_rates(json_t *record, const json_t *holder, const char *why)
{
    const json_t *perf = doc_get(holder, "perf") ? doc_get(holder, "perf") : holder;
    double throughput = json_number_value(either(perf, "throughput", "throughputPerSec"));
    json_auto_t *rate = why ? figures_failure(why) : figures_bare_rate(throughput);
    json_object_update(record, rate);
    doc_set_real(record, "objects_per_second", doc_real(perf, "objectsPerSec", 0));
    doc_set(record, "latency_ns", latency_of(doc_get(perf, "responseTime")));
    doc_set(record, "first_byte_ns", latency_of(doc_get(perf, "ttfb")));
}

static void read_operation(struct source *source, const char *op, const json_t *results)
{
    json_t *record = figures_record(source, doc_object(source->doc, "s3"), "operations");
    const char *failure = NULL;
    doc_set_str(record, "op", op);
    DOC_EACH(server, doc_get(results, "servers")) {
        json_t *endpoint = figures_record(source, record, "endpoints");
        const char *why = failure_of(server, "err");
        failure = failure ? failure : why;
        doc_set_str(endpoint, "endpoint", doc_str(server, "endpoint", ""));
        add_object_rates(endpoint, server, why);
    }
    add_object_rates(record, results, failure);
    if (doc_get(record, "error")) {
        doc_add_finding(source->doc, SEVERITY_FAIL, "io-error", NULL, NULL,
                        "mc's %s test failed: %s", op, doc_str(record, "error", ""));
        doc_mark_incomplete(source->doc);
    }
}

static void read_objects(struct source *source, const json_t *test)
{
    json_t *s3 = doc_object(source->doc, "s3");
    json_object_clear(s3);
    doc_set_str(s3, "imported", source->tool);
    doc_set_str(s3, "workload", "speedtest");
    doc_set_str(s3, "clients", "builtin");
    doc_set_whole(s3, "object_size", doc_real(test, "objectSize", doc_real(test, "size", NAN)));
    doc_set_whole(s3, "concurrency", doc_real(test, "threads", doc_real(test, "concurrent", NAN)));
    read_operation(source, "PUT", either(test, "PUT", "PUTStats"));
    read_operation(source, "GET", either(test, "GET", "GETStats"));
}

int mc_import(struct source *source, const json_t *root, const struct text *preamble)
{
    source->tool = "mc";
    const char *why = doc_str(doc_get(root, "error"), "message", NULL);
    if (why && text_equal(doc_str(root, "status", NULL), "error"))
        return source_refuse(source, "mc failed, so there is no figure: %.200s %.200s", why,
                             doc_str(doc_get(doc_get(root, "error"), "cause"), "message", ""));

    json_auto_t *drives = json_array();
    json_array_extend(drives, doc_get(doc_get(root, "drive"), "servers"));
    if (doc_get(root, "drivePerf"))
        json_array_append(drives, (json_t *)root);
    const json_t *network = doc_get(root, "nodeResults");
    network = network ? network : doc_get(doc_get(root, "network"), "servers");
    const json_t *objects = doc_get(root, "PUTStats") ? root : doc_get(root, "object");
    bool has_objects = either(objects, "PUT", "PUTStats") != NULL;
    if (!json_array_size(drives) && !json_array_size(network) && !has_objects)
        return -ENOMSG;

    read_drives(source, drives, strstr(text_string(preamble), " --serial") != NULL);
    if (has_objects)
        read_objects(source, objects);
    return json_array_size(network) ? read_network(source, network) : 0;
}
