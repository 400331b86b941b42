/* Each drive alone. */
#include "report/render/sections/drive_tables.h"

#define MOST_DETAILED 2 /* drives that get a table of their own */

static void draw_detail(struct page *page, const struct ranking *drives, const struct ranked *part)
{
    struct table table = {0};
    for (enum io io = 0; io < IO_COUNT; io++) {
        const struct figure *figure = part->figures[io];
        if (!latency_present(&figure->latency_ns))
            continue;
        table_row(&table);
        table_text(&table, "", drives->ways[io]);
        table_number(&table, "Moved", phrase_binary(figure->bytes));
        table_number(&table, "In", phrase_latency(figure->seconds * 1e9));
        table_number(&table, "Operations/s", phrase_per_second(figure->operations_per_second));
        table_number(&table, "Latency p50", phrase_latency(figure->latency_ns.p50));
        table_number(&table, "p99", phrase_latency(figure->latency_ns.p99));
        table_number(&table, "p99.9", phrase_latency(figure->latency_ns.p999));
        table_number(&table, "max", phrase_latency(figure->latency_ns.max));
        table_spare_number(&table, "CPU, one core",
                           phrase_percent(figure->cpu_seconds / figure->seconds));
    }
    if (!table.rows.count)
        return;
    const struct drive_identity *identity = &part->drive->identity;
    page_paragraph(page, TONE_PLAIN, "%s",
                   JOIN(", ", JOIN(" ", part->host, part->name),
                        phrase_after("on ", identity->device), identity->model,
                        phrase_after("serial ", identity->serial)));
    page_table(page, &table);
}

static void draw(struct page *page, const struct result *result)
{
    struct ranking drives = ranking_of_drives(result);
    if (!drives.parts.count)
        return;
    page_heading(page, "Drives, each alone");
    drive_tables_draw_settings(page, &drives);
    if (!result->jbod.count)
        heatmap_draw_drives(page, result);
    drive_tables_draw(page, result, &drives);
    if (page->lead == &drive_section && drives.parts.count <= MOST_DETAILED)
        EACH(part, drives.parts)
            draw_detail(page, &drives, part);
    sweeps_draw(page, &drives);
    ranking_draw_series(page, drives);
}

static void add_headlines(struct table *headlines, const struct result *result)
{
    ranking_add_headlines(headlines, ranking_of_drives(result), NULL);
}

static void add_metrics(struct metrics *metrics, const struct result *result)
{
    EACH(drive, result->drive) {
        for (enum io io = 0; io < IO_COUNT; io++) {
            const struct figure *figure = &drive->io[io];
            if (figure->error || figure->unwritten)
                continue;
            metrics->labels =
                (struct labels){.operation = io_keys[io], .imported = drive->method.imported};
            metrics_name_drive(metrics, drive->host, drive->path, &drive->identity);
            metrics_add(metrics, "drive_bytes_per_second", metrics_rate(figure),
                        "The rate of a drive alone; sustained, if it fell.");
            metrics_add(metrics, "drive_burst_bytes_per_second",
                        KNOWN(figure, burst_bytes_per_second), "The early rate of a drive alone.");
            metrics_add(metrics, "drive_operations_per_second",
                        KNOWN(figure, operations_per_second), "Operations of a drive alone.");
            metrics_add_latency(metrics, "drive_latency_seconds", &figure->latency_ns,
                                "The latency of a drive alone.");
            EACH(point, drive->depths.sweep) {
                metrics->labels.depth = phrase_number((double)point->depth);
                metrics_add(metrics, "drive_sweep_bytes_per_second", metrics_rate(&point->io[io]),
                            "The rate of a drive at a depth.");
            }
        }
    }
}

const struct section drive_section = {draw, add_metrics, "drive", add_headlines};
