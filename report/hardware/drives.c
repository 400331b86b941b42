/* What lies between a path and its disk, the disk's health, and figures that its link rules out. */
#include <math.h>
#include <string.h>

#include "core/units.h"
#include "report/hardware/checks.h"

#define WORN_PERCENT 90
#define NVME_WARNING_CELSIUS                                             \
    70 /* what the specification recommends, for a drive that names none \
        */
#define DISK_WARNING_CELSIUS 60
#define ABOVE_LINK_SHARE 1.03
#define NVME_TEMPERATURE_BIT 0x02

static bool is_system_folder(const char *point)
{
    static const char *const folders[] = {"/boot", "/home", "/opt", "/tmp", "/usr", "/var"};
    for (size_t i = 0; point && i < COUNT_OF(folders); i++)
        if (text_starts(point, folders[i]) && strchr("/", point[strlen(folders[i])]))
            return true;
    return false;
}

/* Whether objects would be stored on it. For a disk that nobody named, that is a guess. */
static bool is_data_drive(const json_t *drive)
{
    return !doc_bool(drive, "os_disk") && !(doc_bool(drive, "discovered") &&
                                            is_system_folder(doc_str(drive, "mount_point", NULL)));
}

static void check_stack(struct parts *parts, const struct part *part)
{
    static const char one_each[] =
        "Give each disk its own XFS filesystem and its own path. Erasure coding already guards the "
        "data, and it can only do so well when a path is one disk.";
    bool data = is_data_drive(part->drive);
    if (!data && doc_bool(part->drive, "discovered"))
        return;
    struct part whole = *part;
    whole.record = part->drive;
    enum severity severity = data ? SEVERITY_WARN : SEVERITY_INFO;
    DOC_EACH(item, doc_get(part->drive, "layers")) {
        const char *layer = json_is_string(item) ? json_string_value(item) : "";
        json_t *finding = NULL;
        if (text_equal(layer, "lvm"))
            finding = parts_report(parts, &whole, severity, "lvm", one_each, "it is under LVM");
        else if (text_starts(layer, "raid") || text_equal(layer, "linear") ||
                 text_equal(layer, "btrfs-multi"))
            finding = parts_report(parts, &whole, severity, "raid", one_each,
                                   "it is part of a software array (%s)", layer);
        if (finding)
            parts_blame(parts, part, finding);
    }
    if (doc_bool(part->record, "hardware_raid"))
        parts_blame(parts, part,
                    parts_report(parts, &whole, severity, "raid",
                                 "Put the controller in JBOD (HBA) mode, so that each path is one "
                                 "disk and no cache stands in front of it.",
                                 "it is a RAID controller's volume"));
    const char *filesystem = doc_str(part->drive, "filesystem", "xfs");
    if (!text_equal(filesystem, "xfs"))
        parts_report(parts, &whole, severity, "not-xfs",
                     "Format data drives with XFS, the filesystem that MinIO recommends.",
                     "its filesystem is %s, not XFS", filesystem);
}

static void check_zoned(struct parts *parts, const struct part *part)
{
    const char *zoned = doc_str(part->record, "zoned", "none");
    if (!text_equal(zoned, "none"))
        parts_blame(parts, part,
                    parts_report(parts, part, SEVERITY_WARN, "zoned",
                                 "Use a conventional (CMR) drive. A zoned one slows sharply, or "
                                 "refuses, when writes are not sequential.",
                                 "it is a %s zoned drive", zoned));
}

static void report_health(struct parts *parts, const struct part *part, enum severity severity,
                          const char *message, const char *key, const char *unit)
{
    struct part certain = part_for_certain(part); /* a guest is shown a real drive's real log */
    json_t *finding = parts_report(parts, &certain, severity, "drive-health",
                                   "Have the drive replaced before it takes data; the output of "
                                   "smartctl -x backs the claim.",
                                   "%s", message);
    parts_blame(parts, part, finding);
    const json_t *health = doc_get(part->record, "health");
    if (key && doc_get(health, key))
        findings_add_evidence(finding, "its log shows %.0f%s", doc_real(health, key, 0), unit);
}

static void check_health(struct parts *parts, const struct part *part)
{
    static const struct {
        unsigned bit;
        const char *message, *key, *unit;
    } warnings[] = {
        {0x01, "it reports that its spare blocks are running out", "spare_percent", "% left"},
        {0x04, "it reports that its reliability has degraded", NULL, NULL},
        {0x08, "it reports that it has become read-only", NULL, NULL},
        {0x10, "it reports that its power-loss protection has failed", NULL, NULL},
    };
    const json_t *health = doc_get(part->record, "health");
    for (size_t i = 0; i < COUNT_OF(warnings); i++)
        if (doc_uint(health, "critical_warning", 0) & warnings[i].bit)
            report_health(parts, part, SEVERITY_FAIL, warnings[i].message, warnings[i].key,
                          warnings[i].unit);
    if (doc_real(health, "media_errors", 0) > 0)
        report_health(parts, part, SEVERITY_WARN, "it has logged errors that it could not correct",
                      "media_errors", " of them");
    if (doc_real(health, "used_percent", 0) >= WORN_PERCENT)
        report_health(parts, part, SEVERITY_WARN, "it has used nearly all of its rated endurance",
                      "used_percent", "% used");
    const char *state = doc_str(part->record, "state", "live");
    if (!text_equal(state, "live") && !text_equal(state, "running"))
        parts_blame(parts, part,
                    parts_report(parts, part, SEVERITY_WARN, "drive-health",
                                 "Look in the kernel's log for the reason, and reseat or replace "
                                 "the drive.",
                                 "the kernel gives its state as '%s'", state));
}

