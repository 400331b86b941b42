/*
 * The model's one seam: a store turns a layout and a workload into a demand on each kind of
 * resource. model.c spreads that demand over the parts, and knows nothing else of the store.
 */
#pragma once

#include "result/result.h"

#define LAYOUT_MAX_SET 16
#define LAYOUT_DEFAULT_PARITY (-1)
#define LARGEST_OBJECT_BYTES (5 * 0x1p40) /* S3's limit, which MinIO keeps */

enum resource {
    RESOURCE_DRIVE,
    RESOURCE_CONTROLLER,
    RESOURCE_NIC,
    RESOURCE_FABRIC,
    RESOURCE_CLIENT_NIC, /* with a second network, the two above are the data network's */
    RESOURCE_CLIENT_FABRIC,
    RESOURCE_CLIENTS,
    RESOURCE_CPU,
    RESOURCE_MEMORY,
    RESOURCE_QUORUM, /* too few drives are up for the store to do this at all */
    RESOURCE_COUNT,
};

enum clients { CLIENTS_EXTERNAL, CLIENTS_BUILTIN, CLIENTS_COLOCATED, CLIENTS_SEPARATE };

/*
 * Parts that are out of service: nodes or drives, wherever they hurt most, or one named node, or
 * just those that a live cluster has lost.
 */
struct down {
    size_t nodes, drives;
    const char *host;               /* with `nodes` 1 */
    const struct live_outage *live; /* or NULL */
};

struct workload {
    enum io io;
    enum clients clients;
    double object_bytes; /* 0 for objects so large that only their bytes count */
    struct down down;
};

/* The drives that hold one object. Whole copies are 1 of data, and the others as parity. */
struct layout {
    unsigned set_size, data, parity;
    unsigned offline; /* of this set's drives */
};

/* What the user chose. */
struct layout_choice {
    unsigned set_size; /* 0 to choose as the store does */
    int parity;        /* or LAYOUT_DEFAULT_PARITY */
    bool by_erasure;   /* both came from --erasure, which is then the option to correct */
};

struct layout_request {
    const struct object_store *store;
    size_t nodes;
    size_t drives; /* in the whole pool */
    bool listed;   /* endpoints are given one by one, so sets need not be even over hosts */
    struct layout_choice choice;
    size_t leftmost_range; /* its length, or 0 where that is `nodes` */
};

/*
 * What all parts of a kind do, between them, for one client byte, in the unit of their capacity.
 * For NICs and the fabric it is the store's traffic between nodes, without the clients' own, which
 * is the same for every store: bounds.c adds it, to the client network if there is one.
 */
struct demand {
    double on[RESOURCE_COUNT];
    double unevenness;  /* the set's busiest drive does this share more than the mean */
    double shard_bytes; /* of the workload's object */
    double lookups;     /* for each shard that this drive moves, the times it reads metadata only */
};

struct object_store {
    const char *name, *title;
    bool checked_live; /* its rates on known hardware were held against this row: bench/ */
    /*
     * Each object goes to one drive on each of any few nodes. Otherwise the drives are cut into
     * fixed sets and pools, as in MinIO.
     */
    bool scatters;
    bool codes, replicates; /* it takes --erasure; it takes --replicas */
    /* The `objects` probe does to a drive what this store does. */
    bool has_object_costs;
    /* An object with shards up to this size is kept inside its metadata. */
    double inline_shard_bytes;

    /* Fails, with the way out, where the store would refuse to start. */
    int (*lay_out)(const struct layout_request *request, struct layout *layout, struct error *err);
    /* For a byte that is kept in this layout, when `nodes` nodes take requests. */
    struct demand (*demand)(const struct layout *layout, size_t nodes,
                            const struct workload *workload);
    /* Whether a set with `offline` drives still does this. */
    bool (*serves)(const struct layout *layout, enum io io);
};

extern const struct object_store minio_store, rustfs_store, ceph_store, garage_store;

/* Of a store that moves so many bytes on its drives, and so many between its nodes. */
static inline struct demand demand_of_bytes(double on_drives, double between_nodes)
{
    return (struct demand){.on = {
                               [RESOURCE_DRIVE] = on_drives,
                               [RESOURCE_CONTROLLER] = on_drives,
                               [RESOURCE_NIC] = between_nodes,
                               [RESOURCE_FABRIC] = between_nodes,
                               [RESOURCE_CLIENTS] = 1,
                           }};
}
