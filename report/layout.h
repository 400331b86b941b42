/* How MinIO cuts a pool of drives into erasure sets, and what that costs for each client byte. */
#pragma once

#include <stdbool.h>

#include "core/error.h"

#define LAYOUT_MAX_SET 16
#define LAYOUT_DEFAULT_PARITY (-1)

struct layout {
    unsigned set_size, data, parity;
};

struct layout_request {
    size_t nodes;
    size_t drives;     /* in the whole pool */
    bool listed;       /* endpoints are given one by one, so sets need not be even over hosts */
    unsigned set_size; /* 0 to choose as MinIO does */
    int parity;        /* or LAYOUT_DEFAULT_PARITY */
};

/* Fails, with the way out, where MinIO would refuse to start. */
int layout_choose(const struct layout_request *request, struct layout *layout, struct error *err);

/* Drive bytes for each client byte: the data shards with their checksums, and all shards. */
double layout_read_factor(const struct layout *layout);
double layout_write_factor(const struct layout *layout);
