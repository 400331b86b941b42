/* Spreads a store's demand over a model's parts, and finds the tightest part of each kind. */
#include <math.h>
#include <string.h>

#include "report/model/cpu_cost.h"
#include "report/model/object_capacity.h"
#include "report/model/outage.h"

/* Keeps rounding from choosing between equal parts: the first of them is named. */
#define CLEARLY_LESS (1 - 1e-12)

/* Shards travel towards the drives in a PUT, and external clients' bytes the same way. */
static enum way towards_drives(const struct workload *workload)
{
    return workload->io == IO_WRITE ? WAY_RX : WAY_TX;
}

/* Each way on every NIC: a client on a node sends all but its own node's share elsewhere. */
static double colocated_demand(const struct workload *workload, size_t nodes)
{
    double share = 1 / (double)nodes;
    return workload->clients == CLIENTS_COLOCATED ? (1 - share) * share : 0;
}

/* The clients' own bytes at one node. `separate` ones count once their network is measured. */
static double clients_demand(const struct model *model, const struct workload *workload,
                             size_t nodes, enum way way)
{
    bool outside = workload->clients == CLIENTS_EXTERNAL ||
                   (workload->clients == CLIENTS_SEPARATE && model->two_networks);
    if (outside && way == towards_drives(workload))
        return 1 / (double)nodes;
    return colocated_demand(workload, nodes);
}

bool model_loads_nic(const struct model *model, const struct workload *workload,
                     enum network network, enum way way)
{
    enum network of_clients = model->two_networks ? NETWORK_CLIENT : NETWORK_DATA;
    return (network == NETWORK_DATA && model->node_count > 1) ||
           (network == of_clients && clients_demand(model, workload, model->node_count, way) > 0);
}

/* What one pool bears. */
struct pool_load {
    const struct model_pool *pool;
    size_t drives;       /* that are up */
    struct demand mean;  /* of them all */
    struct demand worst; /* of a byte that goes to the set that has lost most */
    double busiest_drive;
};

/* One search for the tightest part of each kind. Demands are for a client byte of the cluster. */
struct search {
    const struct model *model;
    const struct workload *workload;
    const struct model_pool *struck; /* the pool with the parts that are down; NULL for any */
    size_t nodes;                    /* that are up */
    struct demand total;
    struct bound kinds[RESOURCE_COUNT], nic[NETWORK_COUNT][WAY_COUNT];
    double nic_demand;
    bool size_unknown;
    struct pool_load latest; /* thousands of nodes in a row are in the same pool */
};

static struct pool_load load_of(const struct search *search, const struct model_pool *pool)
{
    const struct object_store *store = search->model->store;
    struct outage outage = {0};
    if (!search->struck || pool == search->struck)
        outage = outage_in_pool(search->model, pool, &search->workload->down);
    struct layout layout = pool->layout;
    struct demand whole = store->demand(&layout, search->nodes, search->workload);
    layout.offline = outage.worst_set;
    struct pool_load load = {pool, pool->drives - outage.drives,
                             .worst = store->demand(&layout, search->nodes, search->workload)};

    double sets = (double)pool->drives / layout.set_size, share_struck = 0;
    if (outage.worst_set)
        share_struck = fmin(1, (double)outage.drives / outage.worst_set / sets);
    for (size_t i = 0; i < RESOURCE_COUNT; i++)
        load.mean.on[i] =
            pool->share * (whole.on[i] + share_struck * (load.worst.on[i] - whole.on[i]));
    load.busiest_drive = load.mean.on[RESOURCE_DRIVE] / (double)load.drives;
    /* Objects go evenly to fixed sets, whatever each has lost, so the worst one sets the pace. */
    if (outage.worst_set && !store->scatters)
        load.busiest_drive = pool->share / sets * load.worst.on[RESOURCE_DRIVE] *
                             (1 + load.worst.unevenness) / (layout.set_size - layout.offline);
    return load;
}

/* Adds what falls on this many of a pool's drives, and on whatever serves them. */
static void add_demand(const struct pool_load *load, size_t drives, struct demand *sum)
{
    double share = fmin(1, (double)drives / (double)load->drives);
    for (size_t i = 0; i < RESOURCE_COUNT; i++)
        sum->on[i] += load->mean.on[i] * share;
}

static void keep_tighter(struct bound *tightest, struct bound other)
{
    if (other.allows <= 0)
        return;
    if (tightest->allows <= 0)
        *tightest = other;
    double low = fmin(tightest->low, other.low), high = fmin(tightest->high, other.high);
    if (other.allows < tightest->allows * CLEARLY_LESS)
        *tightest = other;
    tightest->low = low;
    tightest->high = high;
}

static struct bound bound_of(enum resource resource, struct capacity part, double demand)
{
    if (demand <= 0)
        return (struct bound){0};
    return (struct bound){resource, part, .allows = part.rate / demand,
                          .low = (part.rate - part.below) / demand,
                          .high = (part.rate + part.above) / demand};
}

