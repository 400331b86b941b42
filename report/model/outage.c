#include "report/model/outage.h"

#include <math.h>

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

size_t outage_shards_on_a_node(const struct model *model, const struct model_pool *pool)
{
    size_t set_size = pool->layout.set_size;
    if (model->store->scatters)
        return 1;
    bool alike = pool->drives == pool->nodes * pool->most_drives_on_a_node;
    if (pool->listed && !(pool->interleaved && alike))
        return least(set_size, pool->most_drives_on_a_node);
    /* Ranges deal drives with the host varying fastest. */
    return (set_size + pool->nodes - 1) / pool->nodes;
}

static const struct model_node *find_node(const struct model *model, const char *host)
{
    EACH(node, model->nodes)
        if (text_equal(node->host, host))
            return node;
    return NULL;
}

bool outage_is_placed(const struct down *down)
{
    return down->host || down->live;
}

bool outage_names(const struct down *down, const char *host)
{
    return text_equal(host, down->host) ||
           (host && down->live && texts_have(&down->live->hosts, host));
}

struct outage outage_in_pool(const struct model *model, const struct model_pool *pool,
                             const struct down *down)
{
    for (size_t i = 0; down->live && i < model->pools.count; i++)
        if (model->pools.items[i] == pool)
            return *down->live->pools.items[i];
    size_t drives = down->drives + down->nodes * pool->most_drives_on_a_node;
    const struct model_node *named = down->host ? find_node(model, down->host) : NULL;
    if (named) {
        drives = 0;
        EACH(group, named->groups)
            drives += group->pool == pool ? group->count : 0;
    }
    size_t in_a_set = down->drives + down->nodes * outage_shards_on_a_node(model, pool);
    return (struct outage){least(drives, pool->drives),
                           (unsigned)least(least(in_a_set, drives), pool->layout.set_size)};
}

bool outage_serves(const struct model *model, const struct down *down, enum io io)
{
    EACH(pool, model->pools) {
        struct layout worst = pool->layout;
        worst.offline = outage_in_pool(model, pool, down).worst_set;
        if (worst.offline && !model->store->serves(&worst, io))
            return false;
    }
    return true;
}

const char *outage_words(const struct down *down)
{
    if (down->live)
        return down->live->words;
    if (down->host)
        return down->host;
    size_t count = down->nodes + down->drives;
    return arena_printf("%zu %s%s", count, down->nodes ? "node" : "drive", count == 1 ? "" : "s");
}

int outage_refuse_name(const char *host, struct error *err)
{
    return error_set(err, EINVAL,
                     "--down %s: the nodes of a plan or a projection have no names; give a "
                     "number, like 1node or 2drives",
                     host);
}

int outage_check(const struct model *model, const struct down *down, struct error *err)
{
    if (down->live)
        return 0;
    if (down->host && !model->nodes.items[0]->host)
        return outage_refuse_name(down->host, err);
    if (down->host && !find_node(model, down->host))
        return error_set(err, EINVAL,
                         "--down %s: no node has that name; give one such as %s, or a number, like "
                         "1node or 2drives",
                         down->host, model->nodes.items[0]->host);
    size_t there_are = down->nodes ? model->node_count : model_total_drives(model);
    if (down->nodes + down->drives >= there_are)
        return error_set(err, EINVAL, "with %s down nothing is left: the cluster has %zu",
                         outage_words(down), there_are);
    if (outage_serves(model, down, IO_WRITE) || outage_serves(model, down, IO_READ))
        return 0;
    return error_set(err, EINVAL,
                     "with %s down, %s could neither read nor write in this layout; give more "
                     "nodes or more redundancy",
                     outage_words(down), model->store->title);
}

static double seconds_at(double bytes, double rate)
{
    return rate > 0 ? bytes / rate : 0;
}

static double rebuild_seconds(const struct model *model, const struct model_node *node,
                              const struct drive_group *group, bool whole_node)
{
    const struct model_pool *pool = group->pool;
    double bytes = pool->drive_capacity_bytes * (whole_node ? (double)group->count : 1);
    /* In a fixed set, the new drive's node reads the shards and works the lost one out itself. */
    double received = model->store->scatters ? 1 : pool->layout.data;
    double own_shards = (double)outage_shards_on_a_node(model, pool);
    if (whole_node)
        received /= own_shards; /* one reading of an object gives all the shards that it lacks */
    else
        received = fmax(0, received - (own_shards - 1));
    if (group->fastest_write <= 0)
        return 0;
    return fmax(pool->drive_capacity_bytes / group->fastest_write,
                fmax(seconds_at(bytes, node->controller[IO_WRITE].rate),
                     seconds_at(bytes * received, node->nic[WAY_RX].rate)));
}

double outage_rebuild_seconds(const struct model *model, bool whole_node)
{
    double quickest = 0;
    EACH(node, model->nodes) {
        EACH(group, node->groups) {
            double seconds = rebuild_seconds(model, node, group, whole_node);
            if (seconds > 0 && (quickest <= 0 || seconds < quickest))
                quickest = seconds;
        }
    }
    return quickest;
}
