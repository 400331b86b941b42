#include "host/blockdev.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "host/disk.h"
#include "host/mounts.h"
#include "host/sysfs.h"

#define MOST_LAYERS 16

/* Finding a device's folder. A copy of /sys may have only some of the ways to it. */

static char *dir_by_name(const char *root, const char *name)
{
    if (!*name || *name == '.' || strchr(name, '/'))
        return NULL;
    char *dir = sysfs_resolve(root, "/sys/class/block", name);
    if (!dir)
        dir = sysfs_resolve(root, "/sys/block", name);
    AUTO_STRLIST struct strlist disks = {0};
    if (!dir)
        sysfs_list(root, "/sys/block", "", "", &disks);
    for (size_t i = 0; i < disks.count && !dir; i++) {
        AUTO_FREE char *partition = xasprintf("%s/%s", disks.items[i], name);
        if (text_starts(name, disks.items[i]))
            dir = sysfs_resolve(root, "/sys/block", partition);
    }
    return dir;
}

static char *dir_by_number(const char *root, dev_t number)
{
    AUTO_FREE char *name = xasprintf("%u:%u", major(number), minor(number));
    return major(number) ? sysfs_resolve(root, "/sys/dev/block", name) : NULL;
}

static char *dir_by_mapper_name(const char *root, const char *name)
{
    AUTO_STRLIST struct strlist volumes = {0};
    sysfs_list(root, "/sys/block", "", "dm-", &volumes);
    for (size_t i = 0; i < volumes.count; i++) {
        char *dir = sysfs_resolve(root, "/sys/block", volumes.items[i]);
        if (sysfs_is(root, dir, "dm/name", name))
            return dir;
        free(dir);
    }
    return NULL;
}

