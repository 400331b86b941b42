/* How many such nodes meet the requirements, and which nearby layouts make better use of them. */
#include <math.h>

#include "core/limits.h"
#include "report/judge/analysis.h"
#include "report/model/outage.h"

#define CLEARLY_MORE \
    1.1               /* usable space for each drive: a node in ten, and worth a change of plan */
#define NO_WORSE 0.97 /* rates for each node, which are good to a few percent */
#define MOST_NODES_AWAY 2

struct bound requirement_bound(const struct settings *settings, const struct bounds alone[IO_COUNT],
                               enum io io)
{
    if (!settings->mixed)
        return alone[io].tightest[0];
    struct bound bound = bounds_mix(alone, settings->get_share).tightest[0];
    bound.allows *= io == IO_READ ? settings->get_share : 1 - settings->get_share;
    return bound;
}

bool requirement_lacks(const struct analysis *analysis, enum io io, enum resource resource)
{
    const struct settings *settings = &analysis->settings;
    double other_share = io == IO_WRITE ? settings->get_share : 1 - settings->get_share;
    return analysis->missing[io][resource] ||
           (settings->mixed && other_share > 0 && analysis->missing[!io][resource]);
}

static bool keeps_serving(const struct model *model, const struct down *down)
{
    return outage_serves(model, down, IO_WRITE) && outage_serves(model, down, IO_READ);
}

bool sizing_meets(const struct analysis *analysis, const struct model *model)
{
    const struct settings *settings = &analysis->settings;
    if (model_usable(model).bytes < settings->require_usable_bytes ||
        !keeps_serving(model, &settings->workloads[IO_WRITE].down))
        return false;
    struct bounds alone[IO_COUNT] = {model_bounds(model, &settings->workloads[IO_WRITE]),
                                     model_bounds(model, &settings->workloads[IO_READ])};
    for (enum io io = 0; io < IO_COUNT; io++)
        if (requirement_bound(settings, alone, io).allows < settings->require_ceiling[io])
            return false;
    return true;
}

size_t sizing_node_failures(const struct model *model)
{
    size_t fewest = SIZE_MAX;
    EACH(pool, model->pools) {
        size_t survived = pool->layout.parity / outage_shards_on_a_node(model, pool);
        if (survived < fewest)
            fewest = survived;
    }
    return fewest;
}

static bool can_be_projected(const struct analysis *analysis, const struct model *model)
{
    const struct model_pool *pool = model->pools.items[0];
    return model->pools.count == 1 && pool->drives == pool->nodes * pool->most_drives_on_a_node &&
           !outage_is_placed(&analysis->settings.workloads[IO_WRITE].down);
}

static struct model like_nodes(const struct model *model)
{
    return model_project(model, 1, model->pools.items[0]->most_drives_on_a_node);
}

/* False if the store would refuse it. */
static bool resize(struct model *projection, size_t nodes, struct layout_choice layout)
{
    struct error refused;
    model_resize(projection, nodes);
    return model_total_drives(projection) <= LIMIT_DRIVES &&
           model_lay_out(projection, layout, &refused) == 0;
}

size_t sizing_fewest_nodes(const struct analysis *analysis, const struct model *model)
{
    const struct settings *settings = &analysis->settings;
    if (!settings_require_of_cluster(settings) || !can_be_projected(analysis, model))
        return 0;
    bool needs_network = false;
    for (enum io io = 0; io < IO_COUNT; io++) {
        if (settings->require_ceiling[io] <= 0)
            continue;
        if (!analysis->covered[io] || requirement_lacks(analysis, io, RESOURCE_DRIVE) ||
            requirement_lacks(analysis, io, RESOURCE_NIC) ||
            requirement_lacks(analysis, io, RESOURCE_CLIENT_NIC))
            return 0;
        needs_network = true;
    }
    struct model projection = like_nodes(model);
    /* One node needs no network of its own, so it may have none to project from. */
    const struct capacity *nic = projection.nodes.items[0]->nic;
    bool may_grow = !needs_network || (nic[WAY_TX].rate > 0 && nic[WAY_RX].rate > 0);
    /* The ceiling does not rise evenly, since the set size jumps about, so every count is tried. */
    for (size_t nodes = 1; nodes <= (may_grow ? LIMIT_HOSTS : 1); nodes++)
        if (resize(&projection, nodes, settings->layout) && sizing_meets(analysis, &projection))
            return nodes;
    return 0;
}

