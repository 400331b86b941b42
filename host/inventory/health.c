/* A disk's state and temperature, and an NVMe drive's health log. */
#include <endian.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>
#ifdef HAVE_LIBNVME
#include <libnvme.h>
#endif

#include "host/inventory/reader.h"

#define ZERO_CELSIUS_KELVIN 273
#define NVME_DATA_UNIT_BYTES 512000.0

void read_celsius(const char *root, const char *dir, const char *name, double *celsius, bool *known)
{
    double found = (double)sysfs_int(root, dir, name, INT64_MIN) / 1000;
    if (found <= -100 || found >= 200) /* a limit that is not set reads as 0 K or 65535 K */
        return;
    *celsius = round(found);
    *known = true;
}

/* The sensor has moved between kernels, from the PCI device to the NVMe controller. */
static void read_sensor(const char *root, const char *dir, struct inventory_disk *disk)
{
    static const char *const places[] = {"", "hwmon", "device/hwmon"};
    for (size_t i = 0; i < COUNT_OF(places) && !HAS(disk, temperature_celsius); i++) {
        const char *sensor = sysfs_first(root, sysfs_path(root, dir, places[i]), "hwmon");
        read_celsius(root, sensor, "temp1_input", &disk->temperature_celsius,
                     &disk->has.temperature_celsius);
        read_celsius(root, sensor, "temp1_max", &disk->warning_celsius, &disk->has.warning_celsius);
    }
}

/* NULL if there is none. A container's /dev may also give the name to another device. */
static const char *device_node(const char *dir, mode_t type)
{
    const char *node = arena_printf("/dev/%s", sysfs_basename(dir));
    struct stat status;
    if (stat(node, &status) < 0 || (status.st_mode & S_IFMT) != type)
        return NULL;
    AUTO_FREE char *number = xasprintf("%u:%u", major(status.st_rdev), minor(status.st_rdev));
    return sysfs_is(NULL, dir, "dev", number) ? node : NULL;
}

#ifdef HAVE_LIBNVME
/* The log's counters have 128 bits, of which no drive has yet used 63. */
static uint64_t wide_count(const uint8_t bytes[16])
{
    uint64_t low;
    memcpy(&low, bytes, sizeof low);
    return le64toh(low) & INT64_MAX;
}

static void set_log(const struct nvme_smart_log *log, struct inventory_disk *disk)
{
    struct drive_health *health = &disk->health;
    SET(health, critical_warning, log->critical_warning);
    SET(health, spare_percent, log->avail_spare);
    SET(health, used_percent, log->percent_used);
    SET(health, media_errors, wide_count(log->media_errors));
    SET(health, power_on_hours, wide_count(log->power_on_hours));
    SET(health, unsafe_shutdowns, wide_count(log->unsafe_shutdowns));
    SET(health, written_bytes, (double)wide_count(log->data_units_written) * NVME_DATA_UNIT_BYTES);
    int kelvin = log->temperature[0] | log->temperature[1] << 8;
    if (kelvin)
        SET(disk, temperature_celsius, kelvin - ZERO_CELSIUS_KELVIN);
    SET(&disk->counters, media_errors, health->media_errors);
    SET(&disk->counters, thermal_throttles,
        (uint64_t)le32toh(log->thm_temp1_trans_count) + le32toh(log->thm_temp2_trans_count));
    SET(&disk->counters, minutes_too_hot,
        (uint64_t)le32toh(log->warning_temp_time) + le32toh(log->critical_comp_time));
}

static int open_controller(const char *dir)
{
    const char *node = device_node(dir, S_IFCHR);
    if (!node)
        return -ENOENT;
    int fd = open(node, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

/*
 * The commands keep the kernel's own time limit, because a command that times out resets the
 * controller. Pending events are retained, for whatever monitors this drive.
 */
static void read_nvme_log(const struct reader *reader, const char *dir, struct inventory_disk *disk)
{
    AUTO_CLOSE int fd = open_controller(dir);
    _Alignas(4096) struct nvme_smart_log log = {0};
    int result = fd < 0 ? fd : nvme_get_log_smart(fd, NVME_NSID_ALL, true, &log);
    if (fd >= 0 && result > 0) /* drives older than NVMe 1.3 may refuse the retain bit */
        result = nvme_get_log_smart(fd, NVME_NSID_ALL, false, &log);
    if (fd >= 0 && result < 0)
        result = -errno;
    if (result == -EACCES || result == -EPERM)
        note_needs_root(reader, "NVMe health");
    if (result != 0)
        return;
    set_log(&log, disk);
    _Alignas(4096) struct nvme_id_ctrl identity = {0};
    if (!HAS(disk, warning_celsius) && nvme_identify_ctrl(fd, &identity) == 0 && identity.wctemp)
        SET(disk, warning_celsius, le16toh(identity.wctemp) - ZERO_CELSIUS_KELVIN);
}
#else
static void read_nvme_log(const struct reader *reader, const char *dir, struct inventory_disk *disk)
{
    (void)dir;
    (void)disk;
    note_needs_root(reader, "NVMe health");
    reader->host->built_without = "libnvme";
}
#endif

/* A RAID controller's plain disks show as `scsi`, and so do many hypervisors' volumes. */
static bool has_smart(const struct reader *reader, const struct inventory_disk *disk)
{
    if (disk->hardware_raid)
        return false;
    return text_equal(disk->transport, "sata") || text_equal(disk->transport, "sas") ||
           (text_equal(disk->transport, "scsi") && !reader->host->virtual_machine);
}

static void queue_smart(struct reader *reader, const struct blockdev_disk *found,
                        struct inventory_disk *disk)
{
    const char *node = device_node(found->dir, S_IFBLK);
    if (geteuid() != 0)
        note_needs_root(reader, SMART_HEALTH);
    else if (!node)
        note_unavailable(reader, SMART_HEALTH, "the disks are not in /dev");
    else if (sysfs_is(NULL, found->hardware_dir, "power/runtime_status", "suspended"))
        note_unavailable(reader, arena_printf("the health of %s", node), "it is asleep");
    else
        *APPEND(reader->smart_queries) = (struct smart_query){node, found->hardware_dir, disk};
}

static bool is_working(const char *state)
{
    return !state || text_equal(state, "live") || text_equal(state, "running");
}

void read_health(struct reader *reader, const struct blockdev_disk *found,
                 struct inventory_disk *disk)
{
    const char *dir = found->hardware_dir;
    disk->state = sysfs_line(reader->root, dir, "state");
    ADD_KNOWN(&disk->counters, command_errors, sysfs_count(reader->root, dir, "ioerr_cnt"));
    ADD_KNOWN(&disk->counters, command_timeouts, sysfs_count(reader->root, dir, "iotmo_cnt"));
    /* The rest sends commands to the drive, which one that is being reset would sit on. */
    if (!is_working(disk->state))
        return;
    EACH(other, found->other_controllers) {
        const char *state = sysfs_line(reader->root, other, "state");
        if (!is_working(state))
            disk->state = state;
    }
    read_sensor(reader->root, dir, disk);
    if (!sysfs_is_live(reader->root))
        return;
    if (text_starts(sysfs_basename(dir), "nvme"))
        read_nvme_log(reader, dir, disk);
    else if (has_smart(reader, disk))
        queue_smart(reader, found, disk);
}
