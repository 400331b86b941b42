/* Drives and network loaded at once, beside what each did without the other. */
#include "report/render/ranking.h"
#include "report/render/sections.h"

struct load {
    const char *name;
    const char *key;
    bool network;
};

static const struct load loads[] = {
    {"Drive writes", "write", false},
    {"Drive reads", "read", false},
    {"Network, sent", "tx", true},
    {"Network, received", "rx", true},
};

static const json_t *nodes_of(const json_t *holder, const char *net_key, const struct load *load)
{
    return load->network ? doc_get(doc_get(holder, net_key), "nodes") : doc_get(holder, "jbod");
}

static void add_load(struct table *table, const json_t *doc, const struct load *load)
{
    const json_t *together = doc_get(doc, "together");
    json_auto_t *apart = json_object();
    DOC_EACH(node, nodes_of(load->network ? together : doc, "net_alone", load))
        doc_set_real(apart, doc_str(node, "host", ""), ranking_rate(doc_get(node, load->key)));
    double sum = 0, sum_apart = 0, worst = 0;
    const char *worst_host = NULL;
    size_t count = 0;
    DOC_EACH(node, nodes_of(together, "net", load)) {
        const char *host = doc_str(node, "host", "");
        double rate = ranking_rate(doc_get(node, load->key)), before = doc_real(apart, host, 0);
        if (rate <= 0 || before <= 0)
            continue;
        sum += rate;
        sum_apart += before;
        if (!count++ || rate / before < worst) {
            worst = rate / before;
            worst_host = host;
        }
    }
    if (!count)
        return;
    table_text(table, load->name);
    table_rate(table, sum_apart / (double)count);
    table_rate(table, sum / (double)count);
    table_change(table, sum_apart, sum);
    table_text(table, count > 1 ? worst_host : NULL);
    table_change(table, 1, count > 1 ? worst : 0);
}

static void draw(struct page *page, const json_t *doc)
{
    static const struct column columns[] = {
        {"Mean of a node", 0},
        {"Apart", COLUMN_NUMBER},
        {"Together", COLUMN_NUMBER},
        {"Change", COLUMN_NUMBER},
        {"Worst node", 0},
        {"Its change", COLUMN_NUMBER},
        {0},
    };
    if (!doc_get(doc, "together"))
        return;
    AUTO_TABLE struct table table = table_new(columns);
    for (size_t i = 0; i < COUNT_OF(loads); i++)
        add_load(&table, doc, &loads[i]);
    if (!table_rows(&table))
        return;
    page_heading(page, "Drives and network together");
    page_table(page, &table);
}

static void add_metrics(struct metrics *metrics, const json_t *doc)
{
    static const struct metric rate = {"together_bytes_per_second",
                                       "The rate of a node with drives and network both loaded.",
                                       false};
    for (const struct load *load = loads; load < loads + COUNT_OF(loads); load++) {
        DOC_EACH(node, nodes_of(doc_get(doc, "together"), "net", load)) {
            struct labels labels = {.host = doc_str(node, "host", NULL)};
            *(load->network ? &labels.direction : &labels.operation) = load->key;
            metrics_add_rate(metrics, &rate, &labels, doc_get(node, load->key));
        }
    }
}

const struct section together_section = {.draw = draw, .metrics = add_metrics};
