#include "drive/target/remove_tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Bounds the stack and the open descriptors. What lies deeper is moved to the top first. */
#define MOST_DEPTH 16

struct removal {
    int top;
    dev_t device;
    const char *spared;
    unsigned depth;
    _Atomic uint64_t *removed;
};

int tree_each_name(int folder, int (*visit)(int folder, const char *name, void *context),
                   void *context)
{
    _Alignas(struct dirent64) char entries[4096];
    int first_error = 0;
    if (lseek(folder, 0, SEEK_SET) < 0)
        return -errno;
    for (;;) {
        long bytes = syscall(SYS_getdents64, folder, entries, sizeof entries);
        if (bytes <= 0)
            return bytes < 0 ? -errno : first_error;
        for (long at = 0; at < bytes;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            const char *name = entries + at + offsetof(struct dirent64, d_name);
            at += entry->d_reclen;
            if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
                continue;
            int rc = visit(folder, name, context);
            if (!first_error)
                first_error = rc;
        }
    }
}

/* Its inode's number is a name that no other folder moved there can have. */
static int move_to_top(int parent, const char *name, ino_t inode, const struct removal *removal)
{
    char fresh[2 * sizeof inode + 2] = "~";
    for (size_t i = 0; i < 2 * sizeof inode; i++)
        fresh[i + 1] = (char)('a' + (inode >> 4 * i & 15));
    return renameat(parent, name, removal->top, fresh) ? -errno : 0;
}

static int remove_entry(int parent, const char *name, void *context);

static int remove_full_folder(int parent, const char *name, struct removal *removal)
{
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return -errno;
    struct stat status;
    int rc = 0;
    if (fstat(folder, &status) || status.st_dev != removal->device) {
        rc = -EXDEV; /* such as a subvolume */
    } else if (removal->depth == MOST_DEPTH) {
        rc = move_to_top(parent, name, status.st_ino, removal);
    } else {
        removal->depth++;
        rc = tree_each_name(folder, remove_entry, removal);
        removal->depth--;
        if (!rc && unlinkat(parent, name, AT_REMOVEDIR))
            rc = -errno;
    }
    close(folder);
    return rc;
}

static int remove_entry(int parent, const char *name, void *context)
{
    struct removal *removal = context;
    if (removal->depth == 0 && strcmp(name, removal->spared) == 0)
        return 0;
    int rc = unlinkat(parent, name, 0) ? -errno : 0;
    if (rc == -EISDIR)
        rc = unlinkat(parent, name, AT_REMOVEDIR) ? -errno : 0;
    /* A mount point answers EBUSY, even one of this same filesystem, and so is never entered. */
    if (rc == -ENOTEMPTY)
        rc = remove_full_folder(parent, name, removal);
    if (rc == 0)
        ++*removal->removed;
    return rc == -ENOENT ? 0 : rc;
}

int tree_empty(int folder, const char *spared, _Atomic uint64_t *removed)
{
    struct stat status;
    if (fstat(folder, &status))
        return -errno;
    struct removal removal = {folder, status.st_dev, spared, .removed = removed};
    /* A listing may miss what is added while it is read, so the last one must find no work. */
    for (;;) {
        uint64_t before = *removed;
        int rc = tree_each_name(folder, remove_entry, &removal);
        if (*removed == before)
            return rc;
    }
}
