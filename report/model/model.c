#include "report/model/model.h"

#include <assert.h>
#include <math.h>

/* Keeps rounding from choosing between equal parts: the first of them is named. */
#define CLEARLY_LESS (1 - 1e-12)

const char *const resource_names[] = {"drive", "controller", "nic", "fabric", "clients"};

int model_lay_out(struct model *model, unsigned set_size, int parity, struct error *err)
{
    EACH(pool, model->pools) {
        struct layout_request request = {pool->nodes, pool->drives, pool->listed, set_size, parity};
        int rc = model->store->lay_out(&request, &pool->layout, err);
        if (rc < 0 && model->pools.count > 1)
            error_prefix(err, "pool %zu", pool_index + 1);
        if (rc < 0)
            return rc;
        parity = (int)pool->layout.parity;
    }
    return 0;
}

size_t model_total_drives(const struct model *model)
{
    size_t total = 0;
    EACH(pool, model->pools)
        total += pool->drives;
    return total;
}

/* Shards travel towards the drives in a PUT, and external clients' bytes the same way. */
static enum way towards_drives(const struct workload *workload)
{
    return workload->io == IO_WRITE ? WAY_RX : WAY_TX;
}

bool model_loads_nic(const struct model *model, const struct workload *workload, enum way way)
{
    return model->node_count > 1 ||
           (workload->clients == CLIENTS_EXTERNAL && way == towards_drives(workload));
}

/* One search for the tightest part of each kind. Demands are for a client byte of the cluster. */
struct search {
    const struct model *model;
    const struct workload *workload;
    struct demand total;
    double colocated; /* each way on every NIC, when clients run on the nodes */
    struct bound kinds[RESOURCE_COUNT];
    double nic_demand;
};

/* Adds what falls on this many of a pool's drives, and on whatever serves them. */
static void add_demand(const struct search *search, const struct model_pool *pool, size_t drives,
                       struct demand *sum)
{
    const struct model *model = search->model;
    struct demand demand = model->store->demand(&pool->layout, model->node_count, search->workload);
    for (size_t i = 0; i < RESOURCE_COUNT; i++)
        sum->on[i] += pool->share * demand.on[i] / (double)pool->drives * (double)drives;
}

static void consider(struct search *search, enum resource resource, struct capacity part,
                     double demand, const char *direction)
{
    if (part.rate <= 0 || demand <= 0)
        return;
    struct bound *tightest = &search->kinds[resource];
    double allows = part.rate / demand;
    if (tightest->allows <= 0 || allows < tightest->allows * CLEARLY_LESS)
        *tightest = (struct bound){resource, part, direction, allows};
}

/* One way, a NIC carries its own drives' shards; the other, its part of all other nodes' shards. */
static void consider_nic(struct search *search, const struct model_node *node, double own_shards)
{
    double nodes = (double)search->model->node_count, demand[WAY_COUNT] = {0};
    enum way inwards = towards_drives(search->workload);
    demand[inwards] = own_shards;
    if (search->workload->clients == CLIENTS_EXTERNAL)
        demand[inwards] += 1 / nodes;
    if (nodes > 1)
        demand[!inwards] = (search->total.on[RESOURCE_NIC] - own_shards) / (nodes - 1);
    for (enum way way = 0; way < WAY_COUNT; way++) {
        demand[way] += search->colocated;
        consider(search, RESOURCE_NIC, node->nic[way], demand[way], way_keys[way]);
        search->nic_demand = fmax(search->nic_demand, demand[way]);
    }
}

static void consider_node(struct search *search, const struct model_node *node)
{
    enum io io = search->workload->io;
    struct demand own = {0};
    EACH(group, node->groups) {
        struct demand each = {0};
        add_demand(search, group->pool, 1, &each);
        consider(search, RESOURCE_DRIVE, group->slowest[io], each.on[RESOURCE_DRIVE], NULL);
        add_demand(search, group->pool, group->count, &own);
    }
    consider(search, RESOURCE_CONTROLLER, node->controller[io], own.on[RESOURCE_CONTROLLER], NULL);
    consider_nic(search, node, own.on[RESOURCE_NIC]);
}

static struct bounds rank(const struct search *search)
{
    struct bounds bounds = {.nic_demand = search->nic_demand};
    for (const struct bound *kind = search->kinds; kind < search->kinds + RESOURCE_COUNT; kind++) {
        if (kind->allows <= 0)
            continue;
        size_t place = bounds.count++;
        for (; place && bounds.tightest[place - 1].allows > kind->allows; place--)
            bounds.tightest[place] = bounds.tightest[place - 1];
        bounds.tightest[place] = *kind;
    }
    return bounds;
}

struct bounds model_bounds(const struct model *model, const struct workload *workload)
{
    struct search search = {.model = model, .workload = workload};
    double nodes = (double)model->node_count;
    if (workload->clients == CLIENTS_COLOCATED)
        search.colocated = (1 - 1 / nodes) / nodes;
    EACH(pool, model->pools)
        add_demand(&search, pool, pool->drives, &search.total);
    EACH(node, model->nodes)
        consider_node(&search, node);
    const double *total = search.total.on;
    consider(&search, RESOURCE_FABRIC, model->fabric,
             total[RESOURCE_FABRIC] / nodes + search.colocated, NULL);
    consider(&search, RESOURCE_CLIENTS, model->clients, total[RESOURCE_CLIENTS], NULL);
    return rank(&search);
}

double bounds_allow(const struct bounds *bounds, enum resource resource)
{
    for (size_t i = 0; i < bounds->count; i++)
        if (bounds->tightest[i].resource == resource)
            return bounds->tightest[i].allows;
    return 0;
}

void capacity_keep_slower(struct capacity *slowest, struct capacity other)
{
    if (other.rate > 0 && (slowest->rate <= 0 || other.rate < slowest->rate))
        *slowest = other;
}

void model_resize(struct model *projection, size_t nodes)
{
    assert(projection->nodes.count == 1 && projection->pools.count == 1);
    struct model_pool *pool = projection->pools.items[0];
    projection->node_count = pool->nodes = nodes;
    pool->drives = nodes * pool->most_drives_on_a_node;
}

struct model model_project(const struct model *from, size_t nodes, size_t drives_per_node)
{
    struct model to = {.store = from->store, .fabric = from->fabric, .clients = from->clients};
    struct model_node *worst = APPEND(to.nodes);
    struct drive_group *drives = APPEND(worst->groups);
    drives->pool = APPEND(to.pools);
    drives->count = drives->pool->most_drives_on_a_node = drives_per_node;
    drives->pool->share = 1;
    drives->pool->drive_capacity_bytes = from->pools.items[0]->drive_capacity_bytes;
    EACH(node, from->nodes) {
        for (size_t io = 0; io < IO_COUNT; io++) {
            EACH(group, node->groups)
                capacity_keep_slower(&drives->slowest[io], group->slowest[io]);
            capacity_keep_slower(&worst->controller[io], node->controller[io]);
        }
        for (size_t way = 0; way < WAY_COUNT; way++)
            capacity_keep_slower(&worst->nic[way], node->nic[way]);
    }
    model_resize(&to, nodes);
    return to;
}
