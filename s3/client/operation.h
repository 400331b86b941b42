/* One counted operation, which may take several requests: parts of an upload, pages of a list. */
#pragma once

#include "s3/client/call.h"
#include "s3/client/dataset.h"

/* How long the retention workload locks an object for, in governance mode. */
#define S3_RETENTION_SECONDS 120

enum s3_stage { S3_SINGLE, S3_INITIATE, S3_PART, S3_COMPLETE, S3_ABORT };

/* What is counted and logged of an operation. */
struct s3_outcome {
    enum s3_op op;
    size_t endpoint, slot;
    struct s3_object object;
    uint64_t objects, bytes;
    uint64_t start_ns, first_byte_ns, end_ns; /* the caller sets `slot` and `end_ns` */
    bool corrupt;
    char failure[S3_FAILURE_BYTES]; /* empty after a success */
};

struct s3_operation {
    struct s3_call call;
    struct s3_dataset *dataset;
    struct s3_outcome outcome;

    enum s3_stage stage;
    uint64_t requests; /* parts or pages so far */
    struct text document, upload_id;
};

void s3_operation_init(struct s3_operation *operation, struct s3_dataset *dataset,
                       size_t buffer_bytes);
void s3_operation_free(struct s3_operation *operation);

/*
 * Arms the first request. PUT adds to the object's lane, DELETE takes from it and LIST lists it,
 * whatever the object's number. `random` chooses a GET's range, or is NULL for the whole object.
 */
void s3_operation_begin(struct s3_operation *operation, enum s3_op op, size_t endpoint,
                        struct s3_object object, uint64_t *random);

/* Takes the outcome of a request. True if it armed another; false when the operation is over. */
bool s3_operation_advance(struct s3_operation *operation, CURLcode result);

/* Gives the operation up between requests. True if it armed one, to abort a multipart upload. */
bool s3_operation_abandon(struct s3_operation *operation);

/* Arms a DeleteObjects request for the s3_xml_add_deletion items in `document`, which it wraps. */
void s3_arm_deletions(struct s3_call *call, size_t endpoint, struct text *document);
