/* The record of each path, or of each disk when no path is given. */
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>

#include "host/inventory/reader.h"
#include "host/mounts.h"

/* `dir` is the disk's place among the buses, or NULL. */
static const char *bus_of(const char *name, const char *dir)
{
    static const char *const signs[][2] = {
        {"/usb", "usb"},   {"/virtio", "virtio"}, {"/vbd-", "virtual"},    {"/session", "iscsi"},
        {"/rport-", "fc"}, {"/ata", "sata"},      {"/end_device-", "sas"},
    };
    for (size_t i = 0; dir && i < COUNT_OF(signs); i++)
        if (strstr(dir, signs[i][0]))
            return signs[i][1];
    if (text_starts(name, "loop"))
        return "loop";
    if (text_starts(name, "vd"))
        return "virtio";
    return dir && text_starts(name, "sd") ? "scsi" : "virtual";
}

/* -1 when unknown. */
static int64_t read_kibibytes(const char *root, const char *dir, const char *name)
{
    int64_t kibibytes = sysfs_count(root, dir, name);
    return kibibytes >= 0 && kibibytes < INT64_MAX / 1024 ? kibibytes * 1024 : -1;
}

static void read_queue(const char *root, const char *queue, struct inventory_disk *disk)
{
    const char *schedulers = sysfs_line(root, queue, "scheduler");
    const char *chosen = schedulers ? strchr(schedulers, '[') : NULL;
    disk->scheduler = chosen ? text_before(chosen + 1, "]") : schedulers;
    disk->has.rotational = sysfs_exists(root, queue, "rotational");
    disk->logical_sector_bytes = disk_sector_bytes(root, queue, "logical_block_size");
    disk->physical_sector_bytes = disk_sector_bytes(root, queue, "physical_block_size");
    disk->write_cache = sysfs_line(root, queue, "write_cache");
    disk->zoned = sysfs_line(root, queue, "zoned");
    ADD_KNOWN(disk, read_ahead_bytes, read_kibibytes(root, queue, "read_ahead_kb"));
    ADD_KNOWN(disk, max_request_bytes, read_kibibytes(root, queue, "max_sectors_kb"));
}

/* MegaRAID puts its volumes on SCSI channels 2 and up. Smart Array and Adaptec name a level. */
static bool is_raid_volume(const char *root, const char *dir, const struct inventory_disk *disk)
{
    const char *level = sysfs_line(root, dir, "raid_level");
    if (!level)
        level = sysfs_line(root, dir, "level");
    if (level)
        return text_starts(level, "RAID");
    const char *channel = dir ? strchr(sysfs_basename(dir), ':') : NULL;
    if (channel && text_equal(disk->controller.driver, "megaraid_sas"))
        return strtol(channel + 1, NULL, 10) >= 2;
    return disk->model &&
           (text_starts(disk->model, "PERC ") || strcasecmp(disk->model, "LOGICAL VOLUME") == 0);
}

static void read_scsi_connection(struct reader *reader, const char *dir,
                                 struct inventory_disk *disk)
{
    disk->transport = bus_of(disk->disk, dir);
    if (text_equal(disk->vendor, "ATA") &&
        (text_equal(disk->transport, "sas") || text_equal(disk->transport, "scsi")))
        disk->transport = "sata";
    if (dir)
        read_scsi(reader, dir, disk);
    disk->controller = read_pcie(reader, dir, true, &disk->links);
    disk->hardware_raid = is_raid_volume(reader->root, dir, disk);
}

static void read_nvme_connection(struct reader *reader, const char *dir,
                                 struct inventory_disk *disk)
{
    const char *fabric = sysfs_line(reader->root, dir, "transport");
    disk->transport =
        fabric && !text_equal(fabric, "pcie") ? arena_printf("nvme-%s", fabric) : "nvme";
    const char *function = sysfs_path(reader->root, dir, "device");
    const char *address = sysfs_line(reader->root, dir, "address");
    if (!function && address)
        function = sysfs_path(reader->root, "/sys/bus/pci/devices", address);
    disk->controller = read_pcie(reader, function ? function : dir, false, &disk->links);
    disk->bay = disk->controller.slot;
}

static void read_disk(struct reader *reader, const struct blockdev_disk *found,
                      struct inventory_disk *disk)
{
    *disk = (struct inventory_disk){
        .disk = found->name,
        .vendor = found->vendor,
        .model = found->model,
        .serial = found->serial,
        .wwn = found->wwn,
        .firmware = found->firmware,
        .disk_bytes = (double)found->capacity_bytes,
        .rotational = found->rotational,
    };
    ADD_KNOWN(disk, numa_node, found->numa_node);
    read_queue(reader->root, sysfs_path(reader->root, found->dir, "queue"), disk);
    if (text_starts(found->name, "nvme"))
        read_nvme_connection(reader, found->hardware_dir, disk);
    else
        read_scsi_connection(reader, found->hardware_dir, disk);
    if (found->hardware_dir)
        read_health(reader, found->hardware_dir, disk);
}

