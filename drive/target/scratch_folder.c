#include "drive/target/scratch_folder.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "core/random.h"
#include "core/subprocess.h"
#include "core/text.h"
#include "drive/target/remove_tree.h"

#define MARKER "made-by-hwceil" /* the first thing in a folder, and the last to go */
#define TOKEN_DIGITS 16
#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)
/* Another run's sweep can take a folder in the moment before it is locked. */
#define MOST_ATTEMPTS 5

static void write_name(char name[SCRATCH_NAME_BYTES], uint64_t token)
{
    snprintf(name, SCRATCH_NAME_BYTES, SCRATCH_PREFIX "%016" PRIx64 "%08" PRIx32, token,
             (uint32_t)random_next(&(uint64_t){token}));
}

static bool is_our_name(const char *name)
{
    char token[TOKEN_DIGITS + 1], expected[SCRATCH_NAME_BYTES];
    if (!text_starts(name, SCRATCH_PREFIX))
        return false;
    snprintf(token, sizeof token, "%.*s", TOKEN_DIGITS, name + strlen(SCRATCH_PREFIX));
    write_name(expected, strtoull(token, NULL, 16));
    return text_equal(name, expected);
}

/* Takes `lock`. The marker stays with anything that has to, so that a later run tries again. */
static int remove_locked(int parent, const char *name, int folder, int lock,
                         _Atomic uint64_t *removed)
{
    int rc = tree_empty(folder, MARKER, removed);
    close(lock); /* NFS would keep an open file under another name */
    if (!rc && (unlinkat(folder, MARKER, 0) || unlinkat(parent, name, AT_REMOVEDIR)))
        rc = errno == ENOENT ? 0 : -errno;
    return rc;
}

/* Returns 1 if it removed the folder, and 0 if that is not ours, or is in use. Safe after a fork.
 */
static int remove_abandoned(int parent, const char *name, bool wait, _Atomic uint64_t *removed)
{
    /* It is empty if the run ended before its marker. This also turns away a link and a mount. */
    if (unlinkat(parent, name, AT_REMOVEDIR) == 0)
        return 1;
    if (errno != ENOTEMPTY)
        return 0;
    AUTO_CLOSE int folder = openat(parent, name, FOLDER_FLAGS | O_NOFOLLOW);
    struct stat marker;
    if (folder < 0 || fstatat(folder, MARKER, &marker, AT_SYMLINK_NOFOLLOW) ||
        !S_ISREG(marker.st_mode))
        return 0;
    int lock = openat(folder, MARKER, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (lock < 0)
        return 0;
    if (flock(lock, wait ? LOCK_EX : LOCK_EX | LOCK_NB)) {
        close(lock);
        return 0;
    }
    int rc = remove_locked(parent, name, folder, lock, removed);
    return rc ? rc : 1;
}

struct sweep {
    _Atomic uint64_t *removed;
    int folders;
    struct error *err;
};

static int sweep_entry(int parent, const char *name, void *context)
{
    struct sweep *sweep = context;
    struct stat status;
    if (!is_our_name(name) || fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) ||
        status.st_uid != geteuid())
        return 0;
    int rc = remove_abandoned(parent, name, false, sweep->removed);
    if (rc < 0)
        return error_system(sweep->err, -rc, "cannot remove %s, which an earlier run left", name);
    sweep->folders += rc;
    return 0;
}

int scratch_folder_sweep(const char *directory, _Atomic uint64_t *removed, struct error *err)
{
    AUTO_CLOSE int parent = open(directory, FOLDER_FLAGS);
    if (parent < 0)
        return 0; /* so no folder can have been made there */
    struct sweep sweep = {.removed = removed, .err = err};
    error_format(err, 0, "cannot list it, to look for what an earlier run left");
    int rc = tree_each_name(parent, sweep_entry, &sweep);
    return rc ? rc : sweep.folders;
}

