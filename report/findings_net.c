/* slow-nic, slow-link and fabric. */
#include <math.h>

#include "core/units.h"
#include "report/analysis.h"
#include "report/findings.h"
#include "report/reproduce.h"

#define MOST_LINKS_AS_EVIDENCE 4

/* The two nodes best able to take part in a test: one of them is not the node being tested. */
struct partners {
    const struct survey_node *best, *second;
};

static struct partners find_partners(const struct survey *survey, enum way way)
{
    struct partners partners = {0};
    SURVEY_EACH_NODE(node, survey) {
        double rate = node->nic[way].rate;
        if (rate > (partners.best ? partners.best->nic[way].rate : 0))
            partners = (struct partners){node, partners.best};
        else if (rate > (partners.second ? partners.second->nic[way].rate : 0))
            partners.second = node;
    }
    return partners;
}

static void doubt_if_cpu_bound(json_t *finding, const json_t *rate)
{
    const char *host = doc_str(rate, "cpu_bound_host", NULL);
    if (host)
        findings_add_evidence(
            finding, "a thread on %s ran out of CPU, so the limit may not be the network's", host);
}

/*
 * In a free-running mesh a slow node drags its peers down too. Only the slowest node fails, and
 * only when it lags by twice the tolerance.
 */
static enum severity severity_of(const struct analysis *analysis, const struct survey_node *node,
                                 enum way way, const struct survey_node *slowest)
{
    const struct nic_figures *nic = &node->nic[way];
    double floor = analysis->settings.floor;
    bool sure = !nic->duplex || (node == slowest && nic->rate < floor * floor * nic->peers.median);
    return sure ? SEVERITY_FAIL : SEVERITY_WARN;
}

static const struct survey_node *find_slowest(const struct survey *survey)
{
    const struct survey_node *slowest = NULL;
    double least = INFINITY;
    SURVEY_EACH_NODE(node, survey) {
        for (enum way way = 0; way < WAY_COUNT; way++) {
            if (node->nic[way].slow && node->nic[way].rate < least) {
                least = node->nic[way].rate;
                slowest = node;
            }
        }
    }
    return slowest;
}

static void report_dead_nic(json_t *doc, const struct survey_node *node, enum way way)
{
    json_t *finding = findings_add(doc, SEVERITY_FAIL, "slow-nic", node->host, NULL, "%s no bytes",
                                   way == WAY_TX ? "sent" : "received");
    doc_set_str(finding, "direction", way_keys[way]);
    doc_set_str(finding, "remedy", "Check its link, and measure again with `hwceil net`.");
}

static void report_slow_nic(json_t *doc, enum severity severity, const struct survey_node *node,
                            enum way way, const struct partners *partners)
{
    const struct nic_figures *nic = &node->nic[way];
    const struct survey_node *other = nic->either ? nic->only_partner : NULL;
    /* One finding covers both ends, and it is the sender's. */
    if (!nic->slow || (other && way == WAY_RX && other->nic[WAY_TX].either))
        return;
    static const char *const verbs[] = {"sends", "receives"}, *const ends[] = {"sending",
                                                                               "receiving"};
    AUTO_TEXT struct text message = {0};
    text_printf(&message, "%s ", verbs[way]);
    findings_describe_lag(&message, nic->rate, nic->peers.median, nic->peers.count);
    if (other)
        text_printf(&message,
                    "; it was measured against %s only, so it could be either its own %s "
                    "or that node's %s",
                    other->host, ends[way], ends[!way]);
    json_t *finding = findings_add(doc, severity, "slow-nic", node->host, NULL, "%s", message.data);
    doc_set_str(finding, "direction", way_keys[way]);
    doc_set_str(finding, "interface", doc_str(node->net, "interface", NULL));
    doc_set_str(finding, "peer", other ? other->host : NULL);
    if (nic->duplex)
        findings_add_evidence(finding, "all nodes sent at once, which can blame the wrong node or "
                                       "direction; `hwceil net` measures each one way");
    if (nic->retested)
        findings_add_evidence(finding, "it was as slow when measured again");
    doubt_if_cpu_bound(finding, doc_get(node->net, way_keys[way]));
    doc_set_format(finding, "remedy",
                   "%sCheck the cable or optic, the switch port, the negotiated speed, the NIC's "
                   "PCIe link and any traffic shaping.",
                   other ? "Add a third node to tell which end it is. " : "");
    reproduce_link(finding,
                   other                    ? other
                   : partners->best != node ? partners->best
                                            : partners->second,
                   way);
}

static double ends_allow(const struct survey_link *link)
{
    return fmin(link->from->nic[WAY_TX].rate, link->to->nic[WAY_RX].rate);
}

static bool link_is_slow(const struct analysis *analysis, const struct survey_link *link)
{
    return link->rate < analysis->settings.floor * ends_allow(link);
}

static void report_slow_link(const struct analysis *analysis, const struct survey_link *link,
                             bool holds_mesh)
{
    json_t *finding = findings_add(
        analysis->doc, SEVERITY_WARN, "slow-link", link->from->host, NULL,
        "the link to %s carries %s, %.0f%% below the %s that both ends reach with others",
        link->to->host, units_rate(link->rate).text, 100 * (1 - link->rate / ends_allow(link)),
        units_rate(ends_allow(link)).text);
    doc_set_str(finding, "peer", link->to->host);
    if (doc_real(link->record, "retransmits", 0) > 0)
        findings_add_evidence(finding, "%.0f segments were sent again",
                              doc_real(link->record, "retransmits", 0));
    doubt_if_cpu_bound(finding, link->record);
    if (holds_mesh)
        findings_add_evidence(finding, "it holds the lock-step mesh to %s a node",
                              units_rate(analysis->survey.lockstep).text);
    doc_set_str(finding, "remedy",
                "Follow the path between these two: a member of a bond or of an equal-cost route, "
                "an inter-switch link, or a rule that applies to this pair.");
    reproduce_link(finding, link->to, WAY_TX);
}

