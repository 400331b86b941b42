/* A live S3 service, and how much of the ceiling it reached. */
#include <ctype.h>

#include "report/render/ranking.h"
#include "report/render/sections.h"

#define MOST_CHART_LINES 4
#define BAR_SCALE 1.1 /* times the ceiling, so that a run above it is seen to be */

const struct s3_op_record *s3_first_operation(const struct result *result, const char *name)
{
    const struct s3_op_record *first = NULL;
    EACH(operation, result->s3.operations) {
        if (!text_equal(operation->op, name))
            continue;
        if (shown_rate(&operation->done.rate) > 0)
            return operation;
        first = first ? first : operation;
    }
    return first;
}

/* Whether runs were merged that have an operation in common. */
static bool has_repeats(const struct result *result)
{
    AUTO_MAP struct map names = {0};
    EACH(operation, result->s3.operations)
        if (!map_add(&names, operation->op, NULL))
            return true;
    return false;
}

/* An operation has its own size and workload only where its run is not the section's. */
static double size_of(const struct s3_section *s3, const struct s3_op_record *operation)
{
    return HAS(operation, object_size) ? operation->object_size : KNOWN(s3, object_size);
}

/* In the units that `like` was typed in: warp's sizes may be decimal or binary. */
static const char *phrase_size(double size, double like)
{
    return fmod(like, 1000) == 0 ? phrase_bytes(size) : phrase_binary(size);
}

/* "64 MiB" or "1 MB, mixed", where that is needed to tell the operations apart. */
static const char *run_of(const struct result *result, const struct s3_op_record *operation)
{
    if (!has_repeats(result))
        return "";
    double size = size_of(&result->s3, operation);
    bool mixed = text_equal(phrase_or(operation->workload, result->s3.workload), "mixed");
    return JOIN(", ", phrase_size(size, size), phrase_if(mixed, "mixed"));
}

static const char *label_of(const struct result *result, const struct s3_op_record *operation)
{
    return JOIN(" ", operation->op, run_of(result, operation));
}

static double share_of_ceiling(const struct result *result, const struct s3_op_record *operation)
{
    for (enum io io = 0; io < IO_COUNT; io++) {
        const struct ceiling_rate *side = &result->ceiling.io[io];
        if (side->achieved_fraction > 0 && side->bytes_per_second > 0 &&
            operation == s3_first_operation(result, operation_names[io]))
            return shown_rate(&operation->done.rate) / side->bytes_per_second;
    }
    return 0;
}

/* Returns the cell of the rate. */
static struct cell *add_rates(struct table *table, const struct s3_rate *done)
{
    struct cell *rate = table_number(table, "Rate", phrase_rate(shown_rate(&done->rate)));
    table_number(table, "Objects/s", phrase_per_second(done->objects_per_second));
    return rate;
}

static void add_errors(struct table *table, const struct s3_rate *done)
{
    table_number(table, "Errors", phrase_number(KNOWN(done, errors)))->tone =
        done->errors > 0 ? TONE_BAD : TONE_PLAIN;
}

static void draw_settings(struct page *page, const struct result *result)
{
    const struct s3_section *s3 = &result->s3;
    const char *sizes = JOIN(" to ", phrase_size(s3->object_size_min, s3->object_size),
                             phrase_size(s3->object_size, s3->object_size));
    const char *load =
        JOIN(", ", phrase_after("workload ", s3->workload), phrase_after("objects of ", sizes),
             phrase_after("concurrency ", phrase_number(KNOWN(s3, concurrency))));
    page_paragraph(
        page, TONE_QUIET, "%s",
        JOIN(", ", has_repeats(result) ? "several runs" : load,
             phrase_if(s3->endpoints.count > 1, "%zu endpoints", s3->endpoints.count),
             phrase_if(s3->generators.count > 1, "%zu load generators", s3->generators.count),
             phrase_after("bucket ", s3->bucket)));
}

