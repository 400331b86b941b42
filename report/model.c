#include "report/model.h"

#include <math.h>
#include <stdlib.h>

const char *const resource_names[] = {"drive", "controller", "nic", "fabric", "clients"};

int model_lay_out(struct model *model, unsigned set_size, int parity, struct error *err)
{
    for (size_t i = 0; i < model->pool_count; i++) {
        struct model_pool *pool = &model->pools[i];
        struct layout_request request = {pool->nodes, pool->drives, pool->listed, set_size, parity};
        int rc = layout_choose(&request, &pool->layout, err);
        if (rc < 0 && model->pool_count > 1)
            error_prefix(err, "pool %zu", i + 1);
        if (rc < 0)
            return rc;
        parity = (int)pool->layout.parity;
    }
    return 0;
}

size_t model_total_nodes(const struct model *model)
{
    size_t total = 0;
    for (size_t i = 0; i < model->pool_count; i++)
        total += model->pools[i].nodes;
    for (size_t i = 0; model->pool_count > 1 && i < model->node_count; i++)
        total -= model->nodes[i].continues;
    return total;
}

size_t model_total_drives(const struct model *model)
{
    size_t total = 0;
    for (size_t i = 0; i < model->pool_count; i++)
        total += model->pools[i].drives;
    return total;
}

/* Shards travel towards the drives in a PUT, and external clients' bytes the same way. */
static enum way towards_drives(enum io io)
{
    return io == IO_WRITE ? WAY_RX : WAY_TX;
}

bool model_loads_nic(const struct model *model, enum io io, enum way way)
{
    return model_total_nodes(model) > 1 ||
           (model->clients == CLIENTS_EXTERNAL && way == towards_drives(io));
}

/* The pool's drive bytes for each client byte of the whole cluster. */
static double pool_load(const struct model_pool *pool, enum io io)
{
    return pool->share * (io == IO_WRITE ? layout_write_factor(&pool->layout)
                                         : layout_read_factor(&pool->layout));
}

static void consider(struct bound *tightest, const struct model_part *part, double load,
                     const char *direction)
{
    if (part->rate <= 0 || load <= 0)
        return;
    /* The margin keeps rounding from choosing between equals: the first one is named. */
    double allows = part->rate / load;
    if (tightest->allows <= 0 || allows < tightest->allows * (1 - 1e-12))
        *tightest = (struct bound){.part = *part, .direction = direction, .allows = allows};
}

static void rank(struct bounds *bounds, const struct bound *kinds)
{
    for (enum resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        if (kinds[resource].allows <= 0)
            continue;
        size_t place = bounds->count++;
        for (; place && bounds->tightest[place - 1].allows > kinds[resource].allows; place--)
            bounds->tightest[place] = bounds->tightest[place - 1];
        bounds->tightest[place] = kinds[resource];
        bounds->tightest[place].resource = resource;
    }
}

struct bounds model_bounds(const struct model *model, enum io io)
{
    double nodes = (double)model_total_nodes(model), remote = 1 - 1 / nodes, shards = 0;
    for (size_t i = 0; i < model->pool_count; i++)
        shards += pool_load(&model->pools[i], io);
    double colocated = model->clients == CLIENTS_COLOCATED ? remote / nodes : 0;
    double external = model->clients == CLIENTS_EXTERNAL ? 1 / nodes : 0;

    struct bounds bounds = {0};
    struct bound kinds[RESOURCE_COUNT] = {0};
    double held = 0; /* the node's drive bytes for each client byte */
    for (size_t i = 0; i < model->node_count; i++) {
        const struct model_node *node = &model->nodes[i];
        const struct model_pool *pool = &model->pools[node->pool];
        double each_drive = pool_load(pool, io) / (double)pool->drives;
        held = (node->continues ? held : 0) + each_drive * (double)node->drives;
        consider(&kinds[RESOURCE_DRIVE], &node->drive[io], each_drive, NULL);
        if (i + 1 < model->node_count && node[1].continues)
            continue;
        consider(&kinds[RESOURCE_CONTROLLER], &node->controller[io], held, NULL);
        for (enum way way = 0; way < WAY_COUNT; way++) {
            /* Its own shards for others' requests one way; others' for its requests the other. */
            double load = way == towards_drives(io) ? held * remote + external
                          : nodes > 1               ? (shards - held) / nodes
                                                    : 0;
            consider(&kinds[RESOURCE_NIC], &node->nic[way], load + colocated, way_keys[way]);
            bounds.nic_load = fmax(bounds.nic_load, load + colocated);
        }
    }
    consider(&kinds[RESOURCE_FABRIC], &(struct model_part){.rate = model->fabric},
             shards * remote / nodes + colocated, NULL);
    consider(&kinds[RESOURCE_CLIENTS], &(struct model_part){.rate = model->client_bandwidth}, 1,
             NULL);
    rank(&bounds, kinds);
    return bounds;
}

double bounds_allow(const struct bounds *bounds, enum resource resource)
{
    for (size_t i = 0; i < bounds->count; i++)
        if (bounds->tightest[i].resource == resource)
            return bounds->tightest[i].allows;
    return 0;
}

static void keep_slower(struct model_part *slowest, const struct model_part *part)
{
    if (part->rate > 0 && (slowest->rate <= 0 || part->rate < slowest->rate))
        *slowest = *part;
}

void model_project(const struct model *from, size_t nodes, size_t drives_per_node, struct model *to)
{
    struct model_node *node = xcalloc(1, sizeof *node);
    node->drives = drives_per_node;
    for (size_t i = 0; i < from->node_count; i++) {
        for (size_t io = 0; io < IO_COUNT; io++) {
            keep_slower(&node->drive[io], &from->nodes[i].drive[io]);
            keep_slower(&node->controller[io], &from->nodes[i].controller[io]);
        }
        for (size_t way = 0; way < WAY_COUNT; way++)
            keep_slower(&node->nic[way], &from->nodes[i].nic[way]);
    }
    struct model_pool *pool = xmalloc(sizeof *pool);
    *pool = (struct model_pool){
        .nodes = nodes,
        .drives = nodes * drives_per_node,
        .most_drives_on_a_node = drives_per_node,
        .share = 1,
        .drive_capacity_bytes = from->pools[0].drive_capacity_bytes,
    };
    *to = *from;
    to->nodes = node;
    to->pools = pool;
    to->node_count = to->pool_count = 1;
}

void model_free(struct model *model)
{
    free(model->nodes);
    free(model->pools);
    *model = (struct model){0};
}
