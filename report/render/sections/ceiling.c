/* The ceiling: its figures, what they rest on, and each resource's headroom. */
#include "report/render/sections.h"

#define MOST_BAR_SCALE 3  /* times the ceiling; a resource with more headroom fills its bar */
#define MOST_RESOURCES 11 /* more kinds than the model has, so only a damaged file is cut short */
#define BINDING_HEADROOM 0.0005 /* less would be printed as +0.0% */

static bool is_stopped(const struct ceiling_rate *rate)
{
    return text_equal(rate->bound_by.resource, "quorum");
}

const char *ceiling_rate_words(const struct ceiling_rate *rate)
{
    return is_stopped(rate) ? "stops" : phrase_rate(rate->bytes_per_second);
}

/* To the farther end of the interval. */
static const char *interval_words(const struct ceiling_rate *rate)
{
    double middle = rate->bytes_per_second;
    if (rate->high_bytes_per_second <= rate->low_bytes_per_second || middle <= 0)
        return "";
    double farther =
        fmax(middle - rate->low_bytes_per_second, rate->high_bytes_per_second - middle);
    return arena_printf("within %.0f%%", fmin(ceil(100 * farther / middle), 1e6));
}

static void add_headline(struct table *headlines, const struct ceiling *ceiling, const char *name,
                         const struct ceiling_rate *side, const char *detail)
{
    const char *label = JOIN(" ", name, "ceiling");
    if (is_stopped(side))
        page_headline(headlines, label, "stops", TONE_BAD, "too few drives are up");
    else if (HAS(side, bytes_per_second))
        page_headline(headlines, label, units_rate(side->bytes_per_second).text, TONE_STRONG,
                      JOIN(", ", detail, interval_words(side),
                           phrase_if(HAS(ceiling, projected_from), "projected"),
                           phrase_if(ceiling->estimate, "an estimate"),
                           phrase_after("bound by ", phrase_bound(&side->bound_by))));
}

/* Which ceiling a live run was held against, if not the one above it. */
static const char *against(const struct ceiling_rate *side)
{
    const char *size = phrase_or(phrase_binary(side->achieved_object_bytes), "large");
    return phrase_if(
        side->achieved_ceiling_bytes_per_second > 0, "for %s objects%s, %s", size,
        phrase_if(side->achieved_down, " with %s down", phrase_or(side->achieved_down, "")),
        phrase_rate(side->achieved_ceiling_bytes_per_second));
}

