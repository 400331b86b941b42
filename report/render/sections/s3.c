/* A live S3 service, and how much of the ceiling it reached. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>

#include "report/render/ranking.h"
#include "report/render/sections.h"
#include "report/render/words.h"

static const json_t *operations_of(const json_t *doc)
{
    return doc_get(doc_get(doc, "s3"), "operations");
}

/* "put", as ceilings and metrics spell it. */
static struct words lower_name(const json_t *operation)
{
    struct words name;
    snprintf(name.text, sizeof name.text, "%.16s", doc_str(operation, "op", ""));
    for (char *at = name.text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return name;
}

static double share_of_ceiling(const json_t *doc, const json_t *operation)
{
    const json_t *side = doc_get(doc_get(doc, "ceiling"), lower_name(operation).text);
    return doc_real(side, "achieved_fraction", 0) > 0
               ? ranking_rate(operation) / doc_real(side, "bytes_per_second", INFINITY)
               : 0;
}

static void add_errors(struct table *table, const json_t *record)
{
    table_field(table, record, "errors")->tone =
        doc_real(record, "errors", 0) > 0 ? TONE_BAD : TONE_PLAIN;
}

static void draw_settings(struct page *page, const json_t *s3)
{
    AUTO_TEXT struct text line = {0};
    double size = doc_real(s3, "object_size", 0), least = doc_real(s3, "object_size_min", 0);
    struct units_text (*spell)(double) = fmod(size, 1000) == 0 ? units_decimal : units_binary;
    words_add_field(&line, "workload ", s3, "workload");
    if (size > 0)
        words_add(&line, ", ", "objects of %s%s%s", least > 0 ? spell(least).text : "",
                  least > 0 ? " to " : "", spell(size).text);
    words_add_field(&line, "concurrency ", s3, "concurrency");
    if (json_array_size(doc_get(s3, "endpoints")) > 1)
        words_add(&line, ", ", "%zu endpoints", json_array_size(doc_get(s3, "endpoints")));
    if (json_array_size(doc_get(s3, "generators")) > 1)
        words_add(&line, ", ", "%zu load generators", json_array_size(doc_get(s3, "generators")));
    words_add_field(&line, "bucket ", s3, "bucket");
    page_paragraph(page, TONE_QUIET, "%s", text_string(&line));
}

static void draw_operations(struct page *page, const json_t *doc)
{
    static const struct column columns[] = {
        {"", 0},
        {"Rate", COLUMN_NUMBER},
        {"Objects/s", COLUMN_NUMBER},
        {"Errors", COLUMN_NUMBER},
        {"Latency p50", COLUMN_NUMBER},
        {"p99", COLUMN_NUMBER},
        {"Of ceiling", COLUMN_NUMBER},
        {"First byte p50", COLUMN_NUMBER | COLUMN_SPARE},
        {"p99", COLUMN_NUMBER | COLUMN_SPARE},
        {"", COLUMN_BAR | COLUMN_SPARE},
        {"", 0},
        {0},
    };
    AUTO_TABLE struct table table = table_new(columns);
    DOC_EACH(operation, operations_of(doc)) {
        const json_t *latency = doc_get(operation, "latency_ns");
        const json_t *first_byte = doc_get(operation, "first_byte_ns");
        const char *tool = doc_str(operation, "imported", NULL);
        double share = share_of_ceiling(doc, operation);
        table_field(&table, operation, "op");
        table_rate(&table, ranking_rate(operation))->tone = TONE_STRONG;
        table_per_second(&table, doc_real(operation, "objects_per_second", 0));
        add_errors(&table, operation);
        table_latency(&table, doc_real(latency, "p50", 0));
        table_latency(&table, doc_real(latency, "p99", 0));
        table_percent(&table, share)->tone = TONE_STRONG;
        table_latency(&table, doc_real(first_byte, "p50", 0));
        table_latency(&table, doc_real(first_byte, "p99", 0));
        table_bar(&table, share / 1.1, 1 / 1.1);
        table_format(&table, "%s%s", tool ? "from " : "", tool ? tool : "");
    }
    page_table(page, &table);
}

static void draw_endpoints(struct page *page, const json_t *doc)
{
    static const struct column columns[] = {
        {"", 0},
        {"Endpoint", 0},
        {"Rate", COLUMN_NUMBER},
        {"Objects/s", COLUMN_NUMBER},
        {"Share", COLUMN_NUMBER},
        {"Mean latency", COLUMN_NUMBER | COLUMN_SPARE},
        {"Errors", COLUMN_NUMBER},
        {"", 0},
        {0},
    };
    size_t count = 0;
    DOC_EACH(operation, operations_of(doc))
        count += json_array_size(doc_get(operation, "endpoints"));
    AUTO_TABLE struct table table = table_new(columns);
    DOC_EACH(operation, operations_of(doc)) {
        const json_t *endpoints = doc_get(operation, "endpoints");
        DOC_EACH(endpoint, json_array_size(endpoints) > 1 ? endpoints : NULL) {
            bool outlier = doc_bool(endpoint, "outlier");
            bool notable = outlier || doc_real(endpoint, "errors", 0) > 0;
            if (count > page->most_rows && (!notable || table_rows(&table) == page->most_rows))
                continue;
            double objects = doc_real(operation, "objects", 0);
            double share =
                doc_real(endpoint, "share", doc_real(endpoint, "objects", NAN) / objects);
            table_field(&table, operation, "op");
            table_field(&table, endpoint, "endpoint");
            table_rate(&table, ranking_rate(endpoint));
            table_per_second(&table, doc_real(endpoint, "objects_per_second", 0));
            table_percent(&table, share);
            table_latency(&table, doc_real(doc_get(endpoint, "latency_ns"), "mean", 0));
            add_errors(&table, endpoint);
            table_text(&table, outlier ? "outlier" : NULL)->tone = TONE_WARN;
        }
    }
    page_table(page, &table);
    if (count > page->most_rows)
        page_paragraph(page, TONE_QUIET, "%s; -o FILE.csv lists them all.",
                       table_rows(&table) ? "Only the endpoints that stand out are shown"
                                          : "No endpoint stands out");
}

static void draw_rounds(struct page *page, const json_t *rounds)
{
    static const struct column columns[] = {
        {"Round", 0},
        {"Concurrency", COLUMN_NUMBER},
        {"Rate", COLUMN_NUMBER},
        {"Objects/s", COLUMN_NUMBER},
        {"Errors", COLUMN_NUMBER},
        {"", COLUMN_BAR | COLUMN_SPARE},
        {0},
    };
    double best = 0;
    DOC_EACH(round, rounds)
        best = fmax(best, ranking_rate(round));
    AUTO_TABLE struct table table = table_new(columns);
    DOC_EACH(round, rounds) {
        table_field(&table, round, "op");
        table_field(&table, round, "concurrency");
        table_rate(&table, ranking_rate(round));
        table_per_second(&table, doc_real(round, "objects_per_second", 0));
        add_errors(&table, round);
        table_bar(&table, ranking_rate(round) / best, 0);
    }
    page_table(page, &table);
}

static void draw_notes(struct page *page, const json_t *s3)
{
    const json_t *cleanup = doc_get(s3, "cleanup");
    AUTO_TEXT struct text notes = {0};
    if (doc_real(s3, "working_set_bytes", 0) > 0)
        text_printf(&notes, "Reads chose from %s of objects, and went over that %.3g times.",
                    units_binary(doc_real(s3, "working_set_bytes", 0)).text,
                    fmin(doc_real(s3, "rereads", 0), 1e9));
    if (json_is_boolean(doc_get(s3, "steady")))
        words_add(&notes, " ", "The rate %s.",
                  doc_bool(s3, "steady") ? "settled" : "never settled");
    if (doc_get(s3, "verified_objects"))
        words_add(&notes, " ", "Compared %s with what was written.",
                  words_count(doc_real(s3, "verified_objects", 0), "read").text);
    double uploads = doc_real(cleanup, "uploads", 0);
    if (json_is_object(cleanup))
        words_add(&notes, " ", "Removed %s%s%s%s.",
                  words_count(doc_real(cleanup, "objects", 0), "test object").text,
                  uploads > 0 ? " and " : "",
                  uploads > 0 ? words_count(uploads, "unfinished upload").text : "",
                  doc_bool(cleanup, "bucket_removed") ? ", then the bucket" : "");
    page_paragraph(page, TONE_PLAIN, "%s", text_string(&notes));
}

static void draw(struct page *page, const json_t *doc)
{
    const json_t *s3 = doc_get(doc, "s3");
    if (!json_object_size(s3))
        return;
    page_heading(page, "S3");
    draw_settings(page, s3);
    draw_operations(page, doc);
    struct chart chart = chart_over_time("Throughput");
    DOC_EACH(operation, operations_of(doc))
        if (ranking_rate(operation) > 0 && chart.count < 4)
            chart_add_series(&chart, doc_str(operation, "op", ""), TONE_PLAIN, operation);
    page_charts(page, &chart, 1);
    draw_rounds(page, doc_get(s3, "rounds"));
    draw_endpoints(page, doc);
    draw_notes(page, s3);
}

static void add_headlines(struct table *headlines, const json_t *doc)
{
    DOC_EACH(operation, operations_of(doc)) {
        double rate = ranking_rate(operation), each = doc_real(operation, "objects_per_second", 0);
        AUTO_FREE char *objects = xasprintf(each < 100 ? "%.3g objects/s" : "%.0f objects/s", each);
        AUTO_TEXT struct text note = {0};
        text_add(&note, rate > 0 && each > 0 ? objects : "");
        if (doc_real(operation, "errors", 0) > 0)
            words_add(&note, ", ", "%s",
                      words_count(doc_real(operation, "errors", 0), "error").text);
        page_headline(headlines, doc_str(operation, "op", ""),
                      rate > 0 ? units_rate(rate).text : objects, TONE_STRONG, note.data);
    }
}

static void add_metrics(struct metrics *metrics, const json_t *doc)
{
    static const struct metric
        rate = {"s3_bytes_per_second", "The throughput of an S3 operation.", false},
        objects = {"s3_objects_per_second", "The objects that an S3 operation handled.", false},
        errors = {"s3_errors", "S3 operations that failed.", false},
        latency = {"s3_latency_seconds", "The latency of an S3 operation.", false},
        first_byte = {"s3_first_byte_seconds", "The time to the first byte.", false},
        endpoint_rate = {"s3_endpoint_bytes_per_second", "The throughput of an endpoint.", false},
        endpoint_errors = {"s3_endpoint_errors", "Operations that failed on an endpoint.", false};
    DOC_EACH(operation, operations_of(doc)) {
        struct words name = lower_name(operation);
        struct labels labels = metrics_describe(NULL, operation);
        labels.operation = name.text;
        metrics_add_rate(metrics, &rate, &labels, operation);
        metrics_add_field(metrics, &objects, &labels, operation, "objects_per_second");
        metrics_add_field(metrics, &errors, &labels, operation, "errors");
        metrics_add_latency(metrics, &latency, &labels, doc_get(operation, "latency_ns"));
        metrics_add_latency(metrics, &first_byte, &labels, doc_get(operation, "first_byte_ns"));
        DOC_EACH(endpoint, doc_get(operation, "endpoints")) {
            labels.endpoint = doc_str(endpoint, "endpoint", NULL);
            metrics_add_rate(metrics, &endpoint_rate, &labels, endpoint);
            metrics_add_field(metrics, &endpoint_errors, &labels, endpoint, "errors");
        }
    }
}

const struct section s3_section = {draw, add_metrics, "s3", add_headlines};
