/* Turns the rated parts, and the figures that options give in their place, into a model. */
#include <math.h>

#include "core/limits.h"
#include "core/map.h"
#include "report/judge/analysis.h"
#include "report/model/cpu_cost.h"
#include "report/model/outage.h"

/* The ways to weigh a pool, best first. One is used only if it is known for every drive. */
enum weight { WEIGHT_FREE, WEIGHT_CAPACITY, WEIGHT_DRIVES, WEIGHT_COUNT };

struct weighed_pool {
    struct model_pool pool;
    double weights[WEIGHT_COUNT]; /* NAN where a drive's is not known */
};

struct builder {
    const struct analysis *analysis;
    bool repaired;
    struct map objects, cpus;   /* the probes' records, by host and path */
    struct map to_mend;         /* with `repaired`: the drives and the nodes' CPUs that are slow */
    struct weighed_pool *pools; /* by the fleet's numbers; some may stay empty */
    struct model *model;
};

/* Adds drives of a size and with free space, each 0 if unknown, to the node's part of a pool. */
static struct drive_group *add_drives(struct model_node *node, struct weighed_pool *to,
                                      size_t count, double capacity_bytes, double free_bytes)
{
    if (to->weights[WEIGHT_DRIVES] <= 0 || capacity_bytes < to->pool.drive_capacity_bytes)
        to->pool.drive_capacity_bytes = capacity_bytes;
    to->weights[WEIGHT_FREE] += free_bytes > 0 ? free_bytes : NAN;
    to->weights[WEIGHT_CAPACITY] += capacity_bytes > 0 ? capacity_bytes : NAN;
    to->weights[WEIGHT_DRIVES] += (double)count;
    struct drive_group *group = NULL;
    EACH(known, node->groups)
        if (known->pool == &to->pool)
            group = known;
    if (!group)
        group = APPEND(node->groups);
    group->pool = &to->pool;
    group->count += count;
    return group;
}

/* A store without pools has all its drives in one. */
static struct weighed_pool *pool_numbered(const struct builder *builder, size_t number)
{
    return &builder->pools[builder->model->store->scatters ? 0 : number];
}

static void add_measured_drive(const struct builder *builder, struct model_node *node,
                               const char *host, const struct fleet_drive *drive)
{
    double sharers = (double)drive->sharers;
    struct drive_group *group =
        add_drives(node, pool_numbered(builder, drive->pool), 1, drive->capacity_bytes / sharers,
                   drive->free_bytes / sharers);
    if (drive->offline) {
        group->mended++;
        return;
    }
    for (enum io io = 0; io < IO_COUNT; io++) {
        double rate = drive->io[io].rate;
        if (builder->repaired && drive->io[io].slow)
            rate = fmax(rate, drive->io[io].peers.median);
        capacity_keep_slower(&group->slowest[io],
                             capacity_within(rate, drive->io[io].interval, host, drive->path));
        if (io == IO_WRITE)
            group->fastest_write = fmax(group->fastest_write, rate);
    }
    if (map_get(&builder->to_mend, host, drive->path))
        group->mended++;
    else
        *APPEND(group->objects) = (struct object_source){
            host, drive->path, map_get(&builder->objects, host, drive->path)};
}

/* Where no drive has a figure from the window, the node's total is the better guide. */
static void apply_total(const struct fleet_node *from, enum io io, struct drive_group *group)
{
    const struct controller_rating *together = &from->controller[io];
    size_t drives = from->drives.count ? from->drives.count : group->count;
    if (group->slowest[io].rate <= 0 && drives)
        group->slowest[io] =
            capacity_within(together->total / (double)drives, together->interval, from->host, NULL);
    /* A bare total above the sum of the dd-style rates shows what deeper queues add. */
    else if (together->bare && together->sum_alone > 0 && together->total > together->sum_alone)
        group->slowest[io].rate *= together->total / together->sum_alone;
}

static void join_pool(const struct drive_group *group)
{
    struct model_pool *pool = group->pool;
    /* Ranges cannot describe nodes that differ, so MinIO would be given a list. */
    pool->listed |= pool->nodes && group->count != pool->most_drives_on_a_node;
    pool->nodes++;
    pool->drives += group->count;
    if (group->count > pool->most_drives_on_a_node)
        pool->most_drives_on_a_node = group->count;
}

/* The pools are in one array, in their order. */
static int by_pool(const void *a, const void *b)
{
    const struct drive_group *x = a, *y = b;
    return (x->pool > y->pool) - (x->pool < y->pool);
}

