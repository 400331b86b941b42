/* The options that shape a report, from the command line or else from the result itself. */
#pragma once

#include "report/model/demand.h"

extern const char *const clients_names[];
enum clients clients_named(const char *name); /* external, for NULL */

/* Rates are bytes a second. What was not given is 0, except where noted. */
struct settings {
    const struct object_store *store;
    struct layout_choice layout;
    size_t nodes, drives_per_node;
    struct workload workloads[IO_COUNT];
    bool mixed;
    double get_share; /* of the bytes, when `mixed` */
    double nic, client_bandwidth;
    double planned_drive[IO_COUNT], planned_iops, planned_cores;
    double drive_capacity_bytes;
    bool layout_asked; /* the command line chose the layout, so a bad one is the user's error */
    bool pools_asked;  /* it has --minio-config */
    bool down_asked;   /* there is a --down, even if that is `none` */

    double require_ceiling[IO_COUNT], require_drive[IO_COUNT], require_nic;
    double require_usable_bytes;
    size_t require_drives_per_node;
    double floor; /* a part under this share of its peers is slow */
};

/* `given` may be NULL. */
struct settings settings_read(const struct result *result, const struct options *given);

/*
 * Refuses options that the store has no use for, or that contradict each other. A saved
 * --erasure is dropped from the result when `given` chooses the layout in another way.
 */
int settings_reconcile(struct result *result, const struct options *given, struct error *err);

/* Whether a requirement is one that more nodes can meet. */
bool settings_require_of_cluster(const struct settings *settings);

/* Refuses a value in a document's `options` that the same option could not have been given. */
int settings_check(const json_t *options, struct error *err);
