#include "report/judge/fleet.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/map.h"
#include "result/finding.h"

struct gathering {
    struct fleet fleet;
    struct map nodes, drives; /* by host, and by host and path */
    size_t pool;              /* that a host joins when it is first met */
};

bool figure_moved_nothing(const struct figure *figure)
{
    bool took_no_time = HAS(figure, seconds) && figure->seconds <= 0;
    return !figure->error && HAS(figure, bytes_per_second) && figure->bytes_per_second == 0 &&
           !took_no_time;
}

bool fleet_on_network(const struct fleet_node *node)
{
    return node->nic[WAY_TX].rate > 0 || node->nic[WAY_RX].rate > 0;
}

bool fleet_counts(const struct fleet *fleet, const struct fleet_node *node)
{
    return fleet->stores ? node->stores : fleet_on_network(node);
}

size_t fleet_distinct_drives(const struct fleet_node *node)
{
    double drives = 0;
    EACH(drive, node->drives)
        drives += 1 / (double)drive->sharers;
    return (size_t)lround(drives);
}

static int by_host(const void *a, const void *b)
{
    return strverscmp(((const struct fleet_node *)a)->host, ((const struct fleet_node *)b)->host);
}

static int host_against_item(const void *host, const void *item)
{
    return strverscmp(host, (*(struct fleet_node *const *)item)->host);
}

struct fleet_node *fleet_find(const struct fleet *fleet, const char *host)
{
    if (!fleet->nodes.count)
        return NULL;
    struct fleet_node **found =
        bsearch(host, fleet->nodes.items, fleet->nodes.count, sizeof(void *), host_against_item);
    return found ? *found : NULL;
}

static struct fleet_node *node_at(struct gathering *all, const char *host)
{
    static const struct jbod_node no_window;
    static const struct net_node no_net;
    static const struct inventory_host no_inventory;
    struct fleet_node *node = map_get(&all->nodes, host, NULL);
    if (node)
        return node;
    node = APPEND(all->fleet.nodes);
    *node = (struct fleet_node){.host = host,
                                .pool = all->pool,
                                .jbod = &no_window,
                                .net = &no_net,
                                .inventory = &no_inventory};
    map_put(&all->nodes, host, NULL, node);
    return node;
}

static struct fleet_drive *drive_at(struct gathering *all, struct fleet_node *node,
                                    const char *path)
{
    static const struct jbod_drive no_record;
    static const struct drive_method no_method;
    struct fleet_drive *drive = map_get(&all->drives, node->host, path);
    if (drive)
        return drive;
    drive = APPEND(node->drives);
    *drive = (struct fleet_drive){.path = path, .pool = node->pool, .in_window = &no_record};
    drive->io[IO_WRITE].method = drive->io[IO_READ].method = &no_method;
    node->stores = all->fleet.stores = true;
    map_put(&all->drives, node->host, path, drive);
    return drive;
}

static void gather_pools(struct gathering *all, const struct pool_list *pools)
{
    EACH(pool, *pools) {
        all->pool = pool_index;
        EACH(host, pool->hosts) {
            struct fleet_node *node = node_at(all, host);
            const struct texts *paths = pool_paths(pool, host_index);
            EACH(path, *paths)
                drive_at(all, node, path)->pool = pool_index;
        }
    }
    /* Hosts that no pool names join the only pool, or else make one more. */
    all->pool = pools->count > 1 ? pools->count : 0;
    all->fleet.pool_count = all->pool + 1;
}

/* The first record that knows a thing has the say. */
static void take_identity(struct fleet_drive *drive, const struct drive_identity *identity)
{
    if (!drive->model)
        drive->model = identity->model;
    if (!drive->device)
        drive->device = identity->device;
    if (drive->capacity_bytes <= 0)
        drive->capacity_bytes = identity->capacity_bytes;
    if (drive->free_bytes <= 0)
        drive->free_bytes = identity->free_bytes;
}

/* Of two figures for one thing, the better stands: the worse one was not confirmed. */
static bool take_figure(struct fleet_drive *drive, struct figure **slot, struct figure *figure)
{
    if (figure->error)
        drive->error = figure->error;
    else if (figure_moved_nothing(figure))
        drive->error = "no bytes were moved";
    if (figure_rate(figure) <= figure_rate(*slot))
        return false;
    *slot = figure;
    return true;
}

static void take_repeats(struct fleet_drive *drive, enum io io, const struct figure *first,
                         const struct io_figures_list *repeats)
{
    drive->repeats = repeats;
    drive->io[io].measured[0] = first;
    for (size_t i = 1; i < MOST_DRIVE_MEASUREMENTS; i++) {
        struct figure *usable = NULL;
        if (i <= repeats->count)
            take_figure(drive, &usable, &repeats->items[i - 1]->io[io]);
        drive->io[io].measured[i] = usable;
    }
}

