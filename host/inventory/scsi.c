/*
 * Bays, and SAS and SATA links. A disk behind an expander lies at
 *
 *   host0/port-0:0/expander-0:0/port-0:0:5/end_device-0:0:5/target0:0:5/0:0:5:0
 *
 * Each port is one link, and has an entry for each phy, or lane, at its upper end.
 */
#include <math.h>
#include <string.h>

#include "host/inventory/scan.h"

#define SATA_FASTEST_GIGABITS 6.0
#define SATA_SPEEDS_AT (60 + 2 * 76) /* in page 0x89: word 76 of IDENTIFY */

static double sata_drive_gigabits(const struct scan *scan, const struct blockdev_disk *disk)
{
    AUTO_TEXT struct text page = {0};
    sysfs_read(scan->root, disk->hardware_dir, "vpd_pg89", &page);
    unsigned speeds = page.length > SATA_SPEEDS_AT ? (unsigned char)page.data[SATA_SPEEDS_AT] : 0;
    if (speeds & 8 || !(speeds & 6))
        return SATA_FASTEST_GIGABITS;
    return speeds & 4 ? 3 : 1.5;
}

/* A SAS class's attributes are in NAME/CLASS/NAME, and also under /sys/class. */
static char *class_dir(const struct scan *scan, const char *parent, const char *class,
                       const char *name)
{
    AUTO_FREE char *inner = xasprintf("%s/%s", class, name);
    char *dir = sysfs_resolve(scan->root, parent, inner);
    return dir ? dir : sysfs_resolve(scan->root, "/sys/class", inner);
}

static void add_phy_errors(const struct scan *scan, const char *phy, json_t *link)
{
    static const char *const counters[][2] = {
        {"invalid_dwords", "invalid_dword_count"},
        {"disparity_errors", "running_disparity_error_count"},
        {"sync_losses", "loss_of_dword_sync_count"},
        {"reset_problems", "phy_reset_problem_count"},
    };
    for (size_t i = 0; i < COUNT_OF(counters); i++)
        scan_add_counter(link, counters[i][0], sysfs_int(scan->root, phy, counters[i][1], -1));
}

static json_t *read_sas_port(const struct scan *scan, const char *port)
{
    json_t *link = doc_get(scan->links, port);
    if (link)
        return json_deep_copy(link);
    link = json_pack("{ss}", "bus", "sas");
    doc_set_str(link, "address", sysfs_basename(port));
    AUTO_STRLIST struct strlist phys = {0};
    sysfs_list(scan->root, port, "", "phy-", &phys);
    struct link_state state = {0}, most = {0};
    for (size_t i = 0; i < phys.count; i++) {
        AUTO_FREE char *device = sysfs_resolve(scan->root, port, phys.items[i]);
        AUTO_FREE char *phy = class_dir(scan, device, "sas_phy", phys.items[i]);
        double gigabits = scan_gigabits(scan->root, phy, "negotiated_linkrate");
        double limit = scan_gigabits(scan->root, phy, "maximum_linkrate_hw");
        if (limit <= 0)
            limit = scan_gigabits(scan->root, phy, "maximum_linkrate");
        most.lane_gigabits = fmax(most.lane_gigabits, limit);
        add_phy_errors(scan, phy, link);
        if (gigabits > 0)
            state.lane_gigabits = state.width++ ? fmin(state.lane_gigabits, gigabits) : gigabits;
    }
    if (!state.width) {
        json_decref(link);
        return NULL;
    }
    /* A dead lane leaves its port. Cables have four, so a port of 3, 5, 6 or 7 has lost some. */
    most.width = phys.count > 2 ? ((int64_t)phys.count + 3) / 4 * 4 : (int64_t)phys.count;
    scan_set_link_state(link, state);
    doc_set(link, "port_max", scan_set_link_state(json_object(), most));
    doc_set(scan->links, port, json_deep_copy(link));
    return link;
}

static json_t *read_ata_port(const struct scan *scan, const char *port)
{
    AUTO_FREE char *name = xasprintf("link%s", sysfs_basename(port) + strlen("ata"));
    AUTO_FREE char *device = sysfs_resolve(scan->root, port, name);
    AUTO_FREE char *dir = class_dir(scan, device, "ata_link", name);
    struct link_state state = {1, scan_gigabits(scan->root, dir, "sata_spd")};
    struct link_state most = {0, scan_gigabits(scan->root, dir, "hw_sata_spd_limit")};
    if (state.lane_gigabits <= 0)
        return NULL;
    json_t *link = json_pack("{ss}", "bus", "sata");
    doc_set_str(link, "address", sysfs_basename(port));
    scan_set_link_state(link, state);
    scan_set_filled(link, "port_max", scan_set_link_state(json_object(), most));
    return link;
}

static void read_enclosure_slot(const struct scan *scan, const char *dir, json_t *part)
{
    static const char prefix[] = "enclosure_device:";
    AUTO_STRLIST struct strlist entries = {0};
    sysfs_list(scan->root, dir, "", prefix, &entries);
    if (!entries.count)
        return;
    AUTO_FREE char *slot = sysfs_resolve(scan->root, dir, entries.items[0]);
    doc_set_str(part, "bay", text_trim(entries.items[0] + strlen(prefix)));
    scan_text(scan, part, "enclosure", slot, "../id");
}

static void read_end_device(const struct scan *scan, const char *dir, json_t *part)
{
    AUTO_FREE char *device = class_dir(scan, dir, "sas_device", sysfs_basename(dir));
    if (!doc_get(part, "bay") && sysfs_int(scan->root, device, "bay_identifier", -1) >= 0)
        scan_text(scan, part, "bay", device, "bay_identifier");
    if (!doc_get(part, "enclosure"))
        scan_text(scan, part, "enclosure", device, "enclosure_identifier");
}

void scan_scsi(const struct scan *scan, const struct blockdev_disk *disk, json_t *part)
{
    if (!disk->hardware_dir)
        return;
    read_enclosure_slot(scan, disk->hardware_dir, part);
    /* A SAS drive's own limit is not in /sys. An expander's is that of the phys it offers. */
    struct link_state lower = {0};
    if (text_equal(disk->vendor, "ATA"))
        lower.lane_gigabits = sata_drive_gigabits(scan, disk);
    bool shared = false;
    for (AUTO_FREE char *dir = xstrdup(disk->hardware_dir); sysfs_up(dir);) {
        const char *name = sysfs_basename(dir);
        if (text_starts(name, "end_device-"))
            read_end_device(scan, dir, part);
        shared |= text_starts(name, "expander-");
        json_t *link = text_starts(name, "port-") ? read_sas_port(scan, dir)
                       : text_starts(name, "ata") ? read_ata_port(scan, dir)
                                                  : NULL;
        if (!link)
            continue;
        scan_set_filled(link, "device_max", scan_set_link_state(json_object(), lower));
        if (shared)
            doc_set_bool(link, "shared", true);
        json_array_append_new(doc_array(part, "links"), link);
        lower.lane_gigabits = doc_real(doc_get(link, "port_max"), "lane_gigabits", 0);
    }
}
