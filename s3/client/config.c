#include "s3/client/config.h"

#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/file.h"
#include "core/random.h"
#include "core/units.h"

#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789.-_"

const char *const s3_op_names[] = {"PUT", "GET", "STAT", "LIST", "DELETE", "RETENTION"};
const char *const s3_workload_names[] = {"put",       "get",   "stat",      "list",   "delete",
                                         "retention", "mixed", "speedtest", "cleanup"};

unsigned s3_workload_find(const char *name)
{
    unsigned workload = 0;
    while (workload < S3_WORKLOADS && !text_equal(name, s3_workload_names[workload]))
        workload++;
    return workload;
}

static bool is_name(const char *text, size_t least, size_t most)
{
    size_t length = strlen(text);
    return length >= least && length <= most && strspn(text, NAME_LETTERS) == length;
}

bool s3_config_set_region(struct s3_config *config, const char *name)
{
    if (!is_name(name, 1, sizeof config->region - 1))
        return false;
    snprintf(config->region, sizeof config->region, "%s", name);
    return true;
}

static bool is_printable(const char *text)
{
    AUTO_FREE char *copy = xstrdup(text);
    text_make_printable(copy);
    return strcmp(copy, text) == 0;
}

static int read_endpoints(struct s3_config *config, struct error *err)
{
    AUTO_STRLIST struct strlist urls = {0};
    strlist_split(&urls, doc_str(config->options, "endpoint", ""), ",");
    if (!urls.count || urls.count > S3_MOST_ENDPOINTS)
        return error_set(err, EINVAL, "give from 1 to %d endpoints", S3_MOST_ENDPOINTS);
    config->endpoints = xcalloc(urls.count, sizeof *config->endpoints);
    for (size_t i = 0; i < urls.count; i++) {
        struct s3_endpoint *endpoint = &config->endpoints[config->endpoint_count++];
        if (s3_endpoint_parse(urls.items[i], false, endpoint, err) < 0)
            return -EINVAL;
        if (config->virtual_host && endpoint->numeric)
            return error_set(err, EINVAL, "--lookup host needs a host name, but %s is an address",
                             endpoint->host);
        if (config->sse_c && !endpoint->tls)
            return error_set(err, EINVAL,
                             "--encrypt sends a key with each request, so it needs TLS, but %s is "
                             "plain HTTP; add --tls, or use --sse-s3-encrypt",
                             endpoint->url);
    }
    return 0;
}

/* These go into headers, so none may hold a line end. */
static int read_identity(struct s3_config *config, struct error *err)
{
    const json_t *options = config->options;
    config->access_key = doc_str(options, "access_key", "");
    config->secret_key = doc_str(options, "secret_key", "");
    config->session_token = doc_str(options, "session_token", NULL);
    config->storage_class = doc_str(options, "storage_class", NULL);
    const char *token = config->session_token ? config->session_token : "";
    if (!is_printable(config->access_key) || !is_printable(token) || strchr(token, ' ') ||
        strlen(config->access_key) > 1024 || strlen(token) > 16384)
        return error_set(err, EINVAL,
                         "the access key or the session token is too long or holds a stray "
                         "character; copy it again");
    if (!s3_config_set_region(config, doc_str(options, "region", "us-east-1")))
        return error_set(err, EINVAL, "--region: give a name such as us-east-1");
    if (config->storage_class && !is_name(config->storage_class, 1, 64))
        return error_set(err, EINVAL, "--storage-class: give a name such as STANDARD");
    return 0;
}

static int read_place(struct s3_config *config, struct error *err)
{
    config->bucket = doc_str(config->options, "bucket", "");
    if (!is_name(config->bucket, 3, 63) || strchr(".-_", *config->bucket))
        return error_set(err, EINVAL,
                         "--bucket: '%.80s' is not 3 to 63 letters, digits, dots and dashes; a "
                         "folder goes in --prefix",
                         config->bucket);
    const char *prefix = doc_str(config->options, "prefix", "");
    if (strlen(prefix) > S3_MOST_PREFIX_BYTES || !is_printable(prefix))
        return error_set(err, EINVAL, "--prefix: give at most %d bytes, without control characters",
                         S3_MOST_PREFIX_BYTES);
    AUTO_STRLIST struct strlist folders = {0};
    strlist_split(&folders, prefix, "/");
    if (strlist_has(&folders, ".") || strlist_has(&folders, ".."))
        return error_set(err, EINVAL, "--prefix: '.' and '..' cannot be part of it");
    AUTO_TEXT struct text path = {0};
    for (size_t i = 0; i < folders.count; i++)
        text_printf(&path, "%s/", folders.items[i]);
    config->prefix = xstrdup(text_string(&path));
    return 0;
}

