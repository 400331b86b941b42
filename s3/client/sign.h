/* An S3 request's line and headers, and their AWS Signature Version 4. */
#pragma once

#include <time.h>

#include "core/text.h"

#define S3_MOST_HEADERS 20
#define S3_UNSIGNED_PAYLOAD "UNSIGNED-PAYLOAD"
#define S3_EMPTY_SHA256 "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

/* Zero-initialised, it is empty. Its buffers are used again by the next request. */
struct s3_request {
    const char *method;
    struct text path, query; /* as sent, which is also as signed */
    struct text headers;     /* "name:value", each ending with a NUL */
    size_t header_at[S3_MOST_HEADERS];
    size_t header_count;
};

void s3_request_start(struct s3_request *request, const char *method);
/* Appends a slash and `name`, escaped. */
void s3_request_path(struct s3_request *request, const char *name);
/* Parameters must be added in the order of their names. */
void s3_request_query(struct s3_request *request, const char *name, const char *value);
/* `name` is in lower case. Every header is signed. */
void s3_request_header(struct s3_request *request, const char *name, const char *value);
void s3_request_free(struct s3_request *request);

struct s3_signer {
    const char *access_key, *secret_key, *region;
    char scope[128]; /* the day and the region that `key` was derived for */
    unsigned char key[32];
    struct text scratch, names;
};

/* Adds x-amz-content-sha256, x-amz-date and authorization. */
void s3_sign(struct s3_signer *signer, struct s3_request *request, const char *payload_sha256,
             time_t now);
void s3_signer_free(struct s3_signer *signer);

/* Writes 64 digits and a NUL. */
void s3_hex_digest(const unsigned char digest[32], char *out);
