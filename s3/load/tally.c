#include "s3/load/tally.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/clock.h"

#define LONGEST_INTERVAL_NS (UINT64_C(1) << 44)

struct s3_tally *s3_tally_new(size_t endpoint_count, uint64_t start_ns)
{
    struct s3_tally *tally = xcalloc(1, sizeof *tally);
    tally->endpoint_count = endpoint_count;
    tally->start_ns = start_ns;
    tally->first_failures = xcalloc(endpoint_count, sizeof *tally->first_failures);
    for (struct s3_op_tally *op = tally->ops; op < tally->ops + S3_OPS; op++) {
        op->endpoints = xcalloc(endpoint_count, sizeof *op->endpoints);
        series_start(&op->bytes, start_ns);
        series_start(&op->objects, start_ns);
    }
    return tally;
}

void s3_tally_free(struct s3_tally *tally)
{
    if (!tally)
        return;
    for (size_t op = 0; op < S3_OPS; op++)
        free(tally->ops[op].endpoints);
    free(tally->first_failures);
    free(tally);
}

void s3_tally_add(struct s3_tally *tally, const struct s3_record *record, uint64_t end_ns)
{
    struct s3_op_tally *op = &tally->ops[record->op];
    struct s3_sums *sums = &op->endpoints[record->endpoint];
    if (*record->failure) {
        char *first = tally->first_failures[record->endpoint];
        if (!*first)
            snprintf(first, sizeof *tally->first_failures, "%s: %s", s3_op_names[record->op],
                     record->failure);
        sums->errors++;
        sums->corrupt += record->corrupt;
        return;
    }
    tally->verified += record->op == S3_GET;
    uint64_t from_ns = record->start_ns > tally->start_ns ? record->start_ns : tally->start_ns;
    uint64_t to_ns = record->end_ns < end_ns ? record->end_ns : end_ns;
    if (to_ns <= from_ns)
        return;
    uint64_t latency_ns = record->end_ns - record->start_ns;
    double inside = (double)(to_ns - from_ns) / (double)latency_ns;
    sums->bytes += inside * (double)record->bytes;
    sums->objects += inside * (double)record->objects;
    sums->operations += inside;
    sums->timed++;
    sums->latency_ns += (double)latency_ns;
    sums->longest_ns = fmax(sums->longest_ns, (double)latency_ns);
    series_credit(&op->bytes, from_ns, to_ns, inside * (double)record->bytes);
    series_credit(&op->objects, from_ns, to_ns, inside * (double)record->objects);
    hist_add(&op->latency, latency_ns);
    if (record->first_byte_ns >= record->start_ns)
        hist_add(&op->first_byte, record->first_byte_ns - record->start_ns);
}

void s3_tally_close(struct s3_tally *tally, uint64_t end_ns)
{
    for (struct s3_op_tally *op = tally->ops; op < tally->ops + S3_OPS; op++) {
        series_credit(&op->bytes, end_ns, end_ns, 0);
        series_credit(&op->objects, end_ns, end_ns, 0);
    }
}

static void add_sums(struct s3_sums *into, const struct s3_sums *from)
{
    into->bytes += from->bytes;
    into->objects += from->objects;
    into->operations += from->operations;
    into->errors += from->errors;
    into->corrupt += from->corrupt;
    into->timed += from->timed;
    into->latency_ns += from->latency_ns;
    into->longest_ns = fmax(into->longest_ns, from->longest_ns);
}

struct s3_sums s3_tally_total(const struct s3_tally *tally, enum s3_op op)
{
    struct s3_sums total = {0};
    for (size_t i = 0; i < tally->endpoint_count; i++)
        add_sums(&total, &tally->ops[op].endpoints[i]);
    return total;
}

double s3_tally_errors(const struct s3_tally *tally)
{
    double errors = 0;
    for (enum s3_op op = 0; op < S3_OPS; op++)
        errors += s3_tally_total(tally, op).errors;
    return errors;
}

static json_t *pack_series(const struct series *series)
{
    json_t *bins = json_array();
    for (size_t i = 0; i < SERIES_BINS; i++)
        json_array_append_new(bins, json_real(series->bytes[i]));
    return json_pack("[IIo]", (json_int_t)series->interval_ns,
                     (json_int_t)(series->end_ns - series->start_ns), bins);
}

