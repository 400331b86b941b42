#include "report/layout.h"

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

int layout_choose(const struct layout_request *request, struct layout *layout, struct error *err)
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

double layout_read_factor(const struct layout *layout)
{
    unsigned shard_bytes = (BLOCK_BYTES + layout->data - 1) / layout->data;
    return (double)layout->data * (shard_bytes + CHECKSUM_BYTES) / BLOCK_BYTES;
}

double layout_write_factor(const struct layout *layout)
{
    return layout_read_factor(layout) * layout->set_size / layout->data;
}
