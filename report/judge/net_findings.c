/* slow-nic, slow-link and fabric; or `unsteady`, where a figure is too doubtful for them. */
#include <math.h>

#include "core/units.h"
#include "report/judge/analysis.h"
#include "report/judge/reproduce.h"

/* Enough to show which racks a thin uplink divides, and few enough to read. */
#define MOST_LINKS_AS_EVIDENCE 4
/*
 * A mesh that one pair paces gives each node that pair's rate times its partners, less what
 * waiting in lock-step costs. Under this share of that, something else holds it back as well.
 */
#define PACED_BY_PAIR_SHARE 0.6

/* The two nodes best able to take part in a test: one of them is not the node being tested. */
struct partners {
    const struct fleet_node *best, *second;
};

static struct partners find_partners(const struct fleet *fleet, enum way way)
{
    struct partners partners = {0};
    EACH(node, fleet->nodes) {
        double rate = node->nic[way].rate;
        if (rate > (partners.best ? partners.best->nic[way].rate : 0))
            partners = (struct partners){node, partners.best};
        else if (rate > (partners.second ? partners.second->nic[way].rate : 0))
            partners.second = node;
    }
    return partners;
}

static void doubt_if_cpu_bound(struct finding *finding, const struct figure *figure)
{
    if (figure->cpu_bound_host)
        finding_add_evidence(finding,
                             "a thread on %s ran out of CPU, so the limit may not be the network's",
                             figure->cpu_bound_host);
}

/* A fault that the probe found on this host or pair. `peer` is NULL to ask of the host alone. */
static bool has_fault(const struct analysis *analysis, enum finding_code code, const char *host,
                      const char *peer)
{
    EACH(finding, analysis->result->findings) {
        if (!finding_is(finding, code) || !finding->host || finding->set_aside ||
            finding_network(finding) != analysis->fleet.network)
            continue;
        if (text_equal(finding->host, host) && (!finding->peer || text_equal(finding->peer, peer)))
            return true;
    }
    return false;
}

/* What loses packets is slow for that reason, which has a finding already. */
static bool is_lossy(const struct analysis *analysis, const char *host, const char *peer)
{
    return has_fault(analysis, FINDING_PACKET_LOSS, host, peer) ||
           has_fault(analysis, FINDING_FLAPPING, host, peer);
}

static bool link_is_explained(const struct analysis *analysis, const struct fleet_link *link)
{
    const char *from = link->from->host, *to = link->to->host;
    return is_lossy(analysis, from, to) || is_lossy(analysis, to, from) ||
           has_fault(analysis, FINDING_DELAYED, from, NULL) ||
           has_fault(analysis, FINDING_DELAYED, to, NULL);
}

/* `what` begins the sentence. Gives NULL where our CPU ran out, since `cpu-bound` says so. */
static struct finding *report_unsteady(const struct analysis *analysis, const char *host,
                                       const struct figure *figure, const char *what)
{
    if (figure->cpu_bound)
        return NULL;
    struct interval interval = figure_interval(figure);
    const char *why = arena_printf("its rate would not settle, and lies between %s and %s",
                                   units_rate(interval.low).text, units_rate(interval.high).text);
    const char *remedy = "Stop other work on the hosts and the network, and measure again with a "
                         "longer --duration.";
    if (figure->contended) {
        why = "the interface's counters moved more than the test's bytes";
        remedy = "Stop the other traffic, which `ss -ti` or iftop can find, and run again.";
    }
    struct finding *finding =
        analysis_finding(analysis, FINDING_UNSTEADY, host, NULL, "%s, but %s", what, why);
    finding->remedy = remedy;
    return finding;
}

static void report_unsteady_nic(const struct analysis *analysis, const struct fleet_node *node,
                                enum way way)
{
    const struct nic_rating *nic = &node->nic[way];
    struct finding *finding = report_unsteady(
        analysis, node->host, &node->net->way[way],
        arena_printf("%s %s, against its peers' %s", way == WAY_TX ? "sends" : "receives",
                     units_rate(nic->rate).text, units_rate(nic->peers.median).text));
    if (!finding)
        return;
    finding->direction = way_keys[way];
    finding->interface = node->net->interface;
}

