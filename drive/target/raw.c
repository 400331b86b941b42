#include "drive/target/raw.h"

#include <blkid/blkid.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "host/sysfs.h"

#define REFUSAL "will not overwrite it: "

/* A loop device does not claim the device behind it, so an exclusive open cannot tell. */
static int check_loops(dev_t number, struct error *err)
{
    AUTO_STRLIST struct strlist loops = {0};
    sysfs_list(NULL, "/sys/block", "", "loop", &loops);
    for (size_t i = 0; i < loops.count; i++) {
        AUTO_FREE char *dir = xasprintf("/sys/block/%s", loops.items[i]);
        AUTO_FREE char *backing = sysfs_text(NULL, dir, "loop/backing_file");
        struct stat status;
        if (backing && text_starts(backing, "/dev/") && stat(backing, &status) == 0 &&
            S_ISBLK(status.st_mode) && status.st_rdev == number)
            return error_set(err, EBUSY, REFUSAL "it is in use, held by %s", loops.items[i]);
    }
    return 0;
}

static int check_unused(int fd, const struct blockdev *device, struct error *err)
{
    struct stat status;
    if (fstat(fd, &status))
        return error_system(err, errno, REFUSAL "cannot examine it");
    AUTO_FREE char *number = xasprintf("%u:%u", major(status.st_rdev), minor(status.st_rdev));
    if (!S_ISBLK(status.st_mode) || !sysfs_is(NULL, device->dir, "dev", number))
        return error_set(err, ENODEV, REFUSAL "it is no longer the device that was checked");

    AUTO_STRLIST struct strlist users = {0};
    sysfs_list(NULL, device->dir, "holders", "", &users);
    if (users.count)
        return error_set(err, EBUSY, REFUSAL "it is in use, held by %s", users.items[0]);
    sysfs_list(NULL, device->dir, "", device->device, &users);
    if (users.count)
        return error_set(err, EBUSY, REFUSAL "it has partitions, such as %s", users.items[0]);
    if (sysfs_int(NULL, device->dir, "ro", 0))
        return error_set(err, EROFS, REFUSAL "it is read-only");
    if (sysfs_is(NULL, device->dir, "queue/zoned", "host-managed"))
        return error_set(err, ENOTSUP, REFUSAL "it is zoned, and takes only writes in zone order");
    return check_loops(status.st_rdev, err);
}

/* Through a descriptor of its own, because libblkid's reads are not aligned for O_DIRECT. */
static int check_signatures(int exclusive_fd, const char *path, struct error *err)
{
    AUTO_FREE char *same = xasprintf("/proc/self/fd/%d", exclusive_fd);
    blkid_probe probe = blkid_new_probe_from_filename(same);
    if (!probe)
        return error_system(err, errno, REFUSAL "cannot look for signatures");
    /* The page cache may be older than the device, if another host can write to it too. */
    posix_fadvise(exclusive_fd, 0, 0, POSIX_FADV_DONTNEED);
    blkid_probe_enable_superblocks(probe, 1);
    blkid_probe_set_superblocks_flags(probe, BLKID_SUBLKS_TYPE | BLKID_SUBLKS_BADCSUM);
    blkid_probe_enable_partitions(probe, 1);
    blkid_probe_set_partitions_flags(probe, BLKID_PARTS_FORCE_GPT);
    int found = blkid_do_probe(probe), rc = 0;
    const char *type = "unknown";
    if (found < 0) {
        rc = error_set(err, EIO, REFUSAL "cannot read it to look for signatures");
    } else if (found == 0) {
        bool table = blkid_probe_lookup_value(probe, "TYPE", &type, NULL) != 0 &&
                     blkid_probe_lookup_value(probe, "PTTYPE", &type, NULL) == 0;
        rc = error_set(err, EEXIST,
                       REFUSAL "it has a signature (%s%s); if its data is really not wanted, erase "
                               "that with wipefs --all %s",
                       type, table ? " partition table" : "", path);
    }
    blkid_free_probe(probe);
    return rc;
}

int raw_open_blank(const char *path, const struct blockdev *device, int flags, int *fd,
                   struct error *err)
{
    if (faccessat(AT_FDCWD, path, R_OK | W_OK, AT_EACCESS))
        return error_set(err, errno, "cannot write to it (%s); run as root, or add --sudo",
                         strerror(errno));
    *fd = open(path, flags | O_EXCL | O_CLOEXEC);
    if (*fd < 0 && errno == EBUSY)
        return error_set(err, EBUSY,
                         REFUSAL "it is mounted or in use; name its mount point instead, or leave "
                                 "out --destroy-data to only read it");
    if (*fd < 0)
        return error_system(err, errno, "cannot open it");
    int rc = check_unused(*fd, device, err);
    if (!rc)
        rc = check_signatures(*fd, path, err);
    if (rc) {
        close(*fd);
        *fd = -1;
    }
    return rc;
}
