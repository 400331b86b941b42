/* Each node's network capacity, who is to blame for a low one, and whether the fabric limits. */
#include <math.h>

#include "report/survey.h"

static void credit_link(struct nic_figures *nic, struct survey_node *partner, double rate)
{
    if (nic->rate > 0 && !nic->from_links)
        return;
    nic->only_partner = nic->from_links ? NULL : partner;
    nic->from_links = true;
    nic->rate = fmax(nic->rate, rate);
}

/* Without a capacity of its own, a node is worth its best link. */
static void find_capacities(struct survey *survey)
{
    SURVEY_EACH_NODE(node, survey) {
        for (size_t way = 0; way < WAY_COUNT; way++) {
            const json_t *rate = doc_get(node->net, way_keys[way]);
            node->nic[way].rate = survey_rate(rate);
            node->nic[way].retested = doc_bool(rate, "retested");
            node->nic[way].duplex = doc_bool(rate, "duplex");
        }
    }
    for (const struct survey_link *link = survey->links; link < survey->links + survey->link_count;
         link++) {
        credit_link(&link->from->nic[WAY_TX], link->to, link->rate);
        credit_link(&link->to->nic[WAY_RX], link->from, link->rate);
    }
}

static bool on_network(const struct survey_node *node)
{
    return node->nic[WAY_TX].rate > 0 || node->nic[WAY_RX].rate > 0;
}

/* Two nodes can only have been measured against each other. */
static void pair_up_two(struct survey *survey)
{
    struct survey_node *pair[2];
    size_t count = 0;
    SURVEY_EACH_NODE(node, survey) {
        if (!on_network(node))
            continue;
        if (count == 2)
            return;
        pair[count++] = node;
    }
    for (size_t i = 0; count == 2 && i < 2; i++)
        pair[i]->nic[WAY_TX].only_partner = pair[i]->nic[WAY_RX].only_partner = pair[1 - i];
}

static double link_speed(const struct survey_node *node)
{
    const char *interface = doc_str(node->net, "interface", NULL);
    DOC_EACH(nic, doc_get(node->inventory, "nics"))
        if (text_equal(doc_str(nic, "name", NULL), interface))
            return doc_real(nic, "speed_bytes_per_second", 0);
    return doc_real(node->net, "speed_bytes_per_second", 0);
}

static void find_slow(struct survey *survey, enum way way, double floor)
{
    /* Speeds divide the nodes only if all are known, or the odd one out would have no peers. */
    bool speeds_known = true;
    SURVEY_EACH_NODE(node, survey)
        speeds_known &= node->nic[way].rate <= 0 || link_speed(node) > 0;
    struct peers peers = {0};
    SURVEY_EACH_NODE(node, survey)
        if (node->nic[way].rate > 0)
            peers_add(&peers,
                      xasprintf("%zu/%d/%.0f", node->pool, node->nic[way].duplex,
                                speeds_known ? link_speed(node) : 0),
                      node->nic[way].rate, &node->nic[way].peers);
    peers_compare(&peers);
    SURVEY_EACH_NODE(node, survey)
        node->nic[way].slow = node->nic[way].rate < floor * node->nic[way].peers.median;
}

/* Slow with several partners, or slow both ways with different ones. */
static bool surely_slow(const struct survey_node *node, enum way way)
{
    const struct nic_figures *nic = &node->nic[way], *opposite = &node->nic[!way];
    return nic->slow &&
           (!nic->only_partner || (opposite->slow && opposite->only_partner != nic->only_partner));
}

/* A figure taken against one partner only is that partner's figure too. */
static void share_out_blame(struct survey *survey)
{
    AUTO_FREE bool *cleared = xcalloc(survey->node_count * WAY_COUNT + 1, sizeof *cleared);
    for (size_t i = 0; i < survey->node_count * WAY_COUNT; i++) {
        struct survey_node *node = &survey->nodes[i / WAY_COUNT];
        enum way way = i % WAY_COUNT, opposite = !way;
        const struct survey_node *partner = node->nic[way].only_partner;
        if (!node->nic[way].slow || !partner || surely_slow(node, way))
            continue;
        cleared[i] = surely_slow(partner, opposite);
        node->nic[way].either = !cleared[i] && (partner->nic[opposite].slow ||
                                                partner->nic[opposite].only_partner == node);
    }
    /* What such a node can really do was not measured. */
    for (size_t i = 0; i < survey->node_count * WAY_COUNT; i++)
        if (cleared[i])
            survey->nodes[i / WAY_COUNT].nic[i % WAY_COUNT] =
                (struct nic_figures){.from_links = true};
}

static void add_to_lockstep(struct survey *survey, const struct survey_node *node)
{
    if (!node || !on_network(node))
        return;
    survey->lockstep_nodes++;
    for (size_t way = 0; way < WAY_COUNT; way++) {
        double rate = node->nic[way].rate;
        if (rate > 0 && (survey->lockstep_slowest_nic <= 0 || rate < survey->lockstep_slowest_nic))
            survey->lockstep_slowest_nic = rate;
    }
}

static void judge_fabric(struct survey *survey)
{
    const json_t *lockstep = doc_get(doc_get(survey->doc, "net"), "lockstep");
    const json_t *hosts = doc_get(lockstep, "hosts");
    survey->lockstep = survey_rate(lockstep);
    DOC_EACH(host, hosts)
        add_to_lockstep(survey, survey_find(survey, json_string_value(host)));
    if (!json_array_size(hosts))
        SURVEY_EACH_NODE(node, survey)
            add_to_lockstep(survey, node);
    survey->fabric_limited =
        survey->lockstep > 0 && survey->lockstep < SHARED_LIMIT * survey->lockstep_slowest_nic;
}

void survey_judge_net(struct survey *survey, double floor)
{
    find_capacities(survey);
    pair_up_two(survey);
    find_slow(survey, WAY_TX, floor);
    find_slow(survey, WAY_RX, floor);
    share_out_blame(survey);
    judge_fabric(survey);
}
