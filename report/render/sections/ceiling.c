/* The ceiling: its figures, what they rest on, and each resource's headroom. */
#include <math.h>

#include "report/render/sections.h"
#include "report/render/words.h"

#define MOST_BAR_SCALE 3 /* times the ceiling; a resource with more headroom fills its bar */

static const struct operation {
    const char *key, *name, *label;
} operations[] = {{"put", "PUT", "PUT ceiling"}, {"get", "GET", "GET ceiling"}};

static void add_achieved(struct table *headlines, const json_t *side, const char *name)
{
    double fraction = doc_real(side, "achieved_fraction", 0);
    double rate = doc_real(side, "achieved_bytes_per_second", 0);
    if (fraction <= 0 || rate <= 0)
        return;
    AUTO_FREE char *label = xasprintf("S3 %s", name);
    AUTO_FREE char *note = xasprintf("%.0f%% of the ceiling", fmin(fraction, 1e6) * 100);
    page_headline(headlines, label, units_rate(rate).text, TONE_STRONG, note);
}

void ceiling_add_headlines(struct table *headlines, const json_t *doc)
{
    const json_t *ceiling = doc_get(doc, "ceiling");
    for (size_t i = 0; i < COUNT_OF(operations); i++) {
        const json_t *side = doc_get(ceiling, operations[i].key);
        if (!json_is_number(doc_get(side, "bytes_per_second")))
            continue;
        AUTO_TEXT struct text note = {0};
        if (doc_get(ceiling, "projected_from"))
            text_add(&note, "projected, ");
        if (doc_bool(ceiling, "estimate"))
            text_add(&note, "an estimate, ");
        text_add(&note, "bound by ");
        words_add_bound(&note, doc_get(side, "bound_by"));
        page_headline(headlines, operations[i].label,
                      units_rate(doc_real(side, "bytes_per_second", 0)).text, TONE_STRONG,
                      note.data);
    }
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        add_achieved(headlines, doc_get(ceiling, operations[i].key), operations[i].name);
}

