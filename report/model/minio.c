/* How MinIO cuts a pool of drives into erasure sets, and what that costs for each client byte. */
#include <assert.h>

#include "report/model/demand.h"

/* MinIO codes an object a block at a time, and stores a HighwayHash with each shard of a block. */
#define BLOCK_BYTES (1U << 20)
#define CHECKSUM_BYTES 32U

/* The largest size that cuts the pool into whole sets, each spread evenly over the nodes. */
static unsigned natural_set_size(const struct layout_request *request)
{
    if (request->drives == 1)
        return 1;
    for (unsigned size = LAYOUT_MAX_SET; size >= 2; size--) {
        bool even = request->nodes % size == 0 || size % request->nodes == 0;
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
    if (!request->nodes || !request->drives)
        return error_set(err, EINVAL, "a pool needs at least one node and one drive");
    unsigned size = request->set_size ? request->set_size : natural_set_size(request);
    if (!size)
        return error_set(err, EINVAL,
                         "MinIO would refuse %zu drives on %zu node%s: no erasure set of 2 to %d "
                         "drives divides them evenly; change the number of nodes or drives",
                         request->drives, request->nodes, request->nodes == 1 ? "" : "s",
                         LAYOUT_MAX_SET);
    if (size > LAYOUT_MAX_SET || request->drives % size || (size == 1 && request->drives > 1))
        return error_set(err, EINVAL,
                         "MinIO would refuse sets of %u for %zu drive%s; give a --set-size from 2 "
                         "to %d that divides the number of drives, or leave it out",
                         size, request->drives, request->drives == 1 ? "" : "s", LAYOUT_MAX_SET);
    unsigned parity = request->parity < 0 ? default_parity(size) : (unsigned)request->parity;
    if (parity > size / 2)
        return error_set(err, EINVAL,
                         "MinIO would refuse parity %u in sets of %u drive%s; give a --parity of "
                         "at most %u",
                         parity, size, size == 1 ? "" : "s", size / 2);
    *layout = (struct layout){.set_size = size, .data = size - parity, .parity = parity};
    return 0;
}

static struct demand demand(const struct layout *layout, size_t nodes,
                            const struct workload *workload)
{
    assert(layout->data && nodes);
    /* A GET reads the data shards, and a PUT writes parity as well. */
    unsigned shard_bytes = (BLOCK_BYTES + layout->data - 1) / layout->data;
    unsigned shards = workload->io == IO_WRITE ? layout->set_size : layout->data;
    double stored = (double)shards * (shard_bytes + CHECKSUM_BYTES) / BLOCK_BYTES;
    /* Any node takes any request, and only the shards on its own drives stay off the network. */
    double remote = stored * (1 - 1 / (double)nodes);
    return (struct demand){{
        [RESOURCE_DRIVE] = stored,
        [RESOURCE_CONTROLLER] = stored,
        [RESOURCE_NIC] = remote,
        [RESOURCE_FABRIC] = remote,
        [RESOURCE_CLIENTS] = 1,
    }};
}

const struct object_store minio_store = {lay_out, demand, .inline_shard_bytes = 128 << 10};
