/* The ceiling under other choices: parity, repairs, NICs, drives and the number of nodes. */
#include <math.h>

#include "core/limits.h"
#include "report/analysis.h"

/* The most shards of one set on one node. Ranges deal drives with the host varying fastest. */
static size_t shards_on_a_node(const struct model_pool *pool)
{
    size_t set_size = pool->layout.set_size;
    if (!pool->listed)
        return (set_size + pool->nodes - 1) / pool->nodes;
    return set_size < pool->most_drives_on_a_node ? set_size : pool->most_drives_on_a_node;
}

static void add_capacity(json_t *row, const struct model *model)
{
    bool sizes_known = true;
    for (size_t i = 0; i < model->pool_count; i++)
        sizes_known &= model->pools[i].drive_capacity_bytes > 0;
    double raw = 0, usable = 0;
    size_t node_failures = SIZE_MAX;
    for (size_t i = 0; i < model->pool_count; i++) {
        const struct model_pool *pool = &model->pools[i];
        double size = (double)pool->drives * (sizes_known ? pool->drive_capacity_bytes : 1);
        raw += size;
        usable += size * pool->layout.data / pool->layout.set_size;
        size_t survived = pool->layout.parity / shards_on_a_node(pool);
        node_failures = survived < node_failures ? survived : node_failures;
    }
    ceiling_set_fraction(row, "usable_fraction", usable / raw);
    if (sizes_known)
        doc_set_whole(row, "usable_bytes", usable);
    doc_set_uint(row, "drive_failures", model->pools[0].layout.parity);
    doc_set_uint(row, "node_failures", node_failures);
}

static void add_parities(struct analysis *analysis, json_t *what_if)
{
    static const char *const keys[] = {"put_bytes_per_second", "get_bytes_per_second"};
    struct model *model = &analysis->model;
    unsigned set_size = analysis->settings.set_size;
    int chosen = (int)model->pools[0].layout.parity;
    struct error refused;
    for (int parity = 0; model_lay_out(model, set_size, parity, &refused) == 0; parity++) {
        json_t *row = json_object();
        doc_set_int(row, "parity", parity);
        doc_set_uint(row, "data", model->pools[0].layout.data);
        for (enum io io = 0; io < IO_COUNT; io++)
            if (analysis->bounds[io].count)
                doc_set_whole(row, keys[io], model_bounds(model, io).tightest[0].allows);
        add_capacity(row, model);
        json_array_append_new(doc_array(what_if, "parities"), row);
    }
    model_lay_out(model, set_size, chosen, &refused);
}

static bool any_part_is_slow(const struct analysis *analysis)
{
    SURVEY_EACH_NODE(node, &analysis->survey) {
        if (analysis->settings.nic <= 0 && (node->nic[WAY_TX].slow || node->nic[WAY_RX].slow))
            return true;
        SURVEY_EACH_DRIVE(drive, node)
            if (drive->io[IO_WRITE].slow || drive->io[IO_READ].slow)
                return true;
    }
    return false;
}

static void add_repaired(const struct analysis *analysis, json_t *what_if)
{
    AUTO_MODEL struct model model = {0};
    struct error refused;
    if (!any_part_is_slow(analysis) ||
        cluster_model_build(&analysis->survey, &analysis->settings, true, &model, &refused) < 0)
        return;
    for (enum io io = 0; io < IO_COUNT; io++) {
        struct bounds bounds = model_bounds(&model, io);
        if (analysis->bounds[io].count)
            doc_set(doc_object(what_if, "repaired"), operation_keys[io],
                    ceiling_bound_json(&bounds.tightest[0]));
    }
}

static void add_balance(const struct analysis *analysis, enum io io, json_t *what_if)
{
    const struct model *model = &analysis->model;
    const struct bounds *bounds = &analysis->bounds[io];
    double drives = bounds_allow(bounds, RESOURCE_DRIVE), nics = bounds_allow(bounds, RESOURCE_NIC);
    double controller = bounds_allow(bounds, RESOURCE_CONTROLLER);
    if (drives <= 0 || bounds->nic_load <= 0)
        return;
    json_t *balance = doc_object(doc_object(what_if, "balance"), operation_keys[io]);
    double storage = controller > 0 ? fmin(drives, controller) : drives;
    doc_set_whole(balance, "nic_bytes_per_second", storage * bounds->nic_load);
    /* No number of drives fills the NICs through a controller that is slower than they are. */
    if (nics <= 0 || model->pool_count > 1 || (controller > 0 && controller < nics))
        return;
    double per_node = (double)model_total_drives(model) / (double)model_total_nodes(model);
    doc_set_whole(balance, "drives_per_node", ceil(per_node * nics / drives - 1e-9));
}

static bool meets_requirements(const struct model *model, const struct settings *settings)
{
    for (enum io io = 0; io < IO_COUNT; io++)
        if (model_bounds(model, io).tightest[0].allows < settings->require_ceiling[io])
            return false;
    return true;
}

/* The ceiling does not rise evenly, since the set size jumps about, so every count is tried. */
static size_t fewest_nodes(const struct analysis *analysis)
{
    const struct settings *settings = &analysis->settings;
    size_t drives = analysis->model.pools[0].most_drives_on_a_node;
    AUTO_MODEL struct model model = {0};
    model_project(&analysis->model, 1, drives, &model);
    struct error refused;
    for (size_t nodes = 1; nodes <= LIMIT_HOSTS && nodes * drives <= LIMIT_DRIVES; nodes++) {
        model.pools[0].nodes = nodes;
        model.pools[0].drives = nodes * drives;
        if (model_lay_out(&model, settings->set_size, settings->parity, &refused) == 0 &&
            meets_requirements(&model, settings))
            return nodes;
    }
    return 0;
}

static void add_fewest_nodes(const struct analysis *analysis, json_t *what_if)
{
    const struct model_pool *pool = &analysis->model.pools[0];
    bool required = false;
    for (size_t io = 0; io < IO_COUNT; io++) {
        const bool *missing = analysis->coverage.missing[io];
        if (analysis->settings.require_ceiling[io] <= 0)
            continue;
        if (!analysis->bounds[io].count || missing[RESOURCE_DRIVE] || missing[RESOURCE_NIC])
            return;
        required = true;
    }
    if (!required || analysis->model.pool_count > 1 ||
        pool->drives != pool->nodes * pool->most_drives_on_a_node)
        return;
    size_t nodes = fewest_nodes(analysis);
    /* One node needs no network of its own, so it may have none to project from. */
    bool nic_known = analysis->model.nodes[0].nic[WAY_TX].rate > 0 &&
                     analysis->model.nodes[0].nic[WAY_RX].rate > 0;
    if (nodes == 1 || (nodes && nic_known))
        doc_set_uint(what_if, "fewest_nodes", nodes);
}

void what_if_derive(struct analysis *analysis)
{
    json_t *what_if = doc_object(analysis->doc, "what_if");
    add_parities(analysis, what_if);
    add_repaired(analysis, what_if);
    for (enum io io = 0; io < IO_COUNT; io++) {
        if (analysis->bounds[io].count > 1)
            doc_set(doc_object(what_if, "next"), operation_keys[io],
                    ceiling_bound_json(&analysis->bounds[io].tightest[1]));
        add_balance(analysis, io, what_if);
    }
    add_fewest_nodes(analysis, what_if);
}
