/*
 * The ceiling's arithmetic (docs/model.md): every resource has a capacity and a load for each
 * client byte, and the least quotient is the ceiling. Rates are bytes a second; 0 is no limit.
 */
#pragma once

#include "report/layout.h"
#include "report/settings.h"

enum resource {
    RESOURCE_DRIVE,
    RESOURCE_CONTROLLER,
    RESOURCE_NIC,
    RESOURCE_FABRIC,
    RESOURCE_CLIENTS,
    RESOURCE_COUNT,
};

extern const char *const resource_names[RESOURCE_COUNT];

struct model_part {
    double rate;
    const char *host, *path; /* NULL for a figure that was given, not measured */
};

/* A node, or in a projection any number of like nodes. Load is even, so its slowest drive tells. */
struct model_node {
    size_t pool;
    size_t drives;
    bool continues; /* the same machine as the one before, with its drives in another pool */
    struct model_part drive[IO_COUNT], controller[IO_COUNT], nic[WAY_COUNT];
};

struct model_pool {
    size_t nodes, drives;
    size_t most_drives_on_a_node;
    bool listed;
    double share;                /* of client bytes */
    double drive_capacity_bytes; /* of its smallest drive, or 0 */
    struct layout layout;
};

struct model {
    struct model_node *nodes;
    size_t node_count;
    struct model_pool *pools;
    size_t pool_count;
    enum clients clients;
    double fabric, client_bandwidth;
};

#define AUTO_MODEL __attribute__((cleanup(model_free)))

/* The tightest part of one kind. */
struct bound {
    enum resource resource;
    struct model_part part;
    const char *direction; /* or NULL */
    double allows;         /* client bytes a second */
};

struct bounds {
    struct bound tightest[RESOURCE_COUNT]; /* tightest first */
    size_t count;                          /* 0: nothing is known to limit this operation */
    double nic_load;                       /* the most that any NIC carries for each client byte */
};

/* Gives every pool its layout. Later pools take the first one's parity, as in MinIO. */
int model_lay_out(struct model *model, unsigned set_size, int parity, struct error *err);

struct bounds model_bounds(const struct model *model, enum io io);

/* What this kind of resource allows, or 0 if it is not counted. */
double bounds_allow(const struct bounds *bounds, enum resource resource);

size_t model_total_nodes(const struct model *model);
size_t model_total_drives(const struct model *model);

/* Whether any client byte of this operation crosses a NIC in this direction. */
bool model_loads_nic(const struct model *model, enum io io, enum way way);

/* Makes `to` one pool of `nodes` nodes, each with the slowest of every part in `from`. */
void model_project(const struct model *from, size_t nodes, size_t drives_per_node,
                   struct model *to);

void model_free(struct model *model);
