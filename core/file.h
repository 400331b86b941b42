/* Whole files: read up to a limit, written all or nothing. */
#pragma once

#include <sys/types.h>

#include "core/error.h"
#include "core/text.h"

/* How long a write may take, and a second more for each MiB, before it is given up. */
#define FILE_PATIENCE_SECONDS 60

/* Appends the file to `out`. "-" is standard input. Past `most_bytes` it fails with EFBIG. */
int file_read(const char *path, size_t most_bytes, struct text *out, struct error *err);

/*
 * The steps of file_read, for a reader that looks at a file's beginning first. file_open gives a
 * descriptor. file_read_some appends at least `bytes`, unless the file ends before that.
 */
int file_open(const char *path, struct error *err);
int file_read_some(int fd, const char *path, size_t bytes, struct text *out, struct error *err);
int file_read_rest(int fd, const char *path, size_t most_bytes, struct text *out,
                   struct error *err);

/* file_read, then encoding_normalise. */
int file_read_text(const char *path, size_t most_bytes, struct text *out, struct error *err);

/* Writes all of it to a blocking descriptor. Returns 0 or a negative errno. */
int file_write_all(int fd, const void *bytes, size_t length);

/*
 * Replaces `path` in one step and syncs it and its folder. After a failure or a kill the old
 * file is whole. A symbolic link is followed, an existing file keeps its mode and owner, and
 * anything other than a regular file is refused. `mode` is for a new file, before the umask.
 * It forks, in order to have a deadline (subprocess.h).
 */
int file_write_atomic(const char *path, const void *bytes, size_t length, mode_t mode,
                      struct error *err);

/* Whether file_write_atomic could write `path`, without creating anything. */
int file_check_writable(const char *path, struct error *err);

/* Whether `name` is that of a draft, which file_write_atomic leaves only if it is killed. */
bool file_is_draft(const char *name);