static void check_temperature(struct parts *parts, const struct part *part)
{
    bool nvme = text_starts(doc_str(part->record, "transport", ""), "nvme");
    double usual = nvme ? NVME_WARNING_CELSIUS : DISK_WARNING_CELSIUS;
    double limit = doc_real(part->record, "warning_celsius", 0);
    double celsius = doc_real(part->record, "temperature_celsius", NAN);
    limit = limit > 0 ? limit : usual;
    if (!(celsius >= limit) &&
        !(doc_uint(doc_get(part->record, "health"), "critical_warning", 0) & NVME_TEMPERATURE_BIT))
        return;
    json_t *finding = parts_report(parts, part, SEVERITY_WARN, "drive-hot",
                                   "Check the fans, the fan profile and the blanks in empty bays. "
                                   "A hot drive slows itself down.",
                                   "it has reached its temperature limit");
    parts_blame(parts, part, finding);
    if (!isnan(celsius))
        findings_add_evidence(finding, "it is at %.0f C, and its limit is %.0f C", celsius, limit);
}

/* By key: the best rate measured on each path. */
static void note_rates(json_t *best, const char *host, const json_t *record)
{
    AUTO_FREE char *key = parts_key(PART_DISK, host, doc_str(record, "path", NULL));
    const json_t *alone = doc_get(record, "alone");
    double rate = fmax(fmax(doc_rate_of(record, "read"), doc_rate_of(record, "write")),
                       fmax(doc_rate_of(alone, "read"), doc_rate_of(alone, "write")));
    doc_set_real(best, key, fmax(rate, doc_real(best, key, 0)));
}

static void check_figure(struct parts *parts, const struct part *part, const json_t *best)
{
    AUTO_FREE char *key = parts_key(PART_DISK, part->host, part->name);
    const json_t *link = NULL;
    double limit = hardware_link_rate(part->record, &link), rate = doc_real(best, key, 0);
    if (!part->real || part->record != part->drive || limit <= 0 ||
        rate <= limit * ABOVE_LINK_SHARE)
        return;
    json_t *finding = parts_report(
        parts, part, SEVERITY_WARN, "above-link-speed",
        "Do not rely on this figure: a cache served some of the bytes. Measure again with a larger "
        "--size and a longer --duration.",
        "it measured more than the %s that its %s link can carry", units_rate(limit).text,
        hardware_bus_name(link));
    findings_add_evidence(finding, "it measured %s", units_rate(rate).text);
}

/* The drive probes report these two themselves, so they are only for a bare inventory. */
static void check_paths(struct parts *parts, const struct part *part, json_t *owners)
{
    const char *disk = doc_str(part->record, "disk", NULL);
    if (!disk || doc_bool(part->drive, "discovered"))
        return;
    struct part certain = part_for_certain(part);
    if (doc_bool(part->drive, "os_disk")) {
        AUTO_FREE char *key = parts_key(PART_HOST, part->host, NULL);
        if (part_leads_drive(part) && doc_get(owners, key))
            parts_report(parts, &certain, SEVERITY_FAIL, "os-disk",
                         "Mount the drive that belongs here, and check /etc/fstab.",
                         "it is on the operating system's disk, unlike the other paths");
        return;
    }
    AUTO_FREE char *key = parts_key(PART_DISK, part->host, disk);
    const char *owner = doc_str(owners, key, NULL);
    if (owner && !text_equal(owner, part->name))
        findings_add_evidence(parts_report(parts, &certain, SEVERITY_FAIL, "shared-device",
                                           "Give each path a disk of its own, or leave one out.",
                                           "it is on the same disk as another path"),
                              "%s is on %s too", owner, disk);
    else
        doc_set_str(owners, key, part->name);
}

void hardware_check_drives(struct parts *parts)
{
    json_t *best = json_object(), *owners = json_object();
    DOC_EACH(record, doc_get(parts->doc, "drive"))
        note_rates(best, doc_str(record, "host", NULL), record);
    DOC_EACH(node, doc_get(parts->doc, "jbod"))
        DOC_EACH(record, doc_get(node, "drives"))
            note_rates(best, doc_str(node, "host", NULL), record);
    bool bare = !json_object_size(best);
    DOC_EACH(finding, doc_get(parts->doc, "findings")) {
        const char *code = doc_str(finding, "code", NULL);
        bare = bare && !text_equal(code, "os-disk") && !text_equal(code, "shared-device");
    }
    for (size_t i = 0; bare && i < parts->count; i++) {
        const struct part *part = &parts->items[i];
        AUTO_FREE char *key = parts_key(PART_HOST, part->host, NULL);
        if (doc_get(part->record, "disk") && !doc_bool(part->drive, "os_disk"))
            doc_set_bool(owners, key, true); /* this host has a path on another disk */
    }
    for (size_t i = 0; i < parts->count; i++) {
        const struct part *part = &parts->items[i];
        if (part->kind != PART_DISK)
            continue;
        if (part_leads_drive(part))
            check_stack(parts, part);
        if (bare)
            check_paths(parts, part, owners);
        check_zoned(parts, part);
        check_health(parts, part);
        check_temperature(parts, part);
        check_figure(parts, part, best);
    }
    json_decref(best);
    json_decref(owners);
}
