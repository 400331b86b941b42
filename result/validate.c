/* What the tables cannot check field by field. */
#include <string.h>

#include "core/clock.h"
#include "core/limits.h"
#include "core/map.h"
#include "result/file.h"

/* A few names in `topology` can stand for very many drives, so count before listing them. */
static int check_topology(const struct topology *topology, struct error *err)
{
    size_t drives = 0;
    EACH(pool, topology->pools) {
        if (pool->hosts.count > LIMIT_HOSTS)
            return error_set(err, E2BIG, "there are more hosts than the limit of %d", LIMIT_HOSTS);
        EACH(host, pool->hosts)
            drives += pool_paths(pool, host_index)->count;
    }
    if (drives > LIMIT_DRIVES || topology->pools.count > LIMIT_HOSTS)
        return error_set(err, E2BIG, "its topology is past the limit of %d drives or %d pools",
                         LIMIT_DRIVES, LIMIT_HOSTS);
    return 0;
}

struct host_tally {
    const char *host;
    size_t drives;
};

/* The distinct hosts and drives that any section names. */
struct census {
    struct map hosts, drives;
    struct host_tally fullest;
};

static void count_part(struct census *census, const char *host, const char *path)
{
    struct host_tally *tally = map_get(&census->hosts, host, NULL);
    if (!tally) {
        tally = ARENA_NEW(struct host_tally);
        tally->host = host;
        map_put(&census->hosts, host, NULL, tally);
    }
    if (path && map_add(&census->drives, host, path) && ++tally->drives > census->fullest.drives)
        census->fullest = *tally;
}

static void count_parts(struct census *census, const struct result *result)
{
    EACH(pool, result->topology.pools) {
        EACH(host, pool->hosts) {
            count_part(census, host, NULL);
            const struct texts *paths = pool_paths(pool, host_index);
            EACH(path, *paths)
                count_part(census, host, path);
        }
    }
    EACH(drive, result->drive)
        count_part(census, drive->host, drive->path);
    EACH(node, result->jbod) {
        count_part(census, node->host, NULL);
        EACH(drive, node->drives)
            count_part(census, node->host, drive->path);
    }
    EACH(node, result->objects)
        EACH(drive, node->drives)
            count_part(census, node->host, drive->path);
    EACH(node, result->cpu)
        count_part(census, node->host, NULL);
    for (enum network network = 0; network < NETWORK_COUNT; network++) {
        EACH(node, result->networks[network].nodes)
            count_part(census, node->host, NULL);
        EACH(link, result->networks[network].links) {
            count_part(census, link->from, NULL);
            count_part(census, link->to, NULL);
        }
    }
}

static int check_counts(const struct result *result, struct error *err)
{
    struct census census = {0};
    count_parts(&census, result);
    size_t hosts = map_count(&census.hosts), drives = map_count(&census.drives);
    map_free(&census.hosts);
    map_free(&census.drives);
    if (hosts > LIMIT_HOSTS || result->inventory.count > LIMIT_HOSTS)
        return error_set(err, E2BIG, "there are more hosts than the limit of %d", LIMIT_HOSTS);
    if (census.fullest.drives > LIMIT_DRIVES_PER_HOST)
        return error_set(err, E2BIG, "%s has %zu drives; the limit is %d a host",
                         census.fullest.host, census.fullest.drives, LIMIT_DRIVES_PER_HOST);
    if (drives > LIMIT_DRIVES)
        return error_set(err, E2BIG, "there are %zu drives; the limit is %d in all", drives,
                         LIMIT_DRIVES);
    return 0;
}

/* Which of two windows or capacities a host's figure is would depend on their order. */
static int check_once_each(const struct result *result, struct error *err)
{
    AUTO_MAP struct map seen = {0};
    EACH(node, result->jbod)
        if (!map_add(&seen, "jbod", node->host))
            return error_set(err, EINVAL, "jbod has two records for %s; keep one", node->host);
    EACH(node, result->objects)
        if (!map_add(&seen, "objects", node->host))
            return error_set(err, EINVAL, "objects has two records for %s; keep one", node->host);
    EACH(node, result->cpu)
        if (!map_add(&seen, "cpu", node->host))
            return error_set(err, EINVAL, "cpu has two records for %s; keep one", node->host);
    EACH(node, result->net.nodes)
        if (!map_add(&seen, "net", node->host))
            return error_set(err, EINVAL, "net.nodes has two records for %s; keep one", node->host);
    EACH(node, result->client_net.nodes)
        if (!map_add(&seen, "client_net", node->host))
            return error_set(err, EINVAL, "client_net.nodes has two records for %s; keep one",
                             node->host);
    return 0;
}

/* Its path is what tells a soaked drive from a NIC. */
static int check_soaked_parts(const struct soak_section *soak, struct error *err)
{
    EACH(drive, soak->drives)
        if (!drive->path)
            return error_set(err, EINVAL, "soak.drives[%zu] has no path", drive_index);
    EACH(nic, soak->nics)
        if (nic->path)
            return error_set(err, EINVAL, "soak.nics[%zu] has a path, as only a drive may",
                             nic_index);
    return 0;
}

/* Runs are ordered by comparing these as text, so other spellings of a time become ours. */
static void normalise_start(struct result *result)
{
    struct tm when = {0}, zone = {0};
    const char *rest = result->started ? strptime(result->started, "%Y-%m-%d", &when) : NULL;
    rest = rest && *rest ? strptime(rest + 1, "%H:%M:%S", &when) : NULL;
    if (!rest)
        return;
    if (*rest == '.')
        rest += strspn(rest, ".0123456789");
    if (!*rest || strptime(rest, " %z", &zone))
        result->started = arena_text(clock_format_date(timegm(&when) - zone.tm_gmtoff).text);
}

/* A lone host's capacity that only repeats its loopback figure is no NIC's. */
static void mark_loopback_node(const struct net_section *net)
{
    if (net->nodes.count != 1)
        return;
    struct net_node *node = net->nodes.items[0];
    EACH(link, net->links)
        for (enum way way = 0; way < WAY_COUNT; way++)
            if (net_link_is_loopback(link) && HAS(&link->rate, bytes_per_second) &&
                link->rate.bytes_per_second == figure_mean(&node->way[way]))
                node->loopback = true;
}

int result_validate(struct result *result, struct error *err)
{
    normalise_start(result);
    mark_loopback_node(&result->net);
    int rc = check_once_each(result, err);
    if (rc == 0)
        rc = check_soaked_parts(&result->soak, err);
    if (rc == 0)
        rc = check_topology(&result->topology, err);
    return rc == 0 ? check_counts(result, err) : rc;
}
