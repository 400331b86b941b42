/* Bonds, and each tested interface against the speed of its link. */
#include <math.h>
#include <string.h>

#include "core/units.h"
#include "report/judge/fleet.h"
#include "report/judge/hardware/bus_link.h"
#include "report/judge/hardware/checks.h"

#define FAR_BELOW_SHARE 0.7      /* headers alone cost 6% */
#define IDLE_SHARE 0.02          /* acknowledgements and LACP's own frames stay under this */
#define ENOUGH_TRAFFIC_BYTES 1e8 /* less may be no more than a host's background traffic */
#define SMALL_SLOT_SHARE 0.9     /* TCP gets little more than this out of a port anyway */

static double speed_of(const struct part *nic)
{
    return nic->nic->speed_bytes_per_second;
}

/* The first network whose test crossed this interface, or NETWORK_COUNT. */
static enum network network_over(const struct part *nic, const char *name)
{
    enum network network = 0;
    while (network < NETWORK_COUNT && !part_nic_uses(part_tested_nic(nic, network), name))
        network++;
    return network;
}

/* Over the whole run if that was watched, since one window's few streams can miss a member. */
static double carried(const struct part *bond, const struct bond_member *member, enum way way)
{
    const struct part *port = part_sibling(bond, PART_NIC, member->name);
    if (port && nic_counters_present(&bond->nic->rose))
        return (double)(way == WAY_TX ? port->nic->rose.tx_bytes : port->nic->rose.rx_bytes);
    EACH(tested, part_net_node(bond, network_over(bond, bond->name))->members)
        if (text_equal(tested->interface, member->name))
            return (double)(way == WAY_TX ? tested->tx_bytes : tested->rx_bytes);
    return 0;
}

static bool was_idle(const struct part *bond, const struct bond_member *member, enum way way)
{
    double total = 0;
    EACH(other, bond->nic->bond.members)
        total += carried(bond, other, way);
    return total >= ENOUGH_TRAFFIC_BYTES && carried(bond, member, way) < total * IDLE_SHARE;
}

static struct finding *blame_member(const struct part *bond, const struct bond_member *member,
                                    const char *fault)
{
    struct finding *finding = part_blame(bond, FINDING_BOND_DEGRADED, "its member %s %s",
                                         member->name ? member->name : "?", fault);
    const struct part *port = part_sibling(bond, PART_NIC, member->name);
    if (port)
        part_identify(port, finding);
    return finding;
}

/* Only teamd knows a team's mode, so a team may have one. */
static bool has_standby(const struct inventory_nic *nic)
{
    return text_equal(nic->bond.mode, "active-backup") || text_equal(nic->kind, "team");
}

static void check_idle(const struct part *part, const struct bond_member *member)
{
    const struct bond *bond = &part->nic->bond;
    if (has_standby(part->nic) || network_over(part, part->name) == NETWORK_COUNT)
        return;
    /* In the two balancing modes that need no help from the switch, it sends to one member. */
    bool one_receives =
        text_equal(bond->mode, "balance-tlb") || text_equal(bond->mode, "balance-alb");
    struct finding *finding = NULL;
    if (was_idle(part, member, WAY_TX)) {
        finding = blame_member(part, member, "sent almost nothing during the test");
        finding->remedy = "Hash on ports too: set xmit_hash_policy to layer3+4, here and on the "
                          "switch. With few hosts, more --streams also spread better.";
    } else if (!one_receives && was_idle(part, member, WAY_RX)) {
        finding = blame_member(part, member, "received almost nothing during the test");
        finding->remedy =
            "Have the switch's port channel hash on TCP ports, not only on addresses.";
    }
    if (finding)
        finding_add_evidence(finding, "the bond's mode is %s and its hash policy is %s",
                             bond->mode ? bond->mode : "",
                             bond->hash_policy ? bond->hash_policy : "unknown");
}

