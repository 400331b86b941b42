/*
 * The ceiling's arithmetic (docs/model.md): every part has a capacity and a demand for each client
 * byte, and the least quotient is the ceiling. A model lives in the arena.
 */
#pragma once

#include "report/model/demand.h"
#include "result/interval.h"

extern const char *const resource_names[RESOURCE_COUNT];

struct capacity {
    double rate;             /* bytes a second; 0 is no known limit */
    const char *host, *path; /* NULL for a figure that was given, not measured */
    double below, above;     /* how far the true rate may lie from `rate`, if that is known */
    bool short_of_cpu;       /* it is for one size of object, whose test ran out of CPU */
};

/* One drive's record from the `objects` probe. */
struct object_source {
    const char *host, *path;
    const struct objects_drive *record; /* or NULL */
};

struct model_pool {
    size_t nodes, drives;
    size_t most_drives_on_a_node;
    bool listed, interleaved; /* these four are as in the topology */
    size_t leftmost_range, set_size;
    double share;                /* of client bytes */
    double drive_capacity_bytes; /* of its smallest drive, or 0 */
    struct layout layout;
};

/* A node's drives in one pool. Their load is even, so the slowest tells. */
struct drive_group {
    struct model_pool *pool;
    size_t count;
    struct capacity slowest[IO_COUNT];
    double fastest_write; /* what a drive that replaces one of them may be expected to do */
    size_t mended;        /* of `count`: offline or taken to be as their peers; not in `objects` */
    struct LIST_OF(struct object_source) objects;
    struct LIST_OF(struct slowest_at_size) sizes; /* object_capacity.c remembers them */
};

struct model_node {
    const char *host; /* NULL in a projection */
    struct LIST_OF(struct drive_group) groups;
    struct capacity controller[IO_COUNT], nic[WAY_COUNT], client_nic[WAY_COUNT];
    bool shared_adapter; /* its two networks are VLANs or addresses on one adapter */
    const struct cpu_node *cpu, *memory; /* or NULL; they differ only in a projection */
};

struct model {
    const struct object_store *store;
    size_t node_count;
    struct LIST_OF(struct model_node) nodes; /* in a projection, one stands for them all */
    struct LIST_OF(struct model_pool) pools;
    bool two_networks;                     /* the clients have one of their own */
    struct capacity fabric, client_fabric; /* for each node */
    struct capacity clients;
    double drive_iops; /* stands in for the `objects` probe, or 0 */
};

/* The tightest part of one kind. */
struct bound {
    enum resource resource;
    struct capacity part;
    const char *direction; /* or NULL */
    const char *network;   /* or NULL, unless it is part of one of two */
    double allows;         /* client bytes a second */
    double low, high;      /* the same, with every part of the kind at one end of its interval */
};

struct bounds {
    struct bound tightest[RESOURCE_COUNT]; /* tightest first */
    size_t count;                          /* 0: nothing is known to limit this workload */
    struct bound nic[NETWORK_COUNT][WAY_COUNT];
    double nic_demand; /* the most that any NIC between nodes carries for each client byte */
};

/* Gives every pool its layout. Later pools take the first one's parity, as in MinIO. */
int model_lay_out(struct model *model, struct layout_choice choice, struct error *err);

/* There are none for a size of object at which some drive is not known. */
struct bounds model_bounds(const struct model *model, const struct workload *workload);

/* For PUTs and GETs at once, where each part divides its time between them. */
struct bounds bounds_mix(const struct bounds alone[IO_COUNT], double get_share);

/* Whether the store does not do this at all, for want of drives. */
bool bounds_stopped(const struct bounds *bounds);

/* What this kind of resource allows, or 0 if it is not counted. */
double bounds_allow(const struct bounds *bounds, enum resource resource);

size_t model_total_drives(const struct model *model);

/* Whether some node has both networks on one adapter. */
bool model_shares_adapter(const struct model *model);

/* Every drive counts as its pool's smallest. */
struct usable {
    double fraction;
    double bytes; /* 0 if the size of some drive is not known */
};

struct usable model_usable(const struct model *model);

/* Whether any client byte of this workload crosses a NIC of this network in this direction. */
bool model_loads_nic(const struct model *model, const struct workload *workload,
                     enum network network, enum way way);

/* One pool of like nodes, each with the slowest of every part in `from`. It has no layout yet. */
struct model model_project(const struct model *from, size_t nodes, size_t drives_per_node);
void model_resize(struct model *projection, size_t nodes);

/* `rate`, with an interval as wide in proportion as `like`; or as that of a figure, or of NULL. */
struct capacity capacity_within(double rate, struct interval like, const char *host,
                                const char *path);
#define capacity_measured(rate, figure, ...) \
    capacity_within(rate, figure_interval(figure), __VA_ARGS__)

/* Each end of the interval becomes the lower of the two as well. */
void capacity_keep_slower(struct capacity *slowest, struct capacity other);
