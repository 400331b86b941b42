/* The options that shape a report, from the command line or else from the result itself. */
#pragma once

#include "report/model/demand.h"

extern const char *const clients_names[];

/* Rates are bytes a second. What was not given is 0, except where noted. */
struct settings {
    int parity; /* or LAYOUT_DEFAULT_PARITY */
    unsigned set_size;
    size_t nodes, drives_per_node;
    struct workload workloads[IO_COUNT];
    double nic, client_bandwidth;
    double planned_drive[IO_COUNT];
    double drive_capacity_bytes;
    bool layout_asked; /* the command line chose the layout, so a bad one is the user's error */

    double require_ceiling[IO_COUNT], require_drive[IO_COUNT], require_nic;
    double floor; /* a part under this share of its peers is slow */
};

/* `given` may be NULL. */
struct settings settings_read(const struct result *result, const struct options *given);

/* Refuses a value in a document's `options` that the same option could not have been given. */
int settings_check(const json_t *options, struct error *err);