static void gather_window(struct gathering *all, const struct jbod_node *window)
{
    struct fleet_node *node = node_at(all, window->host);
    node->jbod = window;
    node->stores = all->fleet.stores = true;
    EACH(record, window->drives) {
        struct fleet_drive *drive = drive_at(all, node, record->path);
        drive->in_window = record;
        take_identity(drive, &record->identity);
        for (enum io io = 0; io < IO_COUNT; io++) {
            if (take_figure(drive, &drive->io[io].jbod, &record->io[io])) {
                drive->io[io].method = &window->method;
                drive->io[io].together = interval_of_repeats(&record->io[io], &record->repeats, io);
                take_repeats(drive, io, &record->io[io], &record->repeats);
            }
            take_figure(drive, &drive->io[io].alone, &record->alone.io[io]);
        }
    }
}

static void gather_single(struct gathering *all, struct drive_record *record)
{
    struct fleet_drive *drive = drive_at(all, node_at(all, record->host), record->path);
    take_identity(drive, &record->identity);
    drive->single_run = record->method.imported ? 0 : record->run;
    for (enum io io = 0; io < IO_COUNT; io++) {
        if (take_figure(drive, &drive->io[io].single, &record->io[io]) && !drive->io[io].jbod) {
            drive->io[io].method = &record->method;
            take_repeats(drive, io, &record->io[io], &record->repeats);
        }
    }
}

/* An inventory describes parts that are known already, and adds none. */
static void gather_inventory(const struct gathering *all, const struct inventory_host *machine)
{
    struct fleet_node *node = map_get(&all->nodes, machine->host, NULL);
    if (node)
        node->inventory = machine;
    EACH(record, machine->drives) {
        struct fleet_drive *drive = map_get(&all->drives, machine->host, record->path);
        if (!drive)
            continue;
        take_identity(drive, &(struct drive_identity){.model = record->only.model,
                                                      .device = record->device,
                                                      .capacity_bytes = record->capacity_bytes,
                                                      .free_bytes = record->free_bytes});
        /* Two partitions are two devices but one disk. */
        if (record->only.disk)
            drive->device = record->only.disk;
    }
}

/* Paths with no block device, or on volumes that overlap, are known to share from the run. */
static void gather_shared_device(const struct gathering *all, const struct finding *finding)
{
    struct fleet_drive *drive = map_get(&all->drives, finding->host, finding->path);
    struct fleet_drive *first = map_get(&all->drives, finding->host, finding->other_path);
    if (!drive || !first)
        return;
    if (!first->device)
        first->device = first->path;
    drive->device = first->device;
}

static void count_sharers(const struct fleet_node *node, struct fleet_drive *drive)
{
    bool known = drive->device && *drive->device;
    EACH(other, node->drives)
        drive->sharers += other == drive || (known && text_equal(other->device, drive->device));
}

static int by_path(const void *a, const void *b)
{
    return strverscmp(((const struct fleet_drive *)a)->path, ((const struct fleet_drive *)b)->path);
}

static int by_pair(const void *a, const void *b)
{
    const struct fleet_link *x = a, *y = b;
    return x->from != y->from ? by_host(x->from, y->from) : by_host(x->to, y->to);
}

static void gather_net(struct gathering *all, const struct net_section *net)
{
    EACH(record, net->nodes) {
        struct fleet_node *node = node_at(all, record->host);
        if (!record->loopback)
            node->net = record;
    }
    AUTO_MAP struct map best = {0};
    EACH(record, net->links) {
        struct fleet_link link = {node_at(all, record->from), NULL, figure_rate(&record->rate),
                                  record};
        link.to = node_at(all, record->to);
        if (net_link_is_loopback(record) || record->rate.duplex || link.rate <= 0)
            continue;
        struct fleet_link *kept = map_get(&best, record->from, record->to);
        if (!kept)
            map_put(&best, record->from, record->to, kept = APPEND(all->fleet.links));
        if (link.rate > kept->rate)
            *kept = link;
    }
    list_sort(&all->fleet.links, by_pair);
}

struct fleet fleet_gather(const struct result *result)
{
    struct gathering all = {.fleet.result = result};
    gather_pools(&all, result->topology.planned ? &(struct pool_list){0} : &result->topology.pools);
    EACH(window, result->jbod)
        gather_window(&all, window);
    EACH(record, result->drive)
        gather_single(&all, record);
    gather_net(&all, &result->net);
    EACH(machine, result->inventory)
        gather_inventory(&all, machine);
    EACH(finding, result->findings)
        if (finding_is(finding, FINDING_SHARED_DEVICE))
            gather_shared_device(&all, finding);
    map_free(&all.nodes);
    map_free(&all.drives);

    list_sort(&all.fleet.nodes, by_host);
    EACH(node, all.fleet.nodes) {
        node->place = node_index;
        list_sort(&node->drives, by_path);
        EACH(drive, node->drives)
            count_sharers(node, drive);
    }
    return all.fleet;
}

struct fleet fleet_of_plan(const struct result *result)
{
    if (!result->topology.planned)
        return (struct fleet){0};
    struct result *named = ARENA_NEW(struct result);
    named->topology.pools = result->topology.pools;
    return fleet_gather(named);
}
