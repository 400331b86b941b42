/* Bonds, and each tested interface against the speed of its link. */
#include <math.h>

#include "core/units.h"
#include "report/hardware/checks.h"

#define FAR_BELOW_SHARE 0.7 /* headers alone cost 6% */
#define ABOVE_LINK_SHARE 1.02
#define IDLE_SHARE 0.02
#define ENOUGH_TRAFFIC_BYTES 1e8
#define SMALL_SLOT_SHARE 0.9

static double speed_of(const json_t *record)
{
    return doc_real(record, "speed_bytes_per_second", 0);
}

static bool is_false(const json_t *record, const char *key)
{
    return json_is_false(doc_get(record, key));
}

/* Over the whole run if that was watched, since one window's few streams can miss a member. */
static double carried(const struct parts *parts, const struct part *bond, const char *name,
                      const char *key)
{
    const struct part *port = parts_find(parts, PART_NIC, bond->host, name);
    if (port && doc_get(bond->record, "rose"))
        return doc_real(doc_get(port->record, "rose"), key, 0);
    DOC_EACH(member, doc_get(doc_get(parts->tested, bond->host), "members"))
        if (text_equal(doc_str(member, "interface", NULL), name))
            return doc_real(member, key, 0);
    return 0;
}

static json_t *report_member(struct parts *parts, const struct part *bond, const json_t *member,
                             const char *remedy, const char *fault)
{
    const char *name = doc_str(member, "name", "?");
    json_t *finding = parts_report(parts, bond, SEVERITY_WARN, "bond-degraded", remedy,
                                   "its member %s %s", name, fault);
    const struct part *port = parts_find(parts, PART_NIC, bond->host, name);
    if (port)
        part_identify(port, port->record, finding);
    return parts_blame(parts, bond, finding);
}

struct bond_totals {
    double fastest, tx_bytes, rx_bytes;
    int64_t aggregator;
};

static void check_idle(struct parts *parts, const struct part *part, const json_t *member,
                       const struct bond_totals *totals)
{
    const json_t *bond = doc_get(part->record, "bond");
    const char *mode = doc_str(bond, "mode", ""), *name = doc_str(member, "name", "");
    const char *policy = doc_str(bond, "hash_policy", "unknown");
    if (text_equal(mode, "active-backup") ||
        !parts_nic_uses(parts, parts_tested_nic(parts, part->host), part->name))
        return;
    bool sent_none = totals->tx_bytes >= ENOUGH_TRAFFIC_BYTES &&
                     carried(parts, part, name, "tx_bytes") < totals->tx_bytes * IDLE_SHARE;
    /* In the two balancing modes that need no help from the switch, it sends to one member. */
    bool received_none = totals->rx_bytes >= ENOUGH_TRAFFIC_BYTES &&
                         !text_equal(mode, "balance-tlb") && !text_equal(mode, "balance-alb") &&
                         carried(parts, part, name, "rx_bytes") < totals->rx_bytes * IDLE_SHARE;
    if (!sent_none && !received_none)
        return;
    json_t *finding = report_member(
        parts, part, member,
        sent_none ? "Hash on ports too: set xmit_hash_policy to layer3+4, here and on the switch. "
                    "With few hosts, more --streams also spread better."
                  : "Have the switch's port channel hash on TCP ports, not only on addresses.",
        sent_none ? "sent almost nothing during the test"
                  : "received almost nothing during the test");
    findings_add_evidence(finding, "the bond's mode is %s and its hash policy is %s", mode, policy);
}

static void check_bond(struct parts *parts, const struct part *part)
{
    const json_t *bond = doc_get(part->record, "bond"), *members = doc_get(bond, "members");
    struct bond_totals totals = {.aggregator = doc_int(bond, "aggregator", -1)};
    DOC_EACH(member, members) {
        const char *name = doc_str(member, "name", "");
        totals.fastest = fmax(totals.fastest, speed_of(member));
        totals.tx_bytes += carried(parts, part, name, "tx_bytes");
        totals.rx_bytes += carried(parts, part, name, "rx_bytes");
    }
    bool lacp = text_equal(doc_str(bond, "mode", NULL), "802.3ad");
    DOC_EACH(member, members) {
        int64_t aggregator = doc_int(member, "aggregator", -1);
        bool apart = aggregator >= 0 && totals.aggregator >= 0 && aggregator != totals.aggregator;
        if (is_false(member, "up")) {
            struct part certain = part_for_certain(part);
            report_member(parts, &certain, member,
                          "Check its cable, its optics and its switch port.", "is down");
        } else if (speed_of(member) > 0 && speed_of(member) < totals.fastest) {
            AUTO_FREE char *fault =
                xasprintf("runs at %s, and another at %s", units_bit_rate(speed_of(member)).text,
                          units_bit_rate(totals.fastest).text);
            report_member(parts, part, member,
                          "Check its cable, its optics and the speed set on its switch port.",
                          fault);
        } else if (lacp && (apart || is_false(member, "active"))) {
            report_member(parts, part, member,
                          "Put all of the bond's switch ports in one LACP port channel.",
                          "is idle, outside the active LACP group");
        } else {
            check_idle(parts, part, member, &totals);
        }
    }
}