static bool is_amount(double value)
{
    return value >= 0 && value < 1e24;
}

static bool merge_series(struct series *into, const json_t *packed)
{
    json_int_t interval_ns = 0, length_ns = 0;
    json_t *bins = NULL;
    struct series from;
    series_start(&from, 0);
    if (json_unpack((json_t *)packed, "[IIo]", &interval_ns, &length_ns, &bins) != 0)
        return false;
    while (from.interval_ns < (uint64_t)interval_ns && from.interval_ns < LONGEST_INTERVAL_NS)
        from.interval_ns *= 2;
    from.end_ns = (uint64_t)length_ns;
    if (from.interval_ns != (uint64_t)interval_ns || from.end_ns / from.interval_ns >= SERIES_BINS)
        return false;
    for (size_t i = 0; i < SERIES_BINS; i++) {
        from.bytes[i] = json_number_value(json_array_get(bins, i));
        if (!is_amount(from.bytes[i]))
            return false;
    }
    series_merge(into, &from);
    return true;
}

static json_t *pack_op(const struct s3_op_tally *op, size_t endpoint_count)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < endpoint_count; i++) {
        const struct s3_sums *sums = &op->endpoints[i];
        if (sums->timed > 0 || sums->errors > 0)
            json_array_append_new(rows, json_pack("[Iffffffff]", (json_int_t)i, sums->bytes,
                                                  sums->objects, sums->operations, sums->errors,
                                                  sums->corrupt, sums->timed, sums->latency_ns,
                                                  sums->longest_ns));
    }
    return json_pack("{so so so so so}", "endpoints", rows, "latency", hist_pack(&op->latency),
                     "first_byte", hist_pack(&op->first_byte), "bytes", pack_series(&op->bytes),
                     "objects", pack_series(&op->objects));
}

static bool merge_op(struct s3_op_tally *op, size_t endpoint_count, const json_t *packed)
{
    DOC_EACH(row, doc_get(packed, "endpoints")) {
        json_int_t endpoint = 0;
        struct s3_sums sums = {0};
        if (json_unpack(row, "[IFFFFFFFF]", &endpoint, &sums.bytes, &sums.objects, &sums.operations,
                        &sums.errors, &sums.corrupt, &sums.timed, &sums.latency_ns,
                        &sums.longest_ns) != 0 ||
            (size_t)endpoint >= endpoint_count)
            return false;
        DOC_EACH(value, row) {
            if (!is_amount(json_number_value(value)))
                return false;
        }
        add_sums(&op->endpoints[endpoint], &sums);
    }
    return hist_merge_packed(&op->latency, doc_get(packed, "latency")) &&
           hist_merge_packed(&op->first_byte, doc_get(packed, "first_byte")) &&
           merge_series(&op->bytes, doc_get(packed, "bytes")) &&
           merge_series(&op->objects, doc_get(packed, "objects"));
}

json_t *s3_tally_pack(const struct s3_tally *tally)
{
    json_t *packed = json_pack("{sf}", "verified", tally->verified);
    for (enum s3_op op = 0; op < S3_OPS; op++) {
        struct s3_sums total = s3_tally_total(tally, op);
        if (total.timed > 0 || total.errors > 0)
            doc_set(packed, s3_op_names[op], pack_op(&tally->ops[op], tally->endpoint_count));
    }
    for (size_t i = 0; i < tally->endpoint_count; i++)
        json_array_append_new(doc_array(packed, "failures"), doc_string(tally->first_failures[i]));
    return packed;
}

bool s3_tally_merge(struct s3_tally *tally, const json_t *packed)
{
    double verified = doc_real(packed, "verified", -1);
    if (!is_amount(verified))
        return false;
    tally->verified += verified;
    for (size_t i = 0; i < tally->endpoint_count; i++) {
        const char *failure = json_string_value(json_array_get(doc_get(packed, "failures"), i));
        char *first = tally->first_failures[i];
        if (failure && !*first) {
            snprintf(first, sizeof *tally->first_failures, "%s", failure);
            text_make_printable(first);
        }
    }
    for (enum s3_op op = 0; op < S3_OPS; op++) {
        const json_t *part = doc_get(packed, s3_op_names[op]);
        if (part && !merge_op(&tally->ops[op], tally->endpoint_count, part))
            return false;
    }
    return true;
}
