#include "suite/trial/drives.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/map.h"
#include "drive/agent/preflight.h"
#include "drive/budget.h"
#include "drive/objects/crew.h"
#include "drive/target/remove_tree.h"

#define STALL_SECONDS 30
#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
#define MOST_SEARCHED 2000 /* names in one folder: a store's own is not among millions */
#define MOST_DEPTH 12      /* an object's files lie 8 folders down */

/* Does `turn` on each drive at once, with the drive as its task. A crew with a fault has an error.
 */
static struct crews on_each(struct trial_drives drives, int (*turn)(struct crew_stream *),
                            struct agent *agent)
{
    struct crews crews = {0};
    EACH(drive, drives)
        if (!drive->stuck)
            *APPEND(crews) = (struct crew){.turn = turn,
                                           .task = drive,
                                           .streams = 1,
                                           .numa_node = -1,
                                           .moved = &drive->folder.removed};
    crews_run(crews, INFINITY, STALL_SECONDS, agent);
    EACH(crew, crews) {
        ((struct trial_drive *)crew->task)->stuck = crew->abandoned;
        if (crew->stalled)
            (void)error_set(&crew->error, ETIMEDOUT, "no answer in %d s", STALL_SECONDS);
        else if (crew->abandoned)
            (void)error_set(&crew->error, EINTR, "interrupted");
    }
    return crews;
}

static int first_fault(struct crews crews, struct error *err)
{
    EACH(crew, crews)
        if (crew->error.errnum)
            return error_set(err, crew->error.errnum, "%s: %s",
                             ((struct trial_drive *)crew->task)->path, crew->error.text);
    return 0;
}

/* Inspecting */

struct search {
    struct crew_stream *stream;
    const char *path;
    dev_t device;
    unsigned depth, names;
};

static int search_folder(int folder, struct search search);

static int search_entry(int parent, const char *name, void *context)
{
    struct search *outer = context;
    if (outer->stream->error.errnum || ++outer->names > MOST_SEARCHED ||
        text_starts(name, SCRATCH_PREFIX))
        return 0;
    AUTO_CLOSE int folder = openat(parent, name, FOLDER_FLAGS);
    AUTO_FREE char *path = xasprintf("%s/%s", outer->path, name);
    return search_folder(folder,
                         (struct search){outer->stream, path, outer->device, outer->depth - 1, 0});
}

/* Looks for a store in `folder`, and `depth` levels down on the same filesystem. */
static int search_folder(int folder, struct search search)
{
    static const struct {
        const char *store, *name;
    } marks[] = {{"MinIO", ".minio.sys"},
                 {"RustFS", ".rustfs.sys"},
                 {"Garage", "garage-marker"},
                 {"Ceph", "ceph_fsid"}};
    struct stat status;
    search.stream->moved++;
    if (folder < 0 || fstat(folder, &status) || status.st_dev != search.device)
        return 0;
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (fstatat(folder, marks[i].name, &status, AT_SYMLINK_NOFOLLOW) == 0)
            return error_set(&search.stream->error, EBUSY,
                             "%s already uses this drive (there is a %s/%s), and a trial is for "
                             "bare ones; to measure a live store, use `hwceil s3`",
                             marks[i].store, search.path, marks[i].name);
    if (search.depth)
        tree_each_name(folder, search_entry, &search);
    return -search.stream->error.errnum;
}

/* A store may lie under the path, above it, or beside it on the same drive. */
static int refuse_if_in_use(struct crew_stream *stream)
{
    struct trial_drive *drive = stream->crew->task;
    AUTO_FREE char *path = realpath(drive->path, NULL);
    struct stat status;
    if (!path || stat(path, &status))
        return error_system(&stream->error, errno, "cannot follow the path");
    drive->real_path = arena_text(path);
    /* The server would read these as part of a URL or a range, and write somewhere else. */
    AUTO_FREE char *printable = xstrdup(path);
    text_make_printable(printable);
    if (strpbrk(path, "%#?{}\\") || !text_equal(path, printable))
        return error_set(&stream->error, EINVAL,
                         "MinIO cannot be given a path with any of %% # ? { } \\ or a control "
                         "character in it; mount the drive elsewhere");
    /* On the operating system's disk, what lies beside the path is no part of a drive. */
    unsigned beside = drive->device.device && !drive->device.holds_root;
    for (unsigned depth = 2; *path; depth = beside) {
        AUTO_CLOSE int folder = open(path, FOLDER_FLAGS);
        int rc = search_folder(folder, (struct search){stream, path, status.st_dev, depth, 0});
        if (rc < 0)
            return rc;
        *strrchr(path, '/') = '\0';
    }
    return CREW_FINISHED;
}