static void check_adapter(struct parts *parts, const struct part *part)
{
    if (!part->real || is_false(part->record, "up"))
        return;
    if (text_equal(doc_str(part->record, "duplex", NULL), "half"))
        parts_blame(parts, part,
                    parts_report(parts, part, SEVERITY_WARN, "half-duplex",
                                 "Set both ends of the link to negotiate, and check the cable.",
                                 "its link is half duplex"));
    const json_t *link = NULL;
    double bus = hardware_link_rate(part->record, &link), speed = speed_of(part->record);
    if (bus <= 0 || bus >= speed * SMALL_SLOT_SHARE)
        return;
    AUTO_FREE char *sentence = xasprintf("its PCIe link can carry at most %s of the port's %s",
                                         units_bit_rate(bus).text, units_bit_rate(speed).text);
    parts_add_cause(parts, part, sentence);
    /* A link that trained down has its own finding. This one is for a slot that is too small. */
    const json_t *port = doc_get(link, "port_max");
    const json_t *now = doc_get(link, "under_load") ? doc_get(link, "under_load") : link;
    double best =
        fmin(doc_real(port, "width", 0), doc_real(doc_get(link, "device_max"), "width", 0));
    if (port && doc_real(now, "width", 0) >= best &&
        (now == link || doc_real(now, "lane_gigabits", 0) >=
                            fmin(doc_real(port, "lane_gigabits", 0),
                                 doc_real(doc_get(link, "device_max"), "lane_gigabits", 0))))
        parts_report(parts, part, SEVERITY_WARN, "pcie-slot",
                     "Move the adapter to a wider or faster slot.", "%s", sentence);
}

/* The two fastest links among the tested interfaces: no host can outrun the best of the others. */
struct fastest {
    double first, second;
};

static struct fastest find_fastest(const struct parts *parts)
{
    struct fastest fastest = {0};
    const char *host;
    json_t *node;
    json_object_foreach(parts->tested, host, node) {
        const struct part *nic = parts_tested_nic(parts, host);
        double speed =
            nic && nic->real && speed_of(nic->record) > 0 ? speed_of(nic->record) : INFINITY;
        fastest.second = fmax(fastest.second, fmin(fastest.first, speed));
        fastest.first = fmax(fastest.first, speed);
    }
    return fastest;
}

static void check_figure(struct parts *parts, const struct part *nic, const char *direction,
                         struct fastest fastest)
{
    double speed = speed_of(nic->record);
    double rate = doc_rate_of(doc_get(parts->tested, nic->host), direction);
    double others = speed >= fastest.first ? fastest.second : fastest.first;
    const char *verb = text_equal(direction, "tx") ? "sent" : "received";
    json_t *finding = NULL;
    if (rate > speed * ABOVE_LINK_SHARE)
        finding =
            parts_report(parts, nic, SEVERITY_WARN, "above-link-speed",
                         "Do not rely on this figure: some bytes took another way. Check the "
                         "routes, and that the hosts are separate machines.",
                         "it %s more than its %s link can carry", verb, units_bit_rate(speed).text);
    else if (rate > 0 && rate < fmin(speed, others > 0 ? others : speed) * FAR_BELOW_SHARE)
        finding = parts_report(parts, nic, SEVERITY_WARN, "under-link-speed",
                               "Check the adapter's PCIe slot, the MTU, the switch port's errors "
                               "and the spread of interrupts, and try more --streams.",
                               "it %s far less than its %s link can carry", verb,
                               units_bit_rate(speed).text);
    if (!finding)
        return;
    doc_set_str(finding, "direction", direction);
    findings_add_evidence(finding, "it measured %s, %.0f%% of the link", units_bit_rate(rate).text,
                          100 * rate / speed);
    if (doc_get(doc_get(doc_get(parts->tested, nic->host), direction), "cpu_bound_host"))
        findings_add_evidence(finding, "the probe itself ran out of CPU");
}

/* The fastest interface of the host that shares no adapter with the tested one. */
static const struct part *find_faster(const struct parts *parts, const struct part *tested)
{
    const struct part *best = tested;
    DOC_EACH(record, doc_get(tested->machine, "nics")) {
        if (speed_of(record) <= speed_of(best->record) || is_false(record, "up"))
            continue;
        const struct part *nic =
            parts_find(parts, PART_NIC, tested->host, doc_str(record, "name", NULL));
        const char *port = json_string_value(json_array_get(doc_get(record, "ports"), 0));
        if (nic && nic->real && !parts_nic_uses(parts, tested, port ? port : nic->name))
            best = nic;
    }
    return best == tested ? NULL : best;
}

static void check_choice(struct parts *parts, const struct part *tested)
{
    const struct part *faster = find_faster(parts, tested);
    if (!faster)
        return;
    bool chosen = doc_get(doc_get(parts->doc, "options"), "data_net") != NULL;
    json_t *finding =
        parts_report(parts, tested, chosen ? SEVERITY_INFO : SEVERITY_WARN, "faster-interface",
                     "If the faster network is the one for storage, measure it with --data-net.",
                     "the test used this %s interface, while %s (%s) sat unused",
                     units_bit_rate(speed_of(tested->record)).text, faster->name,
                     units_bit_rate(speed_of(faster->record)).text);
    parts_blame(parts, tested, finding);
}

void hardware_check_nics(struct parts *parts)
{
    struct fastest fastest = find_fastest(parts);
    for (size_t i = 0; i < parts->count; i++) {
        const struct part *part = &parts->items[i];
        if (part->kind != PART_NIC)
            continue;
        check_bond(parts, part);
        check_adapter(parts, part);
        if (!part->real || speed_of(part->record) <= 0 ||
            part != parts_tested_nic(parts, part->host))
            continue;
        check_figure(parts, part, "tx", fastest);
        check_figure(parts, part, "rx", fastest);
        check_choice(parts, part);
    }
}
