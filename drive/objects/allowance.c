#include "drive/objects/allowance.h"

#include <assert.h>
#include <math.h>

#define GIB 1073741824.0
#define DEFAULT_BYTES (16 * GIB) /* over a second of each large size on an NVMe drive */
#define DEFAULT_IN_MEMORY_BYTES GIB
/* Some thousands of objects of a size give a steady figure, and all are removed in a few seconds.
 */
#define MOST_INODES 200000
#define INODES_PER_OBJECT 4 /* two folders, its shard and its metadata */
/* A block each for those folders, its metadata and its shard's tail, and one for inodes and names.
 */
#define OVERHEAD_BYTES (UINT64_C(5) * 4096)
#define FOLDER_INODES 4 /* the scratch folder, its marker, and the two folders in it */

struct allowance allowance_of(const struct volume *volume, unsigned sharers)
{
    const struct drive_settings *settings = &volume->settings;
    double room = (double)volume->room_bytes / sharers, bytes = DEFAULT_BYTES;
    if (text_equal(volume->device.filesystem, "tmpfs"))
        bytes = DEFAULT_IN_MEMORY_BYTES;
    /* As for unnamed files: half of the free space, or up to 90% for a --size. */
    bytes = settings->size_bytes ? fmin((double)settings->size_bytes, 0.9 * room)
                                 : fmin(bytes, room / 2);
    if (settings->write_limit_bytes)
        bytes = fmin(bytes, (double)settings->write_limit_bytes);
    double inodes = fmin(MOST_INODES, (double)volume->free_inodes / sharers / 2);
    return (struct allowance){(uint64_t)bytes, (uint64_t)inodes};
}

struct allowance allowance_share(struct allowance whole, double share)
{
    return (struct allowance){(uint64_t)((double)whole.bytes * share),
                              (uint64_t)((double)whole.inodes * share)};
}

uint64_t allowance_objects(struct allowance allowance, uint32_t shard_bytes, unsigned streams)
{
    uint64_t held = FOLDER_INODES + streams; /* each stream has a temporary folder */
    if (allowance.inodes < held)
        return 0;
    uint64_t by_inodes = (allowance.inodes - held) / INODES_PER_OBJECT;
    uint64_t by_bytes = allowance.bytes / (shard_bytes + OVERHEAD_BYTES);
    return by_inodes < by_bytes ? by_inodes : by_bytes;
}

void allowance_spend(struct allowance *allowance, uint32_t shard_bytes, uint64_t objects)
{
    assert(objects <= allowance_objects(*allowance, shard_bytes, 0));
    allowance->bytes -= objects * (shard_bytes + OVERHEAD_BYTES);
    allowance->inodes -= objects * INODES_PER_OBJECT;
}
