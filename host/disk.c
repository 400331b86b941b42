#include "host/disk.h"

#include <stdlib.h>
#include <string.h>

#include "host/sysfs.h"

#define NVME_SUBSYSTEMS "/sys/class/nvme-subsystem"

/* Where SCSI page 0x89 holds a SATA drive's IDENTIFY data, and where that holds its strings. */
#define ATA_IDENTIFY_AT 60
#define ATA_FIRMWARE_AT 46
#define ATA_FIRMWARE_BYTES 8
#define ATA_MODEL_AT 54
#define ATA_MODEL_BYTES 40

static const char *cleaned(char *text)
{
    text_make_printable(text);
    const char *trimmed = text_trim(text);
    const char *copy = *trimmed ? arena_text(trimmed) : NULL;
    free(text);
    return copy;
}

static const char *scsi_serial(const char *root, const char *dir)
{
    AUTO_TEXT struct text page = {0};
    if (sysfs_read(root, dir, "vpd_pg80", &page) < 0 || page.length <= 4)
        return NULL;
    size_t stated = (unsigned char)page.data[3], present = page.length - 4;
    return cleaned(xstrndup(page.data + 4, stated < present ? stated : present));
}

/* SCSI cuts a SATA drive's model to 16 characters and its firmware to 4. These are whole. */
static const char *ata_string(const struct text *page, size_t at, size_t bytes)
{
    if (page->length < ATA_IDENTIFY_AT + at + bytes)
        return NULL;
    char *text = xcalloc(bytes + 1, 1);
    for (size_t i = 0; i < bytes; i++)
        text[i] = page->data[ATA_IDENTIFY_AT + at + (i ^ 1)];
    return cleaned(text);
}

static void fill(const char **field, const char *root, const char *dir, const char *name)
{
    if (!*field)
        *field = sysfs_line(root, dir, name);
}

static void fill_property(const char **field, const struct text *record, const char *key)
{
    const char *marked = arena_printf("E:%s", key);
    if (!*field)
        *field = sysfs_keep(sysfs_field(record->data, marked));
    if (!*field)
        *field = sysfs_keep(sysfs_field(record->data, key));
}

/* A copy made for lsblk --sysroot has udev's properties as a text file in place of the node. */
static void fill_from_udev(const char *root, struct blockdev_disk *disk)
{
    const char *number = sysfs_line(root, disk->dir, "dev");
    const char *name = arena_printf("b%s", number ? number : "");
    AUTO_TEXT struct text record = {0};
    if (sysfs_read(root, "/run/udev/data", name, &record) < 0 &&
        (sysfs_is_live(root) || sysfs_read(root, "/dev", disk->name, &record) < 0))
        return;
    fill_property(&disk->model, &record, "ID_MODEL");
    fill_property(&disk->serial, &record, "ID_SCSI_SERIAL");
    fill_property(&disk->serial, &record, "ID_SERIAL_SHORT");
    fill_property(&disk->wwn, &record, "ID_WWN");
    fill_property(&disk->firmware, &record, "ID_REVISION");
}

static void read_identity(const char *root, struct blockdev_disk *disk)
{
    const char *device = sysfs_path(root, disk->dir, "device");
    AUTO_TEXT struct text ata = {0};
    if (sysfs_read(root, device, "vpd_pg89", &ata) == 0) {
        disk->model = ata_string(&ata, ATA_MODEL_AT, ATA_MODEL_BYTES);
        disk->firmware = ata_string(&ata, ATA_FIRMWARE_AT, ATA_FIRMWARE_BYTES);
    }
    if (sysfs_exists(root, device, "rev")) /* elsewhere `vendor` is a bus's number */
        disk->vendor = sysfs_line(root, device, "vendor");
    disk->serial = scsi_serial(root, device);
    const char *places[] = {device, disk->hardware_dir};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        fill(&disk->model, root, places[i], "model");
        fill(&disk->serial, root, places[i], "serial");
        fill(&disk->firmware, root, places[i], "firmware_rev");
        fill(&disk->firmware, root, places[i], "rev");
    }
    fill(&disk->serial, root, disk->dir, "serial");
    fill(&disk->wwn, root, disk->dir, "wwid");
    fill(&disk->wwn, root, device, "wwid");
    fill_from_udev(root, disk);
}