static const char remedy_capped[] =
    "Look for a bond or a switch that hashes on addresses alone (use layer3+4), or a limit for "
    "each flow (raise --streams).";

/* Hosts are faster with several peers at once than with any one, so no pair stands out. */
static bool every_pair_is_capped(const struct analysis *analysis)
{
    const struct survey *survey = &analysis->survey;
    for (size_t i = 0; i < survey->link_count; i++)
        if (!link_is_slow(analysis, &survey->links[i]))
            return false;
    return survey->link_count > survey->node_count;
}

static void report_capped_pairs(const struct analysis *analysis)
{
    const struct survey *survey = &analysis->survey;
    const struct survey_link *best = survey->links;
    for (size_t i = 1; i < survey->link_count; i++)
        best = survey->links[i].rate > best->rate ? &survey->links[i] : best;
    json_t *finding = findings_add(
        analysis->doc, SEVERITY_WARN, "slow-link", NULL, NULL,
        "no pair carries more than %s, while hosts reach %s with several peers at once",
        units_rate(best->rate).text, units_rate(ends_allow(best)).text);
    doc_set_str(finding, "remedy", remedy_capped);
}

static void report_fabric(const struct analysis *analysis)
{
    const struct survey *survey = &analysis->survey;
    json_t *finding = findings_add(
        analysis->doc, SEVERITY_WARN, "fabric", NULL, NULL,
        "when all nodes send to each other evenly, each gets %s, %.0f%% of the %s of the slowest "
        "NIC",
        units_rate(survey->lockstep).text, 100 * survey->lockstep / survey->lockstep_slowest_nic,
        units_rate(survey->lockstep_slowest_nic).text);
    size_t shown = 0;
    for (size_t i = 0; i < survey->link_count && shown < MOST_LINKS_AS_EVIDENCE; i++) {
        const struct survey_link *link = &survey->links[i];
        if (!link_is_slow(analysis, link))
            continue;
        findings_add_evidence(finding, "%s to %s carries %s", link->from->host, link->to->host,
                              units_rate(link->rate).text);
        shown++;
    }
    doubt_if_cpu_bound(finding, doc_get(doc_get(survey->doc, "net"), "lockstep"));
    doc_set_str(
        finding, "remedy",
        every_pair_is_capped(analysis)
            ? remedy_capped
            : "Look for an oversubscribed uplink between racks or switches. Widen it, or keep "
              "each pool on one switch. `hwceil net --pairs` shows which pairs cross it.");
}

/* The slowest link, if all slow links are between the same two nodes. */
static const struct survey_link *only_slow_pair(const struct analysis *analysis)
{
    const struct survey *survey = &analysis->survey;
    const struct survey_link *only = NULL;
    for (const struct survey_link *link = survey->links; link < survey->links + survey->link_count;
         link++) {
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
    const struct survey *survey = &analysis->survey;
    /*
     * In lock-step every pair runs at the pace of the slowest. One pair that is slow by itself
     * explains a mesh at about that pace; slow links between many pairs are the fabric's doing.
     */
    const struct survey_link *pair = survey->fabric_limited ? only_slow_pair(analysis) : NULL;
    bool pair_explains =
        pair && survey->lockstep > 0.6 * pair->rate * (double)(survey->lockstep_nodes - 1);
    if (survey->fabric_limited && !pair_explains) {
        report_fabric(analysis);
        return;
    }
    if (every_pair_is_capped(analysis)) {
        report_capped_pairs(analysis);
        return;
    }
    for (size_t i = 0; i < survey->link_count; i++)
        if (link_is_slow(analysis, &survey->links[i]) &&
            !doc_bool(survey->links[i].record, "unconfirmed"))
            report_slow_link(analysis, &survey->links[i], pair_explains);
}

/* Figures from other tools often name a host by its address, and would be dropped in silence. */
static void note_unmatched(const struct analysis *analysis)
{
    const struct survey_node *stranger = NULL;
    SURVEY_EACH_NODE(node, &analysis->survey) {
        if (!cluster_model_includes(node, false))
            continue;
        if (survey_node_stores(node))
            return;
        stranger = stranger ? stranger : node;
    }
    if (stranger && cluster_model_any_stores(&analysis->survey) && analysis->settings.nic <= 0)
        doc_set_str(findings_add(analysis->doc, SEVERITY_INFO, "not-measured", stranger->host, NULL,
                                 "has network figures but no drives, and no host has both, so the "
                                 "ceiling leaves the network out"),
                    "remedy", "Use the same host names in every file, or give --nic.");
}

void findings_derive_net(const struct analysis *analysis)
{
    const struct partners partners[] = {[WAY_TX] = find_partners(&analysis->survey, WAY_RX),
                                        [WAY_RX] = find_partners(&analysis->survey, WAY_TX)};
    const struct survey_node *slowest = find_slowest(&analysis->survey);
    SURVEY_EACH_NODE(node, &analysis->survey) {
        for (enum way way = 0; way < WAY_COUNT; way++) {
            if (survey_moved_nothing(doc_get(node->net, way_keys[way])) &&
                !findings_unfinished(analysis->doc))
                report_dead_nic(analysis->doc, node, way);
            else
                report_slow_nic(analysis->doc, severity_of(analysis, node, way, slowest), node, way,
                                &partners[way]);
        }
    }
    report_paths(analysis);
    note_unmatched(analysis);
}
