/*
 * Removing what is in a folder, as root, beside other people's data. Every name is looked up in an
 * open directory. A link is removed and never followed, and a mount is left with all that is on it.
 * Nothing here allocates or locks, so a forked child of a threaded process may call it.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

/* Calls `visit` with each name but "." and "..". Returns the first error, but visits them all. */
int tree_each_name(int folder, int (*visit)(int folder, const char *name, void *context),
                   void *context);

/*
 * Removes everything in `folder`, at any depth, but its entry `spared`. Counts each removal in
 * `removed`, for a watcher. Returns 0, or the negative errno of something that had to stay.
 */
int tree_empty(int folder, const char *spared, _Atomic uint64_t *removed);
