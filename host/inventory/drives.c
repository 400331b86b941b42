/* The record of each path, or of each disk when no path is given. */
#include <string.h>
#include <sys/statvfs.h>

#include "host/inventory/reader.h"
#include "host/mounts.h"

/* smartctl takes under a second for a drive that answers at all. */
#define SMART_PATIENCE_SECONDS 15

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
}

static struct pci_device read_nvme_port(struct reader *reader, const char *dir, uint64_t route,
                                        struct bus_link_list *links)
{
    const char *function = sysfs_path(reader->root, dir, "device");
    const char *address = sysfs_line(reader->root, dir, "address");
    if (!function && address)
        function = sysfs_path(reader->root, "/sys/bus/pci/devices", address);
    size_t first = links->count;
    struct pci_device controller = read_pcie(reader, function ? function : dir, false, links);
    for (size_t i = first; i < links->count; i++)
        links->items[i]->route = route;
    return controller;
}

static void read_nvme_connection(struct reader *reader, const struct blockdev_disk *found,
                                 struct inventory_disk *disk)
{
    const char *fabric = disk_nvme_fabric(reader->root, found->hardware_dir);
    disk->transport = fabric ? arena_printf("nvme-%s", fabric) : "nvme";
    disk->controller = read_nvme_port(reader, found->hardware_dir, 0, &disk->links);
    disk->bay = disk->controller.slot;
    if (fabric)
        return;
    EACH(dir, found->other_controllers)
        *APPEND(disk->other_controllers) = read_nvme_port(reader, dir, dir_index + 1, &disk->links);
}

static void read_disk(struct reader *reader, const struct blockdev_disk *found,
                      struct inventory_disk *disk)
{
    *disk = (struct inventory_disk){
        .disk = found->name,
        .namespace_of = found->namespace_of,
        .vendor = found->vendor,
        .model = found->model,
        .serial = found->serial,
        .wwn = found->wwn,
        .firmware = found->firmware,
        .disk_bytes = (double)found->capacity_bytes,
        .rotational = found->rotational,
        .hardware_raid = found->raid_volume,
    };
    ADD_KNOWN(disk, numa_node, found->numa_node);
    read_queue(reader->root, sysfs_path(reader->root, found->dir, "queue"), disk);
    if (text_starts(found->name, "nvme"))
        read_nvme_connection(reader, found, disk);
    else
        read_scsi_connection(reader, found->hardware_dir, disk);
    if (found->hardware_dir)
        read_health(reader, found, disk);
    if (!disk->links.count)
        note_not_copied(reader, "drives' links");
    if (!disk->model)
        note_not_copied(reader, "drives' models and firmware");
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
static bool is_disk(const char *root, const char *dir, const char *name)
{
    static const char *const others[] = {"ram", "zram", "sr", "fd", "dm-", "md", "bcache", "zd"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (text_starts(name, others[i]))
            return false;
    if (sysfs_exists(root, dir, "partition") || sysfs_count(root, dir, "hidden") == 1 ||
        (text_starts(name, "nvme") && strchr(name, 'c')))
        return false;
    if (text_starts(name, "loop"))
        return sysfs_count(root, dir, "size") > 0 && sysfs_count(root, dir, "ro") != 1;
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

static struct texts block_names(const char *root)
{
    struct texts names = sysfs_names(root, "/sys/block", "");
    if (!names.count)
        names = sysfs_names(root, "/sys/class/block", "");
    struct texts namespaces = disk_nvme_namespaces(root);
    EACH(dir, namespaces)
        if (!texts_have(&names, sysfs_basename(dir)))
            PUSH(names, sysfs_basename(dir));
    list_sort(&names, compare_disk_names);
    return names;
}

static void add_every_disk(struct reader *reader)
{
    struct texts names = block_names(reader->root);
    AUTO_MAP struct map mounts = mounts_by_disk(reader->root);
    EACH(name, names) {
        struct blockdev dev = {0};
        if (!blockdev_by_name(reader->root, name, &dev) || !is_disk(reader->root, dev.dir, name))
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
        if (!dev.device && !dev.filesystem)
            note_not_copied(reader, "the disks under some paths");
    }
    read_smart(reader, SMART_PATIENCE_SECONDS);
}
