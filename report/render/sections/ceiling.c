/* The ceiling: its figures, what they rest on, and each resource's headroom. */
#include "report/render/sections.h"

#define MOST_BAR_SCALE 3 /* times the ceiling; a resource with more headroom fills its bar */
#define MOST_RESOURCES 8 /* more kinds than the model has, so only a damaged file is cut short */
#define BINDING_HEADROOM 0.0005 /* less would be printed as +0.0% */

void ceiling_add_headlines(struct table *headlines, const struct result *result)
{
    const struct ceiling *ceiling = &result->ceiling;
    for (enum io io = 0; io < IO_COUNT; io++) {
        const struct ceiling_rate *side = &ceiling->io[io];
        if (HAS(side, bytes_per_second))
            page_headline(headlines, JOIN(" ", operation_names[io], "ceiling"),
                          units_rate(side->bytes_per_second).text, TONE_STRONG,
                          JOIN(", ", phrase_if(HAS(ceiling, projected_from), "projected"),
                               phrase_if(ceiling->estimate, "an estimate"),
                               phrase_after("bound by ", phrase_bound(&side->bound_by))));
    }
    for (enum io io = 0; io < IO_COUNT; io++) {
        const struct ceiling_rate *side = &ceiling->io[io];
        double percent = fmin(side->achieved_fraction, 1e6) * 100;
        if (percent > 0 && side->achieved_bytes_per_second > 0)
            page_headline(headlines, phrase_after("S3 ", operation_names[io]),
                          phrase_rate(side->achieved_bytes_per_second), TONE_STRONG,
                          arena_printf("%.0f%% of the ceiling", percent));
    }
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

static void draw_layout(struct page *page, const struct ceiling *ceiling)
{
    const struct ceiling_layout *layout = &ceiling->layout;
    const char *size = JOIN(", ", phrase_some((double)layout->nodes, "node"),
                            phrase_some((double)layout->drives, "drive"));
    const char *sets =
        phrase_if(layout->set_size > 1, "erasure sets of %.6g (%.6g data + %.6g parity)",
                  (double)layout->set_size, (double)layout->data, (double)layout->parity);
    if (ceiling->pools.count > 1)
        sets = arena_printf("%zu pools", ceiling->pools.count);
    const char *line = JOIN("; ", JOIN(" in ", size, sets), clients_words(ceiling->clients));
    if (*line)
        page_paragraph(page, TONE_PLAIN, "%s.", line);
}

static void draw_estimate(struct page *page, const struct estimate_causes *causes)
{
    if (causes->duplex)
        page_paragraph(page, TONE_QUIET,
                       "Estimate: the network figures were taken with every node sending at once. "
                       "One way, a NIC can beat them.");
    if (causes->dd_style)
        page_paragraph(page, TONE_QUIET,
                       "Estimate: the drive figures are dd-style, one block at a time. Deeper "
                       "queues can beat them.");
    if (causes->small_block_size > 0)
        page_paragraph(
            page, TONE_QUIET,
            "Estimate: the drive figures are from blocks of %s. Larger ones can beat them.",
            phrase_binary(causes->small_block_size));
}

static void add_tool(struct texts *tools, const char *tool)
{
    if (tool)
        PUSH(*tools, tool);
}

static void draw_imported(struct page *page, const struct result *result)
{
    struct texts tools = {0};
    EACH(drive, result->drive)
        add_tool(&tools, drive->method.imported);
    EACH(node, result->jbod)
        add_tool(&tools, node->method.imported);
    EACH(link, result->net.links)
        add_tool(&tools, link->rate.imported);
    EACH(node, result->net.nodes)
        add_tool(&tools, node->imported);
    EACH(operation, result->s3.operations)
        add_tool(&tools, operation->done.rate.imported);
    if (tools.count)
        page_paragraph(page, TONE_QUIET, "Imported: figures from %s are taken as they were given.",
                       phrase_ranges(tools, 8));
}

void ceiling_draw_caveats(struct page *page, const struct result *result)
{
    const struct ceiling *ceiling = &result->ceiling;
    page_paragraph(page, TONE_PLAIN, "%s", phrase_after("No ceiling: ", result->no_ceiling));
    draw_layout(page, ceiling);
    if (ceiling->projected_from)
        page_paragraph(page, TONE_QUIET,
                       "Projected from %s: the rest are taken to be the same, and the switches "
                       "not to limit them.",
                       phrase_count((double)ceiling->projected_from, "measured node"));
    draw_estimate(page, &ceiling->estimate_causes);
    struct texts missing = {0};
    EACH(resource, ceiling->missing)
        if (resource_index < MOST_RESOURCES)
            PUSH(missing, phrase_after("the ", phrase_resource(resource)));
    if (missing.count)
        page_paragraph(page, TONE_QUIET, "Not measured, so the true limit may be lower: %s.",
                       phrase_join(", ", missing));
    draw_imported(page, result);
}

static void add_resources(struct table *table, const struct ceiling_rate *side, const char *name,
                          double scale)
{
    EACH(resource, side->resources) {
        if (resource_index == MOST_RESOURCES)
            break;
        bool binds = resource->headroom < BINDING_HEADROOM;
        enum tone tone = binds ? TONE_STRONG : TONE_PLAIN;
        const char *headroom = phrase_change(1, 1 + resource->headroom);
        if (resource->headroom < 0.01)
            headroom = binds ? "binds" : arena_printf("%+.1f%%", resource->headroom * 100);
        table_row(table);
        table_text(table, "", resource_index ? NULL : name)->tone = TONE_STRONG;
        table_text(table, "Resource", resource->part.resource);
        table_text(table, "Tightest part", phrase_part(part_of_bound(&resource->part)));
        table_number(table, "Its rate", phrase_rate(resource->capacity_bytes_per_second));
        table_number(table, "Allows", phrase_rate(resource->bytes_per_second))->tone = tone;
        table_number(table, "Headroom", headroom)->tone = tone;
        table_bar(table, resource->bytes_per_second / side->bytes_per_second / scale, 1 / scale)
            ->tone = tone;
    }
}

static void draw_pools(struct page *page, struct ceiling_pool_list pools)
{
    struct table table = {0};
    EACH(pool, pools) {
        table_row(&table);
        table_number(&table, "Pool", arena_printf("%zu", pool_index + 1));
        table_number(&table, "Nodes", phrase_number(KNOWN(&pool->layout, nodes)));
        table_number(&table, "Drives", phrase_number(KNOWN(&pool->layout, drives)));
        table_number(&table, "Set size", phrase_number(KNOWN(&pool->layout, set_size)));
        table_number(&table, "Data", phrase_number(KNOWN(&pool->layout, data)));
        table_number(&table, "Parity", phrase_number(KNOWN(&pool->layout, parity)));
        table_number(&table, "Share of the load", phrase_percent(pool->share));
    }
    page_table(page, &table);
}

void ceiling_draw_resources(struct page *page, const struct result *result)
{
    const struct ceiling *ceiling = &result->ceiling;
    if (!ceiling_rate_present(&ceiling->put) && !ceiling_rate_present(&ceiling->get))
        return;
    double scale = 1;
    for (enum io io = 0; io < IO_COUNT; io++)
        EACH(resource, ceiling->io[io].resources)
            scale = fmin(fmax(scale, 1 + resource->headroom), MOST_BAR_SCALE);
    struct table table = {0};
    for (enum io io = 0; io < IO_COUNT; io++)
        add_resources(&table, &ceiling->io[io], operation_names[io], scale);
    page_heading(page, "Resources");
    page_table(page, &table);
    if (table.rows.count && page_has_pictures(page))
        page_paragraph(page, TONE_QUIET,
                       "Each bar is the client traffic that a resource allows. The line is the "
                       "ceiling; what lies beyond it is headroom.");
    draw_pools(page, ceiling->pools);
}

static void draw(struct page *page, const struct result *result)
{
    if (!page->lead && !page_has_pictures(page))
        ceiling_draw_resources(page, result);
    struct table headlines = {0};
    ceiling_add_headlines(&headlines, result);
    if (!page->lead || !headlines.rows.count)
        return;
    page_heading(page, "What this allows");
    page_headlines(page, &headlines);
    ceiling_draw_caveats(page, result);
}

static void add_side_metrics(struct metrics *metrics, const struct ceiling_rate *side)
{
    metrics_add(metrics, "ceiling_bytes_per_second", KNOWN(side, bytes_per_second),
                "The client throughput that the hardware allows.");
    metrics_add(metrics, "ceiling_achieved_ratio", KNOWN(side, achieved_fraction),
                "The share of the ceiling that S3 reached.");
    EACH(resource, side->resources) {
        metrics->labels.resource = resource->part.resource;
        metrics_add(metrics, "resource_allows_bytes_per_second", KNOWN(resource, bytes_per_second),
                    "The client throughput that the tightest part of a kind allows.");
    }
    metrics->labels.part = part_of_bound(&side->bound_by);
    metrics->labels.resource = side->bound_by.resource;
    if (bound_by_present(&side->bound_by))
        metrics_add(metrics, "ceiling_bound_info", 1, "The part that sets the ceiling.");
}

static void add_metrics(struct metrics *metrics, const struct result *result)
{
    const struct ceiling *ceiling = &result->ceiling;
    const struct ceiling_layout *layout = &ceiling->layout;
    if (!ceiling_present(ceiling))
        return;
    for (enum io io = 0; io < IO_COUNT; io++) {
        metrics->labels.operation = operation_keys[io];
        add_side_metrics(metrics, &ceiling->io[io]);
        metrics->labels = (struct labels){0};
    }
    metrics_add(metrics, "ceiling_estimate", ceiling->estimate,
                "1 if the ceiling rests on dd-style or duplex figures.");
    EACH(resource, ceiling->missing) {
        metrics->labels.resource = resource;
        metrics_add(metrics, "ceiling_missing_info", 1, "A resource that was not measured.");
    }
    metrics->labels.resource = NULL;
    metrics_add(metrics, "ceiling_projected_from_nodes", KNOWN(ceiling, projected_from),
                "The nodes measured, in a projection.");
    metrics_add(metrics, "layout_nodes", KNOWN(layout, nodes),
                "The nodes that the ceiling is for.");
    metrics_add(metrics, "layout_drives", KNOWN(layout, drives),
                "The drives that the ceiling is for.");
    metrics_add(metrics, "layout_data_shards", KNOWN(layout, data),
                "The data shards of an erasure set.");
    metrics_add(metrics, "layout_parity_shards", KNOWN(layout, parity),
                "The parity shards of an erasure set.");
}

const struct section ceiling_section = {.draw = draw, .metrics = add_metrics};
