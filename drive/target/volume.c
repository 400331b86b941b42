/* A volume's life: its size, its files, and giving them back. */
#include "drive/target/volume.h"

#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/random.h"
#include "core/units.h"
#include "drive/budget.h"
#include "drive/target/raw.h"

#define GIB (UINT64_C(1) << 30)
/* Room for each second of the window, so that even an NVMe drive seldom wraps round. */
#define DEFAULT_BYTES_PER_SECOND (4 * GIB)
#define DEFAULT_MOST_BYTES (32 * GIB)    /* four times a large RAID cache */
#define DEFAULT_STEADY_BYTES (256 * GIB) /* to outlast an SSD's own write cache */
#define DEFAULT_IN_MEMORY_BYTES GIB      /* more would only take memory from others */

struct volume *volume_new(const char *path, const struct drive_settings *settings)
{
    struct volume *volume = xcalloc(1, sizeof *volume);
    volume->references = 1;
    volume->path = xstrdup(path);
    volume->settings = *settings;
    volume->source_fd = -1;
    volume->device.numa_node = -1;
    return volume;
}

struct volume *volume_hold(struct volume *volume)
{
    volume->references++;
    return volume;
}

void volume_release(struct volume *volume)
{
    if (--volume->references)
        return;
    volume_close(volume);
    free(volume->source);
    free(volume->path);
    free(volume);
}

uint64_t volume_bytes(const struct volume *volume)
{
    return volume->extent_count * volume->extent_blocks * volume->settings.block_bytes;
}

/*
 * Subvolumes of btrfs have identities of their own on one device. Overlays, ZFS datasets and NFS
 * exports do not say what they stand on, so they are taken to share with every other path.
 */
