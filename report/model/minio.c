/*
 * How MinIO cuts a pool of drives into erasure sets, and what that costs for each client byte.
 * RustFS has the same sets and the same format on its drives.
 */
#include <assert.h>
#include <math.h>

#include "report/model/demand.h"

/* MinIO codes an object a block at a time, and stores a HighwayHash with each shard of a block. */
#define BLOCK_BYTES (1U << 20)
#define CHECKSUM_BYTES 32U
#define INLINE_SHARD_BYTES (128 << 10)

/*
 * The largest size that cuts the pool into whole sets, each spread evenly over the leftmost range.
 * That is the nodes, unless their names have several ranges: MinIO looks at no other.
 */
static unsigned natural_set_size(const struct layout_request *request)
{
    if (request->drives == 1)
        return 1;
    size_t range = request->leftmost_range ? request->leftmost_range : request->nodes;
    for (unsigned size = LAYOUT_MAX_SET; size >= 2; size--) {
        bool even = range % size == 0 || size % range == 0;
        if (request->drives % size == 0 && (even || request->listed))
            return size;
    }
    return 0;
}

static unsigned default_parity(unsigned set_size)
{
    return set_size < 8 ? set_size / 2 : 4;
}

static int lay_out(const struct layout_request *request, struct layout *layout, struct error *err)
{
    const char *store = request->store->title;
    bool by_erasure = request->choice.by_erasure;
    if (!request->nodes || !request->drives)
        return error_set(err, EINVAL, "a pool needs at least one node and one drive");
    unsigned size = request->choice.set_size ? request->choice.set_size : natural_set_size(request);
    if (!size)
        return error_set(err, EINVAL,
                         "%s would refuse %zu drives on %zu node%s: no erasure set of 2 to %d "
                         "drives divides them evenly; change the number of nodes or drives",
                         store, request->drives, request->nodes, request->nodes == 1 ? "" : "s",
                         LAYOUT_MAX_SET);
    if (size > LAYOUT_MAX_SET || request->drives % size || (size == 1 && request->drives > 1))
        return error_set(err, EINVAL,
                         "%s would refuse sets of %u for %zu drive%s; give %s from 2 "
                         "to %d that divides the number of drives, or leave it out",
                         store, size, request->drives, request->drives == 1 ? "" : "s",
                         by_erasure ? "an --erasure with K+M" : "a --set-size", LAYOUT_MAX_SET);
    int chosen = request->choice.parity;
    unsigned parity = chosen < 0 ? default_parity(size) : (unsigned)chosen;
    if (parity > size / 2)
        return error_set(err, EINVAL,
                         "%s would refuse parity %u in sets of %u drive%s; give %s of "
                         "at most %u",
                         store, parity, size, size == 1 ? "" : "s",
                         by_erasure ? "an --erasure with M" : "a --parity", size / 2);
    *layout = (struct layout){.set_size = size, .data = size - parity, .parity = parity};
    return 0;
}

/* For an operation that moves this many shards of an object that is cut into `data`. */
static struct demand move_shards(unsigned shards, unsigned data, size_t nodes,
                                 const struct workload *workload)
{
    assert(data && nodes);
    unsigned shard_bytes = (BLOCK_BYTES + data - 1) / data;
    double stored = (double)shards * (shard_bytes + CHECKSUM_BYTES) / BLOCK_BYTES;
    /* Any node takes any request, and only the shards on its own drives stay off the network. */
    struct demand demand = demand_of_bytes(stored, stored * (1 - 1 / (double)nodes));
    demand.shard_bytes = ceil(workload->object_bytes / data);
    return demand;
}

/* MinIO gives a new object one more parity shard for each drive that is offline. */
static unsigned raised_parity(const struct layout *layout)
{
    unsigned raised = layout->parity + layout->offline, most = layout->set_size / 2;
    return raised < most ? raised : most;
}

static struct demand minio_demand(const struct layout *layout, size_t nodes,
                                  const struct workload *workload)
{
    unsigned size = layout->set_size, online = size - layout->offline;
    if (workload->io == IO_WRITE)
        return move_shards(online, size - raised_parity(layout), nodes, workload);
    struct demand demand = move_shards(layout->data, layout->data, nodes, workload);
    /*
     * An object's shards go round the set from any of its drives, and a GET takes the first that
     * are online. So each drive serves a whole number of those rotations, and some one the most.
     */
    double mean_rotations = (double)(layout->data * size) / online, most = ceil(mean_rotations);
    demand.unevenness = most / mean_rotations - 1;
    demand.lookups = size / most - 1;
    return demand;
}

/* RustFS keeps its parity when drives are offline, and by default a GET reads every shard. */
static struct demand rustfs_demand(const struct layout *layout, size_t nodes,
                                   const struct workload *workload)
{
    return move_shards(layout->set_size - layout->offline, layout->data, nodes, workload);
}

/* A write needs more than half of the set, so that two halves cannot both take one. */
static bool has_quorum(const struct layout *layout, unsigned parity, enum io io)
{
    return layout->offline <= parity && (io == IO_READ || 2 * layout->offline < layout->set_size);
}

static bool minio_serves(const struct layout *layout, enum io io)
{
    return has_quorum(layout, io == IO_WRITE ? raised_parity(layout) : layout->parity, io);
}

static bool rustfs_serves(const struct layout *layout, enum io io)
{
    return has_quorum(layout, layout->parity, io);
}

const struct object_store minio_store = {
    .name = "minio",
    .title = "MinIO",
    .checked_live = true,
    .codes = true,
    .has_object_costs = true,
    .inline_shard_bytes = INLINE_SHARD_BYTES,
    .lay_out = lay_out,
    .demand = minio_demand,
    .serves = minio_serves,
};

const struct object_store rustfs_store = {
    .name = "rustfs",
    .title = "RustFS",
    .codes = true,
    .lay_out = lay_out,
    .demand = rustfs_demand,
    .serves = rustfs_serves,
};
