/* Whether enough of a cluster was measured to claim a ceiling for it, and what was left out. */
#include "report/judge/analysis.h"
#include "result/merge.h"

/* Fewer hosts than this in `net.nodes` may be a server and the machine it was tested against. */
#define LEAST_MESH 3

static bool drive_has(const struct fleet_node *node, const struct fleet_drive *drive, enum io io)
{
    bool total_only = node->controller[io].total > 0 && !node->jbod->drives.count;
    return drive->io[io].rate > 0 || total_only;
}

static bool any_drive_has(const struct fleet *fleet, enum io io)
{
    EACH(node, fleet->nodes) {
        if (node->controller[io].total > 0)
            return true;
        EACH(drive, node->drives)
            if (drive->io[io].rate > 0)
                return true;
    }
    return false;
}

static int check_drives(const struct fleet *fleet, struct error *err)
{
    bool any = any_drive_has(fleet, IO_WRITE) || any_drive_has(fleet, IO_READ);
    EACH(node, fleet->nodes) {
        EACH(drive, node->drives) {
            if (drive->error)
                return error_set(err, ENODATA, "the measurement of %s on %s did not finish: %s",
                                 drive->path, node->host, drive->error);
            if (any && !drive_has(node, drive, IO_WRITE) && !drive_has(node, drive, IO_READ))
                return error_set(err, ENODATA,
                                 "the cluster was only partly measured: %s on %s has no usable "
                                 "figure",
                                 drive->path, node->host);
        }
        for (size_t io = 0; io < IO_COUNT; io++)
            if (node->jbod->io[io].error)
                return error_set(err, ENODATA, "the JBOD %s on %s did not finish", io_keys[io],
                                 node->host);
    }
    return 0;
}

/* A host or a drive that failed before it had any figure is known only by its finding. */
static int check_lost_parts(const struct fleet *fleet, struct error *err)
{
    EACH(finding, fleet->result->findings) {
        const char *path = finding->path;
        bool lost = finding_is(finding, FINDING_UNREACHABLE) ||
                    finding_is(finding, FINDING_STALLED) || finding_is(finding, FINDING_IO_ERROR);
        if (!lost || !finding->host || finding->peer || finding->severity != SEVERITY_FAIL)
            continue;
        const struct fleet_node *node = fleet_find(fleet, finding->host);
        bool measured = node && !path && node->stores;
        for (size_t i = 0; node && i < node->drives.count; i++)
            measured |= text_equal(node->drives.items[i]->path, path);
        if (!measured)
            return error_set(err, ENODATA,
                             "the cluster was only partly measured: %s has no figure (%s)",
                             path ? arena_printf("%s on %s", path, finding->host) : finding->host,
                             finding->code);
    }
    return 0;
}

static bool has_own_capacity(const struct fleet_node *node)
{
    return figure_rate(&node->net->tx) > 0 || figure_rate(&node->net->rx) > 0;
}

static int check_mesh(const struct fleet *fleet, const struct settings *settings, struct error *err)
{
    size_t meshed = 0, meshed_with_drives = 0;
    EACH(node, fleet->nodes) {
        meshed += has_own_capacity(node);
        meshed_with_drives += has_own_capacity(node) && node->stores;
    }
    EACH(node, fleet->nodes) {
        for (size_t way = 0; settings->nic <= 0 && way < WAY_COUNT; way++) {
            const struct figure *rate = &node->net->way[way];
            if (rate->error || figure_moved_nothing(rate))
                return error_set(err, ENODATA, "the network test of %s did not finish", node->host);
        }
        if (settings->nodes || !fleet->stores)
            continue;
        if (meshed >= LEAST_MESH && meshed_with_drives && !node->stores && has_own_capacity(node))
            return error_set(err, ENODATA,
                             "the cluster was only partly measured: %s has network figures but no "
                             "drives; measure them, or give --nodes to go by the other nodes",
                             node->host);
        if (meshed_with_drives >= LEAST_MESH && settings->nic <= 0 && node->stores &&
            !fleet_on_network(node))
            return error_set(err, ENODATA,
                             "the cluster was only partly measured: %s has drives but no network "
                             "figures; measure them, or give --nic",
                             node->host);
    }
    return 0;
}

/* --nic does not stand in for these. */
static int check_client_nics(const struct fleet *fleet, struct error *err)
{
    EACH(node, fleet->nodes)
        for (const struct figure *rate = node->net->way; rate < node->net->way + WAY_COUNT; rate++)
            if (rate->error || figure_moved_nothing(rate))
                return error_set(err, ENODATA, "the client network's test of %s did not finish",
                                 node->host);
    return 0;
}

