#include "core/map.h"

#include <stdint.h>
#include <string.h>

#include "core/alloc.h"

/* The length keeps "ab" with "c" apart from "a" with "bc". */
static char *key_of(const char *name, const char *second_name)
{
    name = name ? name : "";
    return xasprintf("%zu %s%s", strlen(name), name, second_name ? second_name : "");
}

void *map_get(const struct map *map, const char *name, const char *second_name)
{
    AUTO_FREE char *key = key_of(name, second_name);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return (void *)(intptr_t)json_integer_value(json_object_get(map->table, key));
}

void map_put(struct map *map, const char *name, const char *second_name, const void *thing)
{
    AUTO_FREE char *key = key_of(name, second_name);
    if (!map->table)
        map->table = json_object();
    json_object_set_new_nocheck(map->table, key, json_integer((intptr_t)thing));
}

bool map_add(struct map *map, const char *name, const char *second_name)
{
    size_t before = map_count(map);
    map_put(map, name, second_name, map);
    return map_count(map) > before;
}

size_t map_count(const struct map *map)
{
    return json_object_size(map->table);
}

void map_free(struct map *map)
{
    json_decref(map->table);
    map->table = NULL;
}
