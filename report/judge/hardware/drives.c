/* What lies between a path and its disk, the disk's health, and figures that its link rules out. */
#include <inttypes.h>
#include <string.h>

#include "core/units.h"
#include "report/judge/hardware/bus_link.h"
#include "report/judge/hardware/checks.h"

#define WORN_PERCENT 90 /* leaves a tenth of the rated endurance, in which to get another */
/* For a drive that names no limit: NVMe's recommended one, and the usual one of data sheets. */
#define NVME_WARNING_CELSIUS 70
#define DISK_WARNING_CELSIUS 60
#define ABOVE_LINK_SHARE 1.03 /* I/O in flight at the edges of a window can add a little */

static bool is_system_folder(const char *point)
{
    static const char *const folders[] = {"/boot", "/home", "/opt", "/tmp", "/usr", "/var"};
    for (size_t i = 0; point && i < COUNT_OF(folders); i++)
        if (text_starts(point, folders[i]) && strchr("/", point[strlen(folders[i])]))
            return true;
    return false;
}

/* True for one of a drive's disks, so that a check of the whole drive runs once. */
static bool leads_drive(const struct part *part)
{
    return !part->drive->disks.count || part->disk == part->drive->disks.items[0];
}

static void check_stack(const struct part *part)
{
    const struct inventory_drive *drive = part->drive;
    /* For a disk that nobody named, it is a guess whether objects would be stored on it. */
    if (drive->discovered && (drive->os_disk || is_system_folder(drive->mount_point)))
        return;
    struct part whole = part_whole_drive(part);
    whole.real &= !drive->os_disk; /* how the system's disk is set up is only for information */
    EACH(layer, drive->layers) {
        if (text_equal(layer, "lvm"))
            part_blame(&whole, FINDING_LVM, "it is under LVM");
        else if (text_starts(layer, "raid") || text_equal(layer, "linear") ||
                 text_equal(layer, "btrfs-multi"))
            part_blame(&whole, FINDING_RAID, "it is part of a software array (%s)", layer);
    }
    if (part->disk->hardware_raid)
        part_blame(&whole, FINDING_RAID, "it is a RAID controller's volume")->remedy =
            "Put the controller in JBOD (HBA) mode, so that each path is one disk and no cache "
            "stands in front of it.";
    if (drive->filesystem && !text_equal(drive->filesystem, "xfs"))
        part_report(&whole, FINDING_NOT_XFS, "its filesystem is %s, not XFS", drive->filesystem);
}

/* The severity holds on emulated hardware too: a guest is shown a real drive's real log. */
static struct finding *blame_health(const struct part *part, enum severity severity,
                                    const char *message)
{
    struct finding *finding = part_blame(part, FINDING_DRIVE_HEALTH, "%s", message);
    finding->severity = severity;
    return finding;
}

static void check_health_log(const struct part *part, const struct drive_health *log)
{
    if (log->critical_warning & HEALTH_LOW_SPARE) {
        struct finding *finding =
            blame_health(part, SEVERITY_FAIL, "it reports that its spare blocks are running out");
        if (HAS(log, spare_percent))
            finding_add_evidence(finding, "its log shows %" PRIu64 "%% left", log->spare_percent);
    }
    if (log->critical_warning & HEALTH_DEGRADED)
        blame_health(part, SEVERITY_FAIL, "it reports that its reliability has degraded");
    if (log->critical_warning & HEALTH_READ_ONLY)
        blame_health(part, SEVERITY_FAIL, "it reports that it has become read-only");
    if (log->critical_warning & HEALTH_BACKUP_FAILED)
        blame_health(part, SEVERITY_FAIL, "it reports that its power-loss protection has failed");
    if (log->media_errors)
        finding_add_evidence(
            blame_health(part, SEVERITY_WARN, "it has logged errors that it could not correct"),
            "its log shows %" PRIu64 " of them", log->media_errors);
    if (log->used_percent >= WORN_PERCENT)
        finding_add_evidence(
            blame_health(part, SEVERITY_WARN, "it has used nearly all of its rated endurance"),
            "its log shows %" PRIu64 "%% used", log->used_percent);
}

static void check_state(const struct part *part, const char *state)
{
    if (!state || text_equal(state, "live") || text_equal(state, "running"))
        return;
    struct finding *finding =
        part_blame(part, FINDING_DRIVE_HEALTH, "the kernel gives its state as '%s'", state);
    finding->severity = part->real ? SEVERITY_WARN : SEVERITY_INFO;
    finding->remedy = "Look in the kernel's log for the reason, and reseat or replace the drive.";
}

