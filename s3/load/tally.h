/* What a load achieved, in memory that does not grow with the number of operations. */
#pragma once

#include "result/hist.h"
#include "result/series.h"
#include "s3/client/call.h"

/* One finished operation. */
struct s3_record {
    enum s3_op op;
    size_t endpoint, slot, lane;
    uint64_t number, objects, bytes;
    uint64_t start_ns, first_byte_ns, end_ns;
    bool corrupt;
    char failure[S3_FAILURE_BYTES]; /* empty after a success */
};

/* An operation that crosses an edge of the window counts by the share of its time inside. */
struct s3_sums {
    double bytes, objects, operations;
    double errors, corrupt;
    double timed, latency_ns; /* operations that touched the window, and their whole time */
    double longest_ns;
};

struct s3_op_tally {
    struct s3_sums *endpoints;
    struct hist latency, first_byte;
    struct series bytes, objects;
};

struct s3_tally {
    size_t endpoint_count;
    uint64_t start_ns;
    struct s3_op_tally ops[S3_OPS];
    char (*first_failures)[S3_FAILURE_BYTES + 16]; /* for each endpoint */
    double verified;
};

struct s3_tally *s3_tally_new(size_t endpoint_count, uint64_t start_ns);
void s3_tally_free(struct s3_tally *tally);

/* Counts an operation that began before the window's end. A failure is only ever an error. */
void s3_tally_add(struct s3_tally *tally, const struct s3_record *record, uint64_t end_ns);

/* Makes every series reach the end of the window, though nothing finished late in it. */
void s3_tally_close(struct s3_tally *tally, uint64_t end_ns);

struct s3_sums s3_tally_total(const struct s3_tally *tally, enum s3_op op);
double s3_tally_errors(const struct s3_tally *tally);

/* To cross from a worker or an agent. Merging is false, part done, if `packed` is malformed. */
json_t *s3_tally_pack(const struct s3_tally *tally);
bool s3_tally_merge(struct s3_tally *tally, const json_t *packed);
