#include "report/coverage.h"

/* Fewer hosts than this in `net.nodes` may be a server and the machine it was tested against. */
#define LEAST_MESH 3

static bool has_total_only(const struct survey_node *node, enum io io)
{
    return node->controller[io].total > 0 && !json_array_size(doc_get(node->jbod, "drives"));
}

static bool drive_has(const struct survey_node *node, const struct survey_drive *drive, enum io io)
{
    return drive->io[io].rate > 0 || has_total_only(node, io);
}

static bool any_drive_has(const struct survey *survey, enum io io)
{
    SURVEY_EACH_NODE(node, survey) {
        if (node->controller[io].total > 0)
            return true;
        SURVEY_EACH_DRIVE(drive, node)
            if (drive->io[io].rate > 0)
                return true;
    }
    return false;
}

static int check_drives(const struct survey *survey, struct error *err)
{
    bool any = any_drive_has(survey, IO_WRITE) || any_drive_has(survey, IO_READ);
    SURVEY_EACH_NODE(node, survey) {
        SURVEY_EACH_DRIVE(drive, node) {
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
            if (doc_get(doc_get(node->jbod, io_keys[io]), "error"))
                return error_set(err, ENODATA, "the JBOD %s on %s did not finish", io_keys[io],
                                 node->host);
    }
    return 0;
}

/* A host or a drive that failed before it had any figure is known only by its finding. */
static int check_lost_parts(const struct survey *survey, struct error *err)
{
    DOC_EACH(finding, cluster_model_any_stores(survey) ? doc_get(survey->doc, "findings") : NULL) {
        const char *code = doc_str(finding, "code", NULL), *host = doc_str(finding, "host", NULL);
        const char *path = doc_str(finding, "path", NULL);
        if (!host || doc_get(finding, "peer") || doc_severity(finding) != SEVERITY_FAIL ||
            !(text_equal(code, "unreachable") || text_equal(code, "stalled") ||
              text_equal(code, "io-error")))
            continue;
        const struct survey_node *node = survey_find(survey, host);
        bool measured = node && !path && survey_node_stores(node);
        for (size_t i = 0; node && i < node->drive_count; i++)
            measured |= text_equal(node->drives[i].path, path);
        if (!measured)
            return error_set(err, ENODATA,
                             "the cluster was only partly measured: %s%s%s has no figure (%s)",
                             path ? path : "", path ? " on " : "", host, code);
    }
    return 0;
}

static bool has_own_capacity(const struct survey_node *node)
{
    return survey_rate(doc_get(node->net, "tx")) > 0 || survey_rate(doc_get(node->net, "rx")) > 0;
}

static int check_mesh(const struct survey *survey, const struct settings *settings,
                      struct error *err)
{
    size_t meshed = 0, meshed_with_drives = 0, storing = 0;
    SURVEY_EACH_NODE(node, survey) {
        meshed += has_own_capacity(node);
        storing += survey_node_stores(node);
        meshed_with_drives += has_own_capacity(node) && survey_node_stores(node);
    }
    SURVEY_EACH_NODE(node, survey) {
        for (size_t way = 0; settings->nic <= 0 && way < WAY_COUNT; way++) {
            const json_t *rate = doc_get(node->net, way_keys[way]);
            if (doc_get(rate, "error") || survey_moved_nothing(rate))
                return error_set(err, ENODATA, "the network test of %s did not finish", node->host);
        }
        if (settings->nodes || !storing)
            continue;
        if (meshed >= LEAST_MESH && meshed_with_drives && !survey_node_stores(node) &&
            has_own_capacity(node))
            return error_set(err, ENODATA,
                             "the cluster was only partly measured: %s has network figures but no "
                             "drives; measure them, or give --nodes to go by the other nodes",
                             node->host);
        if (meshed_with_drives >= LEAST_MESH && settings->nic <= 0 && survey_node_stores(node) &&
            !cluster_model_includes(node, false))
            return error_set(err, ENODATA,
                             "the cluster was only partly measured: %s has drives but no network "
                             "figures; measure them, or give --nic",
                             node->host);
    }
    return 0;
}

/* mc measures a running cluster, whose parity is settled and need not be the default. */
static int check_parity(const struct survey *survey, const struct settings *settings,
                        struct error *err)
{
    bool live = text_equal(doc_str(doc_get(survey->doc, "s3"), "imported", NULL), "mc");
    SURVEY_EACH_NODE(node, survey)
        live |= text_equal(doc_str(node->jbod, "imported", NULL), "mc") ||
                text_equal(doc_str(node->net, "imported", NULL), "mc");
    if (live && settings->parity == LAYOUT_DEFAULT_PARITY)
        return error_set(err, ENODATA,
                         "mc's output does not say which parity the cluster uses; give --parity "
                         "(`mc admin info` shows it)");
    return 0;
}

int coverage_check(const struct survey *survey, const struct settings *settings, struct error *err)
{
    if (doc_get(survey->doc, "interrupted"))
        return error_set(err, ENODATA, "the run was interrupted before everything was measured");
    if (doc_bool(survey->doc, "incomplete"))
        return error_set(err, ENODATA, "a measurement could not finish; the findings say which");
    int rc = check_parity(survey, settings, err);
    if (rc == 0)
        rc = check_drives(survey, err);
    if (rc == 0)
        rc = check_lost_parts(survey, err);
    return rc < 0 ? rc : check_mesh(survey, settings, err);
}

static void cover_drives(const struct survey *survey, enum io io, struct coverage *coverage)
{
    if (!any_drive_has(survey, io))
        return;
    SURVEY_EACH_NODE(node, survey) {
        SURVEY_EACH_DRIVE(drive, node) {
            if (!drive_has(node, drive, io) && !coverage->gap_drive[io]) {
                coverage->gap_node[io] = node;
                coverage->gap_drive[io] = drive;
            }
            coverage->estimate |= drive->io[io].rate > 0 && !drive->io[io].jbod;
        }
        if (node->drive_count > 1 && node->controller[io].total <= 0)
            coverage->missing[io][RESOURCE_CONTROLLER] = true;
    }
}

void coverage_find(const struct survey *survey, const struct settings *settings,
                   const struct model *model, struct coverage *coverage)
{
    *coverage = (struct coverage){0};
    bool any_stores = cluster_model_any_stores(survey);
    SURVEY_EACH_NODE(node, survey) {
        coverage->measured_nodes += cluster_model_includes(node, any_stores);
        coverage->estimate |=
            settings->nic <= 0 && (node->nic[WAY_TX].duplex || node->nic[WAY_RX].duplex);
    }
    for (enum io io = 0; io < IO_COUNT; io++) {
        bool *missing = coverage->missing[io];
        bool loaded[WAY_COUNT] = {model_loads_nic(model, io, WAY_TX),
                                  model_loads_nic(model, io, WAY_RX)};
        cover_drives(survey, io, coverage);
        for (size_t i = 0; i < model->node_count; i++) {
            missing[RESOURCE_DRIVE] |= model->nodes[i].drive[io].rate <= 0;
            for (size_t way = 0; way < WAY_COUNT; way++)
                missing[RESOURCE_NIC] |= loaded[way] && model->nodes[i].nic[way].rate <= 0;
        }
        /* Between two nodes there is one path, and their capacities already describe it. */
        missing[RESOURCE_FABRIC] = settings->nic <= 0 && !missing[RESOURCE_NIC] &&
                                   model_total_nodes(model) > 2 && survey->lockstep <= 0;
    }
}
