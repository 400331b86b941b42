/* All the drives of a node in one window. */
#include "report/render/blame.h"
#include "report/render/sections/drive_tables.h"

static void draw_nodes(struct page *page, const struct result *result, struct ranking *nodes)
{
    AUTO_MAP struct map blame = blame_index(result);
    struct table table = {0};
    struct ranking shown = ranking_summarise(page, nodes);
    EACH(part, shown.parts) {
        const struct finding *finding = map_get(&blame, part->host, BLAME_NODE);
        table_row(&table);
        table_text(&table, "Node", part->host);
        table_number(&table, "Drives", phrase_some((double)part->node->drives.count, ""));
        ranking_add_rates(&table, nodes, part, finding);
        ranking_add_standing(&table, nodes, part, finding);
        ranking_add_notes(&table, nodes, part, finding, NULL);
    }
    page_table(page, &table);
}

static void draw(struct page *page, const struct result *result)
{
    struct ranking nodes = ranking_of_jbod_nodes(result->jbod),
                   drives = ranking_of_jbod_drives(result);
    if (!nodes.parts.count)
        return;
    page_heading(page, "Drives together (JBOD)");
    drive_tables_draw_settings(page, &nodes);
    if (!opening_has_heatmaps(page, result))
        heatmap_draw_drives(page, result);
    draw_nodes(page, result, &nodes);
    drive_tables_draw(page, result, &drives);
    sweeps_draw(page, &nodes);
    if (drives.parts.count > nodes.parts.count)
        sweeps_draw(page, &drives);
    if (nodes.parts.count > 1)
        ranking_draw_series(page, nodes);
    ranking_draw_series(page, drives);
}

static void add_headlines(struct table *headlines, const struct result *result)
{
    double drives = (double)ranking_of_jbod_drives(result).parts.count;
    ranking_add_headlines(headlines, ranking_of_jbod_nodes(result->jbod),
                          phrase_if(drives > 1, "%s at once", phrase_count(drives, "drive")));
}

static void add_metrics(struct metrics *metrics, const struct result *result)
{
    EACH(node, result->jbod) {
        for (enum io io = 0; io < IO_COUNT; io++) {
            metrics->labels = (struct labels){.part.host = node->host,
                                              .operation = io_keys[io],
                                              .imported = node->method.imported};
            metrics_add(metrics, "jbod_bytes_per_second", metrics_rate(&node->io[io]),
                        "The rate of all the drives of a node at once.");
            EACH(drive, node->drives) {
                metrics_name_drive(metrics, node->host, drive->path, &drive->identity);
                metrics_add(metrics, "jbod_drive_bytes_per_second", metrics_rate(&drive->io[io]),
                            "The rate of a drive beside the others.");
                metrics_add(metrics, "jbod_drive_alone_bytes_per_second",
                            metrics_rate(&drive->alone.io[io]),
                            "The rate of a drive by itself, under the same load.");
                metrics_add_latency(metrics, "jbod_drive_latency_seconds",
                                    &drive->io[io].latency_ns,
                                    "The latency of a drive beside the others.");
            }
        }
    }
}

const struct section jbod_section = {draw, add_metrics, "jbod", add_headlines};
