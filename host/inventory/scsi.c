/*
 * Bays, and SAS and SATA links. A disk behind an expander lies at
 *
 *   host0/port-0:0/expander-0:0/port-0:0:5/end_device-0:0:5/target0:0:5/0:0:5:0
 *
 * Each port is one link, and has an entry for each phy, or lane, at its upper end.
 */
#include <math.h>
#include <string.h>

#include "host/inventory/reader.h"

#define SATA_SPEEDS_AT (60 + 2 * 76)                  /* in page 0x89: word 76 of IDENTIFY */
enum { SATA_GEN1 = 2, SATA_GEN2 = 4, SATA_GEN3 = 8 }; /* its bits: 1.5, 3 and 6 Gbit/s */

static double sata_drive_gigabits(const char *root, const char *dir)
{
    AUTO_TEXT struct text page = {0};
    sysfs_read(root, dir, "vpd_pg89", &page);
    unsigned speeds = page.length > SATA_SPEEDS_AT ? (unsigned char)page.data[SATA_SPEEDS_AT] : 0;
    if (speeds & SATA_GEN3 || !(speeds & (SATA_GEN1 | SATA_GEN2)))
        return 6;
    return speeds & SATA_GEN2 ? 3 : 1.5;
}

/* A SAS class's attributes are in NAME/CLASS/NAME, and also under /sys/class. */
static const char *class_dir(const char *root, const char *parent, const char *class,
                             const char *name)
{
    const char *inner = arena_printf("%s/%s", class, name), *dir = sysfs_path(root, parent, inner);
    return dir ? dir : sysfs_path(root, "/sys/class", inner);
}

static void add_phy(const char *root, const char *phy, struct bus_link *link)
{
    struct link_counters *sum = &link->counters;
    ADD_KNOWN(sum, invalid_dwords, sysfs_count(root, phy, "invalid_dword_count"));
    ADD_KNOWN(sum, disparity_errors, sysfs_count(root, phy, "running_disparity_error_count"));
    ADD_KNOWN(sum, sync_losses, sysfs_count(root, phy, "loss_of_dword_sync_count"));
    ADD_KNOWN(sum, reset_problems, sysfs_count(root, phy, "phy_reset_problem_count"));
    double limit = link_gigabits(root, phy, "maximum_linkrate_hw");
    if (limit <= 0)
        limit = link_gigabits(root, phy, "maximum_linkrate");
    link->port_max.lane_gigabits = fmax(link->port_max.lane_gigabits, limit);
    double gigabits = link_gigabits(root, phy, "negotiated_linkrate");
    if (gigabits <= 0)
        return;
    if (++link->found.width == 1 || gigabits < link->found.lane_gigabits)
        link->found.lane_gigabits = gigabits;
}

/* These two give a link without a lane rate if the port has none that is up. */
static struct bus_link read_sas_port(struct reader *reader, const char *port)
{
    struct bus_link *link = map_get(&reader->links, port, NULL);
    if (link)
        return *link;
    link = ARENA_NEW(struct bus_link);
    *link = (struct bus_link){.bus = "sas", .address = arena_text(sysfs_basename(port))};
    struct texts phys = sysfs_names(reader->root, port, "phy-");
    EACH(name, phys)
        add_phy(reader->root,
                class_dir(reader->root, sysfs_path(reader->root, port, name), "sas_phy", name),
                link);
    /* A dead lane leaves its port. Cables have four, so a port of 3, 5, 6 or 7 has lost some. */
    link->port_max.width = phys.count > 2 ? (phys.count + 3) / 4 * 4 : phys.count;
    map_put(&reader->links, port, NULL, link);
    return *link;
}

static struct bus_link read_ata_port(const char *root, const char *port)
{
    const char *name = arena_printf("link%s", sysfs_basename(port) + strlen("ata"));
    const char *dir = class_dir(root, sysfs_path(root, port, name), "ata_link", name);
    return (struct bus_link){
        .bus = "sata",
        .address = arena_text(sysfs_basename(port)),
        .found = {.width = 1, .lane_gigabits = link_gigabits(root, dir, "sata_spd")},
        .port_max.lane_gigabits = link_gigabits(root, dir, "hw_sata_spd_limit"),
    };
}

static void read_end_device(const char *root, const char *dir, struct inventory_disk *disk)
{
    const char *device = class_dir(root, dir, "sas_device", sysfs_basename(dir));
    if (!disk->bay && sysfs_count(root, device, "bay_identifier") >= 0)
        disk->bay = sysfs_line(root, device, "bay_identifier");
    if (!disk->enclosure)
        disk->enclosure = sysfs_line(root, device, "enclosure_identifier");
}

void read_scsi(struct reader *reader, const char *dir, struct inventory_disk *disk)
{
    const char *slot = sysfs_first(reader->root, dir, "enclosure_device:");
    if (slot) {
        AUTO_FREE char *bay = xstrdup(strchr(sysfs_basename(slot), ':') + 1);
        disk->bay = arena_text(text_trim(bay));
        disk->enclosure = sysfs_line(reader->root, slot, "../id");
    }
    /* A SAS drive's own limit is not in /sys. An expander's is that of the phys it offers. */
    double lower_gigabits =
        text_equal(disk->vendor, "ATA") ? sata_drive_gigabits(reader->root, dir) : 0;
    bool shared = false;
    for (AUTO_FREE char *above = xstrdup(dir); sysfs_up(above);) {
        const char *name = sysfs_basename(above);
        struct bus_link link = {0};
        shared |= text_starts(name, "expander-");
        if (text_starts(name, "end_device-"))
            read_end_device(reader->root, above, disk);
        else if (text_starts(name, "port-"))
            link = read_sas_port(reader, above);
        else if (text_starts(name, "ata"))
            link = read_ata_port(reader->root, above);
        if (link.found.lane_gigabits <= 0)
            continue;
        link.device_max.lane_gigabits = lower_gigabits;
        link.shared = shared;
        *APPEND(disk->links) = link;
        lower_gigabits = link.port_max.lane_gigabits;
    }
}
