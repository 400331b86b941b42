#include "s3/client/admin.h"

#include <math.h>
#include <string.h>

#include "core/limits.h"
#include "s3/client/client.h"

#define ANSWER_SECONDS 10 /* as long as a connection may take */
/* With a peer that hangs, MinIO's own waits add up to 35 s, which is over the default --timeout. */
#define INFO_TIMEOUTS 2
#define MOST_SET_SIZE 16
#define MOST_STATE_BYTES 120
#define MOST_PATH_BYTES 4096

/* MinIO's own calls are signed as those of S3 are, and look like objects in a bucket `minio`. */
static struct s3_config for_minio(const struct s3_config *config, double seconds)
{
    struct s3_config own = *config;
    own.options.bucket = "minio";
    own.options.timeout = seconds;
    own.virtual_host = false;
    return own;
}

static bool get(struct s3_client *client, size_t endpoint, const char *path)
{
    client->endpoint = endpoint;
    curl_easy_setopt(client->call.easy, CURLOPT_TIMEOUT_MS,
                     lround(ceil(1000 * client->call.config->options.timeout)));
    s3_client_begin(client, "GET", path);
    return s3_client_send(client, NULL);
}

bool s3_endpoint_answers(const struct s3_config *config, struct agent *agent, size_t endpoint)
{
    const struct s3_config own = for_minio(config, fmin(config->options.timeout, ANSWER_SECONDS));
    AUTO_S3_CLIENT struct s3_client client;
    s3_client_init(&client, &own, agent);
    get(&client, endpoint, "health/live");
    return client.call.now.status != 0;
}

static const char *printable(const char *text, int most_bytes)
{
    AUTO_FREE char *copy = xasprintf("%.*s", most_bytes, text);
    text_make_printable(copy);
    return arena_text(copy);
}

/* An unformatted drive takes no objects either, though MinIO's own total has it as online. */
static struct s3_health read_health(const json_t *part)
{
    const char *state = doc_str(part, "state", "unknown");
    if (text_equal(state, "ok") || text_equal(state, "online"))
        return (struct s3_health){0};
    return (struct s3_health){.offline = true, .state = printable(state, MOST_STATE_BYTES)};
}

/* `endpoint` is a path or a URL. A drive that is offline has no `path`. */
static const char *read_path(const json_t *drive)
{
    const char *path = doc_str(drive, "endpoint", ""), *scheme = strstr(path, "://");
    if (scheme)
        path = scheme + 3 + strcspn(scheme + 3, "/");
    if (!*path)
        path = doc_str(drive, "path", "");
    return *path ? printable(path, MOST_PATH_BYTES) : NULL;
}

static void read_drive(const json_t *from, struct s3_drive *drive)
{
    *drive = (struct s3_drive){
        .path = read_path(from), .health = read_health(from), .healing = doc_bool(from, "healing")};
    /* MinIO counts from 0, and has -1 for a drive that it cannot place. */
    drive->pool = doc_uint(from, "pool_index", UINT64_MAX) + 1;
    drive->set = doc_uint(from, "set_index", UINT64_MAX) + 1;
    if (drive->pool > LIMIT_DRIVES || drive->set > LIMIT_DRIVES)
        drive->pool = drive->set = 0;
}

static int by_path(const void *a, const void *b)
{
    const struct s3_drive *x = a, *y = b;
    return strverscmp(x->path ? x->path : "", y->path ? y->path : "");
}

static bool read_server(const json_t *from, struct s3_server *server)
{
    struct s3_endpoint name;
    struct error ignored;
    const json_t *drives = doc_get(from, "drives");
    if (s3_endpoint_parse(doc_str(from, "endpoint", ""), false, &name, &ignored) < 0 ||
        json_array_size(drives) > LIMIT_DRIVES_PER_HOST)
        return false;
    const char *bare = name.host + (*name.host == '[');
    server->host = arena_printf("%.*s", (int)strcspn(bare, "]"), bare);
    server->port = name.port;
    server->health = read_health(from);
    DOC_EACH(drive, drives)
        read_drive(drive, APPEND(server->drives));
    list_sort(&server->drives, by_path);
    return true;
}

/* Releases before 2023 give no sets, and one that is starting gives no layout at all. */
static void read_layout(const json_t *backend, const char *storage_class,
                        struct s3_cluster *cluster)
{
    bool reduced = text_equal(storage_class, "REDUCED_REDUNDANCY");
    uint64_t parity = doc_uint(backend, reduced ? "rrSCParity" : "standardSCParity", UINT64_MAX);
    struct s3_pool_list pools = {0};
    uint64_t drives = 0;
    DOC_EACH(count, doc_get(backend, "totalSets")) {
        json_int_t sets = json_integer_value(count);
        json_int_t size =
            json_integer_value(json_array_get(doc_get(backend, "totalDrivesPerSet"), count_index));
        if (sets < 1 || sets > LIMIT_DRIVES || size < 1 || size > MOST_SET_SIZE ||
            parity > (uint64_t)size / 2 || (drives += (uint64_t)(sets * size)) > LIMIT_DRIVES)
            return;
        *APPEND(pools) = (struct s3_pool){.sets = (uint64_t)sets, .set_size = (uint64_t)size};
    }
    cluster->pools = pools;
    if (pools.count)
        SET(cluster, parity, parity);
}

static int by_name(const void *a, const void *b)
{
    const struct s3_server *x = a, *y = b;
    int order = strverscmp(x->host, y->host);
    return order ? order : (x->port > y->port) - (x->port < y->port);
}

struct s3_cluster s3_admin_read(const struct text *answer, const char *storage_class)
{
    const struct s3_cluster unknown = {.why_unknown = "the answer is not MinIO's"};
    json_auto_t *info = json_loadb(text_string(answer), answer->length, 0, NULL);
    const json_t *servers = doc_get(info, "servers");
    if (json_array_size(servers) > LIMIT_HOSTS)
        return unknown;
    struct s3_cluster cluster = {0};
    DOC_EACH(server, servers) {
        /* MinIO leaves an empty entry for a peer that it has no client for. */
        bool empty = !doc_get(server, "endpoint") && !doc_get(server, "state");
        if (!empty && !read_server(server, APPEND(cluster.servers)))
            return unknown;
    }
    if (!cluster.servers.count)
        return unknown;
    list_sort(&cluster.servers, by_name);
    read_layout(doc_get(info, "backend"), storage_class, &cluster);
    return cluster;
}

/* MinIO refuses its admin calls in JSON, where any other server refuses a bucket in XML. */
static const char *why_refused(const struct s3_call *call)
{
    json_auto_t *refusal = json_loadb(text_string(&call->body), call->body.length, 0, NULL);
    if (text_equal(doc_str(refusal, "Code", NULL), "AccessDenied"))
        return "these keys may not use MinIO's admin API (admin:ServerInfo)";
    if (call->now.status / 100 == 4 && call->now.status != S3_THROTTLED)
        return arena_printf("the server does not offer MinIO's admin API (HTTP %ld)",
                            call->now.status);
    return arena_printf("asking MinIO's admin API failed (%s)", call->now.failure);
}

struct s3_cluster s3_admin_ask(const struct s3_config *config, struct agent *agent, size_t endpoint)
{
    const struct s3_config own = for_minio(config, INFO_TIMEOUTS * config->options.timeout);
    AUTO_S3_CLIENT struct s3_client client;
    s3_client_init(&client, &own, agent);
    if (!get(&client, endpoint, "admin/v3/info"))
        return (struct s3_cluster){.why_unknown = why_refused(&client.call)};
    return s3_admin_read(&client.call.body, config->options.storage_class);
}
