/* The network: each node's capacity, the links, and the meshes. */
#include <math.h>

#include "report/render/grid.h"
#include "report/render/sections/storage.h"
#include "report/render/words.h"

static void draw_nodes(struct page *page, const json_t *blame, struct ranking *nodes)
{
    static const struct column columns[] = {
        {"Node", 0},
        {"Interface", 0},
        {"Send", COLUMN_NUMBER},
        {"Receive", COLUMN_NUMBER},
        {"Send, bits", COLUMN_NUMBER | COLUMN_SPARE},
        {"Receive, bits", COLUMN_NUMBER | COLUMN_SPARE},
        {"vs peers", COLUMN_NUMBER},
        {"", COLUMN_NOTE},
        {0},
    };
    AUTO_TABLE struct table table = table_new(columns);
    size_t shown = ranking_summarise(page, nodes);
    for (const struct ranked *node = nodes->items; shown--; node++) {
        const json_t *finding = lookup_get(blame, node->host, "nic");
        AUTO_TEXT struct text notes = {0};
        text_add(&notes, doc_str(finding, "code", ""));
        if (doc_bool(node->rates[0], "retested") || doc_bool(node->rates[1], "retested"))
            words_add(&notes, "; ", "retested");
        ranking_add_notes(&notes, nodes, node);
        table_text(&table, node->host);
        table_field(&table, node->record, "interface");
        ranking_add_rates(&table, nodes, node, ranking_tone(finding));
        for (int way = 0; way < 2; way++)
            table_bit_rate(&table, node->rate[way]);
        ranking_add_standing(&table, nodes, node, ranking_tone(finding));
        table_text(&table, notes.data)->tone = ranking_tone(finding);
    }
    page_table(page, &table);
}

static void draw_links(struct page *page, const json_t *blame, struct ranking *links)
{
    static const struct column columns[] = {
        {"From", 0},
        {"To", 0},
        {"Rate", COLUMN_NUMBER},
        {"In bits", COLUMN_NUMBER},
        {"Round trip", COLUMN_NUMBER | COLUMN_SPARE},
        {"Retransmits", COLUMN_NUMBER | COLUMN_SPARE},
        {"Streams", COLUMN_NUMBER | COLUMN_SPARE},
        {"", COLUMN_NOTE},
        {0},
    };
    AUTO_TABLE struct table table = table_new(columns);
    size_t shown = ranking_summarise(page, links);
    for (const struct ranked *link = links->items; shown--; link++) {
        const json_t *finding = lookup_get(blame, link->host, link->name);
        AUTO_TEXT struct text notes = {0};
        text_add(&notes, doc_str(finding, "code", ""));
        if (doc_bool(link->record, "loopback"))
            words_add(&notes, "; ", "loopback");
        if (doc_bool(link->record, "duplex"))
            words_add(&notes, "; ", "both ways at once");
        ranking_add_notes(&notes, links, link);
        table_text(&table, link->host);
        table_text(&table, link->name);
        ranking_add_rates(&table, links, link, ranking_tone(finding));
        table_bit_rate(&table, link->rate[0]);
        table_latency(&table, doc_real(link->record, "rtt_ns", 0));
        table_field(&table, link->record, "retransmits");
        table_field(&table, link->record, "streams");
        table_text(&table, notes.data)->tone = ranking_tone(finding);
    }
    page_table(page, &table);
}

static void draw_meshes(struct page *page, const json_t *net)
{
    const json_t *lockstep = doc_get(net, "lockstep");
    double rate = ranking_rate(lockstep);
    if (rate > 0)
        page_paragraph(
            page, TONE_PLAIN,
            "Lock-step mesh, in which all pairs keep one pace as in MinIO: %s (%s) a node.",
            units_rate(rate).text, units_bit_rate(rate).text);
    else if (doc_str(lockstep, "error", NULL))
        page_paragraph(page, TONE_PLAIN, "The lock-step mesh did not finish: %s",
                       doc_str(lockstep, "error", ""));
    AUTO_RANKING struct ranking duplex = ranking_of_nics(doc_get(net, "duplex"));
    if (!duplex.count)
        return;
    page_paragraph(page, TONE_PLAIN, "Free-running mesh, both ways at once; it enters no ceiling:");
    draw_nodes(page, NULL, &duplex);
}

