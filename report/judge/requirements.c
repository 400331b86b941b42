/* The --require-* options. A figure that was not measured meets no requirement. */
#include "core/units.h"
#include "report/judge/analysis.h"
#include "report/judge/reproduce.h"

/* One requirement, and the words for it. */
struct requirement {
    const struct analysis *analysis;
    const char *option;
    const char *verb;
    double rate;
};

static struct finding *fail_below(const struct requirement *need, const char *host,
                                  const char *path, double rate, const char *remedy)
{
    struct units_text got = units_rate(rate), wanted = units_rate(need->rate);
    struct finding *finding = analysis_finding(
        need->analysis, FINDING_REQUIREMENT, host, path, "%s %s, %s the %s of --%s", need->verb,
        got.text, text_equal(got.text, wanted.text) ? "just below" : "below", wanted.text,
        need->option);
    finding->option = need->option;
    finding->remedy = remedy;
    return finding;
}

static void fail_unknown(const struct requirement *need, const char *host, const char *path,
                         const char *why, const char *remedy)
{
    struct finding *finding = analysis_finding(need->analysis, FINDING_REQUIREMENT, host, path,
                                               "the %s of --%s cannot be confirmed: %s",
                                               units_rate(need->rate).text, need->option, why);
    finding->option = need->option;
    finding->remedy = remedy;
}

static void require_ceiling(const struct analysis *analysis, enum io io)
{
    static const char *const options[] = {"require-put", "require-get"};
    static const char *const verbs[] = {"the PUT ceiling is", "the GET ceiling is"};
    struct requirement need = {analysis, options[io], verbs[io],
                               analysis->settings.require_ceiling[io]};
    if (need.rate <= 0)
        return;
    const struct bound *bound = &analysis->bounds[io].tightest[0];
    const bool *missing = analysis->missing[io];
    if (!analysis->bounds[io].count) {
        fail_unknown(&need, NULL, NULL, "there is no such ceiling",
                     "Measure every drive and node with `hwceil qualify`.");
    } else if (bound->allows < need.rate) {
        size_t nodes = analysis->result->what_if.fewest_nodes;
        const char *or_grow = nodes ? arena_printf(", or use %zu such nodes", nodes) : "";
        fail_below(&need, NULL, NULL, bound->allows,
                   arena_printf("Lift the %s limit%s.", resource_names[bound->resource], or_grow));
    } else if (missing[RESOURCE_DRIVE]) {
        fail_unknown(&need, NULL, NULL, "the drives were not measured for it",
                     "Measure them with `hwceil qualify`, without --read-only.");
    } else if (missing[RESOURCE_NIC]) {
        fail_unknown(&need, NULL, NULL, "the network was not measured",
                     "Measure it between the nodes with --hosts, or give --nic.");
    }
}

static void require_of_node_drives(const struct requirement *need, const struct fleet_node *node,
                                   enum io io)
{
    EACH(drive, node->drives) {
        double rate = drive->io[io].rate;
        if (rate <= 0) {
            fail_unknown(need, node->host, drive->path, "it has no usable figure",
                         "Measure it with `hwceil qualify`, without --read-only.");
        } else if (rate < need->rate) {
            struct finding *finding =
                fail_below(need, node->host, drive->path, rate,
                           "If its peers are no faster, take the model up with the vendor; if they "
                           "are, check or replace this drive.");
            reproduce_drive(finding, drive, io);
        }
    }
    if (node->stores && !node->drives.count)
        fail_unknown(need, node->host, NULL, "only the node's total is known",
                     "Measure each drive with `hwceil qualify`.");
}

static void require_drives(const struct analysis *analysis, enum io io)
{
    static const char *const options[] = {"require-drive-write", "require-drive-read"};
    static const char *const verbs[] = {"writes", "reads"};
    const struct settings *settings = &analysis->settings;
    struct requirement need = {analysis, options[io], verbs[io], settings->require_drive[io]};
    if (need.rate <= 0)
        return;
    EACH(node, analysis->fleet.nodes)
        require_of_node_drives(&need, node, io);
    if (analysis->fleet.stores)
        return;
    need.verb = io == IO_WRITE ? "each drive writes" : "each drive reads";
    if (settings->planned_drive[io] <= 0)
        fail_unknown(&need, NULL, NULL, "no drive was measured",
                     "Measure the drives with `hwceil qualify`.");
    else if (settings->planned_drive[io] < need.rate)
        fail_below(&need, NULL, NULL, settings->planned_drive[io], "Choose faster drives.");
}

static void require_of_nic(struct requirement *need, const struct fleet_node *node,
                           const struct fleet_node *partner)
{
    for (enum way way = 0; way < WAY_COUNT; way++) {
        double rate = node->nic[way].rate;
        need->verb = way == WAY_TX ? "sends" : "receives";
        if (rate <= 0) {
            fail_unknown(need, node->host, NULL,
                         way == WAY_TX ? "its sending was not measured"
                                       : "its receiving was not measured",
                         "Measure both directions with `hwceil net --hosts`.");
        } else if (rate < need->rate) {
            struct finding *finding = fail_below(
                need, node->host, NULL, rate,
                "Check its negotiated speed, MTU and PCIe link. The figure is TCP payload, "
                "which is about 6% below the link's rate at MTU 1500.");
            finding->direction = way_keys[way];
            reproduce_link(finding, partner, way);
        }
    }
}

static void require_nics(const struct analysis *analysis)
{
    const struct settings *settings = &analysis->settings;
    const struct fleet *fleet = &analysis->fleet;
    struct requirement need = {analysis, "require-nic", "each NIC carries", settings->require_nic};
    if (need.rate <= 0)
        return;
    struct LIST_OF(struct fleet_node) tested = {0};
    EACH(node, fleet->nodes)
        if (fleet_on_network(node))
            PUSH(tested, node);
    if (tested.count) {
        const struct fleet_node *first = tested.items[0];
        const struct fleet_node *last = tested.count > 1 ? tested.items[tested.count - 1] : NULL;
        EACH(node, fleet->nodes)
            if (fleet_counts(fleet, node))
                require_of_nic(&need, node, node == first ? last : first);
    } else if (!analysis_is_plan(analysis) || settings->nic <= 0) {
        /* --nic is a what-if: only a plan may meet a requirement with it. */
        fail_unknown(&need, NULL, NULL, "no network between two hosts was measured",
                     "Measure it between the nodes with --hosts.");
    } else if (settings->nic < need.rate) {
        fail_below(&need, NULL, NULL, settings->nic, "Choose faster NICs.");
    }
}

void requirements_derive(const struct analysis *analysis)
{
    for (enum io io = 0; io < IO_COUNT; io++)
        require_ceiling(analysis, io);
    for (enum io io = 0; io < IO_COUNT; io++)
        require_drives(analysis, io);
    require_nics(analysis);
}
