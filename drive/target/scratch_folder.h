/*
 * A hidden folder on a drive, for work that needs named files. Nothing of it outlasts the run.
 *
 * Its name ends in a check of itself, and it holds a marker file, so that no folder of anyone
 * else's passes for one. The run keeps the marker locked. The folder is removed by the first of:
 *   - the run, in scratch_folder_remove;
 *   - its janitor, a process in a session of its own, when the run has died in any way;
 *   - a later run, in scratch_folder_sweep, when a power cut took the janitor too.
 *
 * A dead drive can block these calls for ever. Each may be made from any thread.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "core/error.h"

#define SCRATCH_PREFIX ".hwceil-scratch-"
#define SCRATCH_NAME_BYTES (sizeof SCRATCH_PREFIX + 24)
#define SCRATCH_DESCRIPTORS 4 /* that an open one holds */

/* Zero-initialised, it is not there. */
struct scratch_folder {
    char name[SCRATCH_NAME_BYTES]; /* in the directory that was given; empty if it is not there */
    int fd;                        /* work through this, with O_NOFOLLOW, and not by path */
    int lock_fd; /* a child that is given this holds the janitor back until it has died too */
    int parent_fd, janitor_fd;
    _Atomic uint64_t removed; /* files and folders so far: a sign of life for a watcher */
};

/*
 * Removes the folders in `directory` that this user's runs left and no run owns. Returns how many,
 * or an error for one that had to stay. `removed` counts as the field above does.
 */
int scratch_folder_sweep(const char *directory, _Atomic uint64_t *removed, struct error *err);

/* Makes one in `directory`, that only this user may enter. */
int scratch_folder_create(struct scratch_folder *folder, const char *directory, struct error *err);

/* With all that is in it; nothing may be writing there. Does nothing if it is not there. */
int scratch_folder_remove(struct scratch_folder *folder, struct error *err);
