/* Drives and network loaded at once, beside what each did without the other. */
#include "report/render/ranking.h"
#include "report/render/sections.h"

static void add_load(struct table *table, const char *name, struct ranking apart,
                     struct ranking together, int way)
{
    AUTO_MAP struct map rates_apart = {0};
    EACH(node, apart.parts)
        map_put(&rates_apart, node->host, NULL, &node->rate[way]);
    double sum = 0, sum_apart = 0, worst = 0;
    const char *worst_host = NULL;
    size_t count = 0;
    EACH(node, together.parts) {
        const double rate = node->rate[way], *before = map_get(&rates_apart, node->host, NULL);
        if (rate <= 0 || !before || *before <= 0)
            continue;
        sum += rate;
        sum_apart += *before;
        if (!count++ || rate / *before < worst) {
            worst = rate / *before;
            worst_host = node->host;
        }
    }
    if (!count)
        return;
    table_row(table);
    table_text(table, "Mean of a node", name);
    table_number(table, "Apart", phrase_rate(sum_apart / (double)count));
    table_number(table, "Together", phrase_rate(sum / (double)count));
    table_number(table, "Change", phrase_change(sum_apart, sum));
    table_text(table, "Worst node", count > 1 ? worst_host : NULL);
    table_number(table, "Its change", count > 1 ? phrase_change(1, worst) : NULL);
}

static void draw(struct page *page, const struct result *result)
{
    const struct combined_load *load = &result->together;
    struct ranking drives_apart = ranking_of_jbod_nodes(result->jbod),
                   drives = ranking_of_jbod_nodes(load->jbod);
    struct ranking nics_apart = ranking_of_nics(load->net_alone.nodes),
                   nics = ranking_of_nics(load->net.nodes);
    struct table table = {0};
    add_load(&table, "Drive writes", drives_apart, drives, IO_WRITE);
    add_load(&table, "Drive reads", drives_apart, drives, IO_READ);
    add_load(&table, "Network, sent", nics_apart, nics, WAY_TX);
    add_load(&table, "Network, received", nics_apart, nics, WAY_RX);
    if (table.rows.count)
        page_heading(page, "Drives and network together");
    page_table(page, &table);
}

static void add_rate(struct metrics *metrics, struct labels labels, const struct figure *figure)
{
    metrics->labels = labels;
    metrics_add(metrics, "together_bytes_per_second", metrics_rate(figure),
                "The rate of a node with drives and network both loaded.");
}

static void add_metrics(struct metrics *metrics, const struct result *result)
{
    for (enum io io = 0; io < IO_COUNT; io++)
        EACH(node, result->together.jbod)
            add_rate(metrics, (struct labels){.part.host = node->host, .operation = io_keys[io]},
                     &node->io[io]);
    for (enum way way = 0; way < WAY_COUNT; way++)
        EACH(node, result->together.net.nodes)
            add_rate(metrics, (struct labels){.part = {node->host, .direction = way_keys[way]}},
                     &node->way[way]);
}

const struct section combined_load_section = {.draw = draw, .metrics = add_metrics};