static int take_member(struct trial_drives *drives, const struct drive_set *set,
                       const struct member *member, struct plan_item_list *items, struct error *err)
{
    const struct volume *volume = member->volume;
    if (member->failed)
        return error_set(err, member->error.errnum, "%s", member->error.text);
    if (volume->kind != VOLUME_FILES)
        return error_set(err, ENOTDIR, "%s: is a device, and a server needs a mounted filesystem",
                         volume->path);
    *APPEND(*drives) = (struct trial_drive){.path = member->record->path, .device = volume->device};
    /* As everywhere, half of what is free. */
    uint64_t parts = UINT64_C(2) * drive_set_sharers(set, volume);
    struct plan_item *item = APPEND(*items);
    item->path = member->record->path;
    item->identity = member->record->identity;
    item->space_bytes = floor((double)volume->room_bytes / (double)parts);
    item->inodes = (uint64_t)fmin((double)volume->free_inodes / (double)parts, UINT32_MAX);
    return 0;
}

int trial_drives_inspect(struct trial_drives *drives, const struct texts *paths,
                         struct agent *agent, struct plan_item_list *items, struct error *err)
{
    struct drive_settings settings = {
        .together = true, .block_bytes = 4096, .stall_seconds = STALL_SECONDS};
    struct drive_set *set = drive_set_new(&settings, paths, agent);
    int rc = budget_descriptors(paths->count * (SCRATCH_DESCRIPTORS + MOST_DEPTH), err);
    EACH(member, set->members)
        rc = rc < 0 ? rc : take_member(drives, set, member, items, err);
    preflight_locate(set, &agent->notes.findings);
    drive_set_close(set);
    EACH(finding, agent->notes.findings)
        if (rc == 0 && finding_is(finding, FINDING_OS_DISK) && finding->severity == SEVERITY_FAIL)
            rc = error_set(err, ENODEV, "%s: %s", finding->path, finding->message);
    return rc < 0 ? rc : first_fault(on_each(*drives, refuse_if_in_use, agent), err);
}

/* The scratch folders */

static int open_folder(struct crew_stream *stream)
{
    struct trial_drive *drive = stream->crew->task;
    drive->swept = scratch_folder_sweep(drive->real_path, &drive->folder.removed, &stream->error);
    int rc = drive->swept;
    if (rc >= 0)
        rc = scratch_folder_create(&drive->folder, drive->real_path, &stream->error);
    if (rc < 0)
        return rc;
    /* MinIO wants a folder to itself, and ours has its marker. */
    if (mkdirat(drive->folder.fd, "drive", 0700))
        return error_system(&stream->error, errno, "cannot make a folder for the server");
    drive->volume = arena_printf("%s/%s/drive", drive->real_path, drive->folder.name);
    return CREW_FINISHED;
}

int trial_drives_open(struct trial_drives drives, struct agent *agent, struct error *err)
{
    int rc = first_fault(on_each(drives, open_folder, agent), err);
    EACH(drive, drives)
        if (!drive->stuck && drive->swept > 0)
            agent_notice(agent, "%s: removed the scratch folder that an earlier run left",
                         drive->path);
    return rc;
}

static int remove_folder(struct crew_stream *stream)
{
    struct trial_drive *drive = stream->crew->task;
    int rc = scratch_folder_remove(&drive->folder, &stream->error);
    return rc < 0 ? rc : CREW_FINISHED;
}

void trial_drives_remove(struct trial_drives drives, struct agent *agent)
{
    struct crews crews = on_each(drives, remove_folder, agent);
    EACH(crew, crews)
        if (crew->error.errnum)
            finding_add(&agent->notes.findings, FINDING_SCRATCH_LEFTOVER, NULL,
                        ((struct trial_drive *)crew->task)->path, "%s", crew->error.text);
}

/* The page cache */

struct walk {
    struct crew_stream *stream;
    unsigned depth;
};

/* The server may remove a file meanwhile. What this misses shows in the drives' counters. */
static int uncache_entry(int parent, const char *name, void *context)
{
    const struct walk *walk = context;
    AUTO_CLOSE int fd = openat(parent, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    walk->stream->moved++;
    if (fd < 0 || fstat(fd, &status))
        return 0;
    if (S_ISREG(status.st_mode))
        posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    else if (S_ISDIR(status.st_mode) && walk->depth < MOST_DEPTH)
        tree_each_name(fd, uncache_entry, &(struct walk){walk->stream, walk->depth + 1});
    return 0;
}

static int uncache(struct crew_stream *stream)
{
    struct trial_drive *drive = stream->crew->task;
    uncache_entry(drive->folder.fd, "drive", &(struct walk){stream, 0});
    return CREW_FINISHED;
}

int trial_drives_uncache(struct trial_drives drives, struct agent *agent, struct error *err)
{
    int rc = first_fault(on_each(drives, uncache, agent), err);
    EACH(drive, drives)
        blockdev_counters(&drive->device, &drive->at_uncache);
    return rc;
}

bool trial_drives_read_bytes(struct trial_drives drives, double *bytes)
{
    AUTO_MAP struct map counted = {0};
    *bytes = 0;
    EACH(drive, drives) {
        struct blockdev_counters now;
        if (!blockdev_counters(&drive->device, &now) ||
            now.read_bytes < drive->at_uncache.read_bytes)
            return false;
        if (map_add(&counted, drive->device.device, NULL))
            *bytes += (double)(now.read_bytes - drive->at_uncache.read_bytes);
    }
    return true;
}
