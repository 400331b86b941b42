/* What a repair, another parity or other hardware would give. */
#include <stdio.h>

#include "report/render/sections.h"
#include "report/render/words.h"

static const char *const sides[][2] = {{"put", "PUT"}, {"get", "GET"}};

static void add_outcome(struct table *table, const char *label, const json_t *outcome,
                        const json_t *ceiling)
{
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        const json_t *side = doc_get(outcome, sides[i][0]);
        double rate = doc_real(side, "bytes_per_second", 0);
        if (rate <= 0)
            continue;
        AUTO_TEXT struct text bound = {0};
        words_add_bound(&bound, doc_get(side, "bound_by"));
        table_text(table, label);
        table_text(table, sides[i][1]);
        table_rate(table, rate)->tone = TONE_STRONG;
        table_change(table, doc_rate_of(ceiling, sides[i][0]), rate);
        table_text(table, bound.data);
        label = NULL;
    }
}

static void draw_outcomes(struct page *page, const json_t *what_if, const json_t *ceiling)
{
    static const struct column columns[] = {
        {"If", 0},
        {"", 0},
        {"Ceiling", COLUMN_NUMBER},
        {"Gain", COLUMN_NUMBER},
        {"Then bound by", 0},
        {0},
    };
    AUTO_TABLE struct table table = table_new(columns);
    add_outcome(&table, "slow parts were mended", doc_get(what_if, "repaired"), ceiling);
    add_outcome(&table, "the bottleneck were lifted", doc_get(what_if, "next"), ceiling);
    page_table(page, &table);
}

static void draw_parities(struct page *page, const json_t *parities, const json_t *ceiling)
{
    static const struct column columns[] = {
        {"Parity", 0},
        {"PUT", COLUMN_NUMBER},
        {"GET", COLUMN_NUMBER},
        {"Usable", COLUMN_NUMBER},
        {"Capacity", COLUMN_NUMBER},
        {"Survives the loss of", 0},
        {"", 0},
        {0},
    };
    if (json_array_size(parities) < 2)
        return;
    AUTO_TABLE struct table table = table_new(columns);
    DOC_EACH(row, parities) {
        double parity = doc_real(row, "parity", 0), nodes = doc_real(row, "node_failures", 0);
        double drives = doc_real(row, "drive_failures", 0);
        bool chosen = parity == doc_real(ceiling, "parity", -1);
        enum tone tone = chosen ? TONE_STRONG : TONE_PLAIN;
        table_format(&table, "EC:%.6g", parity)->tone = tone;
        table_rate(&table, doc_real(row, "put_bytes_per_second", 0))->tone = tone;
        table_rate(&table, doc_real(row, "get_bytes_per_second", 0))->tone = tone;
        table_percent(&table, doc_real(row, "usable_fraction", 0))->tone = tone;
        table_bytes(&table, doc_real(row, "usable_bytes", 0))->tone = tone;
        table_format(&table, "%s%s%s", drives > 0 ? words_count(drives, "drive").text : "nothing",
                     nodes > 0 ? " or " : "", nodes > 0 ? words_count(nodes, "node").text : "")
            ->tone = tone;
        table_text(&table, chosen ? "this report" : NULL)->tone = TONE_QUIET;
    }
    page_table(page, &table);
}

static void draw_balance(struct page *page, const json_t *balance)
{
    AUTO_TEXT struct text line = {0};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        const json_t *side = doc_get(balance, sides[i][0]);
        double nic = doc_real(side, "nic_bytes_per_second", 0);
        double drives = doc_real(side, "drives_per_node", 0);
        AUTO_TEXT struct text ways = {0};
        if (nic > 0)
            text_printf(&ways, "NICs of %s", units_bit_rate(nic).text);
        if (drives > 0)
            words_add(&ways, " or ", drives < 100 ? "%.3g drive%s a node" : "%.0f drive%s a node",
                      drives, drives == 1 ? "" : "s");
        if (ways.length)
            words_add(&line, ", and ", "for %s at %s", sides[i][1], ways.data);
    }
    if (line.length)
        page_paragraph(page, TONE_PLAIN, "Drives and network balance %s.", line.data);
}

static void draw(struct page *page, const json_t *doc)
{
    const json_t *what_if = doc_get(doc, "what_if"), *ceiling = doc_get(doc, "ceiling");
    bool has_any = json_array_size(doc_get(what_if, "parities")) > 1 ||
                   json_object_size(doc_get(what_if, "repaired")) ||
                   json_object_size(doc_get(what_if, "next")) || doc_get(what_if, "fewest_nodes");
    if (!has_any || page->lead)
        return;
    page_heading(page, "What if");
    draw_outcomes(page, what_if, ceiling);
    draw_parities(page, doc_get(what_if, "parities"), ceiling);
    draw_balance(page, doc_get(what_if, "balance"));
    if (doc_real(what_if, "fewest_nodes", 0) > 0)
        page_paragraph(page, TONE_PLAIN, "The smallest cluster that meets the requirement has %s.",
                       words_count(doc_real(what_if, "fewest_nodes", 0), "node").text);
}

static void add_metrics(struct metrics *metrics, const json_t *doc)
{
    static const struct metric
        at_parity = {"parity_ceiling_bytes_per_second", "The ceiling at a parity.", false},
        usable = {"parity_usable_bytes", "The usable capacity at a parity.", false},
        repaired = {"repaired_ceiling_bytes_per_second",
                    "The ceiling with the slow parts brought up to their peers.", false},
        next = {"next_ceiling_bytes_per_second", "The ceiling once the bottleneck is lifted.",
                false},
        fewest = {"fewest_nodes", "The fewest nodes that meet the required rates.", false};
    const json_t *what_if = doc_get(doc, "what_if");
    DOC_EACH(row, doc_get(what_if, "parities")) {
        char parity[32];
        snprintf(parity, sizeof parity, "%.6g", doc_real(row, "parity", 0));
        struct labels labels = {.parity = parity};
        metrics_add_field(metrics, &usable, &labels, row, "usable_bytes");
        labels.operation = "put";
        metrics_add_field(metrics, &at_parity, &labels, row, "put_bytes_per_second");
        labels.operation = "get";
        metrics_add_field(metrics, &at_parity, &labels, row, "get_bytes_per_second");
    }
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        struct labels labels = {.operation = sides[i][0]};
        metrics_add_rate(metrics, &repaired, &labels,
                         doc_get(doc_get(what_if, "repaired"), sides[i][0]));
        metrics_add_rate(metrics, &next, &labels, doc_get(doc_get(what_if, "next"), sides[i][0]));
    }
    metrics_add_field(metrics, &fewest, NULL, what_if, "fewest_nodes");
}

const struct section what_if_section = {.draw = draw, .metrics = add_metrics};
