/* What a PATH is, and whether it may be tested, found without writing anything. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "drive/budget.h"
#include "drive/target/raw.h"
#include "drive/target/volume.h"
#include "host/placement.h"
#include "host/sysfs.h"

#define DEVICE_MARGIN_BYTES (UINT64_C(1) << 20) /* partition tables and labels live at the ends */

static int inspect_directory(struct volume *volume)
{
    struct statvfs space;
    struct error *err = &volume->error;
    volume->kind = VOLUME_FILES;
    if (statvfs(volume->path, &space))
        return error_system(err, errno, "%s: cannot read its free space", volume->path);
    if (space.f_flag & ST_RDONLY)
        return error_set(err, EROFS,
                         "%s: the filesystem is read-only; remount it, or add --read-only",
                         volume->path);
    if (faccessat(AT_FDCWD, volume->path, W_OK | X_OK, AT_EACCESS))
        return error_set(err, errno,
                         "%s: cannot write there (%s); run as a user who can, or add --sudo",
                         volume->path, strerror(errno));
    volume->room_bytes = (uint64_t)space.f_bavail * space.f_frsize;
    volume->free_inodes = space.f_files ? space.f_favail : UINT64_MAX; /* btrfs has no limit */
    /* A tmpfs offers more than there may be memory for, and the OOM killer picks anyone. */
    uint64_t memory =
        text_equal(volume->device.filesystem, "tmpfs") ? budget_memory_bytes() : UINT64_MAX;
    if (memory / 2 < volume->room_bytes)
        volume->room_bytes = memory / 2;
    return 0;
}

static int check_readable(struct volume *volume)
{
    volume->kind = VOLUME_EXISTING;
    AUTO_CLOSE int fd = open(volume->source, O_RDONLY | O_CLOEXEC);
    if (fd >= 0)
        return 0;
    int why = errno;
    return error_set(&volume->error, why, "%s: cannot read %s (%s)%s", volume->path, volume->source,
                     strerror(why),
                     why == EACCES || why == EPERM ? "; run as root, or add --sudo" : "");
}

static void use_device(struct volume *volume, uint64_t bytes)
{
    volume->margin_bytes = DEVICE_MARGIN_BYTES;
    volume->room_bytes = bytes > 2 * DEVICE_MARGIN_BYTES ? bytes - 2 * DEVICE_MARGIN_BYTES : 0;
}

static int inspect_device(struct volume *volume, bool named)
{
    if (!volume->device.device)
        return error_set(&volume->error, ENOTSUP,
                         "%s: no block device is to be seen under it, so there is nothing to read; "
                         "name a device or a file",
                         volume->path);
    volume->source = named ? xstrdup(volume->path) : xasprintf("/dev/%s", volume->device.device);
    use_device(volume, volume->device.size_bytes);
    if (!named || !volume->settings.destroy)
        return check_readable(volume);

    volume->kind = VOLUME_RAW;
    AUTO_CLOSE int fd = -1;
    int rc = raw_open_blank(volume->source, &volume->device, O_RDONLY, &fd, &volume->error);
    if (rc)
        error_prefix(&volume->error, "%s", volume->path);
    return rc;
}

static int inspect_file(struct volume *volume, const struct stat *status)
{
    if (!volume->settings.read_only)
        return error_set(
            &volume->error, ENOTDIR,
            "%s: is a file, and hwceil never writes to one; name its directory, or add "
            "--read-only",
            volume->path);
    volume->source = xstrdup(volume->path);
    volume->room_bytes = (uint64_t)status->st_size;
    return check_readable(volume);
}

/* The largest request that is sure not to be split: each 4 KiB may be a segment of its own. */
static uint32_t most_transfer_bytes(const struct blockdev_disk *disk, const char *limit)
{
    int64_t kib = sysfs_int(NULL, disk->dir, limit, 128);
    int64_t segments_kib = sysfs_int(NULL, disk->dir, "queue/max_segments", 32) * 4;
    return (uint32_t)(kib < segments_kib ? kib : segments_kib) * 1024;
}

/* The block layer cannot poll a request that it has to split, and Linux 6.1 never completes one. */
static bool can_poll_completions(const struct volume *volume)
{
    const struct blockdev *device = &volume->device;
    if (device->disk_count != 1 || sysfs_int(NULL, device->disks->dir, "queue/io_poll", 0) != 1)
        return false;
    if (volume->settings.passthrough)
        return true;
    return device->layers.count == texts_have(&device->layers, "partition") &&
           !text_equal(device->filesystem, "btrfs") &&
           volume->settings.block_bytes <=
               most_transfer_bytes(device->disks, "queue/max_sectors_kb");
}