bool disk_is_nvme_head(const char *root, const char *dir)
{
    AUTO_FREE char *device = sysfs_resolve(root, dir, "device"); /* counters are read in loops */
    return strstr(dir, "/nvme-subsys") || (device && strstr(device, "/nvme-subsys"));
}

/* A copy may lack the `device` link. The disk's own place, or its name, leads there too. */
static const char *find_device(const char *root, const char *dir)
{
    const char *device = sysfs_path(root, dir, "device");
    if (device || sysfs_is_live(root))
        return device;
    if (text_starts(dir, "/sys/devices/") && !text_starts(dir, "/sys/devices/virtual/"))
        return sysfs_path(root, dir, strstr(dir, "/block/") ? "../.." : "..");
    const char *name = sysfs_basename(dir);
    if (!text_starts(name, "nvme"))
        return NULL;
    const char *controller = arena_printf("n%.*s", (int)strcspn(name + 1, "n"), name + 1);
    return sysfs_path(root, "/sys/class/nvme", controller);
}

const char *disk_nvme_fabric(const char *root, const char *controller_dir)
{
    static const char *const fabrics[] = {"tcp", "rdma", "fc", "loop"};
    const char *transport = sysfs_line(root, controller_dir, "transport");
    for (size_t i = 0; i < COUNT_OF(fabrics); i++)
        if (text_equal(transport, fabrics[i]))
            return transport;
    return NULL;
}

/* A subsystem has a link to each of its controllers: nvme1, but not the namespace nvme1n1. */
static struct texts controllers_of(const char *root, const char *subsystem)
{
    struct texts entries = sysfs_names(root, subsystem, "nvme"), dirs = {0};
    EACH(entry, entries) {
        const char *number = entry + strlen("nvme"), *dir = sysfs_path(root, subsystem, entry);
        if (dir && !number[strspn(number, "0123456789")])
            PUSH(dirs, dir);
    }
    return dirs;
}

/* A multipath namespace hangs off its subsystem, and every other disk off its device. */
static void find_hardware(const char *root, struct blockdev_disk *disk)
{
    if (!disk_is_nvme_head(root, disk->dir)) {
        disk->hardware_dir = find_device(root, disk->dir);
        return;
    }
    const char *subsystem = sysfs_path(root, disk->dir, "device");
    if (!subsystem)
        subsystem = sysfs_path(root, disk->dir, "..");
    struct texts controllers = controllers_of(root, subsystem);
    EACH(controller, controllers) {
        if (controller_index == 0)
            disk->hardware_dir = controller;
        else
            PUSH(disk->other_controllers, controller);
    }
}

struct texts disk_nvme_namespaces(const char *root)
{
    static const char *const classes[] = {"/sys/class/nvme", NVME_SUBSYSTEMS};
    struct texts dirs = {0};
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        struct texts owners = sysfs_names(root, classes[i], "nvme");
        EACH(name, owners) {
            const char *owner = sysfs_path(root, classes[i], name);
            struct texts entries = sysfs_names(root, owner, "nvme");
            EACH(entry, entries)
                if (strchr(entry + strlen("nvme"), 'n'))
                    PUSH(dirs, arena_printf("%s/%s", owner, entry));
        }
    }
    return dirs;
}

/* An array, Google's cloud and Azure put separate volumes on one controller. */
static bool is_nvme_drive(const char *root, const struct blockdev_disk *disk)
{
    const char *model = disk->model ? disk->model : "";
    return text_starts(disk->name, "nvme") && disk->hardware_dir &&
           !disk_nvme_fabric(root, disk->hardware_dir) && !text_starts(model, "nvme_card") &&
           !text_starts(model, "MSFT NVMe Accelerator");
}

