/* Gives the ceiling the layout and the state that a live cluster reported of itself. */
#include <assert.h>
#include <inttypes.h>

#include "core/limits.h"
#include "report/judge/analysis.h"
#include "report/judge/matching.h"
#include "report/model/outage.h"

/* The servers of one host, which may have several on different ports. */
struct live_node {
    const char *host;
    struct fleet_node *measured; /* or NULL */
    struct s3_drive_list drives;
    bool up;
};

struct live_nodes LIST_OF(struct live_node);

/* A part that was there for some of the load still bounds it, so it does not count as lost. */
static bool is_lost(const struct s3_health *health)
{
    return health->offline && !health->only;
}

static size_t drives_of(const struct s3_cluster *cluster)
{
    size_t drives = 0;
    EACH(pool, cluster->pools)
        drives += pool->sets * pool->set_size;
    return drives;
}

/* A file may hold anything. */
static bool has_layout(const struct s3_cluster *cluster)
{
    EACH(pool, cluster->pools)
        if (!pool->sets || pool->sets > LIMIT_DRIVES || !pool->set_size ||
            pool->set_size > LAYOUT_MAX_SET || cluster->parity > pool->set_size / 2)
            return false;
    return cluster->pools.count && cluster->servers.count &&
           cluster->servers.count <= LIMIT_HOSTS && drives_of(cluster) <= LIMIT_DRIVES;
}

static struct live_nodes gather(const struct fleet *fleet, const struct s3_cluster *cluster)
{
    struct live_nodes nodes = {0};
    AUTO_MAP struct map names = matching_index(fleet), by_host = {0}, taken = {0};
    EACH(server, cluster->servers) {
        struct live_node *node = map_get(&by_host, server->host, NULL);
        if (!node) {
            map_put(&by_host, server->host, NULL, node = APPEND(nodes));
            node->host = server->host;
            struct fleet_node *found = matching_node(&names, server->host);
            if (found && fleet_counts(fleet, found) && map_add(&taken, found->host, NULL))
                node->measured = found;
        }
        node->up |= !is_lost(&server->health);
        EACH(drive, server->drives)
            PUSH(node->drives, drive);
    }
    /* A server by itself goes by whatever name it was called by. */
    if (nodes.count == 1 && fleet->nodes.count == 1)
        nodes.items[0]->measured = fleet->nodes.items[0];
    return nodes;
}

static struct fleet_drive *measured_drive(const struct live_node *node,
                                          const struct s3_drive *drive)
{
    return node->measured && drive->path ? matching_drive(node->measured, drive->path) : NULL;
}

/* The drives of each node, if they are in one pool and all have as many; else 0. */
static size_t like_drives(const struct s3_cluster *cluster, const struct live_nodes *nodes)
{
    assert(nodes->count);
    size_t each = drives_of(cluster) / nodes->count;
    EACH(node, *nodes)
        if (node->drives.count != each && (node->up || node->drives.count))
            return 0;
    return cluster->pools.count == 1 && each * nodes->count == drives_of(cluster) ? each : 0;
}

/* What keeps the measurements from being just those of the live nodes; or NULL. */
static const char *find_mismatch(const struct fleet *fleet, const struct s3_cluster *cluster,
                                 const struct live_nodes *nodes)
{
    size_t measured_nodes = 0, measured_drives = 0;
    EACH(node, fleet->nodes) {
        measured_nodes += fleet_counts(fleet, node);
        measured_drives += node->drives.count;
    }
    EACH(node, *nodes) {
        if (!node->measured)
            return arena_printf("its node %s matches no measured host", node->host);
        if (node->drives.count && node->drives.count != node->measured->drives.count)
            return arena_printf("its node %s has %zu drives where %zu were measured", node->host,
                                node->drives.count, node->measured->drives.count);
    }
    if (measured_nodes != nodes->count || measured_drives != drives_of(cluster))
        return arena_printf("it has %zu nodes and %zu drives where %zu and %zu were measured",
                            nodes->count, drives_of(cluster), measured_nodes, measured_drives);
    return NULL;
}

/* From 1; or 0 if MinIO does not say. A path that it does not use goes by the node's others. */
static size_t pool_of(const struct live_node *node, const struct fleet_drive *measured)
{
    size_t pool = node->drives.count ? node->drives.items[0]->pool : 0;
    bool several = false;
    EACH(drive, node->drives)
        several |= drive->pool != pool;
    if (!several)
        return pool;
    EACH(drive, node->drives)
        if (measured_drive(node, drive) == measured)
            return drive->pool;
    return 0;
}

