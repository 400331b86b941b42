/* What a load achieved, in memory that does not grow with the number of operations. */
#pragma once

#include "result/hist.h"
#include "result/series.h"
#include "s3/client/operation.h"
#include "s3/messages.h"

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
void s3_tally_free(struct s3_tally **tally);

#define AUTO_S3_TALLY __attribute__((cleanup(s3_tally_free)))

/* Counts an operation that began before the window's end. A failure is only ever an error. */
void s3_tally_add(struct s3_tally *tally, const struct s3_outcome *outcome, uint64_t end_ns);

/* Makes every series reach the end of the window, though nothing finished late in it. */
void s3_tally_close(struct s3_tally *tally, uint64_t end_ns);

/* Adds `from`, as if both windows had opened at the same moment. */
void s3_tally_merge(struct s3_tally *into, const struct s3_tally *from);

/* The sums of one operation, of one endpoint, and of everything. */
struct s3_sums s3_tally_total(const struct s3_tally *tally, enum s3_op op);
struct s3_sums s3_tally_endpoint(const struct s3_tally *tally, size_t endpoint);
struct s3_sums s3_tally_all(const struct s3_tally *tally);

/* Whether any such operation touched the window, or failed. */
bool s3_tally_has(const struct s3_tally *tally, enum s3_op op);

struct s3_rate s3_rate_of(struct s3_sums sums, double seconds);

/* To cross from an agent. Unpacking fills a new tally, and is false if `packed` is malformed. */
struct s3_packed_tally s3_tally_pack(const struct s3_tally *tally);
bool s3_tally_unpack(struct s3_tally *tally, const struct s3_packed_tally *packed);
