/* The record of each path, or of each disk when no path is given. */
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>

#include "host/inventory/scan.h"
#include "host/mounts.h"

static void set_transport(const struct scan *scan, const struct blockdev_disk *disk, json_t *part)
{
    static const char *const signs[][2] = {
        {"/usb", "usb"},   {"/virtio", "virtio"}, {"/vbd-", "virtual"},    {"/session", "iscsi"},
        {"/rport-", "fc"}, {"/ata", "sata"},      {"/end_device-", "sas"},
    };
    const char *dir = disk->hardware_dir;
    if (text_starts(disk->name, "nvme")) {
        AUTO_FREE char *fabric = sysfs_text(scan->root, dir, "transport");
        bool local = !fabric || text_equal(fabric, "pcie");
        doc_set_format(part, "transport", "nvme%s%s", local ? "" : "-", local ? "" : fabric);
        return;
    }
    const char *transport = text_starts(disk->name, "loop")        ? "loop"
                            : text_starts(disk->name, "vd")        ? "virtio"
                            : dir && text_starts(disk->name, "sd") ? "scsi"
                                                                   : "virtual";
    for (size_t i = 0; dir && i < COUNT_OF(signs); i++) {
        if (strstr(dir, signs[i][0])) {
            transport = signs[i][1];
            break;
        }
    }
    if (text_equal(disk->vendor, "ATA") &&
        (text_equal(transport, "sas") || text_equal(transport, "scsi")))
        transport = "sata";
    doc_set_str(part, "transport", transport);
}

static void set_kibibytes(const struct scan *scan, json_t *part, const char *key, const char *dir,
                          const char *name)
{
    int64_t kibibytes = sysfs_int(scan->root, dir, name, -1);
    if (kibibytes >= 0 && kibibytes < INT64_MAX / 1024)
        doc_set_int(part, key, kibibytes * 1024);
}

static void set_queue(const struct scan *scan, const struct blockdev_disk *disk, json_t *part)
{
    AUTO_FREE char *queue = sysfs_resolve(scan->root, disk->dir, "queue");
    AUTO_FREE char *schedulers = sysfs_text(scan->root, queue, "scheduler");
    const char *chosen = schedulers ? strchr(schedulers, '[') : NULL;
    if (chosen)
        doc_set_format(part, "scheduler", "%.*s", (int)strcspn(chosen + 1, "]"), chosen + 1);
    else
        doc_set_str(part, "scheduler", schedulers);
    if (sysfs_exists(scan->root, queue, "rotational"))
        doc_set_bool(part, "rotational", disk->rotational);
    scan_text(scan, part, "write_cache", queue, "write_cache");
    scan_text(scan, part, "zoned", queue, "zoned");
    set_kibibytes(scan, part, "read_ahead_bytes", queue, "read_ahead_kb");
    set_kibibytes(scan, part, "max_request_bytes", queue, "max_sectors_kb");
}

/* MegaRAID puts its volumes on SCSI channels 2 and up. Smart Array and Adaptec name a level. */
static bool is_raid_volume(const struct scan *scan, const struct blockdev_disk *disk,
                           const json_t *part)
{
    AUTO_FREE char *level = sysfs_text(scan->root, disk->hardware_dir, "raid_level");
    if (!level)
        level = sysfs_text(scan->root, disk->hardware_dir, "level");
    if (level)
        return text_starts(level, "RAID");
    const char *channel =
        disk->hardware_dir ? strchr(sysfs_basename(disk->hardware_dir), ':') : NULL;
    if (channel && text_equal(doc_str(doc_get(part, "controller"), "driver", NULL), "megaraid_sas"))
        return strtol(channel + 1, NULL, 10) >= 2;
    return disk->model &&
           (text_starts(disk->model, "PERC ") || strcasecmp(disk->model, "LOGICAL VOLUME") == 0);
}

static void set_connection(const struct scan *scan, const struct blockdev_disk *disk, json_t *part)
{
    if (!text_starts(disk->name, "nvme")) {
        scan_scsi(scan, disk, part);
        scan_pcie(scan, disk->hardware_dir, true, part);
        if (is_raid_volume(scan, disk, part))
            doc_set_bool(part, "hardware_raid", true);
        return;
    }
    AUTO_FREE char *function = sysfs_resolve(scan->root, disk->hardware_dir, "device");
    AUTO_FREE char *address =
        function ? NULL : sysfs_text(scan->root, disk->hardware_dir, "address");
    if (address)
        function = sysfs_resolve(scan->root, "/sys/bus/pci/devices", address);
    scan_pcie(scan, function ? function : disk->hardware_dir, false, part);
    doc_set_str(part, "bay", doc_str(doc_get(part, "controller"), "slot", NULL));
}

static void set_positive(json_t *part, const char *key, uint64_t value)
{
    if (value)
        doc_set_uint(part, key, value);
}

static void set_disk(const struct scan *scan, const struct blockdev_disk *disk, json_t *part)
{
    doc_set_str(part, "disk", disk->name);
    set_transport(scan, disk, part);
    doc_set_str(part, "vendor", disk->vendor);
    doc_set_str(part, "model", disk->model);
    doc_set_str(part, "serial", disk->serial);
    doc_set_str(part, "wwn", disk->wwn);
    doc_set_str(part, "firmware", disk->firmware);
    scan_set_known(part, "numa_node", disk->numa_node);
    set_positive(part, "disk_bytes", disk->capacity_bytes);
    set_positive(part, "logical_sector_bytes", disk->logical_sector_bytes);
    set_positive(part, "physical_sector_bytes", disk->physical_sector_bytes);
    set_queue(scan, disk, part);
    set_connection(scan, disk, part);
    scan_health(scan, disk, part);
}

