/* mc support perf: one merged document or one for each test, and the admin API's own replies. */
#include <math.h>
#include <string.h>

#include "report/import/scan.h"
#include "result/finding.h"

/* Of all the bytes sent, those received. The servers time their own windows, which differ a bit. */
#define AGREEING_SHARE 0.95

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

static const char *host_of(const json_t *server, bool with_port)
{
    const char *endpoint = doc_str(server, "endpoint", ""), *scheme = strstr(endpoint, "://");
    const char *start = scheme ? scheme + 3 : endpoint;
    const char *ends = with_port ? "/" : ":/";
    if (!with_port && *start == '[') {
        start++;
        ends = "]";
    }
    return arena_printf("%.*s", (int)strcspn(start, ends), start);
}

/* Whether some machine runs more than one of the servers, which only their ports tell apart. */
static bool share_a_host(const json_t *servers)
{
    AUTO_MAP struct map hosts = {0};
    AUTO_MAP struct map endpoints = {0};
    DOC_EACH(server, servers) {
        map_add(&hosts, host_of(server, false), NULL);
        map_add(&endpoints, host_of(server, true), NULL);
    }
    return map_count(&hosts) < map_count(&endpoints);
}

/* mc puts a server's rates under "perf"; the API does not. */
static const json_t *perf_of(const json_t *holder)
{
    return doc_get(holder, "perf") ? doc_get(holder, "perf") : holder;
}

static struct figure rate_or_failure(const json_t *bytes_per_second, const char *why)
{
    if (why)
        return figures_failure(why);
    if (json_is_string(bytes_per_second)) /* as a table printed it */
        return figures_rounded(scan_quantity(json_string_value(bytes_per_second), 1000));
    return figures_bare_rate(json_is_number(bytes_per_second) ? json_number_value(bytes_per_second)
                                                              : NAN);
}