static const struct fleet_node *find_slowest(const struct fleet *fleet)
{
    const struct fleet_node *slowest = NULL;
    double least = INFINITY;
    EACH(node, fleet->nodes) {
        for (enum way way = 0; way < WAY_COUNT; way++) {
            if (node->nic[way].slow && node->nic[way].rate < least) {
                least = node->nic[way].rate;
                slowest = node;
            }
        }
    }
    return slowest;
}

static void report_dead_nic(const struct analysis *analysis, const struct fleet_node *node,
                            enum way way)
{
    struct finding *finding = analysis_finding(analysis, FINDING_SLOW_NIC, node->host, NULL,
                                               "%s no bytes", way == WAY_TX ? "sent" : "received");
    finding->direction = way_keys[way];
    finding->remedy = "Check its link, and measure again with `hwceil net`.";
}

static void report_slow_nic(const struct analysis *analysis, const struct fleet_node *node,
                            enum way way, const struct partners *partners, bool slowest)
{
    const struct nic_rating *nic = &node->nic[way];
    const struct fleet_node *other = nic->either ? nic->only_partner : NULL;
    /* One finding covers both ends, and it is the sender's. */
    if (!nic->slow || (other && way == WAY_RX && other->nic[WAY_TX].either))
        return;
    static const char *const verbs[] = {"sends", "receives"}, *const ends[] = {"sending",
                                                                               "receiving"};
    struct finding *finding = analysis_finding(analysis, FINDING_SLOW_NIC, node->host, NULL,
                                               "%s %s", verbs[way], describe_lag(&nic->peers));
    /*
     * In a free-running mesh a slow node drags its peers down too. Only the slowest node fails, and
     * only when it lags by twice the tolerance.
     */
    double floor = analysis->settings.floor;
    if (nic->duplex && !(slowest && peers_lags(&nic->peers, floor * floor)))
        finding->severity = SEVERITY_WARN;
    if (peers_only_warn(&nic->peers, &(struct sides){.confirmed = nic->retested}))
        finding->severity = SEVERITY_WARN;
    finding->direction = way_keys[way];
    finding->interface = node->net->interface;
    const struct fleet_node *server = partners->best != node ? partners->best : partners->second;
    if (other) {
        server = other;
        finding->peer = other->host;
        finding->message =
            arena_printf("%s; it was measured against %s only, so it could be either its own %s "
                         "or that node's %s",
                         finding->message, other->host, ends[way], ends[!way]);
        finding->remedy =
            arena_printf("Add a third node to tell which end it is. %s", finding->remedy);
    }
    if (nic->duplex)
        finding_add_evidence(finding, "all nodes sent at once, which can blame the wrong node or "
                                      "direction; `hwceil net` measures each one way");
    if (nic->retested)
        finding_add_evidence(finding, "it was as slow when measured again");
    doubt_if_cpu_bound(finding, &node->net->way[way]);
    reproduce_link(finding, server, way);
}

/* Where the interface is known, the checks of the hardware say this, and name the adapter. */
static void report_above_link(const struct analysis *analysis, const struct fleet_node *node,
                              enum way way)
{
    const struct nic_rating *nic = &node->nic[way];
    if (nic->claimed <= 0 || node->net->interface)
        return;
    struct finding *finding = analysis_finding(
        analysis, FINDING_ABOVE_LINK_SPEED, node->host, NULL,
        "it %s %s, more than its fastest link can carry, so it counts as that link's %s",
        way == WAY_TX ? "sent" : "received", units_bit_rate(nic->claimed).text,
        units_bit_rate(nic->rate).text);
    finding->direction = way_keys[way];
    finding->remedy = "Do not rely on this figure: the tool counted bytes that were still in "
                      "buffers, or that took another way. Measure with `hwceil net`.";
}

