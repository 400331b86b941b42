/*
 * The ceiling's arithmetic (docs/model.md): every part has a capacity and a demand for each client
 * byte, and the least quotient is the ceiling. A model lives in the arena.
 */
#pragma once

#include "report/model/demand.h"

extern const char *const resource_names[RESOURCE_COUNT];

struct capacity {
    double rate;             /* bytes a second; 0 is no known limit */
    const char *host, *path; /* NULL for a figure that was given, not measured */
};

struct model_pool {
    size_t nodes, drives;
    size_t most_drives_on_a_node;
    bool listed;
    double share;                /* of client bytes */
    double drive_capacity_bytes; /* of its smallest drive, or 0 */
    struct layout layout;
};

/* A node's drives in one pool. Their load is even, so the slowest tells. */
struct drive_group {
    struct model_pool *pool;
    size_t count;
    struct capacity slowest[IO_COUNT];
};

struct model_node {
    struct LIST_OF(struct drive_group) groups;
    struct capacity controller[IO_COUNT], nic[WAY_COUNT];
};

struct model {
    const struct object_store *store;
    size_t node_count;
    struct LIST_OF(struct model_node) nodes; /* in a projection, one stands for them all */
    struct LIST_OF(struct model_pool) pools;
    struct capacity fabric; /* for each node */
    struct capacity clients;
};

/* The tightest part of one kind. */
struct bound {
    enum resource resource;
    struct capacity part;
    const char *direction; /* or NULL */
    double allows;         /* client bytes a second */
};

struct bounds {
    struct bound tightest[RESOURCE_COUNT]; /* tightest first */
    size_t count;                          /* 0: nothing is known to limit this workload */
    double nic_demand;                     /* the most that any NIC carries for each client byte */
};

/* Gives every pool its layout. Later pools take the first one's parity, as in MinIO. */
int model_lay_out(struct model *model, unsigned set_size, int parity, struct error *err);

struct bounds model_bounds(const struct model *model, const struct workload *workload);

/* What this kind of resource allows, or 0 if it is not counted. */
double bounds_allow(const struct bounds *bounds, enum resource resource);

size_t model_total_drives(const struct model *model);

/* Whether any client byte of this workload crosses a NIC in this direction. */
bool model_loads_nic(const struct model *model, const struct workload *workload, enum way way);

/* One pool of like nodes, each with the slowest of every part in `from`. It has no layout yet. */
struct model model_project(const struct model *from, size_t nodes, size_t drives_per_node);
void model_resize(struct model *projection, size_t nodes);

void capacity_keep_slower(struct capacity *slowest, struct capacity other);