static void consider(struct search *search, enum resource resource, struct capacity part,
                     double demand)
{
    keep_tighter(&search->kinds[resource], bound_of(resource, part, demand));
}

static const enum resource nic_of[NETWORK_COUNT] = {RESOURCE_NIC, RESOURCE_CLIENT_NIC};
static const enum resource fabric_of[NETWORK_COUNT] = {RESOURCE_FABRIC, RESOURCE_CLIENT_FABRIC};

static void consider_nic(struct search *search, enum network network, enum way way,
                         struct capacity part, double demand)
{
    struct bound bound = bound_of(nic_of[network], part, demand);
    bound.direction = way_keys[way];
    bound.network = search->model->two_networks ? network_names[network] : NULL;
    keep_tighter(&search->kinds[nic_of[network]], bound);
    keep_tighter(&search->nic[network][way], bound);
    if (network == NETWORK_DATA)
        search->nic_demand = fmax(search->nic_demand, demand);
}

/* One way, a NIC carries its own drives' shards; the other, its part of all other nodes' shards. */
static void consider_nics(struct search *search, const struct model_node *node, double own_shards)
{
    double nodes = (double)search->nodes, shards[WAY_COUNT] = {0};
    enum way inwards = towards_drives(search->workload);
    shards[inwards] = own_shards;
    if (nodes > 1)
        shards[!inwards] = (search->total.on[RESOURCE_NIC] - own_shards) / (nodes - 1);
    for (enum way way = 0; way < WAY_COUNT; way++) {
        struct capacity data = node->nic[way], client = node->client_nic[way];
        double clients = clients_demand(search->model, search->workload, search->nodes, way);
        if (!search->model->two_networks) {
            consider_nic(search, NETWORK_DATA, way, data, shards[way] + clients);
            continue;
        }
        consider_nic(search, NETWORK_DATA, way, data, shards[way]);
        consider_nic(search, NETWORK_CLIENT, way, client, clients);
        /* Each network had the adapter to itself when it was measured. One may have a limit too. */
        if (node->shared_adapter)
            consider_nic(search, NETWORK_DATA, way, data.rate >= client.rate ? data : client,
                         shards[way] + clients);
    }
}

/* Outside clients come in by an uplink, which no test between the nodes crosses. */
static void consider_fabrics(struct search *search)
{
    const struct model *model = search->model;
    double colocated = colocated_demand(search->workload, search->nodes);
    double demand[NETWORK_COUNT] = {search->total.on[RESOURCE_FABRIC] / (double)search->nodes,
                                    colocated};
    if (!model->two_networks || model_shares_adapter(model))
        demand[NETWORK_DATA] += colocated;
    const struct capacity parts[NETWORK_COUNT] = {model->fabric, model->client_fabric};
    for (enum network network = 0; network < NETWORK_COUNT; network++) {
        struct bound bound = bound_of(fabric_of[network], parts[network], demand[network]);
        bound.network = model->two_networks ? network_names[network] : NULL;
        keep_tighter(&search->kinds[fabric_of[network]], bound);
    }
}

static void consider_drives(struct search *search, struct drive_group *group,
                            const struct pool_load *load)
{
    enum io io = search->workload->io;
    consider(search, RESOURCE_DRIVE, group->slowest[io], load->busiest_drive);
    if (search->workload->object_bytes <= 0 || group->mended == group->count)
        return;
    struct capacity at_size = object_capacity(search->model, group, io, &load->worst);
    search->size_unknown |= at_size.rate <= 0;
    consider(search, RESOURCE_DRIVE, at_size, load->busiest_drive);
}

/* Every node takes an even share of the requests. */
static void consider_processors(struct search *search, const struct model_node *node)
{
    const struct layout *layout = &node->groups.items[0]->pool->layout;
    const struct workload *workload = search->workload;
    double share = 1 / (double)search->nodes;
    if (node->cpu) {
        const struct figure *most_work =
            workload->io == IO_WRITE ? &node->cpu->md5 : &node->cpu->tcp;
        double rate = cpu_cost_bounds(node->cpu, layout, workload, &search->total).cpu;
        consider(search, RESOURCE_CPU, capacity_measured(rate, most_work, node->cpu->host, NULL),
                 share);
    }
    if (node->memory) {
        double rate = cpu_cost_bounds(node->memory, layout, workload, &search->total).memory;
        consider(search, RESOURCE_MEMORY,
                 capacity_measured(rate, &node->memory->memory, node->memory->host, NULL), share);
    }
}

static void consider_node(struct search *search, const struct model_node *node)
{
    struct demand own = {0};
    EACH(group, node->groups) {
        if (search->latest.pool != group->pool)
            search->latest = load_of(search, group->pool);
        consider_drives(search, group, &search->latest);
        add_demand(&search->latest, group->count, &own);
    }
    consider(search, RESOURCE_CONTROLLER, node->controller[search->workload->io],
             own.on[RESOURCE_CONTROLLER]);
    consider_nics(search, node, own.on[RESOURCE_NIC]);
    consider_processors(search, node);
}

