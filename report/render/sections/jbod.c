/* All the drives of a node in one window. */
#include "report/render/sections/storage.h"
#include "report/render/sections/sweeps.h"
#include "report/render/words.h"

static void draw_nodes(struct page *page, const json_t *doc, struct ranking *nodes)
{
    static const struct column columns[] = {
        {"Node", 0},
        {"Drives", COLUMN_NUMBER},
        {"Write", COLUMN_NUMBER},
        {"Read", COLUMN_NUMBER},
        {"vs peers", COLUMN_NUMBER},
        {"", COLUMN_NOTE},
        {0},
    };
    json_auto_t *blame = lookup_blame(doc);
    AUTO_TABLE struct table table = table_new(columns);
    size_t shown = ranking_summarise(page, nodes);
    for (const struct ranked *node = nodes->items; shown--; node++) {
        const json_t *finding = lookup_get(blame, node->host, "node");
        size_t drives = json_array_size(doc_get(node->record, "drives"));
        AUTO_TEXT struct text notes = {0};
        text_add(&notes, doc_str(finding, "code", ""));
        ranking_add_notes(&notes, nodes, node);
        table_text(&table, node->host);
        table_text(&table, drives ? words_count((double)drives, "").text : NULL);
        ranking_add_rates(&table, nodes, node, ranking_tone(finding));
        ranking_add_standing(&table, nodes, node, ranking_tone(finding));
        table_text(&table, notes.data)->tone = ranking_tone(finding);
    }
    page_table(page, &table);
}

static void draw(struct page *page, const json_t *doc)
{
    AUTO_RANKING struct ranking nodes = ranking_of_jbod_nodes(doc),
                                drives = ranking_of_jbod_drives(doc);
    if (!nodes.count)
        return;
    page_heading(page, "Drives together (JBOD)");
    storage_draw_settings(page, &nodes);
    if (!glance_has_heatmaps(page, doc))
        storage_draw_heatmaps(page, doc);
    draw_nodes(page, doc, &nodes);
    storage_draw_drives(page, doc, &drives);
    sweeps_draw(page, &nodes);
    if (drives.count > nodes.count)
        sweeps_draw(page, &drives);
    if (nodes.count > 1)
        ranking_draw_series(page, &nodes, (const char *const[]){"Write, by node", "Read, by node"});
    ranking_draw_series(page, &drives, (const char *const[]){"Write, by drive", "Read, by drive"});
}

static void add_headlines(struct table *headlines, const json_t *doc)
{
    AUTO_RANKING struct ranking nodes = ranking_of_jbod_nodes(doc),
                                drives = ranking_of_jbod_drives(doc);
    AUTO_FREE char *note = xasprintf("%s at once", words_count((double)drives.count, "drive").text);
    storage_add_headlines(headlines, &nodes, drives.count > 1 ? note : NULL);
}

static void add_metrics(struct metrics *metrics, const json_t *doc)
{
    static const struct metric total = {"jbod_bytes_per_second",
                                        "The rate of all the drives of a node at once.", false},
                               each = {"jbod_drive_bytes_per_second",
                                       "The rate of a drive beside the others.", false},
                               alone = {"jbod_drive_alone_bytes_per_second",
                                        "The rate of a drive by itself, under the same load.",
                                        false},
                               latency = {"jbod_drive_latency_seconds",
                                          "The latency of a drive beside the others.", false};
    static const char *const ways[] = {"write", "read"};
    DOC_EACH(node, doc_get(doc, "jbod")) {
        for (size_t way = 0; way < COUNT_OF(ways); way++) {
            struct labels whole = metrics_describe(doc_str(node, "host", NULL), node);
            whole.operation = ways[way];
            metrics_add_rate(metrics, &total, &whole, doc_get(node, ways[way]));
            DOC_EACH(drive, doc_get(node, "drives")) {
                const json_t *rate = doc_get(drive, ways[way]);
                struct labels labels = metrics_describe(whole.host, drive);
                labels.operation = ways[way];
                labels.imported = whole.imported;
                metrics_add_rate(metrics, &each, &labels, rate);
                metrics_add_rate(metrics, &alone, &labels,
                                 doc_get(doc_get(drive, "alone"), ways[way]));
                metrics_add_latency(metrics, &latency, &labels, doc_get(rate, "latency_ns"));
            }
        }
    }
}

const struct section jbod_section = {draw, add_metrics, "jbod", add_headlines};
