/* The network: each node's capacity, the links, and the meshes. */
#include "report/render/blame.h"
#include "report/render/heatmap.h"
#include "report/render/ranking_draw.h"
#include "report/render/sections.h"

static void draw_nodes(struct page *page, const struct map *blame, struct ranking nodes)
{
    struct table table = {0};
    struct ranking shown = ranking_summarise(page, &nodes);
    EACH(part, shown.parts) {
        const struct finding *finding = map_get(blame, part->host, BLAME_NIC);
        bool retested = part->nic->tx.retested || part->nic->rx.retested;
        table_row(&table);
        table_text(&table, "Node", part->host);
        table_text(&table, "Interface", part->nic->interface);
        ranking_add_rates(&table, &nodes, part, finding);
        table_spare_number(&table, "Send, bits", phrase_bit_rate(part->rate[WAY_TX]));
        table_spare_number(&table, "Receive, bits", phrase_bit_rate(part->rate[WAY_RX]));
        ranking_add_standing(&table, &nodes, part, finding);
        ranking_add_notes(&table, &nodes, part, finding, phrase_if(retested, "retested"));
    }
    page_table(page, &table);
}

static void draw_links(struct page *page, const struct map *blame, struct ranking links)
{
    struct table table = {0};
    struct ranking shown = ranking_summarise(page, &links);
    EACH(part, shown.parts) {
        const struct net_link *link = part->link;
        const struct finding *finding = map_get(blame, link->from, link->to);
        table_row(&table);
        table_text(&table, "From", link->from);
        table_text(&table, "To", link->to);
        ranking_add_rates(&table, &links, part, finding);
        table_number(&table, "In bits", phrase_bit_rate(part->rate[0]));
        table_spare_number(&table, "Round trip", phrase_latency(link->rtt_ns));
        table_spare_number(&table, "Retransmits", phrase_number(KNOWN(link, retransmits)));
        table_spare_number(&table, "Streams", phrase_number(KNOWN(link, streams)));
        ranking_add_notes(&table, &links, part, finding,
                          phrase_if(link->rate.loopback, "loopback"));
    }
    page_table(page, &table);
}

static void draw_meshes(struct page *page, const struct result *result)
{
    const struct figure *lockstep = &result->net.lockstep.rate;
    double rate = shown_rate(lockstep);
    if (rate > 0)
        page_paragraph(
            page, TONE_PLAIN,
            "Lock-step mesh, in which all pairs keep one pace as in MinIO: %s (%s) a node.",
            phrase_rate(rate), phrase_link_speed(rate));
    else if (lockstep->error)
        page_paragraph(page, TONE_PLAIN, "The lock-step mesh did not finish: %s", lockstep->error);
    if (!result->net.duplex.count)
        return;
    page_paragraph(page, TONE_PLAIN, "Free-running mesh, both ways at once; it enters no ceiling:");
    draw_nodes(page, &(struct map){0}, ranking_of_nics(result->net.duplex));
}

static void draw_network(struct page *page, const struct result *result, const char *heading)
{
    const struct net_section *net = &result->net;
    if (!net->nodes.count && !net->links.count && !net->duplex.count &&
        !net_lockstep_present(&net->lockstep))
        return;
    struct ranking links = ranking_of_links(result);
    AUTO_MAP struct map blame = blame_index(result);
    page_heading(page, heading);
    draw_nodes(page, &blame, ranking_of_nics(result->net.nodes));
    heatmap_draw_links(page, &links);

    /* Beside the nodes' figures, the links matter only where they stand out. */
    size_t room = page->most_rows;
    if (net->nodes.count && page->lead != &net_section)
        page->most_rows = room / 3;
    draw_links(page, &blame, links);
    page->most_rows = room;
    ranking_draw_series(page, links);
    draw_meshes(page, result);
}

static void draw(struct page *page, const struct result *result)
{
    if (!net_section_present(&result->client_net)) {
        draw_network(page, result, "Network");
        return;
    }
    draw_network(page, result_on_network(result, NETWORK_DATA), "Data network");
    draw_network(page, result_on_network(result, NETWORK_CLIENT), "Client network");
}