static void draw(struct page *page, const json_t *doc)
{
    const json_t *net = doc_get(doc, "net");
    AUTO_RANKING struct ranking nodes = ranking_of_nics(doc_get(net, "nodes")),
                                links = ranking_of_links(doc);
    if (!nodes.count && !links.count && !doc_get(net, "lockstep") && !doc_get(net, "duplex"))
        return;
    json_auto_t *blame = lookup_blame(doc);
    page_heading(page, "Network");
    draw_nodes(page, blame, &nodes);
    grid_draw_links(page, &links, "Rate of each link, from a row's node to a column's");

    /* Beside the nodes' figures, the links matter only where they stand out. */
    size_t room = page->most_rows;
    if (nodes.count && page->lead != &net_section)
        page->most_rows = room / 3;
    draw_links(page, blame, &links);
    page->most_rows = room;
    ranking_draw_series(page, &links, (const char *const[]){"Rate, by link", ""});
    draw_meshes(page, net);
}

static void add_link_headline(struct table *headlines, const struct ranked *link)
{
    bool loopback = doc_bool(link->record, "loopback");
    AUTO_TEXT struct text note = {0};
    text_add(&note, units_bit_rate(link->rate[0]).text);
    if (loopback)
        text_add(&note, " within this host: what its CPUs can do, not its network");
    else
        text_printf(&note, " from %s to %s", link->host, link->name);
    if (link->rate[0] > 0)
        page_headline(headlines, loopback ? "TCP loopback" : "TCP", units_rate(link->rate[0]).text,
                      TONE_STRONG, note.data);
}

static void add_headlines(struct table *headlines, const json_t *doc)
{
    const json_t *net = doc_get(doc, "net");
    AUTO_RANKING struct ranking nodes = ranking_of_nics(doc_get(net, "nodes")),
                                links = ranking_of_links(doc);
    if (links.count && links.count <= 2) {
        for (size_t i = 0; i < links.count; i++)
            add_link_headline(headlines, &links.items[i]);
    } else {
        storage_add_headlines(headlines, nodes.count ? &nodes : &links, NULL);
    }
    double lockstep = ranking_rate(doc_get(net, "lockstep"));
    if (lockstep > 0)
        page_headline(headlines, "Lock-step mesh", units_rate(lockstep).text, TONE_STRONG,
                      "a node, with all pairs at one pace");
}

static void add_node_metrics(struct metrics *metrics, const struct metric *metric,
                             const json_t *nodes)
{
    static const char *const ways[] = {"tx", "rx"};
    DOC_EACH(node, nodes) {
        struct labels labels = metrics_describe(doc_str(node, "host", NULL), node);
        labels.interface = doc_str(node, "interface", NULL);
        for (size_t way = 0; way < COUNT_OF(ways); way++) {
            labels.direction = ways[way];
            metrics_add_rate(metrics, metric, &labels, doc_get(node, ways[way]));
        }
    }
}

static void add_metrics(struct metrics *metrics, const json_t *doc)
{
    static const struct metric
        nic = {"nic_bytes_per_second", "The TCP capacity of a node, one way.", false},
        duplex = {"duplex_bytes_per_second", "The rate of a node in a free-running mesh.", false},
        lockstep = {"lockstep_bytes_per_second", "The rate of a node in the lock-step mesh.",
                    false},
        rate = {"link_bytes_per_second", "The TCP rate from a host to a peer.", false},
        rtt = {"link_rtt_seconds", "The round trip from a host to a peer.", false},
        retransmits = {"link_retransmits", "Segments sent again during the test.", false};
    const json_t *net = doc_get(doc, "net");
    add_node_metrics(metrics, &nic, doc_get(net, "nodes"));
    add_node_metrics(metrics, &duplex, doc_get(net, "duplex"));
    metrics_add_rate(metrics, &lockstep, NULL, doc_get(net, "lockstep"));
    AUTO_RANKING struct ranking links = ranking_of_links(doc);
    for (size_t i = 0; i < links.count; i++) {
        const json_t *link = links.items[i].record;
        struct labels labels = metrics_describe(links.items[i].host, link);
        labels.peer = links.items[i].name;
        metrics_add_rate(metrics, &rate, &labels, link);
        metrics_add(metrics, &rtt, &labels, doc_real(link, "rtt_ns", NAN) / 1e9);
        metrics_add_field(metrics, &retransmits, &labels, link, "retransmits");
    }
}

const struct section net_section = {draw, add_metrics, "net", add_headlines};
