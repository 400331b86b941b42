/* The inventory part by part: where each drive sits, how it is attached, and each interface. */
#include "report/render/sections.h"

#define NAME_COLUMNS 2 /* a table with nothing beyond them says nothing */

/* The part's own link as it was found: "pcie x4, 16 GT/s". */
static const char *describe_link(struct bus_link_list links, const char *transport)
{
    if (!links.count)
        return transport;
    const struct bus_link *link = links.items[0];
    double width = (double)link->found.width, speed = link->found.lane_gigabits;
    bool pcie = text_equal(link->bus, "pcie"); /* on other buses, one lane goes without saying */
    const char *lanes = phrase_if(width > 1 || (pcie && width > 0), "x%.6g", width);
    return JOIN(", ", JOIN(" ", phrase_or(link->bus, transport), lanes),
                phrase_if(speed > 0, "%.3g %s", speed, pcie ? "GT/s" : "Gbit/s"));
}

static void add_identity(struct table *table, const char *host, const struct inventory_drive *drive)
{
    table_row(table);
    table_text(table, "Host", host);
    table_text(table, "Path", drive->path);
    table_text(table, "Device", drive->device);
    table_text(table, "Serial", drive->only.serial);
    table_number(table, "Bay", drive->only.bay);
    table_spare_text(table, "Model", drive->only.model);
    table_spare_text(table, "Firmware", drive->only.firmware);
    table_spare_number(table, "Size", phrase_bytes(drive->capacity_bytes));
    table_spare_number(table, "Free", phrase_bytes(drive->free_bytes));
}

static void add_attachment(struct table *table, const char *host,
                           const struct inventory_drive *drive)
{
    const struct inventory_disk *disk = &drive->only;
    double logical = (double)disk->logical_sector_bytes;
    double physical =
        HAS(disk, physical_sector_bytes) ? (double)disk->physical_sector_bytes : logical;
    double heat = KNOWN(disk, temperature_celsius), wear = KNOWN(&disk->health, used_percent);
    table_row(table);
    table_text(table, "Host", host);
    table_text(table, "Path", drive->path);
    table_text(table, "Link", describe_link(disk->links, disk->transport));
    table_number(table, "NUMA", phrase_number(KNOWN(disk, numa_node)));
    table_number(table, "Sectors", phrase_if(logical > 0, "%.6g/%.6g", logical, physical));
    table_number(table, "Temp.", phrase_if(!isnan(heat), "%.6g C", heat));
    table_number(table, "Wear", phrase_if(!isnan(wear), "%.6g%%", wear));
    table_spare_text(table, "Scheduler", disk->scheduler);
    table_spare_text(table, "Cache", disk->write_cache);
}

static void add_interface(struct table *table, const char *host, const struct inventory_nic *nic)
{
    table_row(table);
    table_text(table, "Host", host);
    table_text(table, "Interface", nic->name);
    table_text(table, "Kind", nic->kind);
    table_number(table, "Speed", phrase_link_speed(nic->speed_bytes_per_second));
    table_number(table, "MTU", phrase_number(KNOWN(nic, mtu)));
    table_text(table, "Link", describe_link(nic->links, NULL));
    table_number(table, "NUMA", phrase_number(KNOWN(nic, numa_node)));
    table_spare_text(table, "Driver", nic->driver);
    table_spare_text(table, "Address", nic->addresses.count ? nic->addresses.items[0] : NULL);
    table_note(table,
               JOIN(", ", phrase_if(HAS(nic, up) && !nic->up, "down"), nic->bond.mode,
                    nic->bond.hash_policy, phrase_after("on ", phrase_join(", ", nic->lowers))));
}

void inventory_draw_tables(struct page *page, const struct result *result)
{
    struct table identities = {0}, attachments = {0}, interfaces = {0};
    size_t drives = 0, nics = 0;
    EACH(node, result->inventory) {
        const char *host = result->inventory.count > 1 ? node->host : NULL;
        drives += node->drives.count;
        nics += node->nics.count;
        for (size_t i = 0; i < node->drives.count && drives <= page->most_rows; i++) {
            add_identity(&identities, host, node->drives.items[i]);
            add_attachment(&attachments, host, node->drives.items[i]);
        }
        for (size_t i = 0; i < node->nics.count && nics <= page->most_rows; i++)
            add_interface(&interfaces, host, node->nics.items[i]);
    }
    if (drives <= page->most_rows && table_used_from(&identities, NAME_COLUMNS))
        page_table(page, &identities);
    if (drives <= page->most_rows && table_used_from(&attachments, NAME_COLUMNS))
        page_table(page, &attachments);
    if (nics <= page->most_rows && table_used_from(&interfaces, NAME_COLUMNS))
        page_table(page, &interfaces);
    if (drives > page->most_rows || nics > page->most_rows)
        page_paragraph(
            page, TONE_QUIET,
            "-o FILE.csv lists every drive with its serial number, and -o FILE.json everything.");
}
