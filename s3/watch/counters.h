/* The kernel's counters at the two edges of a window, and the figures between them. */
#pragma once

#include <sched.h>

#include "host/blockdev.h"

/* What is to be counted on this host. It lives in the arena, as marks do. */
struct watch_parts {
    struct watch_drive_list drives; /* with what is known before any load */
    struct blockdev *devices;       /* one for each of those */
    struct watch_nic_list nics;
    pid_t process; /* or 0 */
    struct watch_cpu cpu;
    cpu_set_t allowed;
};

/* `process` is the server or the load generator, or 0 if none was found. */
struct watch_parts watch_parts_find(const struct texts *paths, pid_t process);

struct watch_mark *watch_mark(const struct watch_parts *parts);

struct watch_host watch_between(const struct watch_parts *parts, const struct watch_mark *from,
                                const struct watch_mark *to);
