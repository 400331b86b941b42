#include "s3/client/config.h"

#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "core/file.h"
#include "core/random.h"
#include "core/units.h"

#define NAME_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789.-_"

const char *const s3_op_names[] = {"PUT", "GET", "STAT", "LIST", "DELETE", "RETENTION", NULL};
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
    strlist_split(&urls, config->options.endpoint, ",");
    if (!urls.count || urls.count > S3_MOST_ENDPOINTS)
        return error_set(err, EINVAL, "give from 1 to %d endpoints", S3_MOST_ENDPOINTS);
    config->endpoints = arena_alloc(urls.count * sizeof *config->endpoints);
    for (size_t i = 0; i < urls.count; i++) {
        struct s3_endpoint *endpoint = &config->endpoints[config->endpoint_count++];
        if (s3_endpoint_parse(urls.items[i], false, endpoint, err) < 0)
            return -EINVAL;
        if (config->virtual_host && endpoint->numeric)
            return error_set(err, EINVAL, "--lookup host needs a host name, but %s is an address",
                             endpoint->host);
        if (config->options.encrypt && !endpoint->tls)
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
    const struct s3_options *options = &config->options;
    const char *token = options->session_token ? options->session_token : "";
    if (!is_printable(options->access_key) || !is_printable(token) || strchr(token, ' ') ||
        strlen(options->access_key) > 1024 || strlen(token) > 16384)
        return error_set(err, EINVAL,
                         "the access key or the session token is too long or holds a stray "
                         "character; copy it again");
    if (!s3_config_set_region(config, options->region ? options->region : "us-east-1"))
        return error_set(err, EINVAL, "--region: give a name such as us-east-1");
    if (options->storage_class && !is_name(options->storage_class, 1, 64))
        return error_set(err, EINVAL, "--storage-class: give a name such as STANDARD");
    return 0;
}

static int read_place(struct s3_config *config, struct error *err)
{
    if (!is_name(config->options.bucket, 3, 63) || strchr(".-_", *config->options.bucket))
        return error_set(err, EINVAL,
                         "--bucket: '%.80s' is not 3 to 63 letters, digits, dots and dashes; a "
                         "folder goes in --prefix",
                         config->options.bucket);
    const char *prefix = config->options.prefix ? config->options.prefix : "";
    if (strlen(prefix) > S3_MOST_PREFIX_BYTES || !is_printable(prefix))
        return error_set(err, EINVAL, "--prefix: give at most %d bytes, without control characters",
                         S3_MOST_PREFIX_BYTES);
    AUTO_STRLIST struct strlist folders = {0};
    strlist_split(&folders, prefix, "/");
    if (strlist_has(&folders, ".") || strlist_has(&folders, ".."))
        return error_set(err, EINVAL, "--prefix: '.' and '..' cannot be part of it");
    config->prefix = "";
    for (size_t i = 0; i < folders.count; i++)
        config->prefix = arena_printf("%s%s/", config->prefix, folders.items[i]);
    return 0;
}

static int read_sizes(struct s3_config *config, struct error *err)
{
    const struct s3_options *options = &config->options;
    const struct numbers *sizes = &options->obj_size;
    if (sizes->count) {
        config->least_bytes = (uint64_t)sizes->items[0];
        config->most_bytes = (uint64_t)sizes->items[sizes->count - 1];
    }
    if (sizes->count == 1 && options->obj_randsize)
        config->least_bytes = (config->most_bytes + 255) / 256; /* warp's eight doublings */

    /* Unless asked, only what one PUT cannot carry goes in parts. 5 TiB takes 5,120 of 1 GiB. */
    uint64_t usual = config->most_bytes > S3_MOST_PUT_BYTES ? UINT64_C(1) << 30 : S3_MOST_PUT_BYTES;
    config->part_bytes = options->part_size ? options->part_size : usual;
    if (config->most_bytes > config->part_bytes * S3_MOST_PARTS)
        return error_set(err, EINVAL, "--part.size: %s would take more than S3's %d parts",
                         units_binary((double)config->most_bytes).text, S3_MOST_PARTS);
    if (options->range_size > config->most_bytes)
        return error_set(err, EINVAL, "--range-size is larger than the objects; raise --obj.size");
    return 0;
}

static int read_load(struct s3_config *config, struct error *err)
{
    struct s3_options *options = &config->options;
    /* Workloads that do not take these options have one slot, and delete one object at a time. */
    options->concurrent = options->concurrent ? options->concurrent : 1;
    options->batch = options->batch ? options->batch : 1;
    config->most_concurrent =
        HAS(options, max_concurrent) ? options->max_concurrent : options->concurrent;
    if (config->most_concurrent < options->concurrent)
        return error_set(err, EINVAL, "--max-concurrent is below --concurrent, where it starts");
    if (config->workload != S3_MIXED)
        return 0;
    double *weights = config->weights;
    weights[S3_GET] = options->get_distrib;
    weights[S3_STAT] = options->stat_distrib;
    weights[S3_PUT] = options->put_distrib;
    weights[S3_DELETE] = options->delete_distrib;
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
int s3_config_hold_certificates(struct s3_config *config, struct error *err)
{
    const char *pem = config->options.ca_text;
    if (!pem)
        return 0;
    int fd = memfd_create("hwceil-ca", MFD_CLOEXEC);
    int rc = fd < 0 ? -errno : file_write_all(fd, pem, strlen(pem));
    config->ca_path = arena_printf("/proc/self/fd/%d", fd);
    return rc < 0 ? error_system(err, -rc, "cannot hold the CA file in memory") : 0;
}

int s3_config_read(struct s3_config *config, const struct options *options, struct error *err)
{
    const struct s3_options *s3 = &options->s3;
    *config = (struct s3_config){
        .options = *s3,
        .workload = s3_workload_find(s3->workload),
        .virtual_host = text_equal(s3->lookup, "host"),
        .verify = options->drive.verify,
    };
    if (config->workload == S3_WORKLOADS || !s3->endpoint || !s3->bucket || !s3->access_key ||
        !s3->secret_key)
        return error_set(err, EINVAL, "the S3 workload, endpoint, bucket or keys are missing");
    if (s3->encrypt && s3->sse_s3_encrypt)
        return error_set(err, EINVAL, "give either --encrypt or --sse-s3-encrypt, not both");
    if (s3->encrypt)
        make_sse_key(config);
    if (read_endpoints(config, err) < 0 || read_identity(config, err) < 0 ||
        read_place(config, err) < 0 || read_sizes(config, err) < 0)
        return -EINVAL;
    return read_load(config, err);
}