static void add_link_headline(struct table *headlines, const struct ranked *part)
{
    bool loopback = part->link->rate.loopback;
    const char *where = loopback ? "within this host: what its CPUs can do, not its network"
                                 : arena_printf("from %s to %s", part->host, part->name);
    if (part->rate[0] > 0)
        page_headline(headlines, loopback ? "TCP loopback" : "TCP", phrase_rate(part->rate[0]),
                      TONE_STRONG, JOIN(" ", phrase_link_speed(part->rate[0]), where));
}

static void add_network_headlines(struct table *headlines, const struct result *result)
{
    struct ranking nodes = ranking_of_nics(result->net.nodes), links = ranking_of_links(result);
    if (links.parts.count && links.parts.count <= 2) {
        EACH(part, links.parts)
            add_link_headline(headlines, part);
    } else {
        ranking_add_headlines(headlines, nodes.parts.count ? nodes : links, NULL);
    }
    double lockstep = shown_rate(&result->net.lockstep.rate);
    if (lockstep > 0)
        page_headline(headlines, "Lock-step mesh", phrase_rate(lockstep), TONE_STRONG,
                      "a node, with all pairs at one pace");
}

static void add_headlines(struct table *headlines, const struct result *result)
{
    if (!net_section_present(&result->client_net)) {
        add_network_headlines(headlines, result);
        return;
    }
    static const char *const titles[NETWORK_COUNT] = {"Data", "Client"};
    for (enum network network = 0; network < NETWORK_COUNT; network++) {
        size_t first = headlines->rows.count;
        add_network_headlines(headlines, result_on_network(result, network));
        for (size_t i = first; i < headlines->rows.count; i++) {
            struct cell *label = &headlines->rows.items[i]->cells[0];
            label->text = JOIN(": ", titles[network], label->text);
        }
    }
}

static void add_node_metrics(struct metrics *metrics, const char *name, struct net_node_list nodes,
                             const char *help)
{
    EACH(node, nodes) {
        for (enum way way = 0; way < WAY_COUNT; way++) {
            struct part_name part = {node->host, .interface = node->interface, way_keys[way]};
            metrics->labels = (struct labels){part, .imported = node->imported};
            metrics_add(metrics, name, metrics_rate(&node->way[way]), help);
        }
    }
    metrics->labels = (struct labels){0};
}

static void add_network_metrics(struct metrics *metrics, const struct result *result,
                                const char *prefix)
{
    const struct net_section *net = &result->net;
    add_node_metrics(metrics, JOIN("_", prefix, "nic_bytes_per_second"), net->nodes,
                     "The TCP capacity of a node, one way.");
    add_node_metrics(metrics, JOIN("_", prefix, "duplex_bytes_per_second"), net->duplex,
                     "The rate of a node in a free-running mesh.");
    metrics_add(metrics, JOIN("_", prefix, "lockstep_bytes_per_second"),
                metrics_rate(&net->lockstep.rate), "The rate of a node in the lock-step mesh.");
    struct ranking links = ranking_of_links(result);
    EACH(part, links.parts) {
        const struct net_link *link = part->link;
        metrics->labels =
            (struct labels){{link->from, .peer = link->to}, .imported = part->imported};
        metrics_add(metrics, JOIN("_", prefix, "link_bytes_per_second"), metrics_rate(&link->rate),
                    "The TCP rate from a host to a peer.");
        metrics_add(metrics, JOIN("_", prefix, "link_rtt_seconds"), KNOWN(link, rtt_ns) / 1e9,
                    "The round trip from a host to a peer.");
        metrics_add(metrics, JOIN("_", prefix, "link_retransmits"), KNOWN(link, retransmits),
                    "Segments sent again during the test.");
    }
}

/* Under names of their own, so that a query of the data network's never takes them in. */
static void add_metrics(struct metrics *metrics, const struct result *result)
{
    add_network_metrics(metrics, result, NULL);
    add_network_metrics(metrics, result_on_network(result, NETWORK_CLIENT), "client");
}

const struct section net_section = {draw, add_metrics, "net", add_headlines};