static void read_drives(struct source *source, const json_t *servers, bool serial)
{
    static const char *const keys[IO_COUNT] = {"writeThroughput", "readThroughput"};
    bool with_port = share_a_host(servers);
    DOC_EACH(server, servers) {
        const char *host = host_of(server, with_port);
        const json_t *drives = either(server, "perf", "drivePerf");
        /* The API files a server's error under the key "string". */
        const char *server_failure = failure_of(server, "string");
        for (enum io io = 0; io < IO_COUNT; io++) {
            struct imported_rate figure = {.host = *host ? host : NULL, .io = io};
            DOC_EACH(drive, drives) {
                figure.path = doc_str(drive, "path", NULL);
                figure.together = !serial;
                figure.rate = rate_or_failure(doc_get(drive, keys[io]), failure_of(drive, "err"));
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

static void read_mesh_rates(struct result *result, struct net_node *node, const json_t *server)
{
    for (enum way way = 0; way < WAY_COUNT; way++) {
        node->way[way] =
            rate_or_failure(doc_get(perf_of(server), way_keys[way]), failure_of(server, "err"));
        node->way[way].duplex = true;
    }
    const char *why = node->tx.error ? node->tx.error : node->rx.error;
    if (!why)
        return;
    struct finding *finding = finding_add(&result->findings, FINDING_UNREACHABLE, node->host, NULL,
                                          "mc's network test failed: %s", why);
    finding->remedy = "Check that this server is up, and measure again.";
    result->incomplete = true;
}

/* MinIO counts what it sends as it goes into buffers. No more can have left than arrived. */
static void discount_buffered(const struct net_node_list *nodes)
{
    double sent = 0, received = 0;
    EACH(node, *nodes) {
        if (node->tx.error || node->rx.error)
            return;
        sent += node->tx.bytes_per_second;
        received += node->rx.bytes_per_second;
    }
    if (received < AGREEING_SHARE * sent)
        EACH(node, *nodes)
            node->tx.sustained_bytes_per_second = node->tx.bytes_per_second * received / sent;
}

/*
 * Every server sends to all the others at once. The rates are lower bounds, which
 * stand in for a capacity, marked `duplex`. Where servers share a machine, some of the bytes never
 * crossed a NIC, and the figures are only shown.
 */
static int read_network(struct source *source, const json_t *servers)
{
    bool shared = share_a_host(servers), loopback = shared;
    struct net_node_list nodes = {0};
    DOC_EACH(server, servers) {
        struct net_node *node = APPEND(nodes);
        node->host = host_of(server, shared);
        node->imported = source->tool;
        int rc = labels_check("host", node->host, source->err);
        if (rc < 0)
            return rc;
        loopback |= text_starts(node->host, "127.") || text_equal(node->host, "localhost");
        read_mesh_rates(source->result, node, server);
    }
    discount_buffered(&nodes);
    /* A later run replaces an earlier one. */
    if (loopback)
        source->result->net.duplex = nodes;
    else
        source->result->net.nodes = nodes;
    return 0;
}

/* Go's durations are nanoseconds. Empty when none was recorded. */
static struct latency latency_of(const json_t *timings)
{
    static const char *const names[][2] = {{"min", "min"}, {"avg", "mean"},  {"p50", "p50"},
                                           {"p99", "p99"}, {"p999", "p999"}, {"max", "max"}};
    json_auto_t *renamed = json_object();
    for (size_t i = 0; i < COUNT_OF(names); i++)
        json_object_set(renamed, names[i][1], doc_get(timings, names[i][0]));
    struct latency latency = {0};
    struct error ignored;
    if (doc_uint(timings, "max", 0))
        latency_from_json(renamed, &latency, &ignored);
    return latency;
}

static struct s3_rate object_rate(const json_t *holder, const char *why)
{
    const json_t *perf = perf_of(holder);
    const json_t *throughput = either(perf, "throughput", "throughputPerSec");
    struct s3_rate done = {.rate = rate_or_failure(throughput, why)};
    SET(&done, objects_per_second, doc_real(perf, "objectsPerSec", 0));
    done.rate.latency_ns = latency_of(doc_get(perf, "responseTime"));
    done.rate.imported = "mc";
    return done;
}

static void read_operation(struct result *result, const char *op, const json_t *results)
{
    struct s3_op_record *record = APPEND(result->s3.operations);
    const char *failure = NULL;
    DOC_EACH(server, doc_get(results, "servers")) {
        const char *why = failure_of(server, "err");
        struct s3_share *share = APPEND(record->endpoints);
        share->endpoint = arena_text(doc_str(server, "endpoint", ""));
        share->done = object_rate(server, why);
        share->first_byte_ns = latency_of(doc_get(perf_of(server), "ttfb"));
        if (!failure)
            failure = why;
    }
    record->op = op;
    record->done = object_rate(results, failure);
    record->first_byte_ns = latency_of(doc_get(perf_of(results), "ttfb"));
    if (record->done.rate.error) {
        struct finding *finding =
            finding_add(&result->findings, FINDING_IO_ERROR, NULL, NULL, "mc's %s test failed: %s",
                        op, record->done.rate.error);
        finding->remedy = NULL; /* the usual one is for a drive */
        result->incomplete = true;
    }
}

static void read_objects(struct source *source, const json_t *test)
{
    source->result->s3 = (struct s3_section){
        .imported = source->tool,
        .workload = "speedtest",
        .clients = "builtin",
        .object_size = doc_real(test, "objectSize", doc_real(test, "size", 0)),
        .concurrency = doc_uint(test, "threads", doc_uint(test, "concurrent", 0)),
    };
    read_operation(source->result, "PUT", either(test, "PUT", "PUTStats"));
    if (either(test, "GET", "GETStats"))
        read_operation(source->result, "GET", either(test, "GET", "GETStats"));
}

int mc_read_tests(struct source *source, const json_t *root, bool serial)
{
    source->tool = "mc";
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

    read_drives(source, drives, serial);
    if (has_objects)
        read_objects(source, objects);
    return json_array_size(network) ? read_network(source, network) : 0;
}

int mc_import(struct source *source, const json_t *root, const struct text *preamble)
{
    const char *why = doc_str(doc_get(root, "error"), "message", NULL);
    if (!why || !text_equal(doc_str(root, "status", NULL), "error"))
        return mc_read_tests(source, root, strstr(text_string(preamble), " --serial") != NULL);
    source_skip_failed(
        source, NULL, NULL, "mc",
        arena_printf("%.200s %.200s", why,
                     doc_str(doc_get(doc_get(root, "error"), "cause"), "message", "")));
    return 0;
}
