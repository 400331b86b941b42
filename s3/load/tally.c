#include "s3/load/tally.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/clock.h"

#define LONGEST_INTERVAL_NS (UINT64_C(1) << 44) /* five hours; a day's window needs 17 minutes */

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

void s3_tally_free(struct s3_tally **tally)
{
    if (!*tally)
        return;
    for (size_t op = 0; op < S3_OPS; op++)
        free((*tally)->ops[op].endpoints);
    free((*tally)->first_failures);
    free(*tally);
    *tally = NULL;
}

void s3_tally_add(struct s3_tally *tally, const struct s3_outcome *outcome, uint64_t end_ns)
{
    struct s3_op_tally *op = &tally->ops[outcome->op];
    struct s3_sums *sums = &op->endpoints[outcome->endpoint];
    if (*outcome->failure) {
        char *first = tally->first_failures[outcome->endpoint];
        if (!*first)
            snprintf(first, sizeof *tally->first_failures, "%s: %s", s3_op_names[outcome->op],
                     outcome->failure);
        sums->errors++;
        sums->corrupt += outcome->corrupt;
        return;
    }
    tally->verified += outcome->op == S3_GET;
    uint64_t from_ns = outcome->start_ns > tally->start_ns ? outcome->start_ns : tally->start_ns;
    uint64_t to_ns = outcome->end_ns < end_ns ? outcome->end_ns : end_ns;
    if (to_ns <= from_ns)
        return;
    uint64_t latency_ns = outcome->end_ns - outcome->start_ns;
    double inside = (double)(to_ns - from_ns) / (double)latency_ns;
    sums->bytes += inside * (double)outcome->bytes;
    sums->objects += inside * (double)outcome->objects;
    sums->operations += inside;
    sums->timed++;
    sums->latency_ns += (double)latency_ns;
    sums->longest_ns = fmax(sums->longest_ns, (double)latency_ns);
    series_credit(&op->bytes, from_ns, to_ns, inside * (double)outcome->bytes);
    series_credit(&op->objects, from_ns, to_ns, inside * (double)outcome->objects);
    hist_add(&op->latency, latency_ns);
    if (outcome->first_byte_ns >= outcome->start_ns)
        hist_add(&op->first_byte, outcome->first_byte_ns - outcome->start_ns);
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

struct s3_sums s3_tally_endpoint(const struct s3_tally *tally, size_t endpoint)
{
    struct s3_sums total = {0};
    for (enum s3_op op = 0; op < S3_OPS; op++)
        add_sums(&total, &tally->ops[op].endpoints[endpoint]);
    return total;
}

struct s3_sums s3_tally_all(const struct s3_tally *tally)
{
    struct s3_sums total = {0};
    for (enum s3_op op = 0; op < S3_OPS; op++)
        for (size_t i = 0; i < tally->endpoint_count; i++)
            add_sums(&total, &tally->ops[op].endpoints[i]);
    return total;
}

bool s3_tally_has(const struct s3_tally *tally, enum s3_op op)
{
    struct s3_sums total = s3_tally_total(tally, op);
    return total.timed > 0 || total.errors > 0;
}

struct s3_rate s3_rate_of(struct s3_sums sums, double seconds)
{
    struct s3_rate done = {.rate = figure_of(sums.bytes, seconds)};
    SET(&done, objects, sums.objects);
    SET(&done, objects_per_second, seconds > 0 ? sums.objects / seconds : 0);
    SET(&done, errors, sums.errors);
    return done;
}

static void note_failure(struct s3_tally *tally, size_t endpoint, const char *failure)
{
    char *first = tally->first_failures[endpoint];
    if (!*first)
        snprintf(first, sizeof *tally->first_failures, "%s", failure);
    text_make_printable(first);
}

void s3_tally_merge(struct s3_tally *into, const struct s3_tally *from)
{
    assert(into->endpoint_count == from->endpoint_count);
    into->verified += from->verified;
    for (size_t i = 0; i < from->endpoint_count; i++)
        note_failure(into, i, from->first_failures[i]);
    for (enum s3_op op = 0; op < S3_OPS; op++) {
        for (size_t i = 0; i < from->endpoint_count; i++)
            add_sums(&into->ops[op].endpoints[i], &from->ops[op].endpoints[i]);
        hist_merge(&into->ops[op].latency, &from->ops[op].latency);
        hist_merge(&into->ops[op].first_byte, &from->ops[op].first_byte);
        series_merge(&into->ops[op].bytes, &from->ops[op].bytes);
        series_merge(&into->ops[op].objects, &from->ops[op].objects);
    }
}

static struct s3_packed_series pack_series(const struct series *series)
{
    struct s3_packed_series packed = {.interval_ns = series->interval_ns,
                                      .length_ns = series->end_ns - series->start_ns};
    for (size_t i = 0; i < SERIES_BINS; i++)
        numbers_add(&packed.bins, series->bytes[i]);
    return packed;
}

static bool unpack_series(struct series *series, const struct s3_packed_series *packed)
{
    series_start(series, 0);
    while (series->interval_ns < packed->interval_ns && series->interval_ns < LONGEST_INTERVAL_NS)
        series->interval_ns *= 2;
    if (series->interval_ns != packed->interval_ns || packed->bins.count != SERIES_BINS ||
        packed->length_ns / series->interval_ns >= SERIES_BINS)
        return false;
    series->end_ns = packed->length_ns;
    memcpy(series->bytes, packed->bins.items, sizeof series->bytes);
    return true;
}

struct s3_packed_tally s3_tally_pack(const struct s3_tally *tally)
{
    struct s3_packed_tally packed = {.verified = tally->verified};
    for (size_t i = 0; i < tally->endpoint_count; i++)
        PUSH(packed.first_failures, arena_text(tally->first_failures[i]));
    for (enum s3_op op = 0; op < S3_OPS; op++) {
        if (!s3_tally_has(tally, op))
            continue;
        const struct s3_op_tally *from = &tally->ops[op];
        struct s3_packed_op *to = APPEND(packed.ops);
        *to = (struct s3_packed_op){.op = op,
                                    .latency = arena_json(hist_pack(&from->latency)),
                                    .first_byte = arena_json(hist_pack(&from->first_byte)),
                                    .bytes = pack_series(&from->bytes),
                                    .objects = pack_series(&from->objects)};
        for (size_t i = 0; i < tally->endpoint_count; i++)
            *APPEND(to->endpoints) = from->endpoints[i];
    }
    return packed;
}

bool s3_tally_unpack(struct s3_tally *tally, const struct s3_packed_tally *packed)
{
    if (packed->first_failures.count != tally->endpoint_count)
        return false;
    tally->verified = packed->verified;
    EACH(failure, packed->first_failures)
        note_failure(tally, failure_index, failure);
    EACH(from, packed->ops) {
        struct s3_op_tally *to = &tally->ops[from->op];
        if (from->endpoints.count != tally->endpoint_count ||
            !hist_merge_packed(&to->latency, from->latency) ||
            !hist_merge_packed(&to->first_byte, from->first_byte) ||
            !unpack_series(&to->bytes, &from->bytes) ||
            !unpack_series(&to->objects, &from->objects))
            return false;
        EACH(sums, from->endpoints)
            to->endpoints[sums_index] = *sums;
    }
    return true;
}