/* For a fleet that matches. False, with nothing changed, unless every pool gets its drives. */
static bool take_pools(struct fleet *fleet, const struct s3_cluster *cluster,
                       const struct live_nodes *nodes, bool may_move)
{
    size_t count = cluster->pools.count;
    AUTO_FREE size_t *held = xcalloc(count + 1, sizeof *held);
    EACH(node, *nodes) {
        EACH(drive, node->measured->drives) {
            size_t pool = count == 1 ? 1 : pool_of(node, drive);
            if (!pool || pool > count || (!may_move && drive->pool != pool - 1))
                return false;
            held[pool - 1]++;
        }
    }
    EACH(pool, cluster->pools)
        if (held[pool_index] != pool->sets * pool->set_size)
            return false;
    EACH(node, *nodes)
        EACH(drive, node->measured->drives)
            drive->pool = count == 1 ? 0 : pool_of(node, drive) - 1;
    if (fleet->pool_count < count)
        fleet->pool_count = count;
    return true;
}

/* It goes by the drives that are up, since MinIO may not place, or even list, the others. */
static struct outage outage_of(const struct s3_cluster *cluster, size_t number)
{
    const struct s3_pool *pool = cluster->pools.items[number - 1];
    AUTO_FREE size_t *up = xcalloc(pool->sets, sizeof *up);
    EACH(server, cluster->servers)
        EACH(drive, server->drives)
            if (drive->pool == number && drive->set && drive->set <= pool->sets)
                up[drive->set - 1] += !is_lost(&server->health) && !is_lost(&drive->health);
    struct outage outage = {0};
    for (size_t set = 0; set < pool->sets; set++) {
        unsigned lost = up[set] < pool->set_size ? (unsigned)(pool->set_size - up[set]) : 0;
        outage.drives += lost;
        if (lost > outage.worst_set)
            outage.worst_set = lost;
    }
    return outage;
}

struct down live_down(const struct analysis *analysis, const struct s3_cluster *cluster)
{
    const struct live_nodes nodes = gather(&analysis->fleet, cluster);
    struct live_outage *live = ARENA_NEW(struct live_outage);
    struct down down = {.live = live};
    const char *first = NULL;
    EACH(node, nodes) {
        EACH(drive, node->drives)
            down.drives += node->up && is_lost(&drive->health);
        if (node->up)
            continue;
        if (!down.nodes++)
            first = node->host;
        if (node->measured)
            PUSH(live->hosts, node->measured->host);
    }
    if (!down.nodes && !down.drives)
        return (struct down){0};
    for (size_t number = 1; number <= cluster->pools.count; number++)
        *APPEND(live->pools) = outage_of(cluster, number);
    const char *whole =
        outage_words(&(struct down){.nodes = down.nodes, .host = down.nodes == 1 ? first : NULL});
    const char *single = outage_words(&(struct down){.drives = down.drives});
    live->words = down.nodes ? whole : single;
    if (down.nodes && down.drives)
        live->words = arena_printf("%s and %s", whole, single);
    return down;
}

bool live_same_layout(const struct s3_cluster *a, const struct s3_cluster *b)
{
    if (a->pools.count != b->pools.count || a->parity != b->parity)
        return false;
    EACH(pool, a->pools)
        if (pool->sets != b->pools.items[pool_index]->sets ||
            pool->set_size != b->pools.items[pool_index]->set_size)
            return false;
    return true;
}

static const char *layout_words(const struct s3_cluster *cluster, size_t nodes)
{
    const char *sets = arena_printf("%zu pools", cluster->pools.count);
    if (cluster->pools.count == 1)
        sets = arena_printf("sets of %" PRIu64, cluster->pools.items[0]->set_size);
    return arena_printf("%zu node%s and %zu drives in %s with parity %" PRIu64, nodes,
                        nodes == 1 ? "" : "s", drives_of(cluster), sets, cluster->parity);
}

static bool asks_for_other_sets(const struct settings *settings, const struct s3_cluster *cluster,
                                const struct live_nodes *nodes)
{
    EACH(pool, cluster->pools)
        if (settings->layout.set_size && settings->layout.set_size != pool->set_size)
            return true;
    return settings->store->scatters || (settings->nodes && settings->nodes != nodes->count) ||
           (settings->drives_per_node &&
            settings->drives_per_node * nodes->count != drives_of(cluster));
}

