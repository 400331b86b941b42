/* The calls that a store makes on one drive for one PUT and one GET, as strace shows of MinIO. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "core/error.h"

#define OBJECT_INLINE_BYTES (128 << 10) /* a shard up to this size goes inside its metadata */
#define OBJECT_DESCRIPTORS 3            /* open at once, for one operation */

/* Two folders: an object is put together in the first, and moved to the second. */
struct object_shelf {
    int temporary_fd, kept_fd;
    uint64_t key; /* of the payload */
};

struct object {
    const struct object_shelf *shelf;
    uint64_t number;
    uint32_t shard_bytes;    /* whole pages */
    void *buffer;            /* of object_buffer_bytes, aligned to a page, and incompressible */
    _Atomic uint64_t *moved; /* counts each piece, as a sign of life; it has no other writer */

    /* Found. */
    uint64_t sync_ns; /* of a PUT's durable writes */
    bool corrupt;     /* a GET did not read what was written */
};

size_t object_buffer_bytes(uint32_t shard_bytes);

/* In the empty folder `folder`. */
int object_shelf_open(struct object_shelf *shelf, int folder, struct error *err);
void object_shelf_close(const struct object_shelf *shelf);

int object_put(struct object *object, struct error *err);
int object_get(struct object *object, struct error *err);
