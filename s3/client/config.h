/* The settled options, checked and in the form that both halves of the probe use. */
#pragma once

#include "core/doc.h"
#include "s3/client/endpoint.h"

#define S3_DEFAULT_BUCKET "hwceil-benchmark"
#define S3_MOST_ENDPOINTS 1024
#define S3_MOST_CONCURRENT 4096
#define S3_MOST_PREFIX_BYTES 512

/* S3's own limits. */
#define S3_LEAST_PART_BYTES (UINT64_C(5) << 20)
#define S3_MOST_PUT_BYTES (UINT64_C(5) << 30)
#define S3_MOST_OBJECT_BYTES (UINT64_C(5) << 40)
#define S3_MOST_PARTS 10000

enum s3_op { S3_PUT, S3_GET, S3_STAT, S3_LIST, S3_DELETE, S3_RETENTION, S3_OPS };

/* The workloads of one operation have its number. */
enum { S3_MIXED = S3_OPS, S3_SPEEDTEST, S3_CLEANUP, S3_WORKLOADS };

extern const char *const s3_op_names[S3_OPS];
extern const char *const s3_workload_names[S3_WORKLOADS];

/* S3_WORKLOADS if there is none of that name. */
unsigned s3_workload_find(const char *name);

struct s3_config {
    json_t *options; /* owns the strings */
    unsigned workload;

    struct s3_endpoint *endpoints;
    size_t endpoint_count;
    const char *access_key, *secret_key, *session_token;
    char region[64];
    const char *bucket;
    char *prefix; /* empty, or ending with a slash */
    int ca_fd;    /* the CA file's content, or -1 */
    bool insecure, virtual_host, pin_endpoints, close_connections;
    uint64_t timeout_ns;

    uint64_t least_bytes, most_bytes;
    bool log_sizes;
    uint64_t part_bytes;  /* objects larger than this go up in parts */
    uint64_t range_bytes; /* 0: a random length */
    bool ranged, sign_payload, md5, sse_s3, sse_c, verify;
    char sse_key[48], sse_key_md5[32]; /* base64 */
    const char *storage_class;

    size_t concurrent, most_concurrent;
    uint64_t objects, batch, page_keys;
    double weights[S3_OPS];

    /* Learned from the server. */
    bool versioned, locked;
    int64_t clock_offset_seconds;
};

#define AUTO_S3_CONFIG __attribute__((cleanup(s3_config_free)))

/* Free it after a failure too. */
int s3_config_read(struct s3_config *config, const json_t *options, struct error *err);
void s3_config_free(struct s3_config *config);

/* False, and no change, if `name` cannot be a region's. */
bool s3_config_set_region(struct s3_config *config, const char *name);