static double ends_allow(const struct fleet_link *link)
{
    return fmin(link->from->nic[WAY_TX].rate, link->to->nic[WAY_RX].rate);
}

static bool link_is_slow(const struct analysis *analysis, const struct fleet_link *link)
{
    double line = analysis->settings.floor * ends_allow(link);
    return interval_side(figure_interval(&link->record->rate), line) == SIDE_PAST;
}

static void report_slow_link(const struct analysis *analysis, const struct fleet_link *link,
                             bool holds_mesh)
{
    struct finding *finding = analysis_finding(
        analysis, FINDING_SLOW_LINK, link->from->host, NULL,
        "the link to %s carries %s, %.0f%% below the %s that both ends reach with others",
        link->to->host, units_rate(link->rate).text, 100 * (1 - link->rate / ends_allow(link)),
        units_rate(ends_allow(link)).text);
    finding->peer = link->to->host;
    if (link->record->retransmits)
        finding_add_evidence(finding, "%.0f segments were sent again",
                             (double)link->record->retransmits);
    doubt_if_cpu_bound(finding, &link->record->rate);
    if (holds_mesh)
        finding_add_evidence(finding, "it holds the lock-step mesh to %s a node",
                             units_rate(analysis->fleet.lockstep).text);
    reproduce_link(finding, link->to, WAY_TX);
}

static const char remedy_capped[] =
    "Look for a bond or a switch that hashes on addresses alone (use layer3+4), or a limit for "
    "each flow (raise --streams).";

/* Hosts are faster with several peers at once than with any one, so no pair stands out. */
static bool every_pair_is_capped(const struct analysis *analysis)
{
    const struct fleet *fleet = &analysis->fleet;
    EACH(link, fleet->links)
        if (!link_is_slow(analysis, link))
            return false;
    return fleet->links.count > fleet->nodes.count;
}

static void report_capped_pairs(const struct analysis *analysis)
{
    const struct fleet_link *best = analysis->fleet.links.items[0];
    EACH(link, analysis->fleet.links)
        if (link->rate > best->rate)
            best = link;
    struct finding *finding = analysis_finding(
        analysis, FINDING_SLOW_LINK, NULL, NULL,
        "no pair carries more than %s, while hosts reach %s with several peers at once",
        units_rate(best->rate).text, units_rate(ends_allow(best)).text);
    finding->remedy = remedy_capped;
}

static void report_fabric(const struct analysis *analysis)
{
    const struct fleet *fleet = &analysis->fleet;
    struct finding *finding = analysis_finding(
        analysis, FINDING_FABRIC, NULL, NULL,
        "when all nodes send to each other evenly, each gets %s, %.0f%% of the %s of the slowest "
        "NIC",
        units_rate(fleet->lockstep).text, 100 * fleet->lockstep / fleet->lockstep_slowest_nic,
        units_rate(fleet->lockstep_slowest_nic).text);
    EACH(link, fleet->links)
        if (link_is_slow(analysis, link) && finding->evidence.count < MOST_LINKS_AS_EVIDENCE)
            finding_add_evidence(finding, "%s to %s carries %s", link->from->host, link->to->host,
                                 units_rate(link->rate).text);
    doubt_if_cpu_bound(finding, &fleet->result->net.lockstep.rate);
    if (every_pair_is_capped(analysis))
        finding->remedy = remedy_capped;
}

/* The slowest link, if all slow links are between the same two nodes. */
static const struct fleet_link *only_slow_pair(const struct analysis *analysis)
{
    const struct fleet_link *only = NULL;
    EACH(link, analysis->fleet.links) {
        if (!link_is_slow(analysis, link))
            continue;
        if (only && (only->from != link->to || only->to != link->from))
            return NULL;
        if (!only || link->rate < only->rate)
            only = link;
    }
    return only;
}