/* Without the kernel's multipath, only the subsystem ties a dual-port drive's two disks together.
 */
static const char *name_nvme_drive(const char *root, const struct blockdev_disk *disk)
{
    const char *own = sysfs_basename(disk->hardware_dir);
    struct texts subsystems = sysfs_names(root, NVME_SUBSYSTEMS, "");
    EACH(name, subsystems) {
        AUTO_FREE char *subsystem = xasprintf(NVME_SUBSYSTEMS "/%s", name);
        if (!sysfs_exists(root, subsystem, own))
            continue;
        struct texts controllers = controllers_of(root, subsystem);
        if (controllers.count)
            return sysfs_basename(controllers.items[0]);
    }
    /* In a copy made by following links, every controller's folder is called `device`. */
    return text_starts(own, "nvme") ? own : NULL;
}

static const char *find_driver(const char *root, const char *hardware_dir)
{
    for (AUTO_FREE char *dir = xstrdup(hardware_dir); sysfs_up(dir);)
        if (sysfs_is_pci_address(sysfs_basename(dir)))
            return sysfs_keep(sysfs_link_name(root, dir, "driver"));
    return NULL;
}

/* A volume has its controller's name, and these firms make no drives. */
static bool is_named_as_volume(const struct blockdev_disk *disk)
{
    static const char *const makers[] = {"BROADCOM", "AVAGO", "LSI", "Areca"};
    for (size_t i = 0; i < COUNT_OF(makers); i++)
        if (text_equal(disk->vendor, makers[i]))
            return true;
    return disk->model && (text_starts(disk->model, "PERC ") || text_starts(disk->model, "RAID ") ||
                           strcasecmp(disk->model, "LOGICAL VOLUME") == 0);
}

static bool is_raid_volume(const char *root, const struct blockdev_disk *disk)
{
    const char *dir = disk->hardware_dir;
    const char *level = sysfs_line(root, dir, "raid_level"); /* Smart Array */
    if (level)
        return text_starts(level, "RAID");
    /* The folder is HOST:CHANNEL:TARGET:LUN. Two drivers keep channels for their volumes. */
    const char *colon = dir ? strchr(sysfs_basename(dir), ':') : NULL;
    if (colon && text_equal(disk->driver, "megaraid_sas"))
        return strtol(colon + 1, NULL, 10) >= 2;
    if (colon && text_equal(disk->driver, "aacraid"))
        return strtol(colon + 1, NULL, 10) == 0;
    level = sysfs_line(root, dir, "level"); /* aacraid, in a copy that does not name the driver */
    if (level)
        return !text_equal(level, "JBOD") && !text_equal(level, "Hidden");
    return is_named_as_volume(disk);
}

unsigned disk_sector_bytes(const char *root, const char *dir, const char *name)
{
    int64_t bytes = sysfs_int(root, dir, name, 0);
    return bytes > 0 && bytes <= INT32_MAX ? (unsigned)bytes : 0;
}

uint64_t disk_size_bytes(const char *root, const char *dir)
{
    int64_t sectors = sysfs_int(root, dir, "size", 0); /* of 512 bytes, whatever the drive's own */
    return sectors > 0 && sectors <= INT64_MAX / 512 ? (uint64_t)sectors * 512 : 0;
}

void disk_read(const char *root, const char *dir, struct blockdev_disk *disk)
{
    *disk = (struct blockdev_disk){
        .name = sysfs_basename(dir),
        .dir = dir,
        .capacity_bytes = disk_size_bytes(root, dir),
        .rotational = sysfs_int(root, dir, "queue/rotational", 0) == 1,
    };
    find_hardware(root, disk);
    disk->numa_node = sysfs_numa_node(root, disk->hardware_dir ? disk->hardware_dir : dir);
    read_identity(root, disk);
    if (disk->hardware_dir)
        disk->driver = find_driver(root, disk->hardware_dir);
    if (is_nvme_drive(root, disk))
        disk->namespace_of = name_nvme_drive(root, disk);
    disk->raid_volume = is_raid_volume(root, disk);
}
