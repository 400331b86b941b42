/*
 * The space that one PATH stands for, and all that keeps a user's data safe. Only two things are
 * ever opened for writing: files that have no name, and a blank device under --destroy-data.
 */
#pragma once

#include <stdatomic.h>

#include "drive/engine/engine.h"
#include "drive/settings.h"
#include "host/blockdev.h"

enum volume_kind {
    VOLUME_FILES,    /* unnamed files of our own in a directory */
    VOLUME_RAW,      /* a device that is overwritten */
    VOLUME_EXISTING, /* a device or a file that is only read */
};

/* One stream's share. Its blocks are visited in a fixed order, so two cursors say all. */
struct extent {
    int fd;
    uint64_t start; /* in bytes */
    uint64_t blocks;
    uint64_t key;
    _Atomic uint64_t writes, reads; /* blocks handed out so far */
    char apart[80];                 /* keeps neighbours' cursors on separate cache lines */
};

/* Counted, because a thread stuck on a dead drive may outlive the run and must keep its files. */
struct volume {
    _Atomic unsigned references;
    char *path;
    struct drive_settings settings;

    /* From volume_inspect. */
    enum volume_kind kind;
    struct blockdev device;
    char *source;        /* what is opened, unless it is VOLUME_FILES */
    dev_t identity;      /* of the filesystem, or of the device that was named */
    uint64_t room_bytes; /* free space, or the usable part of the source */
    uint64_t free_inodes;
    uint64_t margin_bytes;
    struct engine engine; /* what is true of every engine on this volume */

    /* From volume_fit. */
    size_t extent_count;
    uint64_t extent_blocks;

    /* From volume_open. */
    struct extent *extents;
    int source_fd;
    bool direct;
    uint64_t writable_blocks; /* what is left of --write-limit */

    struct error error; /* of whichever of those calls failed */
};

struct volume *volume_new(const char *path, const struct drive_settings *settings);
struct volume *volume_hold(struct volume *volume);
void volume_release(struct volume *volume);

/* These can block for ever on a dead drive: see deadline.h. Inspecting writes nothing. */
int volume_inspect(struct volume *volume);
int volume_open(struct volume *volume);
int volume_close(struct volume *volume);

/* Whether what one takes may come out of the other's free space. True of a volume and itself. */
bool volume_shares_space(const struct volume *a, const struct volume *b);

/* Sizes it for this many streams, when `sharers` volumes are using its free space at once. */
int volume_fit(struct volume *volume, unsigned streams, unsigned sharers);

uint64_t volume_bytes(const struct volume *volume);

static inline uint64_t extent_written(const struct extent *extent)
{
    uint64_t writes = extent->writes;
    return writes < extent->blocks ? writes : extent->blocks;
}
