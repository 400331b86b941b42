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

#include "host/inventory/scan.h"

#define ZERO_CELSIUS_KELVIN 273
#define NVME_DATA_UNIT_BYTES 512000.0

static void set_celsius(const struct scan *scan, json_t *part, const char *key, const char *dir,
                        const char *name)
{
    double celsius = (double)sysfs_int(scan->root, dir, name, INT64_MIN) / 1000;
    if (celsius > -100 && celsius < 200) /* a limit that is not set reads as 0 K or 65535 K */
        doc_set_int(part, key, lround(celsius));
}

/* The sensor has moved between kernels, from the PCI device to the NVMe controller. */
static void read_sensor(const struct scan *scan, const char *dir, json_t *part)
{
    static const char *const places[] = {"", "hwmon", "device/hwmon"};
    for (size_t i = 0; i < COUNT_OF(places) && !doc_get(part, "temperature_celsius"); i++) {
        AUTO_FREE char *place = sysfs_resolve(scan->root, dir, places[i]);
        AUTO_STRLIST struct strlist sensors = {0};
        sysfs_list(scan->root, place, "", "hwmon", &sensors);
        AUTO_FREE char *sensor =
            sensors.count ? sysfs_resolve(scan->root, place, sensors.items[0]) : NULL;
        set_celsius(scan, part, "temperature_celsius", sensor, "temp1_input");
        set_celsius(scan, part, "warning_celsius", sensor, "temp1_max");
    }
}

#ifdef HAVE_LIBNVME
/* The log's counters have 128 bits, of which no drive has yet used 63. */
static int64_t wide_count(const uint8_t bytes[16])
{
    uint64_t low;
    memcpy(&low, bytes, sizeof low);
    return (int64_t)(le64toh(low) & INT64_MAX);
}

static void set_log(const struct nvme_smart_log *log, json_t *part)
{
    json_t *health = doc_object(part, "health");
    doc_set_int(health, "critical_warning", log->critical_warning);
    doc_set_int(health, "spare_percent", log->avail_spare);
    doc_set_int(health, "used_percent", log->percent_used);
    doc_set_int(health, "media_errors", wide_count(log->media_errors));
    doc_set_int(health, "power_on_hours", wide_count(log->power_on_hours));
    doc_set_int(health, "unsafe_shutdowns", wide_count(log->unsafe_shutdowns));
    doc_set_whole(health, "written_bytes",
                  (double)wide_count(log->data_units_written) * NVME_DATA_UNIT_BYTES);
    int kelvin = log->temperature[0] | log->temperature[1] << 8;
    if (kelvin)
        doc_set_int(part, "temperature_celsius", kelvin - ZERO_CELSIUS_KELVIN);
    scan_add_counter(part, "media_errors", wide_count(log->media_errors));
    scan_add_counter(part, "thermal_throttles", le32toh(log->thm_temp1_trans_count));
    scan_add_counter(part, "thermal_throttles", le32toh(log->thm_temp2_trans_count));
    scan_add_counter(part, "minutes_too_hot", le32toh(log->warning_temp_time));
    scan_add_counter(part, "minutes_too_hot", le32toh(log->critical_comp_time));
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
static void read_nvme_log(const struct scan *scan, const char *dir, json_t *part)
{
    AUTO_CLOSE int fd = open_controller(dir);
    _Alignas(4096) struct nvme_smart_log log = {0};
    int result = fd < 0 ? fd : nvme_get_log_smart(fd, NVME_NSID_ALL, true, &log);
    if (fd >= 0 && result > 0) /* drives older than NVMe 1.3 may refuse the retain bit */
        result = nvme_get_log_smart(fd, NVME_NSID_ALL, false, &log);
    if (fd >= 0 && result < 0)
        result = -errno;
    if (result == -EACCES || result == -EPERM)
        scan_needs_root(scan, "NVMe health");
    if (result != 0)
        return;
    set_log(&log, part);
    _Alignas(4096) struct nvme_id_ctrl identity = {0};
    if (!doc_get(part, "warning_celsius") && nvme_identify_ctrl(fd, &identity) == 0 &&
        identity.wctemp)
        doc_set_int(part, "warning_celsius", le16toh(identity.wctemp) - ZERO_CELSIUS_KELVIN);
}
#else
static void read_nvme_log(const struct scan *scan, const char *dir, json_t *part)
{
    (void)dir;
    (void)part;
    scan_needs_root(scan, "NVMe health");
    doc_set_str(scan->record, "built_without", "libnvme");
}
#endif

void scan_health(const struct scan *scan, const struct blockdev_disk *disk, json_t *part)
{
    const char *dir = disk->hardware_dir;
    if (!dir)
        return;
    scan_text(scan, part, "state", dir, "state");
    scan_add_counter(part, "command_errors", sysfs_int(scan->root, dir, "ioerr_cnt", -1));
    scan_add_counter(part, "command_timeouts", sysfs_int(scan->root, dir, "iotmo_cnt", -1));
    /* The rest sends commands to the drive, which one that is being reset would sit on. */
    const char *state = doc_str(part, "state", "live");
    if (!text_equal(state, "live") && !text_equal(state, "running"))
        return;
    read_sensor(scan, dir, part);
    if (sysfs_is_live(scan->root) && text_starts(sysfs_basename(dir), "nvme"))
        read_nvme_log(scan, dir, part);
}