static struct capacity measured_nic(const struct builder *builder, const struct fleet_node *from,
                                    enum way way)
{
    const struct nic_rating *nic = &from->nic[way];
    double rate = builder->repaired && nic->slow ? nic->peers.median : nic->rate;
    if (rate <= 0)
        return (struct capacity){0};
    return capacity_measured(rate, &from->net->way[way], from->host, NULL);
}

static bool stands_on(const struct net_node *node, const char *name)
{
    return name && (text_equal(node->interface, name) || texts_have(&node->adapters, name));
}

static bool share_an_adapter(const struct net_node *data, const struct net_node *client)
{
    EACH(adapter, client->adapters)
        if (stands_on(data, adapter))
            return true;
    return stands_on(data, client->interface);
}

/* --nic stands in for the adapter between nodes, and so for the clients' only if that is it. */
static void add_nics(const struct builder *builder, const struct fleet_node *from,
                     struct model_node *node)
{
    const struct capacity given = {.rate = builder->analysis->settings.nic};
    const struct fleet_node *client =
        from->host ? fleet_find(&builder->analysis->client_fleet, from->host) : NULL;
    node->shared_adapter = client && share_an_adapter(from->net, client->net);
    for (enum way way = 0; way < WAY_COUNT; way++) {
        node->nic[way] = given.rate > 0 ? given : measured_nic(builder, from, way);
        if (node->shared_adapter && given.rate > 0)
            node->client_nic[way] = given;
        else if (client)
            node->client_nic[way] = measured_nic(builder, client, way);
    }
}

static void add_node(const struct builder *builder, const struct fleet_node *from)
{
    const struct settings *settings = &builder->analysis->settings;
    struct model_node *node = APPEND(builder->model->nodes);
    node->host = from->host;
    if (settings->planned_cores > 0)
        node->cpu = cpu_cost_estimate(settings->planned_cores);
    else if (from->host && !map_get(&builder->to_mend, from->host, NULL))
        node->cpu = node->memory = map_get(&builder->cpus, from->host, NULL);
    EACH(drive, from->drives)
        add_measured_drive(builder, node, from->host, drive);
    if (!from->drives.count)
        add_drives(node, pool_numbered(builder, from->pool), settings->drives_per_node, 0, 0);
    list_sort(&node->groups, by_pool);
    EACH(group, node->groups)
        join_pool(group);
    for (enum io io = 0; io < IO_COUNT; io++) {
        EACH(group, node->groups) {
            apply_total(from, io, group);
            if (analysis_is_plan(builder->analysis))
                group->slowest[io] = (struct capacity){.rate = settings->planned_drive[io]};
            group->fastest_write = fmax(group->fastest_write, group->slowest[IO_WRITE].rate);
        }
        if (from->controller[io].limited)
            node->controller[io] = capacity_within(from->controller[io].total,
                                                   from->controller[io].interval, from->host, NULL);
    }
    add_nics(builder, from, node);
}

/* MinIO sends new objects to each pool in proportion to its free space. */
static void share_out(struct weighed_pool *pools, size_t count)
{
    for (size_t weight = 0; weight < WEIGHT_COUNT; weight++) {
        double total = 0;
        for (size_t i = 0; i < count; i++)
            total += pools[i].weights[weight];
        if (isnan(total) || total <= 0)
            continue;
        for (size_t i = 0; i < count; i++)
            pools[i].pool.share = pools[i].weights[weight] / total;
        return;
    }
}

static void index_records(struct builder *builder)
{
    const struct result *result = builder->analysis->result;
    EACH(node, result->objects)
        EACH(drive, node->drives)
            if (drive->sizes.count)
                map_put(&builder->objects, node->host, drive->path, drive);
    EACH(node, result->cpu)
        map_put(&builder->cpus, node->host, NULL, node);
    /* Without these records, the slowest of their peers sets the pace. */
    EACH(finding, result->findings)
        if (builder->repaired && finding->host && names_slow_part(finding))
            map_put(&builder->to_mend, finding->host, finding->path, finding);
}

