#include "core/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/encoding.h"
#include "core/random.h"
#include "core/subprocess.h"
#include "core/units.h"

#define DRAFT_PREFIX ".hwceil-"
#define DRAFT_SUFFIX ".tmp"

static int too_large(const char *path, size_t most_bytes, struct error *err)
{
    return error_set(err, EFBIG, "%s is larger than the limit of %s", path,
                     units_binary((double)most_bytes).text);
}

int file_open(const char *path, struct error *err)
{
    int fd = strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                    : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return error_system(err, errno, "cannot read %s", path);
    struct stat status;
    if (fstat(fd, &status) == 0 && !S_ISBLK(status.st_mode))
        return fd;
    close(fd);
    return error_set(err, EINVAL, "cannot read %s: it is a block device, not a file", path);
}

int file_read_some(int fd, const char *path, size_t bytes, struct text *out, struct error *err)
{
    text_add(out, "");
    char chunk[65536];
    for (size_t total = 0; total < bytes;) {
        ssize_t got = read(fd, chunk, sizeof chunk);
        if (got == 0)
            break;
        if (got < 0)
            return error_system(err, errno, "cannot read %s", path);
        total += (size_t)got;
        text_add_bytes(out, chunk, (size_t)got);
    }
    return 0;
}

int file_read_rest(int fd, const char *path, size_t most_bytes, struct text *out, struct error *err)
{
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && (uint64_t)status.st_size > most_bytes)
        return too_large(path, most_bytes, err);
    size_t before = out->length;
    int rc = file_read_some(fd, path, most_bytes + (most_bytes < SIZE_MAX), out, err);
    return rc == 0 && out->length - before > most_bytes ? too_large(path, most_bytes, err) : rc;
}

int file_read(const char *path, size_t most_bytes, struct text *out, struct error *err)
{
    AUTO_CLOSE int fd = file_open(path, err);
    return fd < 0 ? fd : file_read_rest(fd, path, most_bytes, out, err);
}

int file_read_text(const char *path, size_t most_bytes, struct text *out, struct error *err)
{
    int rc = file_read(path, most_bytes, out, err);
    if (rc < 0)
        return rc;
    rc = encoding_normalise(out, err);
    if (rc < 0)
        error_prefix(err, "%s", path);
    return rc;
}

int file_write_all(int fd, const void *bytes, size_t length)
{
    for (const char *next = bytes; length;) {
        ssize_t done = write(fd, next, length);
        if (done < 0 && errno == EINTR)
            continue;
        if (done < 0)
            return error_code(errno);
        next += done;
        length -= (size_t)done;
    }
    return 0;
}

static char *resolved(const char *path)
{
    char *real = realpath(path, NULL);
    return real ? real : xstrdup(path);
}

static char *folder_of(const char *path)
{
    AUTO_FREE char *copy = xstrdup(path);
    return xstrdup(dirname(copy));
}

int file_check_writable(const char *path, struct error *err)
{
    struct stat status;
    if (stat(path, &status) == 0) {
        if (!S_ISREG(status.st_mode))
            return error_set(err, EINVAL, "cannot write %s: it is not a regular file", path);
    } else if (errno != ENOENT) {
        return error_system(err, errno, "cannot write %s", path);
    }
    AUTO_FREE char *target = resolved(path);
    AUTO_FREE char *folder = folder_of(target);
    if (faccessat(AT_FDCWD, folder, W_OK | X_OK, AT_EACCESS) < 0)
        return error_system(err, errno, "cannot write %s: %s", path, folder);
    return 0;
}

struct replacement {
    const char *path;
    const void *bytes;
    size_t length;
    mode_t mode;
};

/* Writes and syncs `draft`, with the mode and owner of `target` if that exists. */
static int write_draft(const char *draft, const char *target, const struct replacement *new)
{
    struct stat old;
    bool exists = stat(target, &old) == 0;
    /* Until it has the old file's mode, nobody else may open it. */
    AUTO_CLOSE int fd =
        open(draft, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, exists ? 0600 : new->mode);
    if (fd < 0)
        return error_code(errno);
    /* Only root may keep the owner, and only under root would the owner lose the file. */
    if (exists && (fchmod(fd, old.st_mode & 0777) < 0 ||
                   (fchown(fd, old.st_uid, old.st_gid) < 0 && errno == EDQUOT)))
        return error_code(errno);
    int rc = file_write_all(fd, new->bytes, new->length);
    return rc == 0 && fsync(fd) < 0 ? error_code(errno) : rc;
}

static int replace(const void *context, struct error *err)
{
    const struct replacement *new = context;
    const char *path = new->path;
    int rc = file_check_writable(path, err);
    if (rc < 0)
        return rc;
    AUTO_FREE char *target = resolved(path);
    AUTO_FREE char *folder = folder_of(target);
    AUTO_FREE char *draft =
        xasprintf("%s/" DRAFT_PREFIX "%016" PRIx64 DRAFT_SUFFIX, folder, random_seed());

    rc = write_draft(draft, target, new);
    if (rc == 0 && rename(draft, target) < 0)
        rc = error_code(errno);
    if (rc < 0) {
        unlink(draft);
        return error_system(err, -rc, "cannot write %s", path);
    }
    AUTO_CLOSE int folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder_fd >= 0 && fsync(folder_fd) < 0 && errno != EINVAL)
        return error_system(err, errno, "cannot sync the folder of %s", path);
    return 0;
}

int file_write_atomic(const char *path, const void *bytes, size_t length, mode_t mode,
                      struct error *err)
{
    double seconds = FILE_PATIENCE_SECONDS + (double)(length >> 20);
    int rc =
        subprocess_run(replace, &(struct replacement){path, bytes, length, mode}, seconds, err);
    if (rc == -ETIMEDOUT)
        error_prefix(err, "cannot write %s", path);
    return rc;
}

bool file_is_draft(const char *name)
{
    return text_starts(name, DRAFT_PREFIX) && text_ends(name, DRAFT_SUFFIX);
}
