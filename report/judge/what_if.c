/* The ceiling under other choices: parity, repairs, NICs, drives and the number of nodes. */
#include <math.h>

#include "core/limits.h"
#include "report/judge/analysis.h"

/* Keeps a quotient that is whole, but for rounding, from costing one more drive. */
#define ROUNDING_SLACK 1e-9

static struct bound tightest(const struct analysis *analysis, const struct model *model, enum io io)
{
    return model_bounds(model, &analysis->settings.workloads[io]).tightest[0];
}

/* The most shards of one set on one node. Ranges deal drives with the host varying fastest. */
static size_t shards_on_a_node(const struct model_pool *pool)
{
    size_t set_size = pool->layout.set_size;
    if (!pool->listed)
        return (set_size + pool->nodes - 1) / pool->nodes;
    return set_size < pool->most_drives_on_a_node ? set_size : pool->most_drives_on_a_node;
}

static void add_capacity(struct parity_choice *row, const struct model *model)
{
    bool sizes_known = true;
    EACH(pool, model->pools)
        sizes_known &= pool->drive_capacity_bytes > 0;
    double raw = 0, usable = 0;
    EACH(pool, model->pools) {
        double size = (double)pool->drives * (sizes_known ? pool->drive_capacity_bytes : 1);
        raw += size;
        usable += size * pool->layout.data / pool->layout.set_size;
        size_t survived = pool->layout.parity / shards_on_a_node(pool);
        if (pool_index == 0 || survived < row->node_failures)
            SET(row, node_failures, survived);
    }
    SET(row, usable_fraction, round_fraction(usable / raw));
    if (sizes_known)
        SET(row, usable_bytes, round(usable));
}

static void add_parities(struct analysis *analysis, struct what_if *what_if)
{
    struct model *model = &analysis->model;
    const struct layout *layout = &model->pools.items[0]->layout;
    unsigned set_size = analysis->settings.set_size;
    int chosen = (int)layout->parity;
    struct error refused;
    for (int parity = 0; model_lay_out(model, set_size, parity, &refused) == 0; parity++) {
        struct parity_choice *row = APPEND(what_if->parities);
        SET(row, parity, layout->parity);
        SET(row, data, layout->data);
        SET(row, drive_failures, layout->parity);
        if (analysis->bounds[IO_WRITE].count)
            SET(row, put_bytes_per_second, round(tightest(analysis, model, IO_WRITE).allows));
        if (analysis->bounds[IO_READ].count)
            SET(row, get_bytes_per_second, round(tightest(analysis, model, IO_READ).allows));
        add_capacity(row, model);
    }
    model_lay_out(model, set_size, chosen, &refused);
}

static bool any_part_is_slow(const struct analysis *analysis)
{
    EACH(node, analysis->fleet.nodes) {
        if (analysis->settings.nic <= 0 && (node->nic[WAY_TX].slow || node->nic[WAY_RX].slow))
            return true;
        EACH(drive, node->drives)
            if (drive->io[IO_WRITE].slow || drive->io[IO_READ].slow)
                return true;
    }
    return false;
}

static void add_repaired(const struct analysis *analysis, struct what_if *what_if)
{
    struct model model;
    struct error refused;
    if (!any_part_is_slow(analysis) || capacities_build(analysis, true, &model, &refused) < 0)
        return;
    for (enum io io = 0; io < IO_COUNT; io++) {
        struct bound bound = tightest(analysis, &model, io);
        if (analysis->bounds[io].count)
            what_if->repaired.io[io] = ceiling_of_bound(&bound);
    }
}

/* The NIC that would just carry the drives, and the drives that would just fill the NIC. */
static void add_balance(const struct model *model, const struct bounds *bounds,
                        struct balance *balance)
{
    double drives = bounds_allow(bounds, RESOURCE_DRIVE), nics = bounds_allow(bounds, RESOURCE_NIC);
    double controller = bounds_allow(bounds, RESOURCE_CONTROLLER);
    if (drives <= 0 || bounds->nic_demand <= 0)
        return;
    double storage = controller > 0 ? fmin(drives, controller) : drives;
    SET(balance, nic_bytes_per_second, round(storage * bounds->nic_demand));
    /* No number of drives fills the NICs through a controller that is slower than they are. */
    if (nics <= 0 || model->pools.count > 1 || (controller > 0 && controller < nics))
        return;
    double per_node = (double)model_total_drives(model) / (double)model->node_count;
    SET(balance, drives_per_node, ceil(per_node * nics / drives - ROUNDING_SLACK));
}

/* The ceiling does not rise evenly, since the set size jumps about, so every count is tried. */
static size_t fewest_nodes(const struct analysis *analysis, size_t drives)
{
    const struct settings *settings = &analysis->settings;
    struct model model = model_project(&analysis->model, 1, drives);
    struct error refused;
    for (size_t nodes = 1; nodes <= LIMIT_HOSTS && nodes * drives <= LIMIT_DRIVES; nodes++) {
        model_resize(&model, nodes);
        if (model_lay_out(&model, settings->set_size, settings->parity, &refused) == 0 &&
            tightest(analysis, &model, IO_WRITE).allows >= settings->require_ceiling[IO_WRITE] &&
            tightest(analysis, &model, IO_READ).allows >= settings->require_ceiling[IO_READ])
            return nodes;
    }
    return 0;
}

static void add_fewest_nodes(const struct analysis *analysis, struct what_if *what_if)
{
    const struct model_pool *pool = analysis->model.pools.items[0];
    bool required = false;
    for (size_t io = 0; io < IO_COUNT; io++) {
        const bool *missing = analysis->missing[io];
        if (analysis->settings.require_ceiling[io] <= 0)
            continue;
        if (!analysis->bounds[io].count || missing[RESOURCE_DRIVE] || missing[RESOURCE_NIC])
            return;
        required = true;
    }
    bool alike = pool->drives == pool->nodes * pool->most_drives_on_a_node;
    if (!required || analysis->model.pools.count > 1 || !alike)
        return;
    size_t nodes = fewest_nodes(analysis, pool->most_drives_on_a_node);
    /* One node needs no network of its own, so it may have none to project from. */
    const struct capacity *nic = analysis->model.nodes.items[0]->nic;
    if (nodes == 1 || (nic[WAY_TX].rate > 0 && nic[WAY_RX].rate > 0))
        what_if->fewest_nodes = nodes;
}

void what_if_derive(struct analysis *analysis)
{
    struct what_if *what_if = &analysis->result->what_if;
    add_parities(analysis, what_if);
    add_repaired(analysis, what_if);
    for (enum io io = 0; io < IO_COUNT; io++) {
        if (analysis->bounds[io].count > 1)
            what_if->next.io[io] = ceiling_of_bound(&analysis->bounds[io].tightest[1]);
        add_balance(&analysis->model, &analysis->bounds[io], &what_if->balance.io[io]);
    }
    add_fewest_nodes(analysis, what_if);
}