/* mc measures a running cluster, whose parity is settled and need not be the default. */
static int check_parity(const struct fleet *fleet, const struct settings *settings,
                        struct error *err)
{
    bool live = text_equal(fleet->result->s3.imported, "mc");
    EACH(node, fleet->nodes)
        live |=
            text_equal(node->jbod->method.imported, "mc") || text_equal(node->net->imported, "mc");
    if (live && !settings->store->scatters && settings->layout.parity == LAYOUT_DEFAULT_PARITY)
        return error_set(err, ENODATA,
                         "mc's output does not say which parity the cluster uses; give --parity "
                         "(`mc admin info` shows it)");
    return 0;
}

/* A soak comes after every stage that the ceiling rests on, and a trial measures none of them. */
static bool hardware_is_unfinished(struct result *result)
{
    if (!result_unfinished(result))
        return false;
    struct result_list runs = result_sources(result);
    bool excused = false;
    EACH(run, runs) {
        if (!result_unfinished(run))
            continue;
        bool trial_beside_others = runs.count > 1 && text_equal(run->command, "trial");
        if (!trial_beside_others && (run->incomplete || !run->soak.drives.count))
            return true;
        excused = true;
    }
    return !excused;
}

int coverage_check(const struct analysis *analysis, struct error *err)
{
    const struct fleet *fleet = &analysis->fleet;
    if (hardware_is_unfinished(analysis->result))
        return error_set(err, ENODATA, "%s",
                         HAS(analysis->result, interrupted)
                             ? "the run was interrupted before everything was measured"
                             : "a measurement could not finish; the findings say which");
    int rc = check_parity(fleet, &analysis->settings, err);
    if (rc == 0)
        rc = check_drives(fleet, err);
    if (rc == 0 && fleet->stores)
        rc = check_lost_parts(fleet, err);
    if (rc == 0)
        rc = check_client_nics(&analysis->client_fleet, err);
    return rc < 0 ? rc : check_mesh(fleet, &analysis->settings, err);
}

/* For an operation that some drive has a figure for: whether all have. */
static bool cover_drives(struct analysis *analysis, enum io io)
{
    bool all = true;
    EACH(node, analysis->fleet.nodes) {
        if (node->drives.count > 1 && node->controller[io].total <= 0)
            analysis->missing[io][RESOURCE_CONTROLLER] = true;
        EACH(drive, node->drives) {
            if (!all || drive_has(node, drive, io))
                continue;
            all = false;
            struct finding *finding = analysis_finding(
                analysis, FINDING_NOT_MEASURED, node->host, drive->path,
                "has no usable %s figure while other drives have, so there is no %s ceiling",
                io_keys[io], operation_names[io]);
            finding->remedy = arena_printf("Measure the %ss of every drive.", io_keys[io]);
        }
    }
    return all;
}

bool coverage_find(struct analysis *analysis, enum io io)
{
    const struct model *model = &analysis->model;
    const struct workload *workload = &analysis->settings.workloads[io];
    bool *missing = analysis->missing[io];
    /* For one size there is a ceiling only if every drive has been measured at that size. */
    bool streams = analysis->settings.workloads[io].object_bytes <= 0;
    EACH(node, model->nodes) {
        missing[RESOURCE_CPU] |= analysis->result->cpu.count && !node->cpu;
        EACH(group, node->groups)
            missing[RESOURCE_DRIVE] |= streams && group->slowest[io].rate <= 0;
        for (enum way way = 0; way < WAY_COUNT; way++) {
            if (model_loads_nic(model, workload, NETWORK_DATA, way))
                missing[RESOURCE_NIC] |= node->nic[way].rate <= 0;
            if (model_loads_nic(model, workload, NETWORK_CLIENT, way))
                missing[RESOURCE_CLIENT_NIC] |= node->client_nic[way].rate <= 0;
        }
    }
    /* Between two nodes there is one path, and their capacities already describe it. */
    missing[RESOURCE_FABRIC] = analysis->settings.nic <= 0 && !missing[RESOURCE_NIC] &&
                               model->node_count > 2 && analysis->fleet.lockstep <= 0;
    missing[RESOURCE_CLIENT_FABRIC] = model->two_networks &&
                                      workload->clients == CLIENTS_COLOCATED &&
                                      model->node_count > 2 && analysis->client_fleet.lockstep <= 0;
    return !any_drive_has(&analysis->fleet, io) || cover_drives(analysis, io);
}
