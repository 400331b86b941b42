/*
 * The model's one seam: a store turns a layout and a workload into a demand on each kind of
 * resource. model.c spreads that demand over the parts, and knows nothing else of the store.
 */
#pragma once

#include "result/result.h"

#define LAYOUT_MAX_SET 16
#define LAYOUT_DEFAULT_PARITY (-1)

enum resource {
    RESOURCE_DRIVE,
    RESOURCE_CONTROLLER,
    RESOURCE_NIC,
    RESOURCE_FABRIC,
    RESOURCE_CLIENTS,
    RESOURCE_COUNT,
};

enum clients { CLIENTS_EXTERNAL, CLIENTS_BUILTIN, CLIENTS_COLOCATED, CLIENTS_SEPARATE };

/* Of large objects. */
struct workload {
    enum io io;
    enum clients clients;
};

struct layout {
    unsigned set_size, data, parity;
};

struct layout_request {
    size_t nodes;
    size_t drives;     /* in the whole pool */
    bool listed;       /* endpoints are given one by one, so sets need not be even over hosts */
    unsigned set_size; /* 0 to choose as the store does */
    int parity;        /* or LAYOUT_DEFAULT_PARITY */
};

/*
 * What all parts of a kind do, between them, for one client byte, in the unit of their capacity.
 * For NICs and the fabric it is the store's traffic between nodes, without the clients' own.
 */
struct demand {
    double on[RESOURCE_COUNT];
};

struct object_store {
    /* Fails, with the way out, where the store would refuse to start. */
    int (*lay_out)(const struct layout_request *request, struct layout *layout, struct error *err);
    /* For a byte that is kept in this layout, when `nodes` nodes take requests. */
    struct demand (*demand)(const struct layout *layout, size_t nodes,
                            const struct workload *workload);
    /* An object with shards up to this size is kept inside its metadata. */
    double inline_shard_bytes;
};

extern const struct object_store minio_store;
