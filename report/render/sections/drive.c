/* Each drive alone. */
#include <stdio.h>

#include "report/render/sections/storage.h"
#include "report/render/sections/sweeps.h"
#include "report/render/words.h"

#define MOST_DETAILED 2 /* drives that get a table of their own */

static void add_detail_row(struct table *table, const char *name, const json_t *rate)
{
    static const char *const percentiles[] = {"p50", "p99", "p999", "max"};
    if (!doc_get(rate, "latency_ns"))
        return;
    double bytes = doc_real(rate, "bytes", 0), seconds = doc_real(rate, "seconds", 0);
    table_text(table, name);
    table_text(table, bytes > 0 ? units_binary(bytes).text : NULL);
    table_latency(table, seconds * 1e9);
    table_per_second(table, doc_real(rate, "operations_per_second", 0));
    for (size_t i = 0; i < COUNT_OF(percentiles); i++)
        table_latency(table, doc_real(doc_get(rate, "latency_ns"), percentiles[i], 0));
    table_percent(table, doc_real(rate, "cpu_seconds", 0) / seconds);
}

static void draw_detail(struct page *page, const struct ranking *drives, const struct ranked *drive)
{
    static const struct column columns[] = {
        {"", 0},
        {"Moved", COLUMN_NUMBER},
        {"In", COLUMN_NUMBER},
        {"Operations/s", COLUMN_NUMBER},
        {"Latency p50", COLUMN_NUMBER},
        {"p99", COLUMN_NUMBER},
        {"p99.9", COLUMN_NUMBER},
        {"max", COLUMN_NUMBER},
        {"CPU, one core", COLUMN_NUMBER | COLUMN_SPARE},
        {0},
    };
    AUTO_TABLE struct table table = table_new(columns);
    for (int way = 0; way < 2; way++)
        add_detail_row(&table, drives->ways[way], drive->rates[way]);
    if (!table_rows(&table))
        return;
    AUTO_TEXT struct text identity = {0};
    words_add_part(&identity, drive->record);
    words_add_field(&identity, "on ", drive->record, "device");
    words_add_field(&identity, "", drive->record, "model");
    words_add_field(&identity, "serial ", drive->record, "serial");
    page_paragraph(page, TONE_PLAIN, "%s", text_string(&identity));
    page_table(page, &table);
}

static void draw(struct page *page, const json_t *doc)
{
    AUTO_RANKING struct ranking drives = ranking_of_drives(doc);
    if (!drives.count)
        return;
    page_heading(page, "Drives, each alone");
    storage_draw_settings(page, &drives);
    if (!doc_get(doc, "jbod") && !glance_has_heatmaps(page, doc))
        storage_draw_heatmaps(page, doc);
    storage_draw_drives(page, doc, &drives);
    if (page->lead == &drive_section && drives.count <= MOST_DETAILED)
        for (size_t i = 0; i < drives.count; i++)
            draw_detail(page, &drives, &drives.items[i]);
    sweeps_draw(page, &drives);
    ranking_draw_series(page, &drives, (const char *const[]){"Write, by drive", "Read, by drive"});
}

static void add_headlines(struct table *headlines, const json_t *doc)
{
    AUTO_RANKING struct ranking drives = ranking_of_drives(doc);
    storage_add_headlines(headlines, &drives, NULL);
}

static void add_metrics(struct metrics *metrics, const json_t *doc)
{
    static const struct metric rate = {"drive_bytes_per_second",
                                       "The rate of a drive alone; sustained, if it fell.", false},
                               burst = {"drive_burst_bytes_per_second",
                                        "The early rate of a drive alone.", false},
                               operations = {"drive_operations_per_second",
                                             "Operations of a drive alone.", false},
                               latency = {"drive_latency_seconds", "The latency of a drive alone.",
                                          false},
                               sweep = {"drive_sweep_bytes_per_second",
                                        "The rate of a drive at a depth.", false};
    static const char *const ways[] = {"write", "read"};
    DOC_EACH(drive, doc_get(doc, "drive")) {
        for (size_t way = 0; way < COUNT_OF(ways); way++) {
            const json_t *measured = doc_get(drive, ways[way]);
            struct labels labels = metrics_describe(doc_str(drive, "host", NULL), drive);
            labels.operation = ways[way];
            if (doc_get(measured, "error") || doc_bool(measured, "unwritten"))
                continue;
            metrics_add_rate(metrics, &rate, &labels, measured);
            metrics_add_field(metrics, &burst, &labels, measured, "burst_bytes_per_second");
            metrics_add_field(metrics, &operations, &labels, measured, "operations_per_second");
            metrics_add_latency(metrics, &latency, &labels, doc_get(measured, "latency_ns"));
            char depth[32];
            labels.depth = depth;
            DOC_EACH(step, doc_get(drive, "sweep")) {
                snprintf(depth, sizeof depth, "%.6g", doc_real(step, "depth", 0));
                metrics_add_rate(metrics, &sweep, &labels, doc_get(step, ways[way]));
            }
        }
    }
}

const struct section drive_section = {draw, add_metrics, "drive", add_headlines};
