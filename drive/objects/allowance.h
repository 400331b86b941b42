/* How much `objects` may put on one drive. Nothing is removed before the end, so it only shrinks.
 */
#pragma once

#include <stdint.h>

#include "drive/target/volume.h"

struct allowance {
    uint64_t bytes, inodes;
};

/* For the whole probe, when `sharers` paths are using the volume's free space at once. */
struct allowance allowance_of(const struct volume *volume, unsigned sharers);

struct allowance allowance_share(struct allowance whole, double share);

/* How many objects fit, with `streams` of them under way. */
uint64_t allowance_objects(struct allowance allowance, uint32_t shard_bytes, unsigned streams);

void allowance_spend(struct allowance *allowance, uint32_t shard_bytes, uint64_t objects);
