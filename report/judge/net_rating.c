/* Each node's network capacity, who is to blame for a low one, and whether the fabric limits. */
#include <math.h>

#include "report/judge/fleet.h"

/* A node within the default tolerance of what its partners can carry has filled them. */
#define HELD_BACK_SHARE 0.8

static void credit_link(struct nic_rating *nic, struct fleet_node *partner,
                        const struct fleet_link *link)
{
    if (nic->rate > 0 && !nic->from_links)
        return;
    nic->only_partner = nic->from_links ? NULL : partner;
    nic->from_links = true;
    if (link->rate > nic->rate)
        nic->interval = figure_interval(&link->record->rate);
    nic->rate = fmax(nic->rate, link->rate);
}

/* Without a capacity of its own, a node is worth its best link. */
static void find_capacities(struct fleet *fleet)
{
    EACH(node, fleet->nodes) {
        for (size_t way = 0; way < WAY_COUNT; way++) {
            const struct figure *rate = &node->net->way[way];
            node->nic[way].rate = figure_rate(rate);
            node->nic[way].interval = figure_interval(rate);
            node->nic[way].retested = rate->retested;
            node->nic[way].duplex = rate->duplex;
            if (rate->partner)
                node->nic[way].only_partner = fleet_find(fleet, rate->partner);
        }
    }
    EACH(link, fleet->links) {
        credit_link(&link->from->nic[WAY_TX], link->to, link);
        credit_link(&link->to->nic[WAY_RX], link->from, link);
    }
}

/* Two nodes can only have been measured against each other. */
static void pair_up_two(struct fleet *fleet)
{
    struct fleet_node *pair[2];
    size_t count = 0;
    EACH(node, fleet->nodes) {
        if (!fleet_on_network(node))
            continue;
        if (count == 2)
            return;
        pair[count++] = node;
    }
    for (size_t i = 0; count == 2 && i < 2; i++)
        pair[i]->nic[WAY_TX].only_partner = pair[i]->nic[WAY_RX].only_partner = pair[1 - i];
}

static const struct inventory_nic *interface_named(const struct fleet_node *node, const char *name)
{
    EACH(nic, node->inventory->nics)
        if (text_equal(nic->name, name))
            return nic;
    return NULL;
}

/*
 * The speed of the tested interface, or 0 if unknown. Other tools name no interface, and then it is
 * the host's fastest. A virtual NIC's speed limits nothing.
 */
static double link_speed(const struct fleet_node *node)
{
    double fastest = 0;
    EACH(nic, node->inventory->nics) {
        if (node->net->interface && !text_equal(nic->name, node->net->interface))
            continue;
        if (!nic->physical || (HAS(nic, up) && !nic->up))
            continue;
        if (nic->speed_bytes_per_second <= 0)
            return 0;
        fastest = fmax(fastest, nic->speed_bytes_per_second);
    }
    return node->inventory->virtual_machine ? 0 : fastest;
}

static void hold_to_link_speeds(struct fleet *fleet)
{
    EACH(node, fleet->nodes) {
        double speed = link_speed(node);
        for (enum way way = 0; speed > 0 && way < WAY_COUNT; way++) {
            struct nic_rating *nic = &node->nic[way];
            if (nic->rate > speed * ABOVE_NIC_SHARE) {
                nic->claimed = nic->rate;
                nic->rate = speed;
            }
        }
    }
}

/* The model and the number of the adapters under the tested interface, or NULL. */
static const char *adapter_kind(const struct fleet_node *node)
{
    const struct inventory_nic *nic = interface_named(node, node->net->interface);
    size_t adapters = 1;
    if (nic && nic->ports.count) {
        adapters = nic->ports.count;
        nic = interface_named(node, nic->ports.items[0]);
    }
    return nic && nic->controller.id ? arena_printf("%s/%zu", nic->controller.id, adapters) : NULL;
}

static const char *speed_kind(const struct fleet_node *node)
{
    const struct inventory_nic *nic = interface_named(node, node->net->interface);
    if (!nic || nic->speed_bytes_per_second <= 0)
        return NULL;
    return arena_printf("%.0f", nic->speed_bytes_per_second);
}

typedef const char *kind_reader(const struct fleet_node *node);

/*
 * Models come before speeds, since a link that negotiated a low speed is a fault to be named.
 * Either divides the nodes only if it is known for all, or the odd one out would have no peers.
 */
static kind_reader *choose_kind(const struct fleet *fleet, enum way way)
{
    static kind_reader *const readers[] = {adapter_kind, speed_kind};
    for (size_t i = 0; i < COUNT_OF(readers); i++) {
        bool known = true;
        EACH(node, fleet->nodes)
            known &= node->nic[way].rate <= 0 || readers[i](node);
        if (known)
            return readers[i];
    }
    return NULL;
}

static void find_slow(struct fleet *fleet, enum way way, double floor)
{
    kind_reader *kind_of = choose_kind(fleet, way);
    struct peers peers = {.floor = floor};
    EACH(node, fleet->nodes) {
        struct nic_rating *nic = &node->nic[way];

        if (nic->rate > 0)
            peers_add_interval(
                &peers,
                xasprintf("%zu/%d/%s", node->pool, nic->duplex, kind_of ? kind_of(node) : ""),
                nic->interval, &nic->peers);
    }
    peers_compare(&peers);
    EACH(node, fleet->nodes)
        node->nic[way].slow = peers_lags(&node->nic[way].peers, floor);
}

