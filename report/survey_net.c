/* Each node's network capacity, who is to blame for a low one, and whether the fabric limits. */
#include <math.h>

#include "report/survey.h"

#define HELD_BACK_SHARE 0.8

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

static const json_t *interface_named(const struct survey_node *node, const char *name)
{
    DOC_EACH(nic, doc_get(node->inventory, "nics"))
        if (text_equal(doc_str(nic, "name", NULL), name))
            return nic;
    return NULL;
}

/* The model and the number of the adapters under the tested interface, or NULL. */
static char *adapter_kind(const struct survey_node *node)
{
    const json_t *nic = interface_named(node, doc_str(node->net, "interface", NULL));
    const json_t *ports = doc_get(nic, "ports");
    if (ports)
        nic = interface_named(node, json_string_value(json_array_get(ports, 0)));
    const char *id = doc_str(doc_get(nic, "controller"), "id", NULL);
    return id ? xasprintf("%s/%zu", id, ports ? json_array_size(ports) : 1) : NULL;
}

static char *speed_kind(const struct survey_node *node)
{
    const json_t *nic = interface_named(node, doc_str(node->net, "interface", NULL));
    double speed = doc_real(nic ? nic : node->net, "speed_bytes_per_second", 0);
    return speed > 0 ? xasprintf("%.0f", speed) : NULL;
}

typedef char *kind_reader(const struct survey_node *node);

/*
 * Models come before speeds, since a link that negotiated a low speed is a fault to be named.
 * Either divides the nodes only if it is known for all, or the odd one out would have no peers.
 */
static kind_reader *choose_kind(const struct survey *survey, enum way way)
{
    static kind_reader *const readers[] = {adapter_kind, speed_kind};
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        bool known = true;
        SURVEY_EACH_NODE(node, survey) {
            AUTO_FREE char *kind = readers[i](node);
            known &= kind || node->nic[way].rate <= 0;
        }
        if (known)
            return readers[i];
    }
    return NULL;
}

static void find_slow(struct survey *survey, enum way way, double floor)
{
    kind_reader *kind_of = choose_kind(survey, way);
    struct peers peers = {0};
    SURVEY_EACH_NODE(node, survey) {
        struct nic_figures *nic = &node->nic[way];
        AUTO_FREE char *kind = kind_of ? kind_of(node) : NULL;
        if (nic->rate > 0)
            peers_add(&peers, xasprintf("%zu/%d/%s", node->pool, nic->duplex, kind ? kind : ""),
                      nic->rate, &nic->peers);
    }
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

/* What a node's partners in one direction could carry in the opposite one. */
struct company {
    size_t count;
    struct survey_node *last;
    double sum, most;
    bool any_healthy, any_held_back;
};

static size_t cell_of(const struct survey *survey, const struct survey_node *node, enum way way)
{
    return (size_t)(node - survey->nodes) * WAY_COUNT + way;
}

static void add_partner(struct company *company, struct survey_node *partner, enum way way)
{
    const struct nic_figures *nic = &partner->nic[way];
    company->count++;
    company->last = partner;
    company->sum += nic->rate;
    company->most = fmax(company->most, nic->rate);
    company->any_healthy |= !nic->slow;
}

static struct company *find_companies(const struct survey *survey)
{
    struct company *companies = xcalloc(survey->node_count * WAY_COUNT + 1, sizeof *companies);
    for (const struct survey_link *link = survey->links; link < survey->links + survey->link_count;
         link++) {
        add_partner(&companies[cell_of(survey, link->from, WAY_TX)], link->to, WAY_RX);
        add_partner(&companies[cell_of(survey, link->to, WAY_RX)], link->from, WAY_TX);
    }
    return companies;
}

/* It had slow partners only, and reached all that they could carry: at once, if it was retested. */
static bool is_held_back(const struct survey *survey, const struct company *companies, size_t cell)
{
    const struct nic_figures *nic = &survey->nodes[cell / WAY_COUNT].nic[cell % WAY_COUNT];
    const struct company *company = &companies[cell];
    return nic->slow && company->count && !company->any_healthy &&
           nic->rate >= HELD_BACK_SHARE * (nic->retested ? company->sum : company->most);
}

/* Broken paths, lost hosts or a small cluster can leave a healthy node with slow partners only. */
static void excuse_held_back(struct survey *survey)
{
    AUTO_FREE struct company *companies = find_companies(survey);
    size_t cells = survey->node_count * WAY_COUNT;
    AUTO_FREE bool *held_back = xcalloc(cells + 1, sizeof *held_back);
    for (size_t i = 0; i < cells; i++)
        held_back[i] = is_held_back(survey, companies, i);
    for (const struct survey_link *link = survey->links; link < survey->links + survey->link_count;
         link++) {
        size_t from = cell_of(survey, link->from, WAY_TX), to = cell_of(survey, link->to, WAY_RX);
        companies[from].any_held_back |= held_back[to];
        companies[to].any_held_back |= held_back[from];
    }
    for (size_t i = 0; i < cells; i++) {
        struct nic_figures *nic = &survey->nodes[i / WAY_COUNT].nic[i % WAY_COUNT];
        if (held_back[i] && companies[i].count == 1)
            nic->only_partner = companies[i].last;
        else if (held_back[i] && !companies[i].any_held_back)
            *nic = (struct nic_figures){.from_links = true};
    }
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

/* A mesh that clearly outran a slow NIC did not have that node in it. */
static bool was_left_out(const struct survey *survey, const struct survey_node *node)
{
    for (size_t way = 0; way < WAY_COUNT; way++)
        if (node->nic[way].slow && node->nic[way].rate < SHARED_LIMIT * survey->lockstep)
            return true;
    return false;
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
            if (!was_left_out(survey, node))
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
    excuse_held_back(survey);
    share_out_blame(survey);
    judge_fabric(survey);
}
