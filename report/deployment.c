/* Lays saved measurements out as the cluster that a server's settings describe. */
#include "report/judge/analysis.h"
#include "report/judge/matching.h"
#include "report/report.h"

/* Gives the pools in the measurements' own names, if the two have just the same drives. */
static int match(const struct fleet *fleet, const struct deployment *named,
                 struct topology *matched, struct error *why)
{
    AUTO_MAP struct map names = matching_index(fleet), used = {0};
    bool only_node = named->local && fleet->nodes.count == 1;
    EACH(pool, named->topology.pools) {
        struct pool *copy = APPEND(matched->pools);
        *copy = *pool;
        copy->hosts = copy->paths = (struct texts){0};
        copy->paths_by_host = (struct host_paths_list){0};
        EACH(host, pool->hosts) {
            const struct fleet_node *node =
                only_node ? fleet->nodes.items[0] : matching_node(&names, host);
            if (!node)
                return error_set(why, EINVAL, "%s was not measured", host);
            struct host_paths *member = APPEND(copy->paths_by_host);
            member->host = PUSH(copy->hosts, node->host);
            const struct texts *volumes = pool_paths(pool, host_index);
            EACH(volume, *volumes) {
                const struct fleet_drive *drive = matching_drive(node, volume);
                if (!drive || !map_add(&used, node->host, drive->path))
                    return error_set(why, EINVAL, "%s on %s was not measured", volume, host);
                PUSH(member->paths, drive->path);
            }
        }
    }
    EACH(node, fleet->nodes)
        EACH(drive, node->drives)
            if (!map_get(&used, node->host, drive->path))
                return error_set(why, EINVAL, "%s on %s is in no pool", drive->path, node->host);
    return 0;
}

static void fill_in(struct result *result, const char *key, uint64_t *option, size_t value)
{
    if (!*option)
        *option = value;
    doc_set(result->options, key, json_integer((json_int_t)*option));
}

/* What --nodes, --drives and --set-size would say of this pool. */
static void project(struct result *result, const struct pool *pool, struct options *given)
{
    struct report_options *options = &given->report;
    bool resized = options->nodes || options->drives;
    fill_in(result, "nodes", &options->nodes, pool->hosts.count);
    fill_in(result, "drives", &options->drives, pool->paths.count);
    const struct settings settings = settings_read(result, given);
    struct layout_request request = {
        .store = settings.store,
        .nodes = pool->hosts.count,
        .drives = pool->hosts.count * pool->paths.count,
        .listed = pool->listed,
        .choice = {.set_size = (unsigned)pool->set_size, .parity = LAYOUT_DEFAULT_PARITY},
        .leftmost_range = pool->leftmost_range};
    struct layout layout;
    struct error ignored; /* the analysis refuses a layout that cannot be */
    if (!resized && (pool->listed || pool->leftmost_range) && !settings.store->scatters &&
        !options->erasure && settings.store->lay_out(&request, &layout, &ignored) == 0)
        fill_in(result, "set_size", &options->set_size, layout.set_size);
}

int report_take_pools(struct result *result, const struct deployment *named, struct options *given,
                      const char **notice, struct error *err)
{
    const struct fleet fleet = fleet_gather(result);
    struct topology matched = {0};
    struct error why;
    if (match(&fleet, named, &matched, &why) == 0) {
        result->topology = matched;
        /* A saved run may have been projected to some other cluster. */
        json_object_del(result->options, "nodes");
        json_object_del(result->options, "drives");
        return 0;
    }
    const struct pool *pool = named->topology.pools.items[0];
    if (named->topology.pools.count > 1 || !pool->paths.count)
        return error_set(err, EINVAL,
                         "%s, and only one pool of like nodes can be projected; give results for "
                         "just the drives that --minio-config names",
                         why.text);
    if (result->topology.pools.count > 1 || result->topology.planned)
        result->topology = (struct topology){0};
    project(result, pool, given);
    *notice =
        arena_printf("%s, so the ceiling is projected to the cluster of --minio-config", why.text);
    return 0;
}
