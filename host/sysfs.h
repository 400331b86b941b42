/*
 * Reads /sys and /proc, of this machine or of a copy under `root`. NULL, "" and "/" are this
 * machine. Paths are always as the machine itself sees them, and no link leads out of the root.
 *
 * A file is `dir`/`name`. A NULL `dir` is a file that is not there, so look-ups can be chained.
 * A string is NULL when unknown. The caller frees a `char *`; a `const char *` is in the arena.
 */
#pragma once

#include <stdint.h>

#include "core/list.h"
#include "core/text.h"

bool sysfs_is_live(const char *root);

/* The path with every link followed, or NULL if nothing is there. */
char *sysfs_resolve(const char *root, const char *dir, const char *name);
/* The same, but the parts that the copy lacks are kept as they are spelled. */
const char *sysfs_normalise(const char *root, const char *path);
bool sysfs_exists(const char *root, const char *dir, const char *name);

/* The last part of a link's target, which need not exist: a device's `driver`. */
char *sysfs_link_name(const char *root, const char *dir, const char *name);

/* Appends a regular file of up to 16 MiB. Returns 0 or a negative errno. */
int sysfs_read(const char *root, const char *dir, const char *name, struct text *out);

/* The first line, trimmed and printable. An empty one is unknown. */
char *sysfs_text(const char *root, const char *dir, const char *name);
bool sysfs_is(const char *root, const char *dir, const char *name, const char *value);

/* The number that the file starts with, in decimal or with 0x. */
int64_t sysfs_int(const char *root, const char *dir, const char *name, int64_t fallback);

/* The same, with -1 when unknown. */
#define sysfs_count(root, dir, name) sysfs_int(root, dir, name, -1)

/* Appends a folder's entries that start with `prefix`, in natural order: nvme2 before nvme10. */
void sysfs_list(const char *root, const char *dir, const char *name, const char *prefix,
                struct strlist *out);

/* What follows `key` and any blanks, colon or equals sign, on the first line that starts so. */
char *sysfs_field(const char *lines, const char *key);

const char *sysfs_basename(const char *path);
/* Cuts the last part off in place. False, and no change, when only the top folder is left. */
bool sysfs_up(char *path);

/* 0000:5e:00.0. Behind Intel's VMD the domain has five digits. */
bool sysfs_is_pci_address(const char *name);

/* The NUMA node of a device or of the nearest one above it, or -1. */
int sysfs_numa_node(const char *root, const char *dir);

/* For what is read a few times in a run, and not in a loop: these fill the arena. */
const char *sysfs_keep(char *text); /* takes an allocated string, or NULL */
#define sysfs_path(root, dir, name) sysfs_keep(sysfs_resolve(root, dir, name))
#define sysfs_line(root, dir, name) sysfs_keep(sysfs_text(root, dir, name))
const char *sysfs_keyed(const char *root, const char *dir, const char *name, const char *key);
struct texts sysfs_keep_all(const struct strlist *list);
struct texts sysfs_names(const char *root, const char *dir, const char *prefix);
/* The first of those names, as a whole path. */
const char *sysfs_first(const char *root, const char *dir, const char *prefix);
