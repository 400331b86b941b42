/* The options, checked, and what follows from them. Both halves of the probe use it. */
#pragma once

#include "result/result.h"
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

extern const char *const s3_op_names[S3_OPS + 1];
extern const char *const s3_workload_names[S3_WORKLOADS];

/* S3_WORKLOADS if there is none of that name. */
unsigned s3_workload_find(const char *name);

struct s3_config {
    struct s3_options options;
    unsigned workload;

    struct s3_endpoint *endpoints;
    size_t endpoint_count;
    char region[64];
    const char *prefix;  /* empty, or ending with a slash */
    const char *ca_path; /* from s3_config_hold_certificates, or NULL */
    bool virtual_host, verify;

    uint64_t least_bytes, most_bytes;
    uint64_t part_bytes;               /* objects larger than this go up in parts */
    char sse_key[48], sse_key_md5[32]; /* base64 */
    size_t most_concurrent;
    double weights[S3_OPS];

    /* Learned from the server. */
    bool versioning_known, versioned, locked;
    int64_t clock_offset_seconds;
};

/* `options` are those that s3_complete_options left. What it allocates is in the arena. */
int s3_config_read(struct s3_config *config, const struct options *options, struct error *err);

/* For an agent: makes --ca-file's content a file, which lasts as long as the process. */
int s3_config_hold_certificates(struct s3_config *config, struct error *err);

/* False, and no change, if `name` cannot be a region's. */
bool s3_config_set_region(struct s3_config *config, const char *name);