/* The socket closes only when the run's last thread has gone, so nothing is still writing. */
static _Noreturn void be_janitor(const struct scratch_folder *folder, int socket)
{
    enum { SOCKET, PARENT, FIRST_UNUSED };
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    /* Not our own name, so that it outlives a kill by that name. */
    prctl(PR_SET_NAME, "scratch-janitor");
    /* It must keep open none of the run's pipes and locks, and no other drive. */
    if (chdir("/") || dup2(socket, SOCKET) < 0 || dup2(folder->parent_fd, PARENT) < 0)
        _exit(1);
    closefrom(FIRST_UNUSED);
    char byte = 0;
    if (write(SOCKET, &byte, 1) != 1)
        _exit(1);
    while (read(SOCKET, &byte, 1) < 0 && errno == EINTR)
        continue;
    _Atomic uint64_t removed = 0;
    _exit(remove_abandoned(PARENT, folder->name, true, &removed) < 0);
}

/* Returns once it is ready. It is forked twice, so that it is no descendant of the run. */
static int start_janitor(struct scratch_folder *folder)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return -errno;
    pid_t child = fork();
    if (child == 0) {
        if (setsid() > 0 && fork() == 0)
            be_janitor(folder, ends[1]);
        _exit(0);
    }
    close(ends[1]);
    folder->janitor_fd = ends[0];
    char byte = 0;
    if (child > 0)
        waitpid(child, NULL, 0);
    return read(folder->janitor_fd, &byte, 1) == 1 ? 0 : -EAGAIN;
}

/* Lets the janitor have its look, and waits until it has ended. */
static void let_go(struct scratch_folder *folder)
{
    char byte = 0;
    if (folder->lock_fd >= 0)
        close(folder->lock_fd);
    if (folder->fd >= 0)
        close(folder->fd);
    if (folder->janitor_fd >= 0) {
        shutdown(folder->janitor_fd, SHUT_WR);
        while (read(folder->janitor_fd, &byte, 1) < 0 && errno == EINTR)
            continue;
        close(folder->janitor_fd);
    }
    close(folder->parent_fd);
    folder->name[0] = '\0';
}

static int refuse_any(int folder, const char *name, void *context)
{
    (void)folder, (void)name, (void)context;
    return -ENOTEMPTY;
}

static int make_and_lock(struct scratch_folder *folder)
{
    if (mkdirat(folder->parent_fd, folder->name, 0700))
        return -errno;
    folder->fd = openat(folder->parent_fd, folder->name, FOLDER_FLAGS | O_NOFOLLOW);
    if (folder->fd < 0)
        return -errno;
    /* Whoever may write in the directory could have put a folder of data in the place of ours. */
    int rc = tree_each_name(folder->fd, refuse_any, NULL);
    if (rc)
        return rc;
    folder->lock_fd = openat(folder->fd, MARKER, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    struct stat marker;
    if (folder->lock_fd < 0 || flock(folder->lock_fd, LOCK_EX | LOCK_NB) ||
        fstatat(folder->fd, MARKER, &marker, AT_SYMLINK_NOFOLLOW))
        return -errno;
    /* The marker must survive any power cut that the folder's contents do. */
    return fsync(folder->fd) && errno != EINVAL ? -errno : 0;
}

static int attempt(struct scratch_folder *folder, const char *directory, struct error *err)
{
    folder->fd = folder->lock_fd = folder->janitor_fd = -1;
    folder->parent_fd = open(directory, FOLDER_FLAGS);
    if (folder->parent_fd < 0)
        return error_system(err, errno, "cannot open the directory");
    write_name(folder->name, random_seed());
    const char *what = "start the process that cleans up after a kill";
    int rc = start_janitor(folder);
    if (!rc) {
        what = "make a scratch folder";
        rc = make_and_lock(folder);
    }
    if (!rc)
        return 0;
    let_go(folder);
    return error_system(err, -rc, "cannot %s", what);
}

int scratch_folder_create(struct scratch_folder *folder, const char *directory, struct error *err)
{
    int rc = -EAGAIN;
    for (int i = 0; i < MOST_ATTEMPTS && (rc == -EAGAIN || rc == -ENOENT); i++)
        rc = attempt(folder, directory, err);
    return rc;
}

int scratch_folder_remove(struct scratch_folder *folder, struct error *err)
{
    if (!folder->name[0])
        return 0;
    int rc = remove_locked(folder->parent_fd, folder->name, folder->fd, folder->lock_fd,
                           &folder->removed);
    folder->lock_fd = -1;
    if (rc)
        error_format(err, -rc, "cannot remove %s", folder->name);
    let_go(folder);
    return rc;
}