static void draw_cluster(struct page *page, const struct s3_cluster *cluster)
{
    struct texts pools = {0};
    EACH(pool, cluster->pools)
        PUSH(pools, arena_printf("%s of %s", phrase_count((double)pool->sets, "set"),
                                 phrase_count((double)pool->set_size, "drive")));
    const char *layout =
        JOIN(", ", phrase_some((double)cluster->servers.count, "server"), phrase_join(" + ", pools),
             phrase_after("parity ", phrase_number(KNOWN(cluster, parity))));
    const char *unknown = "The cluster's layout, and whether any node or drive is offline, are";
    if (cluster->servers.count)
        unknown = "Its state after the load is";
    page_paragraph(
        page, TONE_QUIET, "%s",
        JOIN(" ",
             phrase_if(cluster->servers.count, "MinIO reports %s%s.", layout,
                       pools.count ? "" : ", but no layout"),
             phrase_if(cluster->why_unknown, "%s not known: %s.", unknown,
                       phrase_or(cluster->why_unknown, "")),
             phrase_if(cluster->left_out.count, "No load went to %s, which did not answer.",
                       phrase_ranges(cluster->left_out, 8))));
}

static void draw_operations(struct page *page, const struct result *result)
{
    struct table table = {0};
    struct chart chart = chart_over_time("Throughput");
    EACH(operation, result->s3.operations) {
        const struct figure *figure = &operation->done.rate;
        double share = share_of_ceiling(result, operation);
        table_row(&table);
        table_text(&table, "", operation->op);
        table_text(&table, "Objects", run_of(result, operation));
        add_rates(&table, &operation->done)->tone = TONE_STRONG;
        add_errors(&table, &operation->done);
        table_number(&table, "Latency p50", phrase_latency(figure->latency_ns.p50));
        table_number(&table, "p99", phrase_latency(figure->latency_ns.p99));
        table_number(&table, "Of ceiling", phrase_percent(share))->tone = TONE_STRONG;
        table_spare_number(&table, "First byte p50", phrase_latency(operation->first_byte_ns.p50));
        table_spare_number(&table, "p99", phrase_latency(operation->first_byte_ns.p99));
        table_bar(&table, share / BAR_SCALE, 1 / BAR_SCALE);
        table_text(&table, "", phrase_after("from ", figure->imported));
        if (shown_rate(figure) > 0 && chart.lines.count < MOST_CHART_LINES)
            chart_add_series(&chart, label_of(result, operation), TONE_PLAIN, figure);
    }
    page_table(page, &table);
    page_charts(page, &chart, 1);
}

static void draw_endpoints(struct page *page, const struct result *result)
{
    size_t count = 0;
    EACH(operation, result->s3.operations)
        count += operation->endpoints.count;
    struct table table = {0};
    EACH(operation, result->s3.operations) {
        EACH(endpoint, operation->endpoints) {
            const struct s3_rate *done = &endpoint->done;
            bool notable = endpoint->outlier || done->errors > 0;
            bool fits = count <= page->most_rows || (notable && table.rows.count < page->most_rows);
            if (!fits || operation->endpoints.count == 1)
                continue;
            double share =
                HAS(endpoint, share) ? endpoint->share : done->objects / operation->done.objects;
            table_row(&table);
            table_text(&table, "", label_of(result, operation));
            table_text(&table, "Endpoint", endpoint->endpoint);
            add_rates(&table, done);
            table_number(&table, "Share", phrase_percent(share));
            table_spare_number(&table, "Mean latency", phrase_latency(done->rate.latency_ns.mean));
            add_errors(&table, done);
            table_text(&table, "", phrase_if(endpoint->outlier, "outlier"))->tone = TONE_WARN;
        }
    }
    page_table(page, &table);
    if (count > page->most_rows)
        page_paragraph(page, TONE_QUIET, "%s; -o FILE.csv lists them all.",
                       table.rows.count ? "Only the endpoints that stand out are shown"
                                        : "No endpoint stands out");
}

static void draw_rounds(struct page *page, struct s3_op_record_list rounds)
{
    double best = 0;
    EACH(round, rounds)
        best = fmax(best, shown_rate(&round->done.rate));
    struct table table = {0};
    EACH(round, rounds) {
        table_row(&table);
        table_text(&table, "Round", round->op);
        table_number(&table, "Concurrency", phrase_number(KNOWN(round, concurrency)));
        add_rates(&table, &round->done);
        add_errors(&table, &round->done);
        table_bar(&table, shown_rate(&round->done.rate) / best, 0);
    }
    page_table(page, &table);
}