static int read_sizes(struct s3_config *config, struct error *err)
{
    const json_t *options = config->options, *range = doc_get(options, "obj_size");
    config->least_bytes = config->most_bytes = doc_uint(options, "obj_size", 0);
    config->log_sizes = doc_bool(options, "obj_randsize");
    if (json_is_array(range)) {
        config->least_bytes = (uint64_t)json_integer_value(json_array_get(range, 0));
        config->most_bytes = (uint64_t)json_integer_value(json_array_get(range, 1));
    } else if (config->log_sizes) {
        config->least_bytes = (config->most_bytes + 255) / 256; /* warp's eight doublings */
    }

    uint64_t usual = config->most_bytes > S3_MOST_PUT_BYTES ? UINT64_C(1) << 30 : S3_MOST_PUT_BYTES;
    config->part_bytes = doc_uint(options, "part_size", usual);
    if (config->most_bytes > config->part_bytes * S3_MOST_PARTS)
        return error_set(err, EINVAL, "--part.size: %s would take more than S3's %d parts",
                         units_binary((double)config->most_bytes).text, S3_MOST_PARTS);
    config->range_bytes = doc_uint(options, "range_size", 0);
    config->ranged = config->range_bytes || doc_bool(options, "range");
    if (config->range_bytes > config->most_bytes)
        return error_set(err, EINVAL, "--range-size is larger than the objects; raise --obj.size");
    return 0;
}

static int read_load(struct s3_config *config, struct error *err)
{
    const json_t *options = config->options;
    config->concurrent = doc_uint(options, "concurrent", 1);
    config->most_concurrent = doc_uint(options, "max_concurrent", config->concurrent);
    config->objects = doc_uint(options, "objects", 0);
    config->batch = doc_uint(options, "batch", 1);
    config->page_keys = doc_uint(options, "max_keys", 1000);
    if (!config->concurrent || config->most_concurrent < config->concurrent)
        return error_set(err, EINVAL, "--max-concurrent is below --concurrent, where it starts");
    if (config->workload != S3_MIXED)
        return 0;
    double *weights = config->weights;
    weights[S3_GET] = doc_real(options, "get_distrib", 0);
    weights[S3_STAT] = doc_real(options, "stat_distrib", 0);
    weights[S3_PUT] = doc_real(options, "put_distrib", 0);
    weights[S3_DELETE] = doc_real(options, "delete_distrib", 0);
    if (weights[S3_DELETE] > weights[S3_PUT])
        return error_set(err, EINVAL,
                         "--delete-distrib (%g) is above --put-distrib (%g), so the objects would "
                         "run out; lower it",
                         weights[S3_DELETE], weights[S3_PUT]);
    if (weights[S3_GET] + weights[S3_STAT] + weights[S3_PUT] <= 0)
        return error_set(err, EINVAL, "every --*-distrib is 0; give one operation a weight");
    return 0;
}

/* Each generator reads only its own objects, so the key never leaves this process but by TLS. */
static void make_sse_key(struct s3_config *config)
{
    uint64_t key[] = {random_seed(), random_seed(), random_seed(), random_seed()};
    unsigned char md5[EVP_MAX_MD_SIZE] = {0};
    EVP_Digest(key, sizeof key, md5, NULL, EVP_md5(), NULL);
    EVP_EncodeBlock((unsigned char *)config->sse_key, (unsigned char *)key, sizeof key);
    EVP_EncodeBlock((unsigned char *)config->sse_key_md5, md5, 16);
}

/* libcurl takes certificates from memory only from 7.77, which is newer than RHEL 9's. */
static int hold_certificates(struct s3_config *config, struct error *err)
{
    const char *pem = doc_str(config->options, "ca_text", NULL);
    if (!pem)
        return 0;
    config->ca_fd = memfd_create("hwceil-ca", MFD_CLOEXEC);
    int rc = config->ca_fd < 0 ? -errno : file_write_all(config->ca_fd, pem, strlen(pem));
    return rc < 0 ? error_system(err, -rc, "cannot hold the CA file in memory") : 0;
}

int s3_config_read(struct s3_config *config, const json_t *options, struct error *err)
{
    *config = (struct s3_config){
        .options = options ? json_deep_copy(options) : json_object(),
        .workload = s3_workload_find(doc_str(options, "workload", NULL)),
        .ca_fd = -1,
        .insecure = doc_bool(options, "insecure"),
        .virtual_host = text_equal(doc_str(options, "lookup", NULL), "host"),
        .pin_endpoints = text_equal(doc_str(options, "host_select", NULL), "weighed"),
        .close_connections = doc_bool(options, "disable_http_keepalive"),
        .timeout_ns = clock_ns(doc_real(options, "timeout", 30)),
        .sign_payload = doc_bool(options, "sign_payload"),
        .md5 = doc_bool(options, "md5"),
        .sse_s3 = doc_bool(options, "sse_s3_encrypt"),
        .sse_c = doc_bool(options, "encrypt"),
        .verify = doc_bool(options, "verify"),
    };
    if (config->workload == S3_WORKLOADS)
        return error_set(err, EINVAL, "no such S3 workload");
    if (config->sse_c && config->sse_s3)
        return error_set(err, EINVAL, "give either --encrypt or --sse-s3-encrypt, not both");
    if (config->sse_c)
        make_sse_key(config);
    int (*const readers[])(struct s3_config *, struct error *) = {
        read_endpoints, read_identity, read_place, read_sizes, read_load, hold_certificates};
    int rc = 0;
    for (size_t i = 0; i < COUNT_OF(readers) && rc == 0; i++)
        rc = readers[i](config, err);
    return rc;
}

void s3_config_free(struct s3_config *config)
{
    if (config->options && config->ca_fd >= 0)
        close(config->ca_fd);
    json_decref(config->options);
    free(config->endpoints);
    free(config->prefix);
    *config = (struct s3_config){0};
}
