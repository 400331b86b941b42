#include "host/blockdev.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "host/mounts.h"
#include "host/sysfs.h"

#define MOST_LAYERS 16 /* real stacks have up to five; this bounds the work on a bad copy */

/* Finding a device's folder. A copy of /sys may have only some of the ways to it. */

/* A namespace, or a partition of one. */
static const char *dir_by_nvme_name(const char *root, const char *name)
{
    struct texts namespaces = disk_nvme_namespaces(root);
    EACH(dir, namespaces) {
        if (text_equal(sysfs_basename(dir), name))
            return dir;
        if (text_starts(name, sysfs_basename(dir)) && sysfs_exists(root, dir, name))
            return sysfs_path(root, dir, name);
    }
    return NULL;
}

static const char *dir_by_name(const char *root, const char *name)
{
    if (!*name || *name == '.' || strchr(name, '/'))
        return NULL;
    const char *dir = sysfs_path(root, "/sys/class/block", name);
    if (!dir)
        dir = sysfs_path(root, "/sys/block", name);
    struct texts disks = dir ? (struct texts){0} : sysfs_names(root, "/sys/block", "");
    EACH(disk, disks)
        if (!dir && text_starts(name, disk))
            dir = sysfs_path(root, "/sys/block", arena_printf("%s/%s", disk, name));
    return dir ? dir : dir_by_nvme_name(root, name);
}

/* sos leaves partitions out, so only its name ties /dev/vda1 or /dev/nvme0n1p2 to a disk. */
static const char *dir_of_partitioned(const char *root, const char *node)
{
    if (sysfs_is_live(root) || !node || !text_starts(node, "/dev/"))
        return NULL;
    const char *name = node + strlen("/dev/");
    size_t length = strlen(name);
    while (length && isdigit((unsigned char)name[length - 1]))
        length--;
    if (length > 1 && name[length - 1] == 'p' && isdigit((unsigned char)name[length - 2]))
        length--;
    return dir_by_name(root, arena_printf("%.*s", (int)length, name));
}

static const char *dir_by_number(const char *root, dev_t number)
{
    const char *name = arena_printf("%u:%u", major(number), minor(number));
    return major(number) ? sysfs_path(root, "/sys/dev/block", name) : NULL;
}

static const char *dir_by_mapper_name(const char *root, const char *name)
{
    struct texts volumes = sysfs_names(root, "/sys/block", "dm-");
    EACH(volume, volumes) {
        const char *dir = sysfs_path(root, "/sys/block", volume);
        if (sysfs_is(root, dir, "dm/name", name))
            return dir;
    }
    return NULL;
}

static const char *dir_by_node(const char *root, const char *node)
{
    struct stat status;
    if (!node || !text_starts(node, "/dev/"))
        return NULL;
    if (sysfs_is_live(root) && stat(node, &status) == 0 && S_ISBLK(status.st_mode))
        return dir_by_number(root, status.st_rdev);
    const char *path = sysfs_normalise(root, node);
    if (!path)
        return NULL;
    return text_starts(path, "/dev/mapper/") ? dir_by_mapper_name(root, sysfs_basename(path))
                                             : dir_by_name(root, sysfs_basename(path));
}

/* These cache or pool their devices in ways that no block device's counters describe. */
static bool is_deviceless(const char *filesystem)
{
    return filesystem && (text_starts(filesystem, "fuse") || text_equal(filesystem, "overlay") ||
                          text_equal(filesystem, "zfs") || text_equal(filesystem, "tmpfs"));
}

/* btrfs gives its mounts anonymous numbers, so only the source names the device. */
static const char *dir_of_mount(const char *root, const struct mount_entry *mount)
{
    if (is_deviceless(mount->filesystem))
        return NULL;
    const char *dir = dir_by_number(root, mount->number);
    if (!dir)
        dir = dir_by_node(root, mount->source);
    return dir ? dir : dir_of_partitioned(root, mount->source);
}

/* Walking down to the disks */

struct descent {
    const char *root;
    struct texts layers, seen, disk_dirs;
};

static void add_layer(struct descent *descent, const char *layer)
{
    if (!texts_have(&descent->layers, layer))
        PUSH(descent->layers, layer);
}