static void set_mount(const struct scan *scan, const struct blockdev *dev, const char *path,
                      json_t *drive)
{
    doc_set_str(drive, "mount_point", dev->mount_point);
    doc_set_str(drive, "filesystem", dev->filesystem);
    doc_set_str(drive, "mount_options", dev->mount_options);
    scan_set_list(drive, "layers", &dev->layers);
    struct statvfs space;
    if (!dev->raw && sysfs_is_live(scan->root) && statvfs(path, &space) == 0)
        doc_set_uint(drive, "free_bytes", (uint64_t)space.f_bavail * space.f_frsize);
}

static json_t *add_drive(const struct scan *scan, const char *path, const struct blockdev *dev)
{
    json_t *drive = json_object();
    json_array_append_new(doc_array(scan->record, "drives"), drive);
    doc_set_str(drive, "path", path);
    struct drive_identity identity = blockdev_identify(dev);
    json_object_update_new(drive, drive_identity_to_json(&identity)); /* LEGACY */
    set_mount(scan, dev, path, drive);
    if (dev->holds_root)
        doc_set_bool(drive, "os_disk", true);
    scan_set_known(drive, "numa_node", dev->numa_node);
    for (size_t i = 0; i < dev->disk_count; i++) {
        json_t *part = dev->disk_count == 1 ? drive : json_object();
        set_disk(scan, &dev->disks[i], part);
        if (part != drive)
            json_array_append_new(doc_array(drive, "disks"), part);
    }
    return drive;
}

/* By disk name, the fields of the mount on it with the shortest path. */
static json_t *mounts_by_disk(const struct scan *scan)
{
    AUTO_STRLIST struct strlist points = {0};
    struct libmnt_table *table = mounts_load(scan->root);
    mounts_of_devices(table, &points);
    mounts_free(table);
    json_t *mounts = json_object();
    for (size_t i = 0; i < points.count; i++) {
        AUTO_BLOCKDEV struct blockdev dev = {0};
        struct error ignored;
        if (blockdev_find(scan->root, points.items[i], &dev, &ignored) < 0 || !dev.mount_point)
            continue;
        for (size_t j = 0; j < dev.disk_count; j++) {
            const char *known = doc_str(doc_get(mounts, dev.disks[j].name), "mount_point", NULL);
            if (known && strlen(known) <= strlen(dev.mount_point))
                continue;
            json_t *mount = json_object();
            set_mount(scan, &dev, points.items[i], mount);
            doc_set(mounts, dev.disks[j].name, mount);
        }
    }
    return mounts;
}

/* Leaves out memory, optical drives, volumes, NVMe's hidden paths, and empty or image loops. */
static bool is_disk(const struct scan *scan, const char *list, const char *name)
{
    static const char *const others[] = {"ram", "zram", "sr", "fd", "dm-", "md", "bcache", "zd"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (text_starts(name, others[i]))
            return false;
    AUTO_FREE char *dir = sysfs_resolve(scan->root, list, name);
    if (!dir || sysfs_exists(scan->root, dir, "partition") ||
        sysfs_int(scan->root, dir, "hidden", 0) == 1 ||
        (text_starts(name, "nvme") && strchr(name, 'c')))
        return false;
    if (text_starts(name, "loop") && sysfs_int(scan->root, dir, "ro", 0) == 1)
        return false;
    /* A failed drive shows a size of 0 too, and that one must be listed. */
    return sysfs_int(scan->root, dir, "size", 1) != 0 ||
           (sysfs_exists(scan->root, dir, "device") &&
            sysfs_int(scan->root, dir, "removable", 0) == 0);
}

/* In the order the kernel names them: sdz comes before sdaa. */
static int compare_disk_names(const void *left, const void *right)
{
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    if (strncmp(a, b, 2) == 0 && !strpbrk(a, "0123456789") && strlen(a) != strlen(b))
        return strlen(a) < strlen(b) ? -1 : 1;
    return strverscmp(a, b);
}

static void add_every_disk(const struct scan *scan)
{
    AUTO_STRLIST struct strlist names = {0};
    const char *list =
        sysfs_exists(scan->root, "/sys", "block") ? "/sys/block" : "/sys/class/block";
    sysfs_list(scan->root, list, "", "", &names);
    if (names.count)
        qsort(names.items, names.count, sizeof *names.items, compare_disk_names);
    json_t *mounts = mounts_by_disk(scan);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_BLOCKDEV struct blockdev dev = {0};
        if (!is_disk(scan, list, names.items[i]) ||
            !blockdev_by_name(scan->root, names.items[i], &dev))
            continue;
        AUTO_FREE char *path = xasprintf("/dev/%s", names.items[i]);
        json_t *drive = add_drive(scan, path, &dev);
        doc_set_bool(drive, "discovered", true);
        json_t *mount = doc_get(mounts, names.items[i]);
        if (mount)
            json_object_update(drive, mount);
    }
    json_decref(mounts);
}

void scan_drives(const struct scan *scan, const json_t *paths)
{
    doc_array(scan->record, "drives");
    if (!json_array_size(paths))
        add_every_disk(scan);
    DOC_EACH(item, paths) {
        const char *path = json_string_value(item);
        AUTO_BLOCKDEV struct blockdev dev = {0};
        struct error ignored; /* a path that has gone since it was checked is left unknown */
        if (!path)
            continue;
        blockdev_find(scan->root, path, &dev, &ignored);
        add_drive(scan, path, &dev);
    }
}
