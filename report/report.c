#include "report/report.h"

#include "report/judge/analysis.h"
#include "report/judge/hardware/hardware.h"

int report_check_layout(struct result *result, const struct options *given, struct error *err)
{
    int rc = settings_reconcile(result, given, err);
    if (rc < 0)
        return rc;
    struct analysis analysis = {result, .settings = settings_read(result, given)};
    if (!analysis.settings.layout_asked)
        return 0;
    analysis.fleet = fleet_gather(result);
    rc = capacities_build(&analysis, &analysis.model, err);
    return rc == -ENODATA ? 0 : rc;
}

static void attach(struct figure *figure, const struct peer_view *peers, bool judged)
{
    if (figure_rate(figure) <= 0)
        return;
    figure->peers = *peers;
    figure->peers.judged = judged;
}

static void attach_nic_peers(const struct fleet *fleet, const struct net_section *net)
{
    EACH(record, net->nodes)
        for (size_t way = 0; !record->loopback && way < WAY_COUNT; way++)
            attach(&record->way[way], &fleet_find(fleet, record->host)->nic[way].peers, true);
}

/* Leaves each comparison on the figure that it is about, so that tables say what findings do. */
static void attach_peers(const struct analysis *analysis)
{
    const struct fleet *fleet = &analysis->fleet;
    EACH(node, fleet->nodes) {
        EACH(drive, node->drives) {
            for (struct drive_rating *rating = drive->io; rating < drive->io + IO_COUNT; rating++) {
                attach(rating->single, &rating->peers_single, false);
                attach(rating->jbod ? rating->jbod : rating->single, &rating->peers, true);
            }
        }
    }
    EACH(window, analysis->result->jbod)
        for (size_t io = 0; io < IO_COUNT; io++)
            attach(&window->io[io], &fleet_find(fleet, window->host)->controller[io].peers, true);
    attach_nic_peers(fleet, &analysis->result->net);
    attach_nic_peers(&analysis->client_fleet, &analysis->result->client_net);
}

static void note_quick_profile(struct result *result)
{
    bool for_sign_off = text_equal(result->command, "qualify") ||
                        text_equal(result->command, "report") ||
                        text_equal(result->command, "retest");
    if (for_sign_off && text_equal(result_options(result).run.profile, "quick"))
        finding_derive(
            &result->findings, FINDING_QUICK_PROFILE, NULL, NULL,
            "the quick profile is not for sign-off: its windows can fit in a "
            "drive's write cache%s",
            result->soak.nics.count ? "" : ", and it does not load drives and network together");
}

/* A baseline holds each part to its own past. It does not confirm a lag behind the others. */
static void soften_peer_findings(struct result *result)
{
    EACH(finding, result->findings)
        if (finding_is(finding, FINDING_SLOW_DRIVE) || finding_is(finding, FINDING_SLOW_NIC))
            finding->severity = SEVERITY_WARN;
}

/* A baseline run that was put off has passed nothing, and has cleared nothing. */
static void withhold_pass(struct result *result)
{
    if (text_equal(result->command, "baseline run") &&
        text_equal(result->baseline.status, "busy") && result->verdict != VERDICT_FAIL)
        result->verdict = result->baseline.failures.count ? VERDICT_FAIL : VERDICT_INCOMPLETE;
}

int report_analyse(struct result *result, const struct options *given, struct error *err)
{
    result->ceiling = (struct ceiling){0};
    result->no_ceiling = NULL;
    result->what_if = (struct what_if){0};
    result->sign_off = (struct sign_off){0};
    UNSET(result, verdict);
    findings_drop_derived(result);
    int rc = settings_reconcile(result, given, err);
    if (rc < 0)
        return rc;

    struct analysis analysis = analysis_begin(result, given, true);
    attach_peers(&analysis);
    live_adopt(&analysis);
    rc = ceiling_derive(&analysis, err);
    if (rc < 0)
        return rc;

    drive_findings_derive(&analysis);
    object_findings_derive(&analysis);
    net_findings_derive(&analysis);
    cpu_findings_derive(&analysis);
    if (ceiling_present(&result->ceiling))
        what_if_derive(&analysis);
    soak_findings_derive(&analysis);
    requirements_derive(&analysis);
    achieved_derive(&analysis);
    const struct s3_pool_list *pools = &result->s3.cluster.pools;
    EACH(operation, result->s3.operations)
        if (operation->watch)
            watch_judge(&analysis, operation->watch, pools->count ? pools->items[0]->set_size : 0);
    trial_derive(result, given);
    hardware_findings(result);
    note_quick_profile(result);
    if (text_equal(result->command, "baseline run"))
        soften_peer_findings(result);
    sign_off_derive(&analysis);
    findings_conclude(result);
    withhold_pass(result);
    return 0;
}

struct texts report_object_suspects(struct result *result, const struct options *given)
{
    struct analysis analysis = analysis_begin(result, given, false);
    return object_suspect_hosts(&analysis);
}