/* A node that is down but not named may be any, so the slowest is taken to be still up. */
static void search_parts(struct search *search)
{
    const struct model *model = search->model;
    const struct workload *workload = search->workload;
    search->total = (struct demand){0};
    EACH(pool, model->pools) {
        search->latest = load_of(search, pool);
        add_demand(&search->latest, search->latest.drives, &search->total);
    }
    EACH(node, model->nodes)
        if (!outage_names(&workload->down, node->host))
            consider_node(search, node);
    consider_fabrics(search);
    consider(search, RESOURCE_CLIENTS, model->clients, search->total.on[RESOURCE_CLIENTS]);
}

static struct bounds rank(const struct bound kinds[RESOURCE_COUNT])
{
    struct bounds bounds = {0};
    for (const struct bound *kind = kinds; kind < kinds + RESOURCE_COUNT; kind++) {
        if (kind->allows <= 0)
            continue;
        size_t place = bounds.count++;
        for (; place && bounds.tightest[place - 1].allows > kind->allows; place--)
            bounds.tightest[place] = bounds.tightest[place - 1];
        bounds.tightest[place] = *kind;
    }
    return bounds;
}

static const struct bounds stopped = {.tightest = {{.resource = RESOURCE_QUORUM}}, .count = 1};

struct bounds model_bounds(const struct model *model, const struct workload *workload)
{
    const struct down *down = &workload->down;
    if (!outage_serves(model, down, workload->io))
        return stopped;
    struct search search = {model, workload, .nodes = model->node_count - down->nodes};
    if (outage_is_placed(down) || down->nodes + down->drives == 0) {
        search_parts(&search);
    } else {
        EACH(pool, model->pools) {
            search.struck = pool;
            search_parts(&search);
        }
    }
    if (search.size_unknown)
        return (struct bounds){0};
    struct bounds bounds = rank(search.kinds);
    bounds.nic_demand = search.nic_demand;
    memcpy(bounds.nic, search.nic, sizeof bounds.nic);
    return bounds;
}

bool bounds_stopped(const struct bounds *bounds)
{
    return bounds->count && bounds->tightest[0].resource == RESOURCE_QUORUM;
}

static struct bound bound_for(const struct bounds *bounds, enum resource resource)
{
    for (size_t i = 0; i < bounds->count; i++)
        if (bounds->tightest[i].resource == resource)
            return bounds->tightest[i];
    return (struct bound){0};
}

double bounds_allow(const struct bounds *bounds, enum resource resource)
{
    return bound_for(bounds, resource).allows;
}

/* The part that is named is the one on which the mix spends more time. */
static struct bound share_time(struct bound put, struct bound get, double get_share)
{
    const struct bound sides[IO_COUNT] = {put, get};
    const double shares[IO_COUNT] = {1 - get_share, get_share};
    struct bound mixed = {0};
    double seconds = 0, longest = 0, at_low = 0, at_high = 0, bytes = 0;
    for (size_t io = 0; io < IO_COUNT; io++) {
        if (sides[io].allows <= 0 || shares[io] <= 0)
            continue;
        double own = shares[io] / sides[io].allows;
        if (own > longest)
            mixed = sides[io];
        longest = fmax(longest, own);
        seconds += own;
        bytes += own * sides[io].part.rate;
        at_low += shares[io] / sides[io].low;
        at_high += shares[io] / sides[io].high;
    }
    if (seconds > 0) {
        mixed.part.rate = bytes / seconds;
        mixed.allows = 1 / seconds;
        mixed.low = 1 / at_low;
        mixed.high = 1 / at_high;
    }
    return mixed;
}

struct bounds bounds_mix(const struct bounds alone[IO_COUNT], double get_share)
{
    const struct bounds *put = &alone[IO_WRITE], *get = &alone[IO_READ];
    bool puts = get_share<1, gets = get_share> 0;
    if ((puts && !put->count) || (gets && !get->count))
        return (struct bounds){0};
    if ((puts && bounds_stopped(put)) || (gets && bounds_stopped(get)))
        return stopped;
    struct bound kinds[RESOURCE_COUNT] = {0};
    for (enum resource kind = 0; kind < RESOURCE_COUNT; kind++)
        if (kind != RESOURCE_NIC && kind != RESOURCE_CLIENT_NIC)
            kinds[kind] = share_time(bound_for(put, kind), bound_for(get, kind), get_share);
    /* A NIC sends and receives at once. */
    for (size_t network = 0; network < NETWORK_COUNT; network++)
        for (size_t way = 0; way < WAY_COUNT; way++)
            keep_tighter(&kinds[nic_of[network]],
                         share_time(put->nic[network][way], get->nic[network][way], get_share));
    return rank(kinds);
}
