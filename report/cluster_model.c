#include "report/cluster_model.h"

#include <math.h>
#include <stdlib.h>

#include "core/limits.h"

bool cluster_model_any_stores(const struct survey *survey)
{
    SURVEY_EACH_NODE(node, survey)
        if (survey_node_stores(node))
            return true;
    return false;
}

bool cluster_model_includes(const struct survey_node *node, bool any_stores)
{
    if (any_stores)
        return survey_node_stores(node);
    return node->nic[WAY_TX].rate > 0 || node->nic[WAY_RX].rate > 0;
}

bool cluster_model_is_planned(const struct survey *survey, const struct settings *settings)
{
    return (settings->planned_drive[IO_WRITE] > 0 || settings->planned_drive[IO_READ] > 0) &&
           !cluster_model_any_stores(survey);
}

static struct model_part slowest_drive(const struct survey_node *node,
                                       const struct model_node *part, enum io io, bool repaired)
{
    struct model_part slowest = {.host = node->host};
    SURVEY_EACH_DRIVE(drive, node) {
        const struct drive_figures *figures = &drive->io[io];
        double rate =
            repaired && figures->slow ? fmax(figures->rate, figures->peers.median) : figures->rate;
        if (drive->pool == part->pool && rate > 0 && (slowest.rate <= 0 || rate < slowest.rate))
            slowest = (struct model_part){rate, node->host, drive->path};
    }
    size_t drives = node->drive_count ? node->drive_count : part->drives;
    const struct controller_figures *together = &node->controller[io];
    if (slowest.rate <= 0 && drives)
        slowest.rate = together->total / (double)drives;
    /* A bare total above the sum of the dd-style rates shows what deeper queues add. */
    else if (together->bare && together->sum_alone > 0 && together->total > together->sum_alone)
        slowest.rate *= together->total / together->sum_alone;
    return slowest;
}

/* The part of a node that is in one pool. */
static struct model_node describe_node(const struct survey_node *from, size_t pool,
                                       const struct settings *settings, bool repaired)
{
    struct model_node node = {.pool = pool,
                              .drives = from->drive_count ? 0 : settings->drives_per_node};
    SURVEY_EACH_DRIVE(drive, from)
        node.drives += drive->pool == pool;
    for (enum io io = 0; io < IO_COUNT; io++) {
        node.drive[io] = slowest_drive(from, &node, io, repaired);
        if (from->controller[io].limited)
            node.controller[io] = (struct model_part){from->controller[io].total, from->host, NULL};
    }
    for (size_t way = 0; way < WAY_COUNT; way++) {
        const struct nic_figures *nic = &from->nic[way];
        double rate = repaired && nic->slow ? nic->peers.median : nic->rate;
        node.nic[way] = (struct model_part){rate, from->host, NULL};
    }
    return node;
}

/* The ways to weigh a pool, best first. One is used only if it is known for every drive. */
enum weight { WEIGHT_FREE, WEIGHT_CAPACITY, WEIGHT_DRIVES, WEIGHT_COUNT };

struct tally {
    double weights[WEIGHT_COUNT];
    double smallest_drive_bytes;
};

static void tally_node(struct tally *tally, const struct survey_node *node, size_t pool,
                       size_t drives)
{
    tally->weights[WEIGHT_DRIVES] += (double)drives;
    if (!node->drive_count)
        tally->weights[WEIGHT_FREE] = tally->weights[WEIGHT_CAPACITY] = NAN;
    SURVEY_EACH_DRIVE(drive, node) {
        if (drive->pool != pool)
            continue;
        double sharers = (double)drive->sharers, capacity = drive->capacity_bytes / sharers;
        tally->weights[WEIGHT_FREE] += drive->free_bytes > 0 ? drive->free_bytes / sharers : NAN;
        tally->weights[WEIGHT_CAPACITY] += capacity > 0 ? capacity : NAN;
        if (tally->smallest_drive_bytes <= 0 || capacity < tally->smallest_drive_bytes)
            tally->smallest_drive_bytes = capacity;
    }
}

/* MinIO sends new objects to each pool in proportion to its free space. */
static void share_out(struct model *model, const struct tally *tallies)
{
    for (size_t weight = 0; weight < WEIGHT_COUNT; weight++) {
        double total = 0;
        for (size_t i = 0; i < model->pool_count; i++)
            total += tallies[i].weights[weight];
        if (isnan(total) || total <= 0)
            continue;
        for (size_t i = 0; i < model->pool_count; i++)
            model->pools[i].share = tallies[i].weights[weight] / total;
        break;
    }
    for (size_t i = 0; i < model->pool_count; i++)
        if (!isnan(tallies[i].weights[WEIGHT_CAPACITY]))
            model->pools[i].drive_capacity_bytes = tallies[i].smallest_drive_bytes;
}

static void add_to_pool(struct model_pool *pool, size_t drives)
{
    /* Ranges cannot describe nodes that differ, so MinIO would be given a list. */
    pool->listed |= pool->nodes && drives != pool->most_drives_on_a_node;
    pool->nodes++;
    pool->drives += drives;
    if (drives > pool->most_drives_on_a_node)
        pool->most_drives_on_a_node = drives;
}