static char *dir_by_node(const char *root, const char *node)
{
    struct stat status;
    if (!node || !text_starts(node, "/dev/"))
        return NULL;
    if (sysfs_is_live(root) && stat(node, &status) == 0 && S_ISBLK(status.st_mode))
        return dir_by_number(root, status.st_rdev);
    AUTO_FREE char *path = sysfs_normalise(root, node);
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
static char *dir_of_mount(const char *root, const struct mount_entry *mount)
{
    if (is_deviceless(mount->filesystem))
        return NULL;
    char *dir = dir_by_number(root, mount->number);
    return dir ? dir : dir_by_node(root, mount->source);
}

/* Walking down to the disks */

struct descent {
    const char *root;
    struct strlist layers, seen, disk_dirs;
};

static void descent_free(struct descent *descent)
{
    strlist_free(&descent->layers);
    strlist_free(&descent->seen);
    strlist_free(&descent->disk_dirs);
}

static void add_layer(struct descent *descent, const char *layer)
{
    if (!strlist_has(&descent->layers, layer))
        strlist_add(&descent->layers, layer);
}

static void add_stacked_layer(struct descent *descent, const char *dir)
{
    static const struct {
        const char *prefix, *layer;
    } owners[] = {
        {"LVM-", "lvm"}, {"CRYPT-", "crypt"}, {"mpath-", "multipath"}, {"part", "partition"}};
    AUTO_FREE char *level = sysfs_text(descent->root, dir, "md/level");
    AUTO_FREE char *uuid = sysfs_text(descent->root, dir, "dm/uuid");
    const char *name = sysfs_basename(dir);
    const char *layer = text_starts(name, "md")       ? "raid"
                        : text_starts(name, "bcache") ? "bcache"
                                                      : "dm";
    for (size_t i = 0; uuid && i < COUNT_OF(owners); i++)
        if (text_starts(uuid, owners[i].prefix))
            layer = owners[i].layer;
    add_layer(descent, level ? level : layer);
}

static bool is_partition(const char *root, const char *dir)
{
    AUTO_FREE char *parent = xstrdup(dir);
    return sysfs_exists(root, dir, "partition") ||
           (sysfs_up(parent) && sysfs_exists(root, parent, "queue"));
}

static void descend(struct descent *descent, const char *dir, int depth)
{
    if (!dir || depth > MOST_LAYERS || strlist_has(&descent->seen, dir))
        return;
    strlist_add(&descent->seen, dir);
    if (is_partition(descent->root, dir)) {
        AUTO_FREE char *whole = sysfs_resolve(descent->root, dir, "..");
        add_layer(descent, "partition");
        descend(descent, whole, depth + 1);
        return;
    }
    AUTO_STRLIST struct strlist lowers = {0};
    if (!disk_is_nvme_head(descent->root, dir)) /* Linux 4.15 listed the paths as slaves */
        sysfs_list(descent->root, dir, "slaves", "", &lowers);
    if (lowers.count)
        add_stacked_layer(descent, dir);
    else
        strlist_add(&descent->disk_dirs, dir);
    for (size_t i = 0; i < lowers.count; i++) {
        AUTO_FREE char *lower = dir_by_name(descent->root, lowers.items[i]);
        descend(descent, lower, depth + 1);
    }
}

static void descend_btrfs(struct descent *descent, const char *device)
{
    AUTO_STRLIST struct strlist filesystems = {0};
    sysfs_list(descent->root, "/sys/fs/btrfs", "", "", &filesystems);
    for (size_t i = 0; i < filesystems.count; i++) {
        AUTO_FREE char *dir = xasprintf("/sys/fs/btrfs/%s", filesystems.items[i]);
        AUTO_STRLIST struct strlist members = {0};
        sysfs_list(descent->root, dir, "devices", "", &members);
        if (members.count < 2 || !strlist_has(&members, device))
            continue;
        add_layer(descent, "btrfs-multi");
        for (size_t j = 0; j < members.count; j++) {
            AUTO_FREE char *member = dir_by_name(descent->root, members.items[j]);
            descend(descent, member, 0);
        }
    }
}

static void descend_filesystem(struct descent *descent, const char *dir, const char *filesystem)
{
    if (dir && text_equal(filesystem, "btrfs"))
        descend_btrfs(descent, sysfs_basename(dir));
    descend(descent, dir, 0);
}

/* On image-based systems "/" is an overlay, and the disk behind it is mounted at /sysroot. */
static void descend_os(struct descent *descent, struct libmnt_table *table)
{
    static const char *const points[] = {"/", "/sysroot"};
    struct mount_entry mount;
    for (size_t i = 0; i < COUNT_OF(points) && !descent->disk_dirs.count; i++) {
        if (!mounts_find(table, points[i], &mount))
            continue;
        AUTO_FREE char *dir = dir_of_mount(descent->root, &mount);
        descend_filesystem(descent, dir, mount.filesystem);
    }
}

/* Takes `dir`, which may be NULL. */
static void describe(struct blockdev *dev, char *dir, struct libmnt_table *table)
{
    if (!dir)
        return;
    const char *root = dev->root;
    dev->dir = dir;
    dev->device = xstrdup(sysfs_basename(dir));
    dev->size_bytes = disk_size_bytes(root, dir);
    AUTO_FREE char *queue =
        sysfs_resolve(root, dir, is_partition(root, dir) ? "../queue" : "queue");
    dev->logical_sector_bytes = disk_sector_bytes(root, queue, "logical_block_size");
    dev->physical_sector_bytes = disk_sector_bytes(root, queue, "physical_block_size");

    struct descent mine = {.root = root}, os = {.root = root};
    descend_filesystem(&mine, dir, dev->filesystem);
    descend_os(&os, table);
    dev->disk_count = mine.disk_dirs.count;
    dev->disks = xcalloc(dev->disk_count + 1, sizeof *dev->disks);
    for (size_t i = 0; i < dev->disk_count; i++) {
        struct blockdev_disk *disk = &dev->disks[i];
        disk_read(root, mine.disk_dirs.items[i], disk);
        disk->holds_root = strlist_has(&os.disk_dirs, disk->dir);
        dev->holds_root |= disk->holds_root;
        dev->rotational |= disk->rotational;
        dev->numa_node = i == 0 || dev->numa_node == disk->numa_node ? disk->numa_node : -1;
    }
    dev->layers = mine.layers;
    mine.layers = (struct strlist){0};
    descent_free(&mine);
    descent_free(&os);
}

static char *copy_or_null(const char *text)
{
    return text ? xstrdup(text) : NULL;
}

static void describe_mount(struct blockdev *dev, const struct mount_entry *mount,
                           struct libmnt_table *table)
{
    dev->mount_point = copy_or_null(mount->point);
    dev->filesystem = copy_or_null(mount->filesystem);
    dev->mount_options = copy_or_null(mount->options);
    dev->source = copy_or_null(mount->source);
    describe(dev, dir_of_mount(dev->root, mount), table);
}

static int find_live(const char *path, struct libmnt_table *table, struct blockdev *dev,
                     struct error *err)
{
    struct stat status;
    AUTO_FREE char *real = realpath(path, NULL);
    if (!real || stat(real, &status) < 0)
        return error_system(err, errno, "cannot find %s", path);
    dev->raw = S_ISBLK(status.st_mode);
    if (dev->raw) {
        describe(dev, dir_by_number(NULL, status.st_rdev), table);
        return 0;
    }
    struct mount_entry mount = {0};
    mounts_find(table, real, &mount);
    if (major(status.st_dev)) /* right even in a chroot, where the table lacks the mount */
        mount.number = status.st_dev;
    describe_mount(dev, &mount, table);
    return 0;
}

static int find_in_copy(const char *path, struct libmnt_table *table, struct blockdev *dev,
                        struct error *err)
{
    if (path[0] != '/')
        return error_set(err, EINVAL,
                         "%s is relative; with --sysroot, give the path as that "
                         "machine has it, starting with /",
                         path);
    AUTO_FREE char *real = sysfs_normalise(dev->root, path);
    struct mount_entry mount = {0};
    bool mounted = real && mounts_find(table, real, &mount);
    char *dir = dir_by_node(dev->root, real);
    dev->raw = dir != NULL;
    if (dir)
        describe(dev, dir, table);
    else if (real && text_starts(real, "/dev/") && !(mounted && text_starts(mount.point, "/dev/")))
        return error_set(err, ENOENT,
                         "%s has no block device %s; leave out the paths to list "
                         "its disks",
                         dev->root, path);
    else if (mounted)
        describe_mount(dev, &mount, table);
    return 0;
}

int blockdev_find(const char *root, const char *path, struct blockdev *dev, struct error *err)
{
    *dev = (struct blockdev){.root = root, .numa_node = -1};
    struct libmnt_table *table = mounts_load(root);
    int result = sysfs_is_live(root) ? find_live(path, table, dev, err)
                                     : find_in_copy(path, table, dev, err);
    mounts_free(table);
    return result;
}

bool blockdev_by_name(const char *root, const char *name, struct blockdev *dev)
{
    *dev = (struct blockdev){.root = root, .raw = true, .numa_node = -1};
    struct libmnt_table *table = mounts_load(root);
    describe(dev, dir_by_name(root, name), table);
    mounts_free(table);
    return dev->device != NULL;
}

void blockdev_free(struct blockdev *dev)
{
    for (size_t i = 0; i < dev->disk_count; i++)
        disk_free(&dev->disks[i]);
    void *owned[] = {dev->mount_point, dev->filesystem, dev->mount_options, dev->source,
                     dev->device,      dev->dir,        dev->disks};
    for (size_t i = 0; i < COUNT_OF(owned); i++)
        free(owned[i]);
    strlist_free(&dev->layers);
    *dev = (struct blockdev){.numa_node = -1};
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
        identity.model = arena_text(dev->disks[0].model);
        identity.serial = arena_text(dev->disks[0].serial);
        identity.wwn = arena_text(dev->disks[0].wwn);
    }
    return identity;
}
