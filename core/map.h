/*
 * Finds things by a name, or by two, such as a host and a path. Zero-initialised, it is empty.
 * Names are copied, and NULL counts as the empty one. The things are not owned.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>

struct map {
    json_t *table; /* jansson's hash table, with pointers as its integers */
};

#define AUTO_MAP __attribute__((cleanup(map_free)))

void *map_get(const struct map *map, const char *name, const char *second_name);
void map_put(struct map *map, const char *name, const char *second_name, const void *thing);

/* For a set: adds the names, and tells whether they are new. */
bool map_add(struct map *map, const char *name, const char *second_name);

size_t map_count(const struct map *map);
void map_free(struct map *map);