/* Opening the engine reads one sector, which shows whether this kernel and this user can. */
static int try_passthrough(struct volume *volume)
{
    struct placement_buffer buffer = {0};
    int rc = placement_map(64 << 10, -1, &buffer, &volume->error);
    if (rc)
        return rc;
    AUTO_CLOSE int fd = open(volume->source, O_RDONLY | O_CLOEXEC);
    struct engine engine = volume->engine;
    engine.fd = fd;
    engine.depth = volume->settings.depth;
    engine.memory = buffer.data;
    rc = engine_nvme.open(&engine, &volume->error);
    if (rc)
        error_prefix(&volume->error, "%s", volume->path);
    else
        engine_nvme.close(&engine);
    placement_unmap(&buffer);
    return rc;
}

static int inspect_passthrough(struct volume *volume)
{
    const struct blockdev_disk *disk = volume->device.disks;
    if (volume->device.disk_count != 1 || !text_starts(disk->name, "nvme"))
        return error_set(&volume->error, ENOTSUP,
                         "%s: --engine nvme needs one NVMe drive, and this is on %s; choose "
                         "another engine",
                         volume->path, volume->device.device ? volume->device.device : "none");
    volume->source = xasprintf("/dev/ng%s", disk->name + strlen("nvme"));
    if (access(volume->source, F_OK))
        return error_set(&volume->error, ENOTSUP,
                         "%s: --engine nvme needs %s, which is missing (Linux 5.19 has it); choose "
                         "another engine",
                         volume->path, volume->source);
    use_device(volume, disk->capacity_bytes);
    volume->engine.most_transfer_bytes = most_transfer_bytes(disk, "queue/max_hw_sectors_kb");
    int rc = check_readable(volume);
    return rc ? rc : try_passthrough(volume);
}

static int check_alignment(struct volume *volume)
{
    unsigned sector = volume->device.logical_sector_bytes;
    /* Whatever its sectors, btrfs falls back on the page cache for less than its own block. */
    if (text_equal(volume->device.filesystem, "btrfs") && sector < 4096)
        sector = 4096;
    if (!sector || volume->settings.block_bytes % sector == 0)
        return 0;
    return error_set(&volume->error, EINVAL,
                     "%s: --block-size %" PRIu32
                     " must be a multiple of %u bytes, the drive's sector size",
                     volume->path, volume->settings.block_bytes, sector);
}

static int find_device(struct volume *volume, const struct stat *status)
{
    if (S_ISDIR(status->st_mode) || S_ISBLK(status->st_mode) || S_ISREG(status->st_mode))
        return blockdev_find(NULL, volume->path, &volume->device, &volume->error);
    AUTO_FREE char *target = realpath(volume->path, NULL);
    const char *name = sysfs_basename(target ? target : volume->path);
    if (S_ISCHR(status->st_mode) && volume->settings.passthrough && text_starts(name, "ng")) {
        AUTO_FREE char *twin = xasprintf("nvme%s", name + strlen("ng"));
        if (blockdev_by_name(NULL, twin, &volume->device))
            return 0;
    }
    return error_set(&volume->error, ENOTDIR, "%s: is neither a directory nor a block device",
                     volume->path);
}

int volume_inspect(struct volume *volume)
{
    const struct drive_settings *settings = &volume->settings;
    struct stat status;
    if (stat(volume->path, &status))
        return error_set(&volume->error, errno,
                         "%s: %s; check the path, and that the drive is mounted", volume->path,
                         strerror(errno));
    int rc = find_device(volume, &status);
    if (!rc)
        rc = check_alignment(volume);
    if (rc)
        return rc;
    bool special = S_ISBLK(status.st_mode) || S_ISCHR(status.st_mode);
    volume->identity = special ? status.st_rdev : status.st_dev;
    volume->engine.block_bytes = settings->block_bytes;
    volume->engine.features.sqpoll = settings->poll;
    volume->engine.features.iopoll = settings->poll && can_poll_completions(volume);

    if (settings->passthrough)
        return inspect_passthrough(volume);
    if (S_ISREG(status.st_mode))
        return inspect_file(volume, &status);
    if (special || settings->read_only)
        return inspect_device(volume, special);
    return inspect_directory(volume);
}