static void add_nodes_and_pools(const struct analysis *analysis, bool repaired, struct model *model)
{
    const struct fleet planned = fleet_of_plan(analysis->result);
    const struct fleet *fleet =
        planned.stores && analysis_is_plan(analysis) ? &planned : &analysis->fleet;
    struct weighed_pool *pools = arena_alloc(fleet->pool_count * sizeof *pools);
    struct builder builder = {analysis, repaired, .pools = pools, .model = model};
    index_records(&builder);
    EACH(named, analysis->result->topology.pools)
        pools[named_index].pool = (struct model_pool){.listed = named->listed,
                                                      .interleaved = named->interleaved,
                                                      .leftmost_range = named->leftmost_range,
                                                      .set_size = named->set_size};
    EACH(node, fleet->nodes)
        if (fleet_counts(fleet, node))
            add_node(&builder, node);
    if (!model->nodes.count && analysis_is_plan(analysis))
        add_node(&builder, &(struct fleet_node){.jbod = ARENA_NEW(struct jbod_node)});
    map_free(&builder.objects);
    map_free(&builder.cpus);
    map_free(&builder.to_mend);
    model->node_count = model->nodes.count;
    share_out(pools, fleet->pool_count);
    for (size_t i = 0; i < fleet->pool_count; i++) {
        if (analysis->settings.drive_capacity_bytes > 0)
            pools[i].pool.drive_capacity_bytes = analysis->settings.drive_capacity_bytes;
        if (pools[i].pool.nodes)
            PUSH(model->pools, &pools[i].pool);
    }
}

/* Applies --nodes and --drives, where they differ from what was measured. */
static int project(const struct settings *settings, struct model *model, struct error *err)
{
    size_t drives = model->nodes.items[0]->groups.items[0]->count;
    bool alike = true;
    EACH(node, model->nodes) {
        EACH(group, node->groups) {
            if (!group->count)
                return error_set(err, ENODATA,
                                 "the erasure layout needs the number of drives in each node; give "
                                 "`hwceil report` the drives' results as well, or --drives");
            alike &= group->count == drives;
        }
    }
    size_t nodes = settings->nodes ? settings->nodes : model->node_count;
    size_t drives_per_node = settings->drives_per_node ? settings->drives_per_node : drives;
    bool same_drives = !settings->drives_per_node || (alike && drives == drives_per_node);
    if (nodes == model->node_count && same_drives)
        return 0;
    /* One server stands for each of the new ones, with all its drives. */
    if (model->node_count == 1 && !settings->drives_per_node)
        drives_per_node = model_total_drives(model);
    if (model->pools.count > 1 && model->node_count > 1)
        return error_set(err, EINVAL,
                         "--nodes and --drives cannot project %zu pools; report one pool at a time",
                         model->pools.count);
    if (!alike && !settings->drives_per_node && model->node_count > 1)
        return error_set(err, EINVAL,
                         "--nodes cannot project nodes that have different numbers of drives; "
                         "give `hwceil report` --drives as well");
    *model = model_project(model, nodes, drives_per_node);
    return 0;
}

/* With no NIC to hold it against, the lock-step rate is all that is known of the network. */
static struct capacity measured_fabric(const struct fleet *fleet)
{
    if (!fleet->fabric_limited && fleet->lockstep_slowest_nic > 0)
        return (struct capacity){0};
    return capacity_measured(fleet->lockstep, &fleet->result->net.lockstep.rate, NULL, NULL);
}

int capacities_gather(const struct analysis *analysis, bool repaired, struct model *model,
                      struct error *err)
{
    const struct settings *settings = &analysis->settings;
    *model = (struct model){.store = settings->store,
                            .two_networks = analysis->client_fleet.result != NULL,
                            .clients.rate = settings->client_bandwidth,
                            .drive_iops = settings->planned_iops};
    if (settings->nic <= 0)
        model->fabric = measured_fabric(&analysis->fleet);
    if (model->two_networks)
        model->client_fabric = measured_fabric(&analysis->client_fleet);
    add_nodes_and_pools(analysis, repaired, model);
    if (!model->node_count && analysis->result->objects.count)
        return error_set(err, ENODATA,
                         "these results of `hwceil objects` do not say which drives make up the "
                         "cluster; add those of `hwceil qualify`");
    if (!model->node_count)
        return error_set(err, ENODATA, "no drive was measured, and no network between two hosts");
    int rc = project(settings, model, err);
    if (rc == 0)
        rc = live_take_sets(analysis, model, err);
    if (rc < 0)
        return rc;
    if (model_total_drives(model) > LIMIT_DRIVES)
        return error_set(err, EINVAL, "%zu nodes would have %zu drives in all; the limit is %d",
                         model->node_count, model_total_drives(model), LIMIT_DRIVES);
    return 0;
}

int capacities_build(const struct analysis *analysis, struct model *model, struct error *err)
{
    const struct settings *settings = &analysis->settings;
    int rc = capacities_gather(analysis, false, model, err);
    if (rc == 0)
        rc = model_lay_out(model, settings->layout, err);
    return rc < 0 ? rc : outage_check(model, &settings->workloads[IO_WRITE].down, err);
}