bool volume_shares_space(const struct volume *a, const struct volume *b)
{
    if (a->identity == b->identity)
        return true;
    if (a->kind != VOLUME_FILES || b->kind != VOLUME_FILES)
        return false;
    return !a->device.device || !b->device.device || text_equal(a->device.device, b->device.device);
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t wanted_bytes(const struct volume *volume)
{
    const struct drive_settings *settings = &volume->settings;
    uint64_t bytes = settings->size_bytes;
    /* Random I/O within a small part of a drive hardly seeks, and fits in the drive's cache. */
    if (!bytes && settings->random && volume->kind != VOLUME_FILES)
        return volume->room_bytes;
    if (!bytes) {
        bytes = settings->steady ? DEFAULT_STEADY_BYTES
                                 : smaller(DEFAULT_MOST_BYTES, (uint64_t)ceil(settings->seconds) *
                                                                   DEFAULT_BYTES_PER_SECOND);
        if (text_equal(volume->device.filesystem, "tmpfs"))
            bytes = DEFAULT_IN_MEMORY_BYTES;
    }
    if (settings->count && !settings->sweep && !settings->random &&
        settings->count < bytes / settings->block_bytes)
        bytes = settings->count * settings->block_bytes;
    if (settings->write_limit_bytes && volume->kind != VOLUME_EXISTING)
        bytes = smaller(bytes, settings->write_limit_bytes);
    return bytes;
}

/* Half the free space, or up to 90% for a --size or for one block a stream. */
static int fit_free_space(struct volume *volume, uint64_t least, unsigned sharers, uint64_t *bytes)
{
    uint64_t room = volume->room_bytes / sharers;
    if (!volume->settings.size_bytes)
        *bytes = smaller(*bytes, room / 2);
    if (*bytes < least)
        *bytes = least;
    if (*bytes <= room / 10 * 9)
        return 0;
    return error_set(&volume->error, ENOSPC,
                     "%s: not enough free space: the test needs %s, and takes at most 90%% of the "
                     "%s free; make room, or lower %s",
                     volume->path, units_binary((double)(*bytes * sharers)).text,
                     units_binary((double)volume->room_bytes).text,
                     *bytes > least              ? "--size"
                     : volume->settings.together ? "--threads or --block-size"
                                                 : "--block-size");
}

int volume_fit(struct volume *volume, unsigned streams, unsigned sharers)
{
    uint64_t block = volume->settings.block_bytes, bytes = wanted_bytes(volume);
    if (volume->kind == VOLUME_FILES) {
        int rc = fit_free_space(volume, block * streams, sharers, &bytes);
        if (rc)
            return rc;
        if (budget_file_bytes() < block)
            return error_set(&volume->error, EFBIG,
                             "%s: the file size limit is below one block; raise ulimit -f",
                             volume->path);
        bytes = smaller(bytes / streams, budget_file_bytes()) * streams;
    } else {
        bytes = smaller(bytes < block * streams ? block * streams : bytes, volume->room_bytes);
        if (bytes < block * streams)
            return error_set(&volume->error, ENOSPC,
                             "%s: too small: the test needs %s and it offers %s; lower %s",
                             volume->path, units_binary((double)(block * streams)).text,
                             units_binary((double)bytes).text,
                             streams > 1 ? "--threads or --block-size" : "--block-size");
    }
    volume->extent_count = streams;
    volume->extent_blocks = bytes / block / streams;
    return 0;
}

/* Without O_TMPFILE the file has a name, and no data, for the moment between two calls. */
static int open_unnamed(const char *directory)
{
    int fd = open(directory, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    if (fd >= 0 || (errno != EOPNOTSUPP && errno != EISDIR && errno != EINVAL))
        return fd;
    AUTO_FREE char *name = xasprintf("%s/.hwceil-XXXXXX", directory);
    fd = mkostemp(name, O_CLOEXEC);
    if (fd >= 0)
        unlink(name);
    return fd;
}

static bool add_flag(int fd, int flag)
{
    int flags = fcntl(fd, F_GETFL);
    return flags >= 0 && fcntl(fd, F_SETFL, flags | flag) == 0;
}

/* Reserved space cannot run out in mid-run, and writes into it need not wait for one another. */
static int open_file(struct volume *volume, struct extent *extent)
{
    off_t bytes = (off_t)(extent->blocks * volume->settings.block_bytes);
    extent->fd = open_unnamed(volume->path);
    if (extent->fd < 0)
        return error_system(&volume->error, errno, "cannot create a file");
    volume->direct &= add_flag(extent->fd, O_DIRECT);
    add_flag(extent->fd, O_NOATIME); /* saves a little of each read's CPU, where it is allowed */
    if (fallocate(extent->fd, 0, 0, bytes) && (errno != EOPNOTSUPP || ftruncate(extent->fd, bytes)))
        return error_system(&volume->error, errno, "cannot reserve %s",
                            units_binary((double)volume_bytes(volume)).text);
    return 0;
}

static int open_source(struct volume *volume)
{
    if (volume->kind == VOLUME_RAW)
        return raw_open_blank(volume->source, &volume->device, O_RDWR | O_DIRECT,
                              &volume->source_fd, &volume->error);
    volume->source_fd = open(volume->source, O_RDONLY | O_CLOEXEC);
    if (volume->source_fd < 0)
        return error_system(&volume->error, errno, "cannot open %s", volume->source);
    add_flag(volume->source_fd, O_NOATIME);
    volume->direct = volume->settings.passthrough || add_flag(volume->source_fd, O_DIRECT);
    return 0;
}

int volume_open(struct volume *volume)
{
    const struct drive_settings *settings = &volume->settings;
    volume->direct = true;
    volume->writable_blocks = settings->write_limit_bytes
                                  ? settings->write_limit_bytes / settings->block_bytes
                                  : UINT64_MAX;
    int rc = volume->kind == VOLUME_FILES ? 0 : open_source(volume);
    volume->extents = xcalloc(volume->extent_count, sizeof *volume->extents);
    for (size_t i = 0; i < volume->extent_count; i++) {
        struct extent *extent = &volume->extents[i];
        extent->fd = volume->source_fd;
        extent->blocks = volume->extent_blocks;
        extent->key = random_seed();
        if (volume->kind == VOLUME_EXISTING)
            extent->writes = extent->blocks;
        if (volume->kind != VOLUME_FILES)
            extent->start = volume->margin_bytes + i * extent->blocks * settings->block_bytes;
        else if (!rc)
            rc = open_file(volume, extent);
    }
    return rc;
}

int volume_close(struct volume *volume)
{
    for (size_t i = 0; volume->extents && i < volume->extent_count; i++) {
        int fd = volume->extents[i].fd;
        if (volume->kind != VOLUME_FILES || fd < 0)
            continue;
        /* XFS frees a closed file in the background, and the next probe wants the space now. */
        int ignored = ftruncate(fd, 0);
        (void)ignored;
        close(fd);
    }
    free(volume->extents);
    volume->extents = NULL;
    if (volume->source_fd >= 0)
        close(volume->source_fd);
    volume->source_fd = -1;
    return 0;
}
