/* What a repair, a part down, another layout or other hardware would give. */
#include "report/render/sections.h"

static void add_outcome(struct table *table, const char *label, const struct ceiling_rates *outcome,
                        const struct ceiling *ceiling)
{
    for (enum io io = 0; io < IO_COUNT; io++) {
        double rate = outcome->io[io].bytes_per_second;
        if (rate <= 0)
            continue;
        table_row(table);
        table_text(table, "If", label);
        table_text(table, "", operation_names[io]);
        table_number(table, "Ceiling", phrase_rate(rate))->tone = TONE_STRONG;
        table_number(table, "Gain", phrase_change(ceiling->io[io].bytes_per_second, rate));
        table_text(table, "Then bound by", phrase_bound(&outcome->io[io].bound_by));
        label = NULL;
    }
}

/* A ceiling that is known to be nothing is one with parts down that the parity cannot cover. */
static const char *rate_or_stop(double bytes_per_second)
{
    return bytes_per_second == 0 ? "stops" : phrase_rate(bytes_per_second);
}

static void draw_parities(struct page *page, const struct result *result)
{
    struct table table = {0};
    EACH(row, result->what_if.parities) {
        bool chosen = (double)row->parity == KNOWN(&result->ceiling.layout, parity);
        enum tone tone = chosen ? TONE_STRONG : TONE_PLAIN;
        const char *drives =
            phrase_or(phrase_some((double)row->drive_failures, "drive"), "nothing");
        const char *losses = JOIN(" or ", drives, phrase_some((double)row->node_failures, "node"));
        table_row(&table);
        table_text(&table, "Parity", arena_printf("EC:%.6g", (double)row->parity))->tone = tone;
        table_number(&table, "PUT", rate_or_stop(KNOWN(row, put_bytes_per_second)))->tone = tone;
        table_number(&table, "GET", rate_or_stop(KNOWN(row, get_bytes_per_second)))->tone = tone;
        table_number(&table, "Usable", phrase_percent(row->usable_fraction))->tone = tone;
        table_number(&table, "Capacity", phrase_bytes(row->usable_bytes))->tone = tone;
        table_text(&table, "Survives the loss of", losses)->tone = tone;
        table_text(&table, "", phrase_if(chosen, "this report"))->tone = TONE_QUIET;
    }
    if (table.rows.count > 1)
        page_table(page, &table);
}

/* Rounded down, since it is the least that it can take. */
static const char *rebuild_words(double seconds)
{
    if (seconds >= 2 * 3600)
        return arena_printf("%s h", phrase_count(floor(seconds / 3600), ""));
    return phrase_if(seconds > 0, "%s", units_duration(seconds).text);
}

static void draw_parts_down(struct page *page, const struct what_if *what_if)
{
    struct table table = {0};
    EACH(row, what_if->down) {
        const bool works[IO_COUNT] = {row->writable, row->readable};
        table_row(&table);
        table_text(&table, "Down", row->down);
        for (enum io io = 0; io < IO_COUNT; io++)
            table_number(&table, operation_names[io],
                         works[io] ? phrase_or(ceiling_rate_words(&row->io[io]), "works") : "stops")
                ->tone = works[io] ? TONE_PLAIN : TONE_BAD;
        table_text(&table, "Rebuild when full",
                   phrase_after("at least ", rebuild_words(row->least_rebuild_seconds)));
    }
    page_table(page, &table);
}

static void draw_layouts(struct page *page, const struct what_if *what_if)
{
    struct table table = {0};
    EACH(row, what_if->layouts) {
        const struct ceiling_layout *layout = &row->layout;
        const char *with = arena_printf("--nodes %.6g", (double)layout->nodes);
        if (text_equal(row->reason, "set-size"))
            with = arena_printf("--set-size %.6g", (double)layout->set_size);
        table_row(&table);
        table_text(&table, "With", with)->tone = TONE_STRONG;
        table_text(&table, "Shards",
                   arena_printf("%.6g+%.6g", (double)layout->data, (double)layout->parity));
        for (enum io io = 0; io < IO_COUNT; io++)
            table_number(&table, operation_names[io], ceiling_rate_words(&row->io[io]));
        table_number(&table, "Usable", phrase_percent(row->usable_fraction));
        table_number(&table, "Capacity", phrase_bytes(row->usable_bytes));
        table_text(&table, "Survives", phrase_count((double)row->node_failures, "node"));
    }
    page_table(page, &table);
}