static const char *stacked_layer(const char *root, const char *dir)
{
    static const char *const owners[][2] = {
        {"LVM-", "lvm"}, {"CRYPT-", "crypt"}, {"mpath-", "multipath"}, {"part", "partition"}};
    const char *level = sysfs_line(root, dir, "md/level"), *uuid = sysfs_line(root, dir, "dm/uuid");
    if (level)
        return level;
    for (size_t i = 0; uuid && i < COUNT_OF(owners); i++)
        if (text_starts(uuid, owners[i][0]))
            return owners[i][1];
    if (text_starts(sysfs_basename(dir), "md"))
        return "raid";
    return text_starts(sysfs_basename(dir), "bcache") ? "bcache" : "dm";
}

static bool is_partition(const char *root, const char *dir)
{
    AUTO_FREE char *parent = xstrdup(dir);
    return sysfs_exists(root, dir, "partition") ||
           (sysfs_up(parent) && sysfs_exists(root, parent, "queue"));
}

static void descend(struct descent *descent, const char *dir, int depth)
{
    if (!dir || depth > MOST_LAYERS || texts_have(&descent->seen, dir))
        return;
    PUSH(descent->seen, dir);
    if (is_partition(descent->root, dir)) {
        add_layer(descent, "partition");
        descend(descent, sysfs_path(descent->root, dir, ".."), depth + 1);
        return;
    }
    struct texts lowers = sysfs_names(descent->root, arena_printf("%s/slaves", dir), "");
    /* Linux 4.15 listed an NVMe disk's paths as slaves. */
    if (!lowers.count || disk_is_nvme_head(descent->root, dir)) {
        PUSH(descent->disk_dirs, dir);
        return;
    }
    add_layer(descent, stacked_layer(descent->root, dir));
    EACH(lower, lowers)
        descend(descent, dir_by_name(descent->root, lower), depth + 1);
}

static void descend_btrfs(struct descent *descent, const char *device)
{
    struct texts filesystems = sysfs_names(descent->root, "/sys/fs/btrfs", "");
    EACH(uuid, filesystems) {
        const char *dir = arena_printf("/sys/fs/btrfs/%s/devices", uuid);
        struct texts members = sysfs_names(descent->root, dir, "");
        if (members.count < 2 || !texts_have(&members, device))
            continue;
        add_layer(descent, "btrfs-multi");
        EACH(member, members)
            descend(descent, dir_by_name(descent->root, member), 0);
    }
}

static void descend_filesystem(struct descent *descent, const char *dir, const char *filesystem)
{
    if (dir && text_equal(filesystem, "btrfs"))
        descend_btrfs(descent, sysfs_basename(dir));
    descend(descent, dir, 0);
}

/* On image-based systems "/" is an overlay, and the disk behind it is mounted at /sysroot. */
static void descend_os(struct descent *descent)
{
    static const char *const points[] = {"/", "/sysroot"};
    struct mount_entry mount;
    for (size_t i = 0; i < COUNT_OF(points) && !descent->disk_dirs.count; i++)
        if (mounts_find(descent->root, points[i], &mount))
            descend_filesystem(descent, dir_of_mount(descent->root, &mount), mount.filesystem);
}

/* `dir` may be NULL. */
static void describe(struct blockdev *dev, const char *dir)
{
    if (!dir)
        return;
    const char *root = dev->root;
    dev->dir = dir;
    dev->device = sysfs_basename(dir);
    dev->size_bytes = disk_size_bytes(root, dir);
    const char *queue = sysfs_path(root, dir, is_partition(root, dir) ? "../queue" : "queue");
    dev->logical_sector_bytes = disk_sector_bytes(root, queue, "logical_block_size");

    struct descent mine = {.root = root}, os = {.root = root};
    descend_filesystem(&mine, dir, dev->filesystem);
    descend_os(&os);
    dev->disk_count = mine.disk_dirs.count;
    dev->disks = arena_alloc((dev->disk_count + 1) * sizeof *dev->disks);
    for (size_t i = 0; i < dev->disk_count; i++) {
        struct blockdev_disk *disk = &dev->disks[i];
        disk_read(root, mine.disk_dirs.items[i], disk);
        dev->holds_root |= texts_have(&os.disk_dirs, disk->dir);
        dev->rotational |= disk->rotational;
        dev->numa_node = i == 0 || dev->numa_node == disk->numa_node ? disk->numa_node : -1;
    }
    dev->layers = mine.layers;
}