static struct other_layout describe(const struct analysis *analysis, const struct model *model,
                                    const char *reason)
{
    struct usable usable = model_usable(model);
    struct other_layout row = {.reason = reason,
                               .layout = ceiling_layout_of(model),
                               .usable_fraction = round_fraction(usable.fraction),
                               .usable_bytes = round(usable.bytes),
                               .node_failures = sizing_node_failures(model)};
    ceiling_of_model(analysis, model, NULL, row.io);
    return row;
}

/* It gives more space, is no slower, has as much parity, and works with a node down if `now` does.
 */
static bool is_better(const struct analysis *analysis, const struct model *other,
                      const struct other_layout *row, const struct model *now)
{
    const struct down a_node = {.nodes = 1};
    if (row->usable_fraction < CLEARLY_MORE * model_usable(now).fraction ||
        row->layout.parity < now->pools.items[0]->layout.parity ||
        (keeps_serving(now, &a_node) && !keeps_serving(other, &a_node)))
        return false;
    double scale = (double)other->node_count / (double)now->node_count;
    for (size_t io = 0; io < IO_COUNT; io++)
        if (row->io[io].bytes_per_second <
            NO_WORSE * scale * analysis->bounds[io].tightest[0].allows)
            return false;
    return sizing_meets(analysis, other);
}

static void suggest_set_size(const struct analysis *analysis, struct model *projection)
{
    struct layout_choice layout = analysis->settings.layout;
    for (layout.set_size = LAYOUT_MAX_SET; layout.set_size >= 2; layout.set_size--) {
        if (!resize(projection, analysis->model.node_count, layout))
            continue;
        struct other_layout row = describe(analysis, projection, "set-size");
        if (is_better(analysis, projection, &row, &analysis->model)) {
            *APPEND(analysis->result->what_if.layouts) = row;
            return;
        }
    }
}

/* Nearby is within a quarter of the nodes: three nodes beat one, but that is no news. */
static void suggest_node_count(const struct analysis *analysis, struct model *projection)
{
    size_t now = analysis->model.node_count;
    for (size_t away = 1; away <= MOST_NODES_AWAY && away <= now / 4; away++) {
        for (size_t nodes = now - away; nodes <= now + away; nodes += 2 * away) {
            if (nodes == analysis->result->what_if.fewest_nodes ||
                !resize(projection, nodes, analysis->settings.layout))
                continue;
            struct other_layout row = describe(analysis, projection, "nodes");
            if (is_better(analysis, projection, &row, &analysis->model)) {
                *APPEND(analysis->result->what_if.layouts) = row;
                return;
            }
        }
    }
}

void sizing_derive(const struct analysis *analysis, const struct model *model)
{
    const struct settings *settings = &analysis->settings;
    struct what_if *what_if = &analysis->result->what_if;
    if (!can_be_projected(analysis, model))
        return;
    what_if->fewest_nodes = sizing_fewest_nodes(analysis, model);
    struct model projection = like_nodes(model);
    if (what_if->fewest_nodes && what_if->fewest_nodes != model->node_count &&
        resize(&projection, what_if->fewest_nodes, settings->layout))
        *APPEND(what_if->layouts) = describe(analysis, &projection, "fewest");
    if (model->store->scatters || model->pools.items[0]->listed || settings->layout.set_size)
        return;
    projection = like_nodes(&analysis->model);
    suggest_set_size(analysis, &projection);
    suggest_node_count(analysis, &projection);
}