static void draw_notes(struct page *page, const struct s3_section *s3)
{
    const char *removed = JOIN(" and ", phrase_count((double)s3->cleanup.objects, "test object"),
                               phrase_some((double)s3->cleanup.uploads, "unfinished upload"));
    const char *notes =
        JOIN(" ",
             phrase_if(s3->working_set_bytes > 0,
                       "Reads chose from %s of objects, and went over that %.3g times.",
                       phrase_binary(s3->working_set_bytes), fmin(s3->rereads, 1e9)),
             phrase_if(HAS(s3, steady), "The rate %s.", s3->steady ? "settled" : "never settled"),
             phrase_if(HAS(s3, verified_objects), "Compared %s with what was written.",
                       phrase_count(s3->verified_objects, "read")),
             phrase_if(s3_cleanup_present(&s3->cleanup), "Removed %s%s.", removed,
                       s3->cleanup.bucket_removed ? ", then the bucket" : ""));
    page_paragraph(page, TONE_PLAIN, "%s", notes);
}

static void draw(struct page *page, const struct result *result)
{
    if (!s3_section_present(&result->s3))
        return;
    page_heading(page, "S3");
    draw_settings(page, result);
    draw_cluster(page, &result->s3.cluster);
    draw_operations(page, result);
    draw_rounds(page, result->s3.rounds);
    draw_endpoints(page, result);
    draw_notes(page, &result->s3);
}

static void add_headlines(struct table *headlines, const struct result *result)
{
    EACH(operation, result->s3.operations) {
        double rate = shown_rate(&operation->done.rate), each = operation->done.objects_per_second;
        const char *objects = arena_printf(each < 100 ? "%.3g objects/s" : "%.0f objects/s", each);
        page_headline(headlines, label_of(result, operation), phrase_or(phrase_rate(rate), objects),
                      TONE_STRONG,
                      JOIN(", ", rate > 0 && each > 0 ? objects : NULL,
                           phrase_some(operation->done.errors, "error"),
                           watch_phrase_limit(operation->watch)));
    }
}

static struct labels labels_of(const struct result *result, const struct s3_op_record *operation)
{
    char *name = (char *)arena_printf("%.16s", phrase_or(operation->op, ""));
    for (char *at = name; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    struct labels labels = {.operation = name, .imported = operation->done.rate.imported};
    /* Queries that were written for one run of each operation keep finding just that one. */
    if (operation != s3_first_operation(result, operation->op)) {
        labels.workload = phrase_or(operation->workload, result->s3.workload);
        labels.object_size = phrase_number(size_of(&result->s3, operation));
        labels.message = JOIN(" ", phrase_after("workload=", labels.workload),
                              phrase_after("object_size=", labels.object_size));
    }
    return labels;
}

static void add_metrics(struct metrics *metrics, const struct result *result)
{
    EACH(operation, result->s3.operations) {
        const struct s3_rate *done = &operation->done;
        metrics->labels = labels_of(result, operation);
        metrics_add(metrics, "s3_bytes_per_second", metrics_rate(&done->rate),
                    "The throughput of an S3 operation.");
        metrics_add(metrics, "s3_objects_per_second", KNOWN(done, objects_per_second),
                    "The objects that an S3 operation handled.");
        metrics_add(metrics, "s3_errors", KNOWN(done, errors), "S3 operations that failed.");
        metrics_add_latency(metrics, "s3_latency_seconds", &done->rate.latency_ns,
                            "The latency of an S3 operation.");
        metrics_add_latency(metrics, "s3_first_byte_seconds", &operation->first_byte_ns,
                            "The time to the first byte.");
        EACH(endpoint, operation->endpoints) {
            metrics->labels.endpoint = endpoint->endpoint;
            metrics_add(metrics, "s3_endpoint_bytes_per_second", metrics_rate(&endpoint->done.rate),
                        "The throughput of an endpoint.");
            metrics_add(metrics, "s3_endpoint_errors", KNOWN(&endpoint->done, errors),
                        "Operations that failed on an endpoint.");
        }
    }
}

const struct section s3_section = {draw, add_metrics, "s3", add_headlines};