static const char *clients_words(const char *clients)
{
    static const char *const names[][2] = {
        {"external", "external clients"},
        {"builtin", "each node its own client"},
        {"colocated", "clients on the nodes"},
        {"separate", "clients on a separate network"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_equal(clients, names[i][0]))
            return names[i][1];
    return clients;
}

static void draw_layout(struct page *page, const json_t *ceiling)
{
    AUTO_TEXT struct text line = {0};
    double nodes = doc_real(ceiling, "nodes", 0), drives = doc_real(ceiling, "drives", 0);
    size_t pools = json_array_size(doc_get(ceiling, "pools"));
    if (nodes > 0)
        text_add(&line, words_count(nodes, "node").text);
    if (drives > 0)
        words_add(&line, ", ", "%s", words_count(drives, "drive").text);
    if (pools > 1)
        words_add(&line, " in ", "%zu pools", pools);
    else if (doc_real(ceiling, "set_size", 0) > 1)
        words_add(&line, " in ", "erasure sets of %.6g (%.6g data + %.6g parity)",
                  doc_real(ceiling, "set_size", 0), doc_real(ceiling, "data", 0),
                  doc_real(ceiling, "parity", 0));
    words_add(&line, "; ", "%s", clients_words(doc_str(ceiling, "clients", "")));
    if (line.length)
        page_paragraph(page, TONE_PLAIN, "%s.", line.data);
}

static void add_importers(json_t *tools, const json_t *records)
{
    DOC_EACH(record, records)
        if (doc_str(record, "imported", NULL))
            doc_set_bool(tools, doc_str(record, "imported", ""), true);
}

static void draw_estimate(struct page *page, const json_t *doc)
{
    bool duplex = false;
    DOC_EACH(node, doc_get(doc_get(doc, "net"), "nodes"))
        duplex |= doc_bool(doc_get(node, "tx"), "duplex");
    if (duplex)
        page_paragraph(page, TONE_QUIET,
                       "Estimate: the network figures were taken with every node sending at once. "
                       "One way, a NIC can beat them.");
    if (!duplex || json_array_size(doc_get(doc, "drive")))
        page_paragraph(page, TONE_QUIET,
                       "Estimate: the drive figures are dd-style, one block at a time. Deeper "
                       "queues can beat them.");
}

static void draw_imported(struct page *page, const json_t *doc)
{
    json_auto_t *tools = json_object();
    add_importers(tools, doc_get(doc, "drive"));
    add_importers(tools, doc_get(doc, "jbod"));
    add_importers(tools, doc_get(doc_get(doc, "net"), "links"));
    add_importers(tools, doc_get(doc_get(doc, "net"), "nodes"));
    add_importers(tools, doc_get(doc_get(doc, "s3"), "operations"));
    AUTO_TEXT struct text names = {0};
    words_add_ranges(&names, tools, 8);
    if (names.length)
        page_paragraph(page, TONE_QUIET, "Imported: figures from %s are taken as they were given.",
                       names.data);
}

void ceiling_draw_caveats(struct page *page, const json_t *doc)
{
    const json_t *ceiling = doc_get(doc, "ceiling");
    if (doc_str(doc, "no_ceiling", NULL))
        page_paragraph(page, TONE_PLAIN, "No ceiling: %s", doc_str(doc, "no_ceiling", ""));
    draw_layout(page, ceiling);
    if (doc_real(ceiling, "projected_from", 0) > 0)
        page_paragraph(page, TONE_QUIET,
                       "Projected from %s: the rest are taken to be the same, and the switches "
                       "not to limit them.",
                       words_count(doc_real(ceiling, "projected_from", 0), "measured node").text);
    if (doc_bool(ceiling, "estimate"))
        draw_estimate(page, doc);
    AUTO_TEXT struct text missing = {0};
    DOC_EACH(resource, doc_get(ceiling, "missing"))
        if (resource_index < 8)
            words_add(&missing, ", ", "the %s", words_resource(json_string_value(resource)));
    if (missing.length)
        page_paragraph(page, TONE_QUIET, "Not measured, so the true limit may be lower: %s.",
                       missing.data);
    draw_imported(page, doc);
}

static void add_resources(struct table *table, const json_t *side, const char *name, double scale)
{
    double ceiling = doc_real(side, "bytes_per_second", 0);
    DOC_EACH(resource, doc_get(side, "resources")) {
        if (resource_index == 8)
            break;
        double allows = doc_real(resource, "bytes_per_second", 0);
        double headroom = doc_real(resource, "headroom", 0);
        bool binds = headroom < 0.0005;
        AUTO_TEXT struct text part = {0};
        words_add_part(&part, resource);
        table_text(table, resource_index ? NULL : name)->tone = TONE_STRONG;
        table_field(table, resource, "resource");
        table_text(table, part.data);
        table_rate(table, doc_real(resource, "capacity_bytes_per_second", 0));
        table_rate(table, allows)->tone = binds ? TONE_STRONG : TONE_PLAIN;
        if (binds)
            table_text(table, "binds")->tone = TONE_STRONG;
        else if (headroom < 0.01)
            table_format(table, "%+.1f%%", headroom * 100);
        else
            table_change(table, 1, 1 + headroom);
        table_bar(table, allows / ceiling / scale, 1 / scale)->tone =
            binds ? TONE_STRONG : TONE_PLAIN;
    }
}

static void draw_resources(struct page *page, const json_t *ceiling)
{
    static const struct column columns[] = {
        {"", 0},
        {"Resource", 0},
        {"Tightest part", 0},
        {"Its rate", COLUMN_NUMBER},
        {"Allows", COLUMN_NUMBER},
        {"Headroom", COLUMN_NUMBER},
        {"", COLUMN_BAR | COLUMN_SPARE},
        {0},
    };
    double scale = 1;
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        DOC_EACH(resource, doc_get(doc_get(ceiling, operations[i].key), "resources"))
            scale = fmin(fmax(scale, 1 + doc_real(resource, "headroom", 0)), MOST_BAR_SCALE);
    AUTO_TABLE struct table table = table_new(columns);
    for (size_t i = 0; i < COUNT_OF(operations); i++)
        add_resources(&table, doc_get(ceiling, operations[i].key), operations[i].name, scale);
    page_table(page, &table);
    if (table_rows(&table) && page_has_pictures(page))
        page_paragraph(page, TONE_QUIET,
                       "Each bar is the client traffic that a resource allows. The line is the "
                       "ceiling; what lies beyond it is headroom.");
}

static void draw_pools(struct page *page, const json_t *pools)
{
    static const struct column columns[] = {
        {"Pool", COLUMN_NUMBER},
        {"Nodes", COLUMN_NUMBER},
        {"Drives", COLUMN_NUMBER},
        {"Set size", COLUMN_NUMBER},
        {"Data", COLUMN_NUMBER},
        {"Parity", COLUMN_NUMBER},
        {"Share of the load", COLUMN_NUMBER},
        {0},
    };
    static const char *const keys[] = {"nodes", "drives", "set_size", "data", "parity"};
    AUTO_TABLE struct table table = table_new(columns);
    DOC_EACH(pool, pools) {
        table_format(&table, "%zu", pool_index + 1);
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            table_field(&table, pool, keys[i]);
        table_percent(&table, doc_real(pool, "share", 0));
    }
    page_table(page, &table);
}

void ceiling_draw_resources(struct page *page, const json_t *doc)
{
    const json_t *ceiling = doc_get(doc, "ceiling");
    if (!doc_get(ceiling, "put") && !doc_get(ceiling, "get"))
        return;
    page_heading(page, "Resources");
    draw_resources(page, ceiling);
    draw_pools(page, doc_get(ceiling, "pools"));
}

static void draw(struct page *page, const json_t *doc)
{
    if (!page->lead && !page_has_pictures(page))
        ceiling_draw_resources(page, doc);
    AUTO_TABLE struct table headlines = page_headlines_new();
    ceiling_add_headlines(&headlines, doc);
    if (!page->lead || !table_rows(&headlines))
        return;
    page_heading(page, "What this allows");
    page_headlines(page, &headlines);
    ceiling_draw_caveats(page, doc);
}

static void add_metrics(struct metrics *metrics, const json_t *doc)
{
    static const struct metric
        rate = {"ceiling_bytes_per_second", "The client throughput that the hardware allows.",
                false},
        bound = {"ceiling_bound_info", "The part that sets the ceiling.", true},
        achieved = {"ceiling_achieved_ratio", "The share of the ceiling that S3 reached.", false},
        allows = {"resource_allows_bytes_per_second",
                  "The client throughput that the tightest part of a kind allows.", false},
        estimate = {"ceiling_estimate", "1 if the ceiling rests on dd-style or duplex figures.",
                    false},
        missing = {"ceiling_missing_info", "A resource that was not measured.", true},
        projected = {"ceiling_projected_from_nodes", "The nodes measured, in a projection.", false},
        nodes = {"layout_nodes", "The nodes that the ceiling is for.", false},
        drives = {"layout_drives", "The drives that the ceiling is for.", false},
        data = {"layout_data_shards", "The data shards of an erasure set.", false},
        parity = {"layout_parity_shards", "The parity shards of an erasure set.", false};
    const json_t *ceiling = doc_get(doc, "ceiling");
    if (!json_is_object(ceiling))
        return;
    for (size_t i = 0; i < COUNT_OF(operations); i++) {
        const json_t *side = doc_get(ceiling, operations[i].key), *by = doc_get(side, "bound_by");
        struct labels labels = {.operation = operations[i].key};
        metrics_add_field(metrics, &rate, &labels, side, "bytes_per_second");
        metrics_add_field(metrics, &achieved, &labels, side, "achieved_fraction");
        DOC_EACH(resource, doc_get(side, "resources")) {
            labels.resource = doc_str(resource, "resource", NULL);
            metrics_add_field(metrics, &allows, &labels, resource, "bytes_per_second");
        }
        labels = metrics_name_part(by);
        labels.operation = operations[i].key;
        if (json_is_object(by))
            metrics_add(metrics, &bound, &labels, 1);
    }
    metrics_add(metrics, &estimate, NULL, doc_bool(ceiling, "estimate"));
    DOC_EACH(name, doc_get(ceiling, "missing"))
        metrics_add(metrics, &missing, &(struct labels){.resource = json_string_value(name)}, 1);
    metrics_add_field(metrics, &projected, NULL, ceiling, "projected_from");
    metrics_add_field(metrics, &nodes, NULL, ceiling, "nodes");
    metrics_add_field(metrics, &drives, NULL, ceiling, "drives");
    metrics_add_field(metrics, &data, NULL, ceiling, "data");
    metrics_add_field(metrics, &parity, NULL, ceiling, "parity");
}

const struct section ceiling_section = {.draw = draw, .metrics = add_metrics};
