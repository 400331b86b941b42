#include "report/model/model.h"

#include <assert.h>
#include <math.h>

#include "result/cpu_rate.h"

const char *const resource_names[] = {"drive",         "controller", "nic", "fabric", "client-nic",
                                      "client-fabric", "clients",    "cpu", "memory", "quorum"};

int model_lay_out(struct model *model, struct layout_choice choice, struct error *err)
{
    EACH(pool, model->pools) {
        struct layout_request request = {model->store, pool->nodes, pool->drives,
                                         pool->listed, choice,      pool->leftmost_range};
        if (!choice.set_size && !model->store->scatters)
            request.choice.set_size = (unsigned)pool->set_size;
        int rc = model->store->lay_out(&request, &pool->layout, err);
        if (rc < 0 && model->pools.count > 1)
            error_prefix(err, "pool %zu", pool_index + 1);
        if (rc < 0)
            return rc;
        choice.parity = (int)pool->layout.parity;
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

bool model_shares_adapter(const struct model *model)
{
    EACH(node, model->nodes)
        if (node->shared_adapter)
            return true;
    return false;
}

struct usable model_usable(const struct model *model)
{
    bool sizes_known = true;
    EACH(pool, model->pools)
        sizes_known &= pool->drive_capacity_bytes > 0;
    double raw = 0, usable = 0;
    EACH(pool, model->pools) {
        double size = (double)pool->drives * (sizes_known ? pool->drive_capacity_bytes : 1);
        raw += size;
        usable += size * pool->layout.data / pool->layout.set_size;
    }
    return (struct usable){usable / raw, sizes_known ? usable : 0};
}

struct capacity capacity_within(double rate, struct interval like, const char *host,
                                const char *path)
{
    struct capacity capacity = {.rate = rate, .host = host, .path = path};
    if (like.rate > 0) {
        capacity.below = rate * (1 - like.low / like.rate);
        capacity.above = rate * (like.high / like.rate - 1);
    }
    return capacity;
}

void capacity_keep_slower(struct capacity *slowest, struct capacity other)
{
    if (other.rate <= 0)
        return;
    if (slowest->rate <= 0)
        *slowest = other;
    double low = fmin(slowest->rate - slowest->below, other.rate - other.below);
    double high = fmin(slowest->rate + slowest->above, other.rate + other.above);
    if (other.rate < slowest->rate)
        *slowest = other;
    slowest->below = slowest->rate - low;
    slowest->above = high - slowest->rate;
}

void model_resize(struct model *projection, size_t nodes)
{
    assert(projection->nodes.count == 1 && projection->pools.count == 1);
    struct model_pool *pool = projection->pools.items[0];
    if (nodes != pool->nodes)
        pool->leftmost_range = 0;
    projection->node_count = pool->nodes = nodes;
    pool->drives = nodes * pool->most_drives_on_a_node;
}

static void keep_slower_processors(struct model_node *worst, const struct model_node *node)
{
    const struct cpu_node *cpu = node->cpu, *memory = node->memory;
    if (cpu && (!worst->cpu || cpu_rate(cpu, &cpu->md5) < cpu_rate(worst->cpu, &worst->cpu->md5)))
        worst->cpu = cpu;
    if (memory && (!worst->memory || cpu_rate(memory, &memory->memory) <
                                         cpu_rate(worst->memory, &worst->memory->memory)))
        worst->memory = memory;
}

struct model model_project(const struct model *from, size_t nodes, size_t drives_per_node)
{
    struct model to = {.store = from->store,
                       .fabric = from->fabric,
                       .two_networks = from->two_networks,
                       .client_fabric = from->client_fabric,
                       .clients = from->clients,
                       .drive_iops = from->drive_iops};
    struct model_node *worst = APPEND(to.nodes);
    struct drive_group *drives = APPEND(worst->groups);
    drives->pool = APPEND(to.pools);
    drives->count = drives->pool->most_drives_on_a_node = drives_per_node;
    drives->pool->share = 1;
    /* A YAML file deals out any number of nodes by the same rules. */
    drives->pool->listed = drives->pool->interleaved = from->pools.items[0]->interleaved;
    drives->pool->set_size = from->pools.items[0]->set_size;
    drives->pool->nodes = from->node_count;
    drives->pool->leftmost_range = from->pools.items[0]->leftmost_range;
    drives->pool->drive_capacity_bytes = from->pools.items[0]->drive_capacity_bytes;
    EACH(node, from->nodes) {
        for (size_t io = 0; io < IO_COUNT; io++) {
            EACH(group, node->groups)
                capacity_keep_slower(&drives->slowest[io], group->slowest[io]);
            capacity_keep_slower(&worst->controller[io], node->controller[io]);
        }
        for (size_t way = 0; way < WAY_COUNT; way++) {
            capacity_keep_slower(&worst->nic[way], node->nic[way]);
            capacity_keep_slower(&worst->client_nic[way], node->client_nic[way]);
        }
        worst->shared_adapter |= node->shared_adapter;
        EACH(group, node->groups) {
            drives->fastest_write = fmax(drives->fastest_write, group->fastest_write);
            EACH(source, group->objects)
                PUSH(drives->objects, source);
        }
        keep_slower_processors(worst, node);
    }
    model_resize(&to, nodes);
    return to;
}