static void report_paths(const struct analysis *analysis)
{
    const struct fleet *fleet = &analysis->fleet;
    /*
     * In lock-step every pair runs at the pace of the slowest. One pair that is slow by itself
     * explains a mesh at about that pace; slow links between many pairs are the fabric's doing.
     */
    const struct fleet_link *pair = fleet->fabric_limited ? only_slow_pair(analysis) : NULL;
    bool pair_explains = pair && fleet->lockstep > PACED_BY_PAIR_SHARE * pair->rate *
                                                       (double)(fleet->lockstep_nodes - 1);
    if (fleet->fabric_limited && !pair_explains)
        report_fabric(analysis);
    else if (every_pair_is_capped(analysis))
        report_capped_pairs(analysis);
    else
        EACH(link, fleet->links)
            if (link_is_slow(analysis, link) && !link->record->unconfirmed &&
                !link_is_explained(analysis, link))
                report_slow_link(analysis, link, pair_explains);
}

/* A link is in doubt only if it was measured again, and nothing that is known explains it. */
static void report_unsteady_paths(const struct analysis *analysis)
{
    const struct fleet *fleet = &analysis->fleet;
    if (fleet->fabric_unsteady)
        report_unsteady(analysis, NULL, &fleet->result->net.lockstep.rate,
                        arena_printf("the lock-step mesh gets only %s a node",
                                     units_rate(fleet->lockstep).text));
    EACH(link, fleet->links) {
        if (link->rate >= analysis->settings.floor * ends_allow(link) ||
            !link->record->rate.retested || link_is_slow(analysis, link) ||
            link->from->nic[WAY_TX].unsteady || link->to->nic[WAY_RX].unsteady ||
            link_is_explained(analysis, link))
            continue;
        struct finding *finding =
            report_unsteady(analysis, link->from->host, &link->record->rate,
                            arena_printf("the link to %s carries only %s", link->to->host,
                                         units_rate(link->rate).text));
        if (finding)
            finding->peer = link->to->host;
    }
}

/* Figures from other tools often name a host by its address, and would be dropped in silence. */
static void note_unmatched(const struct analysis *analysis)
{
    const struct fleet_node *stranger = NULL;
    EACH(node, analysis->fleet.nodes) {
        if (!fleet_on_network(node))
            continue;
        if (node->stores)
            return;
        if (!stranger)
            stranger = node;
    }
    if (stranger && analysis->fleet.stores && analysis->settings.nic <= 0)
        analysis_finding(analysis, FINDING_NOT_MEASURED, stranger->host, NULL,
                         "has network figures but no drives, and no host has both, so the "
                         "ceiling leaves the network out")
            ->remedy = "Use the same host names in every file, or give --nic.";
}

static void report_network(const struct analysis *analysis)
{
    const struct finding_list *findings = &analysis->result->findings;
    size_t first = findings->count;
    const struct partners partners[] = {[WAY_TX] = find_partners(&analysis->fleet, WAY_RX),
                                        [WAY_RX] = find_partners(&analysis->fleet, WAY_TX)};
    const struct fleet_node *slowest = find_slowest(&analysis->fleet);
    EACH(node, analysis->fleet.nodes) {
        for (enum way way = 0; way < WAY_COUNT; way++) {
            const struct nic_rating *nic = &node->nic[way];
            if (figure_moved_nothing(&node->net->way[way]) && !result_unfinished(analysis->result))
                report_dead_nic(analysis, node, way);
            else if ((nic->slow || nic->unsteady) && is_lossy(analysis, node->host, NULL))
                continue;
            else if (nic->unsteady)
                report_unsteady_nic(analysis, node, way);
            else
                report_slow_nic(analysis, node, way, &partners[way], node == slowest);
            report_above_link(analysis, node, way);
        }
    }
    report_paths(analysis);
    report_unsteady_paths(analysis);
    for (size_t i = first; analysis->client_fleet.result && i < findings->count; i++)
        finding_set_network(findings->items[i], analysis->fleet.network);
}

void net_findings_derive(const struct analysis *analysis)
{
    report_network(analysis);
    note_unmatched(analysis);
    if (!analysis->client_fleet.result)
        return;
    struct analysis of_clients = *analysis;
    of_clients.fleet = analysis->client_fleet;
    report_network(&of_clients);
}