/* Slow with several partners, or slow both ways with different ones. */
static bool surely_slow(const struct fleet_node *node, enum way way)
{
    const struct nic_rating *nic = &node->nic[way], *opposite = &node->nic[!way];
    return nic->slow &&
           (!nic->only_partner || (opposite->slow && opposite->only_partner != nic->only_partner));
}

/* A figure taken against one partner only is that partner's figure too. */
static void share_out_blame(struct fleet *fleet)
{
    struct LIST_OF(struct nic_rating) cleared = {0};
    EACH(node, fleet->nodes) {
        for (enum way way = 0; way < WAY_COUNT; way++) {
            struct nic_rating *nic = &node->nic[way];
            const struct fleet_node *partner = nic->only_partner;
            if (!nic->slow || !partner || surely_slow(node, way))
                continue;
            if (surely_slow(partner, !way))
                PUSH(cleared, nic);
            else
                nic->either = partner->nic[!way].slow || partner->nic[!way].only_partner == node;
        }
    }
    /* What such a node can really do was not measured. */
    EACH(nic, cleared)
        *nic = (struct nic_rating){.from_links = true};
}

/* What a node's partners in one direction could carry in the opposite one. */
struct company {
    size_t count;
    struct fleet_node *last;
    double sum, most;
    bool any_healthy, any_held_back;
};

static void add_partner(struct company *company, struct fleet_node *partner, enum way way)
{
    const struct nic_rating *nic = &partner->nic[way];
    company->count++;
    company->last = partner;
    company->sum += nic->rate;
    company->most = fmax(company->most, nic->rate);
    company->any_healthy |= !nic->slow;
}

/* It had slow partners only, and reached all that they could carry: at once, if it was retested. */
static bool is_held_back(const struct nic_rating *nic, const struct company *company)
{
    return nic->slow && company->count && !company->any_healthy &&
           nic->rate >= HELD_BACK_SHARE * (nic->retested ? company->sum : company->most);
}

/* Broken paths, lost hosts or a small cluster can leave a healthy node with slow partners only. */
static void excuse_held_back(struct fleet *fleet)
{
    struct company(*of)[WAY_COUNT] = arena_alloc((fleet->nodes.count + 1) * sizeof *of);
    EACH(link, fleet->links) {
        add_partner(&of[link->from->place][WAY_TX], link->to, WAY_RX);
        add_partner(&of[link->to->place][WAY_RX], link->from, WAY_TX);
    }
    EACH(link, fleet->links) {
        struct company *from = &of[link->from->place][WAY_TX], *to = &of[link->to->place][WAY_RX];
        from->any_held_back |= is_held_back(&link->to->nic[WAY_RX], to);
        to->any_held_back |= is_held_back(&link->from->nic[WAY_TX], from);
    }
    EACH(node, fleet->nodes) {
        for (enum way way = 0; way < WAY_COUNT; way++) {
            const struct company *company = &of[node->place][way];
            if (!is_held_back(&node->nic[way], company))
                continue;
            if (company->count == 1)
                node->nic[way].only_partner = company->last;
            else if (!company->any_held_back)
                node->nic[way] = (struct nic_rating){.from_links = true};
        }
    }
}

/* A NIC fails only if all of its interval is past the line; after a retest, that is the retest's.
 */
static void spare_doubtful(struct fleet *fleet, double floor)
{
    EACH(node, fleet->nodes) {
        for (struct nic_rating *nic = node->nic; nic < node->nic + WAY_COUNT; nic++) {
            if (peers_side(&nic->peers, floor) != SIDE_DOUBTFUL)
                continue;
            nic->unsteady = nic->slow || nic->retested;
            nic->slow = false;
        }
    }
}

static void add_to_lockstep(struct fleet *fleet, const struct fleet_node *node)
{
    if (!node || !fleet_on_network(node))
        return;
    fleet->lockstep_nodes++;
    for (size_t way = 0; way < WAY_COUNT; way++) {
        double rate = node->nic[way].rate;
        if (rate > 0 && (fleet->lockstep_slowest_nic <= 0 || rate < fleet->lockstep_slowest_nic))
            fleet->lockstep_slowest_nic = rate;
    }
}

/* A mesh that clearly outran a slow NIC did not have that node in it. */
static bool was_left_out(const struct fleet *fleet, const struct fleet_node *node)
{
    for (size_t way = 0; way < WAY_COUNT; way++)
        if (node->nic[way].slow && node->nic[way].rate < SHARED_LIMIT * fleet->lockstep)
            return true;
    return false;
}

static void judge_fabric(struct fleet *fleet)
{
    const struct net_lockstep *lockstep = &fleet->result->net.lockstep;
    fleet->lockstep = figure_rate(&lockstep->rate);
    EACH(host, lockstep->hosts)
        add_to_lockstep(fleet, fleet_find(fleet, host));
    if (!lockstep->hosts.count)
        EACH(node, fleet->nodes)
            if (!was_left_out(fleet, node))
                add_to_lockstep(fleet, node);
    double line = SHARED_LIMIT * fleet->lockstep_slowest_nic;
    enum side side = interval_side(figure_interval(&lockstep->rate), line);
    fleet->fabric_limited = side == SIDE_PAST;
    fleet->fabric_unsteady = side == SIDE_DOUBTFUL && fleet->lockstep < line;
}

void fleet_rate_net(struct fleet *fleet, double floor)
{
    find_capacities(fleet);
    hold_to_link_speeds(fleet);
    pair_up_two(fleet);
    find_slow(fleet, WAY_TX, floor);
    find_slow(fleet, WAY_RX, floor);
    excuse_held_back(fleet);
    share_out_blame(fleet);
    spare_doubtful(fleet, floor);
    judge_fabric(fleet);
}