void ceiling_add_headlines(struct table *headlines, const struct result *result)
{
    const struct ceiling *ceiling = &result->ceiling;
    const char *question = JOIN(", ", phrase_after("at ", phrase_binary(ceiling->object_bytes)),
                                phrase_if(ceiling->down, "%s down", phrase_or(ceiling->down, "")));
    for (enum io io = 0; io < IO_COUNT; io++)
        add_headline(headlines, ceiling, operation_names[io], &ceiling->io[io], question);
    add_headline(headlines, ceiling, "Mixed", &ceiling->mixed,
                 arena_printf("%.4g%% GET", ceiling->get_share * 100));
    if (result->what_if.fewest_nodes)
        page_headline(headlines, "Fewest nodes",
                      phrase_count((double)result->what_if.fewest_nodes, ""), TONE_STRONG,
                      JOIN(", ", "that meet the requirements",
                           phrase_if(ceiling_rates_present(&result->what_if.repaired),
                                     "once slow parts are mended")));
    for (enum io io = 0; io < IO_COUNT; io++) {
        const struct ceiling_rate *side = &ceiling->io[io];
        double percent = fmin(side->achieved_fraction, 1e6) * 100;
        if (percent > 0 && side->achieved_bytes_per_second > 0)
            page_headline(headlines, phrase_after("S3 ", operation_names[io]),
                          phrase_rate(side->achieved_bytes_per_second), TONE_STRONG,
                          JOIN(" ", arena_printf("%.0f%% of the ceiling", percent), against(side)));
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
    const char *arranged = JOIN(" in ", size, sets);
    if (ceiling->replicas)
        arranged = arena_printf("%s, %.6g %s of each object", size, (double)ceiling->replicas,
                                ceiling->replicas == 1 ? "copy" : "copies");
    else if (text_equal(ceiling->store, "ceph"))
        arranged = arena_printf("%s, %.6g data + %.6g parity shards", size, (double)layout->data,
                                (double)layout->parity);
    const char *usable = phrase_bytes(ceiling->usable_bytes);
    const char *clients = JOIN(", ", clients_words(ceiling->clients),
                               phrase_if(ceiling->client_net, "counted on the client network"));
    const char *line = JOIN("; ", arranged, phrase_if(*usable, "%s usable", usable), clients);
    if (*line)
        page_paragraph(page, TONE_PLAIN, "%s.", line);
    if (ceiling->shared_adapter)
        page_paragraph(page, TONE_PLAIN,
                       "Where both networks are on one adapter, it is counted once, as the data "
                       "network's NIC, and carries the traffic of both.");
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
    if (causes->objects_cpu_bound)
        page_paragraph(page, TONE_QUIET,
                       "Estimate: the CPUs ran short in the test of objects of this size. The "
                       "drives alone can beat it.");
    if (causes->drive_iops)
        page_paragraph(page, TONE_QUIET,
                       "Estimate: each size of object is worked out from --drive-iops, without the "
                       "filesystem's own work. `hwceil qualify` measures it.");
    if (causes->cores)
        page_paragraph(
            page, TONE_QUIET,
            "Estimate: each of the --cores is taken to be as fast as a server's can be.");
}

static void draw_store(struct page *page, const struct ceiling *ceiling)
{
    if (!texts_have(&ceiling->missing, "objects"))
        return;
    page_paragraph(page, TONE_QUIET,
                   "For %s, whose traffic was read from its source or manual and %s against a live "
                   "cluster. Missing, as known only for MinIO: what smaller objects cost.",
                   phrase_or(ceiling->store_title, "another store"),
                   ceiling->store_checked_live ? "checked" : "not checked");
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
    draw_store(page, ceiling);
    for (enum io io = 0; io < IO_COUNT; io++)
        if (ceiling->object_bytes > 0 && !ceiling_rate_present(&ceiling->io[io]))
            page_paragraph(page, TONE_PLAIN,
                           "No %s ceiling: not every drive has a figure for objects of %s.",
                           operation_names[io], phrase_binary(ceiling->object_bytes));
    if (ceiling->projected_from)
        page_paragraph(page, TONE_QUIET,
                       "Projected from %s: the rest are taken to be the same, and the switches "
                       "not to limit them.",
                       phrase_count((double)ceiling->projected_from, "measured node"));
    draw_estimate(page, &ceiling->estimate_causes);
    struct texts missing = {0};
    EACH(resource, ceiling->missing)
        if (resource_index < MOST_RESOURCES && !text_equal(resource, "objects"))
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
    add_resources(&table, &ceiling->mixed, "Mixed", scale);
    page_heading(page, "Resources");
    page_table(page, &table);
    if (table.rows.count && page_has_pictures(page))
        page_paragraph(page, TONE_QUIET,
                       "Each bar is the client traffic that a resource allows. The line is the "
                       "ceiling; what lies beyond it is headroom.");
    if (ceiling->one_upload_bytes_per_second > 0)
        page_paragraph(page, TONE_PLAIN, "One upload, or one part of it, can do at most %s.",
                       phrase_rate(ceiling->one_upload_bytes_per_second));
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
    metrics_add(metrics, "ceiling_low_bytes_per_second", KNOWN(side, low_bytes_per_second),
                "The lower end of the ceiling's interval.");
    metrics_add(metrics, "ceiling_high_bytes_per_second", KNOWN(side, high_bytes_per_second),
                "The upper end of the ceiling's interval.");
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
    metrics->labels.operation = "mixed";
    add_side_metrics(metrics, &ceiling->mixed);
    metrics->labels = (struct labels){.state = ceiling->down};
    if (ceiling->down)
        metrics_add(metrics, "ceiling_down_info", 1, "What is down in the ceiling.");
    metrics->labels.state = NULL;
    metrics_add(metrics, "ceiling_object_bytes", KNOWN(ceiling, object_bytes),
                "The size of object that the ceiling is for, unless it is for large ones.");
    metrics_add(metrics, "one_upload_bytes_per_second", KNOWN(ceiling, one_upload_bytes_per_second),
                "The most that one upload can do.");
    metrics_add(metrics, "usable_bytes", KNOWN(ceiling, usable_bytes), "The usable capacity.");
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
