/* The --require-* options. A figure that was not measured meets no requirement. */
#include "core/units.h"
#include "report/analysis.h"
#include "report/findings.h"
#include "report/reproduce.h"

/* One requirement, and the words for it. */
struct demand {
    json_t *doc;
    const char *option;
    const char *verb;
    double rate;
};

static json_t *fail_below(const struct demand *demand, const char *host, const char *path,
                          double rate)
{
    struct units_text got = units_rate(rate), wanted = units_rate(demand->rate);
    json_t *finding = findings_add(demand->doc, SEVERITY_FAIL, "requirement", host, path,
                                   "%s %s, %s the %s of --%s", demand->verb, got.text,
                                   text_equal(got.text, wanted.text) ? "just below" : "below",
                                   wanted.text, demand->option);
    doc_set_str(finding, "option", demand->option);
    return finding;
}

static void fail_unknown(const struct demand *demand, const char *host, const char *path,
                         const char *why, const char *remedy)
{
    json_t *finding = findings_add(demand->doc, SEVERITY_FAIL, "requirement", host, path,
                                   "the %s of --%s cannot be confirmed: %s",
                                   units_rate(demand->rate).text, demand->option, why);
    doc_set_str(finding, "option", demand->option);
    doc_set_str(finding, "remedy", remedy);
}

static void require_ceiling(const struct analysis *analysis, enum io io)
{
    static const char *const options[] = {"require-put", "require-get"};
    static const char *const verbs[] = {"the PUT ceiling is", "the GET ceiling is"};
    struct demand demand = {analysis->doc, options[io], verbs[io],
                            analysis->settings.require_ceiling[io]};
    if (demand.rate <= 0)
        return;
    const struct bound *bound = &analysis->bounds[io].tightest[0];
    const bool *missing = analysis->coverage.missing[io];
    if (!analysis->bounds[io].count) {
        fail_unknown(&demand, NULL, NULL, "there is no such ceiling",
                     "Measure every drive and node with `hwceil qualify`.");
    } else if (bound->allows < demand.rate) {
        json_t *finding = fail_below(&demand, NULL, NULL, bound->allows);
        AUTO_TEXT struct text remedy = {0};
        text_printf(&remedy, "Lift the %s limit", resource_names[bound->resource]);
        uint64_t nodes = doc_uint(doc_get(analysis->doc, "what_if"), "fewest_nodes", 0);
        if (nodes)
            text_printf(&remedy, ", or use %llu such nodes", (unsigned long long)nodes);
        doc_set_format(finding, "remedy", "%s.", remedy.data);
    } else if (missing[RESOURCE_DRIVE]) {
        fail_unknown(&demand, NULL, NULL, "the drives were not measured for it",
                     "Measure them with `hwceil qualify`, without --read-only.");
    } else if (missing[RESOURCE_NIC]) {
        fail_unknown(&demand, NULL, NULL, "the network was not measured",
                     "Measure it between the nodes with --hosts, or give --nic.");
    }
}

static void require_of_node_drives(const struct demand *demand, const struct survey_node *node,
                                   enum io io)
{
    SURVEY_EACH_DRIVE(drive, node) {
        double rate = drive->io[io].rate;
        if (rate <= 0) {
            fail_unknown(demand, node->host, drive->path, "it has no usable figure",
                         "Measure it with `hwceil qualify`, without --read-only.");
        } else if (rate < demand->rate) {
            json_t *finding = fail_below(demand, node->host, drive->path, rate);
            doc_set_str(finding, "remedy",
                        "If its peers are no faster, take the model up with the vendor; if they "
                        "are, check or replace this drive.");
            reproduce_drive(finding, drive, io);
        }
    }
    if (node->jbod && !node->drive_count)
        fail_unknown(demand, node->host, NULL, "only the node's total is known",
                     "Measure each drive with `hwceil qualify`.");
}

static void require_drives(const struct analysis *analysis, enum io io)
{
    static const char *const options[] = {"require-drive-write", "require-drive-read"};
    static const char *const verbs[] = {"writes", "reads"};
    const struct settings *settings = &analysis->settings;
    struct demand demand = {analysis->doc, options[io], verbs[io], settings->require_drive[io]};
    if (demand.rate <= 0)
        return;
    SURVEY_EACH_NODE(node, &analysis->survey)
        require_of_node_drives(&demand, node, io);
    if (cluster_model_any_stores(&analysis->survey))
        return;
    demand.verb = io == IO_WRITE ? "each drive writes" : "each drive reads";
    if (settings->planned_drive[io] <= 0)
        fail_unknown(&demand, NULL, NULL, "no drive was measured",
                     "Measure the drives with `hwceil qualify`.");
    else if (settings->planned_drive[io] < demand.rate)
        doc_set_str(fail_below(&demand, NULL, NULL, settings->planned_drive[io]), "remedy",
                    "Choose faster drives.");
}

static void require_of_nic(struct demand *demand, const struct survey_node *node,
                           const struct survey_node *partner)
{
    for (enum way way = 0; way < WAY_COUNT; way++) {
        double rate = node->nic[way].rate;
        demand->verb = way == WAY_TX ? "sends" : "receives";
        if (rate <= 0) {
            fail_unknown(demand, node->host, NULL,
                         way == WAY_TX ? "its sending was not measured"
                                       : "its receiving was not measured",
                         "Measure both directions with `hwceil net --hosts`.");
        } else if (rate < demand->rate) {
            json_t *finding = fail_below(demand, node->host, NULL, rate);
            doc_set_str(finding, "direction", way_keys[way]);
            doc_set_str(finding, "remedy",
                        "Check its negotiated speed, MTU and PCIe link. The figure is TCP payload, "
                        "which is about 6% below the link's rate at MTU 1500.");
            reproduce_link(finding, partner, way);
        }
    }
}

static void require_nics(const struct analysis *analysis)
{
    const struct settings *settings = &analysis->settings;
    const struct survey *survey = &analysis->survey;
    struct demand demand = {analysis->doc, "require-nic", "each NIC carries",
                            settings->require_nic};
    if (demand.rate <= 0)
        return;
    const struct survey_node *first = NULL, *last = NULL;
    SURVEY_EACH_NODE(node, survey) {
        if (cluster_model_includes(node, false)) {
            first = first ? first : node;
            last = node;
        }
    }
    if (first) {
        bool any_stores = cluster_model_any_stores(survey);
        SURVEY_EACH_NODE(node, survey)
            if (cluster_model_includes(node, any_stores))
                require_of_nic(&demand, node, node != first ? first : last != first ? last : NULL);
    } else if (!cluster_model_is_planned(survey, settings) || settings->nic <= 0) {
        /* --nic is a what-if: only a plan may meet a requirement with it. */
        fail_unknown(&demand, NULL, NULL, "no network between two hosts was measured",
                     "Measure it between the nodes with --hosts.");
    } else if (settings->nic < demand.rate) {
        doc_set_str(fail_below(&demand, NULL, NULL, settings->nic), "remedy",
                    "Choose faster NICs.");
    }
}

void findings_derive_requirements(const struct analysis *analysis)
{
    for (enum io io = 0; io < IO_COUNT; io++)
        require_ceiling(analysis, io);
    for (enum io io = 0; io < IO_COUNT; io++)
        require_drives(analysis, io);
    require_nics(analysis);
}
