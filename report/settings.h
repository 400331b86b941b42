/* The options that shape a report, from the command line or else from the document itself. */
#pragma once

#include "result/result.h"

enum clients { CLIENTS_EXTERNAL, CLIENTS_BUILTIN, CLIENTS_COLOCATED, CLIENTS_SEPARATE };

extern const char *const clients_names[];

/* Rates are bytes a second. What was not given is 0, except where noted. */
struct settings {
    int parity; /* or LAYOUT_DEFAULT_PARITY */
    unsigned set_size;
    size_t nodes, drives_per_node;
    enum clients clients;
    double nic, client_bandwidth;
    double planned_drive[IO_COUNT];
    double drive_capacity_bytes;
    bool layout_asked; /* the command line chose the layout, so a bad one is the user's error */

    double require_ceiling[IO_COUNT], require_drive[IO_COUNT], require_nic;
    double floor; /* a part under this share of its peers is slow */
};

void settings_read(const json_t *doc, const json_t *options, struct settings *settings);

/* Whether `key` names one of these options, which a merged document keeps. */
bool settings_has_key(const char *key);

/* Refuses a value in a document's `options` that the same option could not have been given. */
int settings_check(const json_t *options, struct error *err);
