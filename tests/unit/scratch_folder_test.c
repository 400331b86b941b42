/* The scratch folder: all of it goes, and nothing else does. */
#include "drive/target/scratch_folder.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/clock.h"
#include "drive/target/remove_tree.h"
#include "tests/unit/unit.h"

static struct error err;
static _Atomic uint64_t removed;
static const char *drive; /* holds data/file */
static int drive_fd;

static void touch(int folder, const char *name)
{
    AUTO_CLOSE int fd = openat(folder, name, O_WRONLY | O_CREAT, 0600);
    CU_ASSERT(fd >= 0);
}

static bool exists(const char *name)
{
    struct stat status;
    return fstatat(drive_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

static void begin(void)
{
    char pattern[] = "/tmp/hwceil-unit.XXXXXX";
    drive = arena_text(mkdtemp(pattern));
    drive_fd = open(drive, O_RDONLY | O_DIRECTORY);
    CU_ASSERT_FATAL(mkdirat(drive_fd, "data", 0700) == 0);
    touch(drive_fd, "data/file");
}

static void end(void)
{
    CU_ASSERT(exists("data/file"));
    CU_ASSERT(tree_empty(drive_fd, "", &removed) == 0 && rmdir(drive) == 0);
    close(drive_fd);
}

/* A name that a run did use, and that is free again. */
static const char *used_name(void)
{
    struct scratch_folder folder = {0};
    CU_ASSERT_FATAL(scratch_folder_create(&folder, drive, &err) == 0);
    const char *name = arena_text(folder.name);
    CU_ASSERT(scratch_folder_remove(&folder, &err) == 0 && !exists(name));
    return name;
}

static void fill(int top)
{
    int folder = dup(top);
    for (int depth = 0; depth < 3000; depth++) { /* past PATH_MAX and the usual limit of files */
        CU_ASSERT_FATAL(mkdirat(folder, "deep", 0700) == 0);
        if (depth % 100 == 0)
            CU_ASSERT(symlinkat(arena_printf("%s/data", drive), folder, "link") == 0);
        int next = openat(folder, "deep", O_RDONLY | O_DIRECTORY);
        close(folder);
        folder = next;
    }
    CU_ASSERT(linkat(drive_fd, "data/file", folder, "hard", 0) == 0);
    CU_ASSERT(mkfifoat(folder, "made-by-hwceil", 0600) == 0);
    close(folder);
}

static void a_deep_tree_goes_and_its_links_are_not_followed(void)
{
    begin();
    struct scratch_folder folder = {0};
    CU_ASSERT_FATAL(scratch_folder_create(&folder, drive, &err) == 0);
    const char *name = arena_text(folder.name);
    fill(folder.fd);
    CU_ASSERT(scratch_folder_remove(&folder, &err) == 0);
    CU_ASSERT(!exists(name));
    end();
}

static void the_janitor_removes_it_when_the_group_is_killed(void)
{
    begin();
    int ends[2];
    CU_ASSERT_FATAL(pipe(ends) == 0);
    struct scratch_folder folder = {0};
    pid_t run = fork();
    if (run == 0) {
        if (setsid() > 0 && scratch_folder_create(&folder, drive, &err) == 0 &&
            mkdirat(folder.fd, "inside", 0700) == 0 &&
            write(ends[1], folder.name, sizeof folder.name) > 0)
            pause();
        _exit(1);
    }
    close(ends[1]);
    CU_ASSERT_FATAL(read(ends[0], folder.name, sizeof folder.name) == sizeof folder.name);
    close(ends[0]);
    CU_ASSERT(scratch_folder_sweep(drive, &removed, &err) == 0); /* it is in use */
    CU_ASSERT(exists(arena_printf("%s/inside", folder.name)));
    kill(-run, SIGKILL);
    waitpid(run, NULL, 0);
    for (int i = 0; i < 2000 && exists(folder.name); i++)
        clock_sleep_until(clock_now_ns() + 10 * NS_PER_MS);
    CU_ASSERT(!exists(folder.name));
    end();
}

static void a_sweep_takes_only_what_a_run_left(void)
{
    begin();
    const char *left = used_name(), *unmarked = used_name(), *link = used_name();
    const char *linked_marker = used_name(), *alike = SCRATCH_PREFIX "0123456789abcdef01234567";
    const char *folders[] = {left, unmarked, linked_marker, alike, arena_printf("%s.old", left)};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        CU_ASSERT(mkdirat(drive_fd, folders[i], 0700) == 0);
        touch(drive_fd, arena_printf("%s/file", folders[i]));
        const char *marker = arena_printf("%s/made-by-hwceil", folders[i]);
        if (folders[i] == linked_marker)
            CU_ASSERT(symlinkat("file", drive_fd, marker) == 0);
        if (folders[i] != linked_marker && folders[i] != unmarked)
            touch(drive_fd, marker);
    }
    touch(drive_fd, "data/made-by-hwceil");
    CU_ASSERT(symlinkat("data", drive_fd, link) == 0);

    CU_ASSERT(scratch_folder_sweep(drive, &removed, &err) == 1);
    CU_ASSERT(!exists(left) && exists(link));
    for (size_t i = 1; i < COUNT_OF(folders); i++)
        CU_ASSERT(exists(arena_printf("%s/file", folders[i])));
    end();
}

static void what_takes_its_name_in_mid_run_is_left_alone(void)
{
    begin();
    struct scratch_folder folder = {0};
    CU_ASSERT_FATAL(scratch_folder_create(&folder, drive, &err) == 0);
    const char *name = arena_text(folder.name);
    CU_ASSERT(renameat(drive_fd, name, drive_fd, "moved") == 0);
    CU_ASSERT(renameat(drive_fd, "data", drive_fd, name) == 0);
    CU_ASSERT(scratch_folder_remove(&folder, &err) == -ENOTEMPTY);
    CU_ASSERT(renameat(drive_fd, name, drive_fd, "data") == 0);
    end();
}

UNIT_MAIN(CASE(a_deep_tree_goes_and_its_links_are_not_followed),
          CASE(the_janitor_removes_it_when_the_group_is_killed),
          CASE(a_sweep_takes_only_what_a_run_left),
          CASE(what_takes_its_name_in_mid_run_is_left_alone))