static void check_bond(const struct part *part, const struct bond *bond)
{
    double fastest = 0;
    EACH(member, bond->members)
        fastest = fmax(fastest, member->speed_bytes_per_second);
    EACH(member, bond->members) {
        double speed = member->speed_bytes_per_second;
        bool apart = HAS(member, aggregator) && HAS(bond, aggregator) &&
                     member->aggregator != bond->aggregator;
        if (IS_FALSE(member, up)) /* just as real on emulated hardware */
            blame_member(part, member, "is down")->severity = SEVERITY_WARN;
        else if (speed > 0 && speed < fastest)
            blame_member(part, member,
                         arena_printf("runs at %s, and another at %s", units_bit_rate(speed).text,
                                      units_bit_rate(fastest).text))
                ->remedy = "Check its cable, its optics and the speed set on its switch port.";
        else if (text_equal(bond->mode, "802.3ad") && (apart || IS_FALSE(member, active)))
            blame_member(part, member, "is idle, outside the active LACP group")->remedy =
                "Put all of the bond's switch ports in one LACP port channel.";
        else
            check_idle(part, member);
    }
}

/* Where no member is known to be the active one, the first that is up stands for it. */
static const struct bond_member *active_member(const struct bond *bond)
{
    EACH(member, bond->members)
        if (!IS_FALSE(member, active) && !IS_FALSE(member, up))
            return member;
    return NULL;
}

static bool carries_traffic(const struct part *port)
{
    EACH(nic, port->machine->nics)
        EACH(member, nic->bond.members)
            if (has_standby(nic) && text_equal(member->name, port->name) &&
                member != active_member(&nic->bond))
                return false;
    return port->real && !IS_FALSE(port->nic, up) && speed_of(port) > 0;
}

/* A card's ports are functions of one PCI device: 0000:f1:00.0 and 0000:f1:00.1. */
static bool on_one_card(const char *address, const char *other)
{
    return address && other && strncmp(address, other, strcspn(address, ".") + 1) == 0;
}

struct card_load {
    double speed;
    size_t ports;
    const struct part *first; /* which the finding is about */
};

/* What can cross a port's PCIe link at once. A standby is held against it by itself. */
static struct card_load card_load_of(const struct part *port)
{
    if (!port->nic->controller.address || !carries_traffic(port))
        return (struct card_load){speed_of(port), 1, port};
    struct card_load load = {0};
    AUTO_MAP struct map functions = {0}; /* InfiniBand's partitions repeat their port's */
    EACH(nic, port->machine->nics) {
        const struct part *other = part_sibling(port, PART_NIC, nic->name);
        if (!other || !on_one_card(port->nic->controller.address, nic->controller.address) ||
            !carries_traffic(other) || !map_add(&functions, nic->controller.address, NULL))
            continue;
        load.speed += speed_of(other);
        if (load.ports++ == 0)
            load.first = other;
    }
    return load;
}

static void check_adapter(const struct part *part)
{
    if (text_equal(part->nic->duplex, "half"))
        part_blame(part, FINDING_HALF_DUPLEX, "its link is half duplex");
    const struct bus_link *link = NULL;
    double bus = link_rate_of(part, &link);
    if (bus <= 0)
        return;
    struct card_load load = card_load_of(part);
    if (bus >= load.speed * SMALL_SLOT_SHARE)
        return;
    const char *whose =
        load.ports > 1 ? arena_printf("its card's %zu ports'", load.ports) : "the port's";
    const char *sentence =
        arena_printf("its PCIe link can carry at most %s of %s %s", units_bit_rate(bus).text, whose,
                     units_bit_rate(load.speed).text);
    PUSH(part->first->causes, sentence);
    /* A link that trained down has its own finding. This one is for a slot that is too small. */
    const struct link_lanes *now = link_lanes_in_use(link);
    const struct link_lanes *port = &link->port_max, *device = &link->device_max;
    bool narrow = now->width < port->width && now->width < device->width;
    bool slow = now == &link->under_load &&
                now->lane_gigabits < fmin(port->lane_gigabits, device->lane_gigabits);
    if (part == load.first && link_lanes_present(port) && !narrow && !slow)
        part_report(part, FINDING_PCIE_SLOT, "%s", sentence);
}