static void set_mount(const char *root, const struct blockdev *dev, const char *path,
                      struct inventory_drive *drive)
{
    drive->mount_point = dev->mount_point;
    drive->filesystem = dev->filesystem;
    drive->mount_options = dev->mount_options;
    drive->layers = dev->layers;
    struct statvfs space;
    if (!dev->raw && sysfs_is_live(root) && statvfs(path, &space) == 0)
        SET(drive, free_bytes, (double)space.f_bavail * (double)space.f_frsize);
}

static struct inventory_drive *add_drive(struct reader *reader, const char *path,
                                         const struct blockdev *dev)
{
    struct drive_identity identity = blockdev_identify(dev);
    struct inventory_drive *drive = APPEND(reader->host->drives);
    *drive = (struct inventory_drive){
        .path = path,
        .device = identity.device,
        .capacity_bytes = identity.capacity_bytes,
        .os_disk = dev->holds_root,
        .only = {.model = identity.model, .serial = identity.serial, .wwn = identity.wwn},
    };
    ADD_KNOWN(&drive->only, numa_node, dev->numa_node);
    set_mount(reader->root, dev, path, drive);
    for (size_t i = 0; i < dev->disk_count; i++)
        read_disk(reader, &dev->disks[i],
                  dev->disk_count == 1 ? &drive->only : APPEND(drive->disks));
    return drive;
}

/* By disk name, the mounted device on it that has the shortest mount point. */
static struct map mounts_by_disk(const char *root)
{
    struct texts points = mounts_of_devices(root);
    struct map mounts = {0};
    EACH(point, points) {
        struct blockdev *dev = ARENA_NEW(struct blockdev);
        struct error ignored;
        if (blockdev_find(root, point, dev, &ignored) < 0 || !dev->mount_point)
            continue;
        for (size_t i = 0; i < dev->disk_count; i++) {
            const struct blockdev *known = map_get(&mounts, dev->disks[i].name, NULL);
            if (!known || strlen(dev->mount_point) < strlen(known->mount_point))
                map_put(&mounts, dev->disks[i].name, NULL, dev);
        }
    }
    return mounts;
}

/* Leaves out memory, optical drives, volumes, NVMe's hidden paths, and empty or image loops. */
static bool is_disk(const char *root, const char *list, const char *name)
{
    static const char *const others[] = {"ram", "zram", "sr", "fd", "dm-", "md", "bcache", "zd"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (text_starts(name, others[i]))
            return false;
    const char *dir = sysfs_path(root, list, name);
    if (!dir || sysfs_exists(root, dir, "partition") || sysfs_count(root, dir, "hidden") == 1 ||
        (text_starts(name, "nvme") && strchr(name, 'c')))
        return false;
    if (text_starts(name, "loop") && sysfs_count(root, dir, "ro") == 1)
        return false;
    /* A failed drive shows a size of 0 too, and that one must be listed. */
    return sysfs_count(root, dir, "size") != 0 ||
           (sysfs_exists(root, dir, "device") && sysfs_count(root, dir, "removable") <= 0);
}

/* In the order the kernel names them: sdz comes before sdaa. */
static int compare_disk_names(const void *left, const void *right)
{
    const char *a = left, *b = right;
    if (strncmp(a, b, 2) == 0 && !strpbrk(a, "0123456789") && strlen(a) != strlen(b))
        return strlen(a) < strlen(b) ? -1 : 1;
    return strverscmp(a, b);
}

static void add_every_disk(struct reader *reader)
{
    const char *list =
        sysfs_exists(reader->root, "/sys", "block") ? "/sys/block" : "/sys/class/block";
    struct texts names = sysfs_names(reader->root, list, "");
    list_sort(&names, compare_disk_names);
    AUTO_MAP struct map mounts = mounts_by_disk(reader->root);
    EACH(name, names) {
        struct blockdev dev = {0};
        if (!is_disk(reader->root, list, name) || !blockdev_by_name(reader->root, name, &dev))
            continue;
        struct inventory_drive *drive = add_drive(reader, arena_printf("/dev/%s", name), &dev);
        drive->discovered = true;
        const struct blockdev *mounted = map_get(&mounts, name, NULL);
        if (mounted)
            set_mount(reader->root, mounted, mounted->mount_point, drive);
    }
}

void read_drives(struct reader *reader, const struct texts *paths)
{
    if (!paths->count)
        add_every_disk(reader);
    EACH(path, *paths) {
        struct blockdev dev = {0};
        struct error ignored; /* a path that has gone since it was checked is left unknown */
        blockdev_find(reader->root, path, &dev, &ignored);
        add_drive(reader, path, &dev);
    }
}