static void draw_balance(struct page *page, const struct balances *balance, const char *network)
{
    const char *line = "";
    for (enum io io = 0; io < IO_COUNT; io++) {
        double drives = balance->io[io].drives_per_node;
        const char *ways =
            JOIN(" or ",
                 phrase_after("NICs of ", phrase_link_speed(balance->io[io].nic_bytes_per_second)),
                 phrase_if(drives > 0, drives < 100 ? "%.3g drive%s a node" : "%.0f drive%s a node",
                           drives, drives == 1 ? "" : "s"));
        line = JOIN(", and ", line, phrase_if(*ways, "for %s at %s", operation_names[io], ways));
    }
    if (*line)
        page_paragraph(page, TONE_PLAIN, "Drives and %s balance %s.", network, line);
}

static void draw(struct page *page, const struct result *result)
{
    const struct what_if *what_if = &result->what_if;
    struct table outcomes = {0};
    add_outcome(&outcomes, "slow parts were mended", &what_if->repaired, &result->ceiling);
    add_outcome(&outcomes, "the bottleneck were lifted", &what_if->next, &result->ceiling);
    bool has_any = what_if->parities.count > 1 || outcomes.rows.count || what_if->down.count ||
                   what_if->layouts.count;
    if (!has_any || page->lead)
        return;
    page_heading(page, "What if");
    page_table(page, &outcomes);
    draw_parts_down(page, what_if);
    draw_parities(page, result);
    draw_layouts(page, what_if);
    draw_balance(page, &what_if->balance, result->ceiling.client_net ? "data network" : "network");
}

static void add_metrics(struct metrics *metrics, const struct result *result)
{
    const struct what_if *what_if = &result->what_if;
    EACH(row, what_if->parities) {
        const double rates[IO_COUNT] = {KNOWN(row, put_bytes_per_second),
                                        KNOWN(row, get_bytes_per_second)};
        metrics->labels = (struct labels){.parity = phrase_number((double)row->parity)};
        metrics_add(metrics, "parity_usable_bytes", KNOWN(row, usable_bytes),
                    "The usable capacity at a parity.");
        for (enum io io = 0; io < IO_COUNT; io++) {
            metrics->labels.operation = operation_keys[io];
            metrics_add(metrics, "parity_ceiling_bytes_per_second", rates[io],
                        "The ceiling at a parity.");
        }
    }
    EACH(row, what_if->down) {
        metrics->labels = (struct labels){.state = row->down};
        metrics_add(metrics, "down_least_rebuild_seconds", KNOWN(row, least_rebuild_seconds),
                    "The least time to rebuild a full part.");
        for (enum io io = 0; io < IO_COUNT; io++) {
            metrics->labels.operation = operation_keys[io];
            metrics_add(metrics, "down_ceiling_bytes_per_second",
                        KNOWN(&row->io[io], bytes_per_second),
                        "The ceiling with a part down; 0 if the store then stops.");
        }
    }
    for (enum io io = 0; io < IO_COUNT; io++) {
        metrics->labels = (struct labels){.operation = operation_keys[io]};
        metrics_add(metrics, "repaired_ceiling_bytes_per_second",
                    KNOWN(&what_if->repaired.io[io], bytes_per_second),
                    "The ceiling with the slow parts brought up to their peers.");
        metrics_add(metrics, "next_ceiling_bytes_per_second",
                    KNOWN(&what_if->next.io[io], bytes_per_second),
                    "The ceiling once the bottleneck is lifted.");
    }
    metrics->labels.operation = NULL;
    metrics_add(metrics, "fewest_nodes", KNOWN(what_if, fewest_nodes),
                "The fewest nodes that meet the requirements.");
}

const struct section what_if_section = {.draw = draw, .metrics = add_metrics};
