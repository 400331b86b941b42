/* One drive's rates at any size of shard, from the sizes at which `objects` measured it. */
#pragma once

#include "result/result.h"

/* Operations a second, with the drive doing nothing else. 0 is unknown. */
struct object_rates {
    double put;      /* its part in one PUT: the shard and the metadata, made durable */
    double get;      /* its part in one GET when it serves a shard: the metadata and the shard */
    double metadata; /* its part in one GET when it serves none. With inline shards this is `get` */
};

/* The store keeps a shard of up to `inline_bytes` inside its metadata. `drive` may be NULL. */
struct object_rates object_rates_at(const struct objects_drive *drive, double shard_bytes,
                                    double inline_bytes);

/* The best figures from measuring that size again, or NULL. */
const struct object_point *object_repeat(const struct objects_drive *drive,
                                         const struct object_point *point);

/* Operations a second at one of its measured sizes: the better figure, if it has two. */
double object_best_rate(const struct objects_drive *drive, const struct object_point *point,
                        enum io io);

/* NULL if the result has no record of this drive. */
const struct objects_drive *objects_find(const struct result *result, const char *host,
                                         const char *path);