/* Of the tested interfaces. No host can outrun the best link of the others, so none passes this. */
static double second_fastest_link(const struct part_index *index, enum network network)
{
    double first = 0, second = 0;
    EACH(node, index->result->networks[network].nodes) {
        const struct part *nic = map_get(&index->by_name[PART_NIC], node->host, node->interface);
        double speed = nic && nic->real && speed_of(nic) > 0 ? speed_of(nic) : INFINITY;
        second = fmax(second, fmin(first, speed));
        first = fmax(first, speed);
    }
    return second > 0 ? second : INFINITY;
}

static void check_figure(const struct part *nic, enum network network, enum way way,
                         double others_speed)
{
    const struct figure *figure = &part_net_node(nic, network)->way[way];
    double speed = speed_of(nic), rate = figure_mean(figure);
    const char *verb = way == WAY_TX ? "sent" : "received";
    struct finding *finding;
    if (rate > speed * ABOVE_NIC_SHARE) {
        finding =
            part_report(nic, FINDING_ABOVE_LINK_SPEED, "it %s more than its %s link can carry",
                        verb, units_bit_rate(speed).text);
        finding->remedy = "Do not rely on this figure: some bytes took another way. Check the "
                          "routes, and that the hosts are separate machines.";
    } else if (rate > 0 && rate < fmin(speed, others_speed) * FAR_BELOW_SHARE) {
        finding =
            part_report(nic, FINDING_UNDER_LINK_SPEED, "it %s far less than its %s link can carry",
                        verb, units_bit_rate(speed).text);
    } else {
        return;
    }
    finding->direction = way_keys[way];
    if (net_section_present(&nic->index->result->client_net))
        finding_set_network(finding, network);
    finding_add_evidence(finding, "it measured %s, %.0f%% of the link", units_bit_rate(rate).text,
                         100 * rate / speed);
    if (figure->cpu_bound_host)
        finding_add_evidence(finding, "the probe itself ran out of CPU");
}

/* A merged result leaves the options of a measurement with its run. */
static bool chosen_by_user(const struct part *tested)
{
    const struct result *result = tested->index->result;
    uint64_t run = part_net_node(tested, NETWORK_DATA)->run;
    if (run && run <= result->runs.count)
        result = result->runs.items[run - 1]->rest;
    return result_options(result).net.data_net != NULL;
}

/* Looks for a faster interface that shares no adapter with a tested one. */
static void check_choice(const struct part *tested)
{
    const struct part *best = tested;
    EACH(record, tested->machine->nics) {
        const struct part *nic = part_sibling(tested, PART_NIC, record->name);
        const char *adapter = record->ports.count ? record->ports.items[0] : record->name;
        if (nic && nic->real && speed_of(nic) > speed_of(best) && !IS_FALSE(record, up) &&
            network_over(tested, adapter) == NETWORK_COUNT)
            best = nic;
    }
    if (best == tested)
        return;
    struct finding *finding = part_blame(
        tested, FINDING_FASTER_INTERFACE,
        "the test used this %s interface, while %s (%s) sat unused",
        units_bit_rate(speed_of(tested)).text, best->name, units_bit_rate(speed_of(best)).text);
    if (chosen_by_user(tested))
        finding->severity = SEVERITY_INFO;
}

void hardware_check_nics(struct part_index *index)
{
    const double others_speed[NETWORK_COUNT] = {second_fastest_link(index, NETWORK_DATA),
                                                second_fastest_link(index, NETWORK_CLIENT)};
    EACH(part, index->parts) {
        if (!part->nic)
            continue;
        check_bond(part, &part->nic->bond);
        if (part->real && !IS_FALSE(part->nic, up))
            check_adapter(part);
        if (!part->real || speed_of(part) <= 0)
            continue;
        for (enum network network = 0; network < NETWORK_COUNT; network++)
            for (enum way way = 0; part == part_tested_nic(part, network) && way < WAY_COUNT; way++)
                check_figure(part, network, way, others_speed[network]);
        if (part == part_tested_nic(part, NETWORK_DATA))
            check_choice(part);
    }
}