/* A difference that this command line asked for is no surprise. One from a saved run may be. */
static struct finding *tell(const struct analysis *analysis, bool intended, const char *remedy,
                            const char *message)
{
    struct finding *finding =
        analysis_finding(analysis, FINDING_LIVE_LAYOUT, NULL, NULL, "%s", message);
    finding->severity = intended ? SEVERITY_INFO : SEVERITY_WARN;
    finding->remedy = remedy;
    return finding;
}

/* Makes the nodes and pools those of the live cluster, or says why not and returns false. */
static bool take_shape(struct analysis *analysis, const struct s3_cluster *cluster,
                       const struct live_nodes *nodes)
{
    struct settings *settings = &analysis->settings;
    const char *live = layout_words(cluster, nodes->count);
    const char *mismatch = find_mismatch(&analysis->fleet, cluster, nodes);
    if (asks_for_other_sets(settings, cluster, nodes)) {
        tell(analysis, settings->layout_asked,
             "For the live cluster's own, give `hwceil report` its --nodes, --drives and "
             "--set-size.",
             arena_printf("the live cluster has %s, but the ceiling is for the layout in the "
                          "options, whatever is offline",
                          live));
        return false;
    }
    if (!mismatch && take_pools(&analysis->fleet, cluster, nodes, !settings->pools_asked))
        return true;
    size_t each = like_drives(cluster, nodes);
    if (!mismatch || !each || analysis->fleet.pool_count > 1) {
        tell(analysis, false,
             "Measure just the cluster's drives, under the names that MinIO has for its nodes.",
             arena_printf("the live cluster has %s, but %s, so the ceiling is for neither its "
                          "layout nor its state",
                          live, mismatch ? mismatch : "the measured drives are in other pools"));
        return false;
    }
    settings->nodes = nodes->count;
    settings->drives_per_node = each;
    if (!analysis_is_plan(analysis))
        tell(analysis, true, NULL,
             arena_printf("the live cluster has %s; %s, so the slowest measured parts stand for "
                          "its own",
                          live, mismatch));
    return true;
}

void live_adopt(struct analysis *analysis)
{
    const struct s3_cluster *cluster = &analysis->result->s3.cluster;
    struct settings *settings = &analysis->settings;
    if (!has_layout(cluster) || (!analysis->fleet.nodes.count && !analysis_is_plan(analysis)))
        return;
    const struct live_nodes nodes = gather(&analysis->fleet, cluster);
    if (!take_shape(analysis, cluster, &nodes))
        return;
    analysis->live = cluster;
    if (settings->layout.parity == LAYOUT_DEFAULT_PARITY)
        settings->layout.parity = (int)cluster->parity;
    if (settings->layout.parity != (int)cluster->parity)
        tell(analysis, settings->layout_asked,
             arena_printf("For the live cluster's own, give `hwceil report` --parity %" PRIu64 ".",
                          cluster->parity),
             arena_printf("the live cluster has parity %" PRIu64 ", but the ceiling is for the "
                          "parity of %d in the options",
                          cluster->parity, settings->layout.parity));
    if (settings->down_asked)
        return;
    settings->workloads[IO_WRITE].down = settings->workloads[IO_READ].down =
        live_down(analysis, cluster);
    EACH(node, nodes) {
        EACH(drive, node->drives) {
            struct fleet_drive *measured = measured_drive(node, drive);
            if (measured && node->up && is_lost(&drive->health))
                measured->offline = true;
        }
    }
}

int live_take_sets(const struct analysis *analysis, struct model *model, struct error *err)
{
    if (!analysis->live)
        return 0;
    if (model->pools.count != analysis->live->pools.count)
        return error_set(err, EINVAL,
                         "the options give %zu pools, but the live cluster has %zu; report the S3 "
                         "result without them",
                         model->pools.count, analysis->live->pools.count);
    EACH(pool, model->pools) {
        size_t size = analysis->live->pools.items[pool_index]->set_size;
        const struct layout_request request = {model->store, pool->nodes, pool->drives,
                                               pool->listed,
                                               .leftmost_range = pool->leftmost_range};
        struct layout natural;
        struct error refused;
        /* A size that MinIO chose by itself is left free, for the what-ifs with other nodes. */
        if (pool->set_size || model->store->lay_out(&request, &natural, &refused) < 0 ||
            natural.set_size != size)
            pool->set_size = size;
    }
    return 0;
}