/* Numbers the pools that have nodes, in their order. The caller frees the result. */
static size_t *number_pools(const struct survey *survey, bool any_stores, struct model *model)
{
    const json_t *named = doc_get(doc_get(survey->doc, "topology"), "pools");
    size_t *places = xcalloc(survey->pool_count, sizeof *places);
    SURVEY_EACH_NODE(node, survey) {
        if (!node->drive_count)
            places[node->pool] += cluster_model_includes(node, any_stores);
        SURVEY_EACH_DRIVE(drive, node)
            places[drive->pool]++;
    }
    for (size_t i = 0; i < survey->pool_count; i++) {
        if (!places[i])
            continue;
        places[i] = model->pool_count++;
        model->pools[places[i]].listed = doc_bool(json_array_get(named, i), "listed");
    }
    return places;
}

/* The first pool, counting from `least`, that the node has a part in; or SIZE_MAX. */
static size_t next_pool(const struct survey_node *node, size_t least)
{
    size_t next = !node->drive_count && node->pool >= least ? node->pool : SIZE_MAX;
    SURVEY_EACH_DRIVE(drive, node)
        if (drive->pool >= least && drive->pool < next)
            next = drive->pool;
    return next;
}

static void describe_measured(const struct survey *survey, const struct settings *settings,
                              bool repaired, struct model *model)
{
    bool any_stores = cluster_model_any_stores(survey);
    AUTO_FREE size_t *places = number_pools(survey, any_stores, model);
    AUTO_FREE struct tally *tallies = xcalloc(survey->pool_count, sizeof *tallies);
    SURVEY_EACH_NODE(from, survey) {
        if (!cluster_model_includes(from, any_stores))
            continue;
        size_t first = next_pool(from, 0);
        for (size_t pool = first; pool != SIZE_MAX; pool = next_pool(from, pool + 1)) {
            struct model_node *node = &model->nodes[model->node_count++];
            *node = describe_node(from, pool, settings, repaired);
            node->pool = places[pool];
            node->continues = pool != first;
            add_to_pool(&model->pools[node->pool], node->drives);
            tally_node(&tallies[node->pool], from, pool, node->drives);
        }
    }
    share_out(model, tallies);
}

static void apply_given_figures(const struct survey *survey, const struct settings *settings,
                                struct model *model)
{
    bool planned = cluster_model_is_planned(survey, settings);
    for (struct model_node *node = model->nodes; node < model->nodes + model->node_count; node++) {
        for (size_t io = 0; planned && io < IO_COUNT; io++)
            node->drive[io] = (struct model_part){.rate = settings->planned_drive[io]};
        for (size_t way = 0; settings->nic > 0 && way < WAY_COUNT; way++)
            node->nic[way] = (struct model_part){.rate = settings->nic};
    }
    for (size_t i = 0; settings->drive_capacity_bytes > 0 && i < model->pool_count; i++)
        model->pools[i].drive_capacity_bytes = settings->drive_capacity_bytes;
    model->clients = settings->clients;
    model->client_bandwidth = settings->client_bandwidth;
    /* With no NIC to hold it against, the lock-step rate is all that is known of the network. */
    bool counts = survey->fabric_limited || survey->lockstep_slowest_nic <= 0;
    model->fabric = counts && settings->nic <= 0 ? survey->lockstep : 0;
}

static int project(const struct settings *settings, struct model *model, struct error *err)
{
    size_t measured = model_total_nodes(model), drives = model->nodes[0].drives;
    bool alike = true;
    for (size_t i = 0; i < model->node_count; i++)
        alike &= model->nodes[i].drives == drives;
    size_t nodes = settings->nodes ? settings->nodes : measured;
    size_t drives_per_node = settings->drives_per_node ? settings->drives_per_node : drives;
    if (nodes == measured && (!settings->drives_per_node || (alike && drives == drives_per_node)))
        return 0;
    if (model->pool_count > 1)
        return error_set(err, EINVAL,
                         "--nodes and --drives cannot project %zu pools; report one pool at a time",
                         model->pool_count);
    if (!alike && !settings->drives_per_node)
        return error_set(err, EINVAL,
                         "--nodes cannot project nodes that have different numbers of drives; "
                         "give `hwceil report` --drives as well");
    struct model projected;
    model_project(model, nodes, drives_per_node, &projected);
    model_free(model);
    *model = projected;
    return 0;
}

int cluster_model_build(const struct survey *survey, const struct settings *settings, bool repaired,
                        struct model *model, struct error *err)
{
    size_t most_parts = 1;
    SURVEY_EACH_NODE(node, survey)
        most_parts += 1 + (survey->pool_count > 1 ? node->drive_count : 0);
    *model = (struct model){
        .nodes = xcalloc(most_parts, sizeof *model->nodes),
        .pools = xcalloc(survey->pool_count, sizeof *model->pools),
    };
    describe_measured(survey, settings, repaired, model);
    if (!model->node_count && cluster_model_is_planned(survey, settings)) {
        model->node_count = model->pool_count = 1;
        model->nodes[0].drives = settings->drives_per_node;
        model->pools[0].share = 1;
        add_to_pool(&model->pools[0], settings->drives_per_node);
    }
    if (!model->node_count)
        return error_set(err, ENODATA, "no drive was measured, and no network between two hosts");
    for (size_t i = 0; i < model->node_count; i++)
        if (!model->nodes[i].drives)
            return error_set(err, ENODATA,
                             "the erasure layout needs the number of drives in each node; give "
                             "`hwceil report` the drives' results as well, or --drives");
    apply_given_figures(survey, settings, model);
    int rc = project(settings, model, err);
    if (rc < 0)
        return rc;
    if (model_total_drives(model) > LIMIT_DRIVES)
        return error_set(err, EINVAL, "%zu nodes would have %zu drives in all; the limit is %d",
                         model_total_nodes(model), model_total_drives(model), LIMIT_DRIVES);
    return model_lay_out(model, settings->set_size, settings->parity, err);
}
