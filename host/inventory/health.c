/* A disk's state and temperature, and an NVMe drive's health log. */
#include <endian.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#ifdef HAVE_LIBNVME
#include <libnvme.h>
#endif

#include "host/inventory/reader.h"

#define ZERO_CELSIUS_KELVIN 273
#define NVME_DATA_UNIT_BYTES 512000.0

static void read_celsius(const char *root, const char *dir, const char *name, double *celsius,
                         bool *known)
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

/* A container's /dev may give the name to another device. */
static int open_controller(const char *dir)
{
    AUTO_FREE char *node = xasprintf("/dev/%s", sysfs_basename(dir));
    struct stat status;
    if (stat(node, &status) < 0 || !S_ISCHR(status.st_mode))
        return -ENOENT;
    AUTO_FREE char *number = xasprintf("%u:%u", major(status.st_rdev), minor(status.st_rdev));
    if (!sysfs_is(NULL, dir, "dev", number))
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

void read_health(const struct reader *reader, const char *dir, struct inventory_disk *disk)
{
    disk->state = sysfs_line(reader->root, dir, "state");
    ADD_KNOWN(&disk->counters, command_errors, sysfs_count(reader->root, dir, "ioerr_cnt"));
    ADD_KNOWN(&disk->counters, command_timeouts, sysfs_count(reader->root, dir, "iotmo_cnt"));
    /* The rest sends commands to the drive, which one that is being reset would sit on. */
    if (disk->state && !text_equal(disk->state, "live") && !text_equal(disk->state, "running"))
        return;
    read_sensor(reader->root, dir, disk);
    if (sysfs_is_live(reader->root) && text_starts(sysfs_basename(dir), "nvme"))
        read_nvme_log(reader, dir, disk);
}