static void describe_mount(struct blockdev *dev, const struct mount_entry *mount)
{
    dev->mount_point = mount->point;
    dev->filesystem = mount->filesystem;
    dev->mount_options = mount->options;
    describe(dev, dir_of_mount(dev->root, mount));
}

static int find_live(const char *path, struct blockdev *dev, struct error *err)
{
    struct stat status;
    AUTO_FREE char *real = realpath(path, NULL);
    if (!real || stat(real, &status) < 0)
        return error_system(err, errno, "cannot find %s", path);
    dev->raw = S_ISBLK(status.st_mode);
    if (dev->raw) {
        describe(dev, dir_by_number(NULL, status.st_rdev));
        return 0;
    }
    struct mount_entry mount = {0};
    mounts_find(dev->root, real, &mount);
    if (major(status.st_dev)) /* right even in a chroot, where the table lacks the mount */
        mount.number = status.st_dev;
    describe_mount(dev, &mount);
    return 0;
}

static int find_in_copy(const char *path, struct blockdev *dev, struct error *err)
{
    if (path[0] != '/')
        return error_set(err, EINVAL,
                         "%s is relative; with --sysroot, give the path as that "
                         "machine has it, starting with /",
                         path);
    const char *real = sysfs_normalise(dev->root, path);
    struct mount_entry mount = {0};
    bool mounted = real && mounts_find(dev->root, real, &mount);
    const char *dir = dir_by_node(dev->root, real);
    dev->raw = dir != NULL;
    if (dir)
        describe(dev, dir);
    else if (real && text_starts(real, "/dev/") && !(mounted && text_starts(mount.point, "/dev/")))
        return error_set(err, ENOENT,
                         "%s has no block device %s; leave out the paths to list "
                         "its disks",
                         dev->root, path);
    else if (mounted)
        describe_mount(dev, &mount);
    return 0;
}

int blockdev_find(const char *root, const char *path, struct blockdev *dev, struct error *err)
{
    *dev = (struct blockdev){.root = root, .numa_node = -1};
    return sysfs_is_live(root) ? find_live(path, dev, err) : find_in_copy(path, dev, err);
}

bool blockdev_by_name(const char *root, const char *name, struct blockdev *dev)
{
    *dev = (struct blockdev){.root = root, .raw = true, .numa_node = -1};
    describe(dev, dir_by_name(root, name));
    return dev->device != NULL;
}

/* Cheap drives and hypervisors repeat serials and WWNs, so only a registered pair is trusted. */
static bool same_disk(const struct blockdev_disk *a, const struct blockdev_disk *b)
{
    return text_equal(a->name, b->name) ||
           (text_equal(a->wwn, b->wwn) && text_starts(a->wwn, "naa.") &&
            text_equal(a->serial, b->serial));
}

const struct blockdev_disk *blockdev_shared_disk(const struct blockdev *a, const struct blockdev *b)
{
    for (size_t i = 0; i < a->disk_count; i++)
        for (size_t j = 0; j < b->disk_count; j++)
            if (same_disk(&a->disks[i], &b->disks[j]))
                return &a->disks[i];
    return NULL;
}

const char *blockdev_shared_drive(const struct blockdev *a, const struct blockdev *b)
{
    const struct blockdev_disk *disk = blockdev_shared_disk(a, b);
    if (disk)
        return disk->name;
    for (size_t i = 0; i < a->disk_count; i++)
        for (size_t j = 0; j < b->disk_count; j++)
            if (text_equal(a->disks[i].namespace_of, b->disks[j].namespace_of))
                return a->disks[i].namespace_of;
    return NULL;
}

struct drive_identity blockdev_identify(const struct blockdev *dev)
{
    if (!dev->device)
        return (struct drive_identity){0};
    struct drive_identity identity = {.device = arena_printf("/dev/%s", dev->device),
                                      .capacity_bytes = (double)dev->size_bytes};
    bool one = dev->disk_count > 0;
    for (size_t i = 1; i < dev->disk_count; i++)
        one = one && same_disk(&dev->disks[0], &dev->disks[i]);
    if (one) {
        identity.model = dev->disks[0].model;
        identity.serial = dev->disks[0].serial;
        identity.wwn = dev->disks[0].wwn;
    }
    return identity;
}
