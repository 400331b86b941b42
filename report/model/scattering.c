/*
 * Ceph RGW and Garage, which put each copy or shard of an object on another node. Every node is
 * taken to hold drives and to take requests.
 */
#include "report/model/demand.h"

#define DEFAULT_COPIES 3 /* Ceph's default, and what Garage's manual advises */

static int lay_out(const struct layout_request *request, struct layout *layout, struct error *err)
{
    unsigned size = DEFAULT_COPIES, parity = DEFAULT_COPIES - 1;
    if (request->choice.set_size) {
        size = request->choice.set_size;
        parity = (unsigned)request->choice.parity;
    }
    *layout = (struct layout){.set_size = size, .data = size - parity, .parity = parity};
    if (request->nodes >= size)
        return 0;
    bool copies = layout->data == 1;
    return error_set(err, EINVAL,
                     "%s needs a node for each of its %u %s, and there %s only %zu; give more "
                     "--nodes, or %s",
                     request->store->title, size, copies ? "copies" : "shards",
                     request->nodes == 1 ? "is" : "are", request->nodes,
                     copies ? "fewer --replicas" : "a narrower --erasure");
}

/* The gateway talks to the object's primary drive, whose node talks to the others. */
static struct demand ceph_demand(const struct layout *layout, size_t nodes,
                                 const struct workload *workload)
{
    double to_primary = 1 - 1 / (double)nodes;
    double shards = workload->io == IO_WRITE ? layout->set_size - layout->offline : layout->data;
    return demand_of_bytes(shards / layout->data, to_primary + (shards - 1) / layout->data);
}

/* Below a pool's default min_size, Ceph neither reads nor writes. */
static bool ceph_serves(const struct layout *layout, enum io io)
{
    (void)io;
    unsigned min_size = layout->data + (layout->parity > 1 ? 1 : 0);
    if (layout->data == 1)
        min_size = layout->set_size - layout->set_size / 2;
    return layout->set_size - layout->offline >= min_size;
}

/* The node that takes a request sends every copy itself, and reads its own if it has one. */
static struct demand garage_demand(const struct layout *layout, size_t nodes,
                                   const struct workload *workload)
{
    double copies = layout->set_size - layout->offline, own = copies / (double)nodes;
    if (workload->io == IO_WRITE)
        return demand_of_bytes(copies, copies - own);
    return demand_of_bytes(1, 1 - own);
}

/* In its default mode, `consistent`, the two quorums overlap. */
static bool garage_serves(const struct layout *layout, enum io io)
{
    unsigned to_read = (layout->set_size + 1) / 2, to_write = layout->set_size + 1 - to_read;
    return layout->set_size - layout->offline >= (io == IO_WRITE ? to_write : to_read);
}

const struct object_store ceph_store = {
    .name = "ceph",
    .title = "Ceph RGW",
    .checked_live = true,
    .scatters = true,
    .codes = true,
    .replicates = true,
    .lay_out = lay_out,
    .demand = ceph_demand,
    .serves = ceph_serves,
};

const struct object_store garage_store = {
    .name = "garage",
    .title = "Garage",
    .checked_live = true,
    .scatters = true,
    .replicates = true,
    .lay_out = lay_out,
    .demand = garage_demand,
    .serves = garage_serves,
};
