/* Which mount a path lies on. */
#pragma once

#include <sys/types.h>

#include "core/list.h"

struct mount_entry {
    const char *point, *filesystem, *source, *options; /* in the arena; any may be NULL */
    dev_t number;                                      /* 0 when the table has no numbers */
};

/* `path` is absolute and free of links. A mount that another one covers is never the answer. */
bool mounts_find(const char *root, const char *path, struct mount_entry *entry);

/* The mount points whose source is under /dev, in the table's order. */
struct texts mounts_of_devices(const char *root);

/* Whether /etc/fstab has a mount on the way to `path`, below the `point` that it is on now. */
bool mounts_lacks_one(const char *path, const char *point);