static void check_temperature(const struct part *part, const struct inventory_disk *disk)
{
    bool nvme = disk->transport && text_starts(disk->transport, "nvme");
    double limit = disk->warning_celsius;
    if (limit <= 0)
        limit = nvme ? NVME_WARNING_CELSIUS : DISK_WARNING_CELSIUS;
    if (disk->temperature_celsius < limit && !(disk->health.critical_warning & HEALTH_TOO_HOT))
        return;
    struct finding *finding =
        part_blame(part, FINDING_DRIVE_HOT, "it has reached its temperature limit");
    if (HAS(disk, temperature_celsius))
        finding_add_evidence(finding, "it is at %.0f C, and its limit is %.0f C",
                             disk->temperature_celsius, limit);
}

/* Keeps the fastest figure of each path. */
static void note_figures(struct map *fastest, const char *host, const char *path,
                         const struct figure figures[IO_COUNT])
{
    for (int io = 0; io < IO_COUNT; io++)
        if (figure_mean(&figures[io]) >= figure_mean(map_get(fastest, host, path)))
            map_put(fastest, host, path, &figures[io]);
}

static void check_figure(const struct part *part, double rate)
{
    const struct bus_link *link = NULL;
    double limit = link_rate_of(part, &link);
    if (part->real && !part->drive->disks.count && limit > 0 && rate > limit * ABOVE_LINK_SHARE)
        finding_add_evidence(part_report(part, FINDING_ABOVE_LINK_SPEED,
                                         "it measured more than the %s that its %s link can carry",
                                         units_rate(limit).text, link_bus_name(link)),
                             "it measured %s", units_rate(rate).text);
}

/* `owners` has the first path on each disk, and under no disk, any path off the system's disk. */
static void check_path(const struct part *part, struct map *owners)
{
    const char *disk = part->disk->namespace_of ? part->disk->namespace_of : part->disk->disk;
    const char *owner = map_get(owners, part->host, disk);
    if (!disk || part->drive->discovered)
        return;
    struct finding *finding = NULL;
    if (part->drive->os_disk) {
        if (!leads_drive(part) || !map_get(owners, part->host, NULL))
            return;
        finding = part_report(part, FINDING_OS_DISK,
                              "it is on the operating system's disk, unlike the other paths");
        finding->remedy = "Mount the drive that belongs here, and check /etc/fstab.";
    } else if (owner && !text_equal(owner, part->name)) {
        finding =
            part_report(part, FINDING_SHARED_DEVICE, "it is on the same disk as another path");
        finding->remedy = "Give each path a disk of its own, or leave one out.";
        finding_add_evidence(finding, "%s is on %s too", owner, disk);
    } else {
        map_put(owners, part->host, disk, part->name);
        return;
    }
    finding->severity = SEVERITY_FAIL; /* just as wrong on emulated hardware */
}

void hardware_check_drives(struct part_index *index)
{
    AUTO_MAP struct map fastest = {0};
    AUTO_MAP struct map owners = {0};
    EACH(record, index->result->drive)
        note_figures(&fastest, record->host, record->path, record->io);
    EACH(node, index->result->jbod) {
        EACH(record, node->drives) {
            note_figures(&fastest, node->host, record->path, record->io);
            note_figures(&fastest, node->host, record->path, record->alone.io);
        }
    }
    /* The drive probes check the paths themselves, so that is only done for a bare inventory. */
    bool bare = !map_count(&fastest);
    EACH(finding, index->result->findings)
        if (finding_is(finding, FINDING_OS_DISK) || finding_is(finding, FINDING_SHARED_DEVICE))
            bare = false;
    EACH(part, index->parts)
        if (bare && part->disk && part->disk->disk && !part->drive->os_disk)
            map_put(&owners, part->host, NULL, part->name);

    EACH(part, index->parts) {
        const struct inventory_disk *disk = part->disk;
        if (!disk)
            continue;
        if (leads_drive(part))
            check_stack(part);
        if (bare)
            check_path(part, &owners);
        if (disk->zoned && !text_equal(disk->zoned, "none"))
            part_blame(part, FINDING_ZONED, "it is a %s zoned drive", disk->zoned);
        check_health_log(part, &disk->health);
        check_state(part, disk->state);
        check_temperature(part, disk);
        check_figure(part, figure_mean(map_get(&fastest, part->host, part->name)));
    }
}
