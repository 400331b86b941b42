/* The --require-* options. A figure that was not measured meets no requirement. */
#include <math.h>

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

static const char *way_to_meet(const struct analysis *analysis, const struct bound *bound)
{
    const struct what_if *what_if = &analysis->result->what_if;
    if (what_if->repairs_suffice)
        return "Mend the slow parts: these nodes then meet it.";
    const char *lift = arena_printf("Lift the %s limit", resource_names[bound->resource]);
    if (bound->resource == RESOURCE_QUORUM)
        lift = "Choose a layout that still works in that state";
    if (!what_if->fewest_nodes)
        return arena_printf("%s.", lift);
    return arena_printf("%s, or %suse %zu such nodes.", lift,
                        ceiling_rates_present(&what_if->repaired) ? "mend the slow parts and " : "",
                        (size_t)what_if->fewest_nodes);
}

/* For a requirement of nodes that have no ceiling as they are. */
static const char *grow_or(const struct analysis *analysis, const char *otherwise)
{
    size_t nodes = analysis->result->what_if.fewest_nodes;
    return nodes ? arena_printf("Use %zu such nodes.", nodes) : otherwise;
}

static void require_ceiling(const struct analysis *analysis, enum io io)
{
    static const char *const options[] = {"require-put", "require-get"};
    static const char *const verbs[] = {"the PUT ceiling is", "the GET ceiling is"};
    struct requirement need = {analysis, options[io], verbs[io],
                               analysis->settings.require_ceiling[io]};
    if (need.rate <= 0)
        return;
    if (analysis->settings.mixed)
        need.verb = arena_printf("%s's part of the mixed ceiling is", operation_names[io]);
    struct bound bound = requirement_bound(&analysis->settings, analysis->bounds, io);
    if (!analysis->bounds[io].count ||
        (analysis->settings.mixed && !ceiling_rate_present(&analysis->result->ceiling.mixed))) {
        fail_unknown(&need, NULL, NULL, "there is no such ceiling",
                     grow_or(analysis, "Measure every drive and node with `hwceil qualify`."));
    } else if (bound.allows < need.rate) {
        fail_below(&need, NULL, NULL, bound.allows, way_to_meet(analysis, &bound));
    } else if (requirement_lacks(analysis, io, RESOURCE_DRIVE)) {
        fail_unknown(&need, NULL, NULL, "the drives were not measured for it",
                     "Measure them with `hwceil qualify`, without --read-only.");
    } else if (requirement_lacks(analysis, io, RESOURCE_NIC)) {
        fail_unknown(&need, NULL, NULL, "the network was not measured",
                     "Measure it between the nodes with --hosts, or give --nic.");
    } else if (requirement_lacks(analysis, io, RESOURCE_CLIENT_NIC)) {
        fail_unknown(&need, NULL, NULL, "the client network was not measured on every node",
                     "Measure it on all of them with --client-net.");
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

static void require_usable(const struct analysis *analysis)
{
    double required = analysis->settings.require_usable_bytes;
    if (analysis->usable_bytes >= required)
        return;
    struct units_text got = units_decimal(analysis->usable_bytes), wanted = units_decimal(required);
    struct finding *finding;
    if (analysis->usable_bytes > 0) {
        finding = analysis_finding(analysis, FINDING_REQUIREMENT, NULL, NULL,
                                   "%s is usable, %s the %s of --require-usable", got.text,
                                   text_equal(got.text, wanted.text) ? "just below" : "below",
                                   wanted.text);
        finding->remedy = grow_or(analysis, "Use more drives, or larger ones.");
    } else {
        finding = analysis_finding(
            analysis, FINDING_REQUIREMENT, NULL, NULL,
            "the %s of --require-usable cannot be confirmed: %s", wanted.text,
            analysis->laid_out ? "the size of some drive is not known" : "there is no ceiling");
        finding->remedy =
            grow_or(analysis, analysis->laid_out ? "Give `hwceil report` --drive-capacity."
                                                 : "Mend what keeps the ceiling away.");
    }
    finding->option = "require-usable";
}

static void require_drives_in(const struct analysis *analysis, const char *host, size_t drives)
{
    size_t required = analysis->settings.require_drives_per_node;
    if (drives >= required)
        return;
    struct finding *finding =
        analysis_finding(analysis, FINDING_REQUIREMENT, host, NULL,
                         "%shas %zu drive%s, fewer than the %zu of --require-drives",
                         host ? "" : "each node ", drives, drives == 1 ? "" : "s", required);
    finding->option = "require-drives";
    finding->remedy = "Check that every drive is fitted, mounted and among the paths given.";
}

/* --drives is a what-if: only a plan may meet this with it. */
static void require_drive_count(const struct analysis *analysis)
{
    struct fleet fleet = fleet_of_plan(analysis->result);
    if (!fleet.stores || analysis->settings.drives_per_node)
        fleet = analysis->fleet;
    EACH(node, fleet.nodes)
        if (node->stores)
            require_drives_in(analysis, node->host, fleet_distinct_drives(node));
    if (!fleet.stores)
        require_drives_in(analysis, NULL,
                          analysis_is_plan(analysis) ? analysis->settings.drives_per_node : 0);
}

void requirements_derive(const struct analysis *analysis)
{
    require_usable(analysis);
    require_drive_count(analysis);
    for (enum io io = 0; io < IO_COUNT; io++)
        require_ceiling(analysis, io);
    for (enum io io = 0; io < IO_COUNT; io++)
        require_drives(analysis, io);
    require_nics(analysis);
}
