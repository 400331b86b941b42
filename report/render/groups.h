/* Sorts things into groups by a key. Groups and their members keep the order of their arrival. */
#pragma once

#include "core/list.h"
#include "core/map.h"

struct group {
    const char *key;
    struct LIST_OF(const void) members;
};

/* Zero-initialised, it is empty. */
struct groups {
    struct map by_key;
    struct LIST_OF(struct group) all; /* in the arena */
};

#define AUTO_GROUPS __attribute__((cleanup(groups_free)))

/* `key` is copied; `member` is not. */
void groups_add(struct groups *groups, const char *key, const void *member);
void groups_free(struct groups *groups);
