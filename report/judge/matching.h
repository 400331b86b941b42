/* Finds what was measured by the names that a server's settings, or the server itself, use. */
#pragma once

#include "core/map.h"
#include "report/judge/fleet.h"

/* The other names and the addresses of the nodes. The caller frees it. */
struct map matching_index(const struct fleet *fleet);

/* NULL if no node has that name, or if several have. */
struct fleet_node *matching_node(const struct map *index, const char *host);

/* The drive that was measured for a volume: at its path, or else the nearest folder above it. */
struct fleet_drive *matching_drive(const struct fleet_node *node, const char *volume);
