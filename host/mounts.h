/* Which mount a path lies on. */
#pragma once

#include <sys/types.h>

#include "core/list.h"

struct libmnt_table;

struct mount_entry {
    const char *point, *filesystem, *source, *options; /* the table owns these; any may be NULL */
    dev_t number;                                      /* 0 when the table has no numbers */
};

/* NULL when the root has no table of mounts, which the other calls take as an empty one. */
struct libmnt_table *mounts_load(const char *root);
void mounts_free(struct libmnt_table *table);

/* `path` is absolute and free of links. A mount that another one covers is never the answer. */
bool mounts_find(struct libmnt_table *table, const char *path, struct mount_entry *entry);

/* The mount points whose source is under /dev, in the table's order. */
struct texts mounts_of_devices(const char *root);
