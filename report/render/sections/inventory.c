/* What the hardware is. Like parts are counted, and listed one by one where there is room. */
#include "report/render/groups.h"
#include "report/render/sections.h"

#define MOST_KINDS 8

static const char *describe_server(const struct inventory_host *node)
{
    return JOIN(
        ", ", JOIN(" ", node->chassis.vendor, node->chassis.model), node->cpu.model,
        phrase_some((double)node->cpu.count, "CPU"), phrase_after("governor ", node->cpu.governor),
        phrase_if(node->memory_bytes > 0, "%.0f GiB of memory", node->memory_bytes / (1 << 30)),
        phrase_after("Linux ", node->kernel));
}

static const char *describe_drive(const struct inventory_drive *drive)
{
    return JOIN(", ", phrase_or(drive->only.model, "unknown model"),
                phrase_bytes(drive->capacity_bytes),
                phrase_after("firmware ", drive->only.firmware), drive->filesystem);
}

static const char *describe_nic(const struct inventory_nic *nic)
{
    return JOIN(", ", nic->name, phrase_link_speed(nic->speed_bytes_per_second),
                phrase_after("MTU ", phrase_number(KNOWN(nic, mtu))), nic->driver,
                phrase_if(HAS(nic, physical) && !nic->physical, "virtual"));
}

/* `kinds` has, under each description, the host of each part that fits it. */
static void add_kinds(struct table *pairs, const char *label, const struct groups *kinds,
                      size_t node_count)
{
    EACH(kind, kinds->all) {
        if (kind_index == MOST_KINDS) {
            page_pair(pairs, NULL,
                      arena_printf("and %zu more kinds", kinds->all.count - MOST_KINDS));
            return;
        }
        struct texts hosts = {0};
        EACH(host, kind->members)
            PUSH(hosts, host);
        hosts = names_sorted(hosts);
        double count = (double)kind->members.count;
        const char *line = JOIN(" x ", count > 1 ? phrase_count(count, "") : NULL, kind->key);
        if (hosts.count < node_count)
            line = JOIN("; on ", line, phrase_ranges(hosts, 4));
        page_pair(pairs, kind_index ? NULL : label, line);
    }
}

static void count_part(struct groups *kinds, const char *description, const char *host)
{
    if (*description)
        groups_add(kinds, description, phrase_or(host, ""));
}

void inventory_draw_kinds(struct page *page, const struct result *result, bool serials)
{
    AUTO_GROUPS struct groups servers = {0}, drives = {0}, nics = {0};
    struct texts chassis = {0};
    EACH(node, result->inventory) {
        count_part(&servers, describe_server(node), node->host);
        EACH(drive, node->drives)
            count_part(&drives, describe_drive(drive), node->host);
        EACH(nic, node->nics)
            count_part(&nics, describe_nic(nic), node->host);
        if (node->chassis.serial)
            PUSH(chassis, JOIN(" ", node->host, node->chassis.serial));
    }
    struct table pairs = {0};
    add_kinds(&pairs, "Servers", &servers, result->inventory.count);
    if (serials && result->inventory.count <= page->most_rows)
        page_pair(&pairs, "Serials", phrase_join(", ", chassis));
    add_kinds(&pairs, "Drives", &drives, result->inventory.count);
    add_kinds(&pairs, "Interfaces", &nics, result->inventory.count);
    page_pairs_draw(page, &pairs);
}

static void draw(struct page *page, const struct result *result)
{
    if (!result->inventory.count)
        return;
    bool detailed = page_is_document(page) || page->lead == &inventory_section;
    page_heading(page, "Inventory");
    inventory_draw_kinds(page, result, detailed);
    if (detailed)
        inventory_draw_tables(page, result);
}

static void add_metrics(struct metrics *metrics, const struct result *result)
{
    EACH(node, result->inventory) {
        metrics->labels = (struct labels){
            .part.host = node->host, .model = node->chassis.model, .serial = node->chassis.serial};
        metrics_add(metrics, "server_info", 1, "The chassis of a host.");
        EACH(drive, node->drives) {
            const struct inventory_disk *disk = &drive->only;
            metrics->labels = (struct labels){{.host = node->host, .path = drive->path},
                                              .model = disk->model,
                                              .serial = disk->serial,
                                              .firmware = disk->firmware,
                                              .bay = disk->bay};
            metrics_add(metrics, "drive_info", 1, "The drive under a path.");
            metrics_add(metrics, "drive_capacity_bytes", KNOWN(drive, capacity_bytes),
                        "The size of a drive.");
            metrics_add(metrics, "drive_temperature_celsius", KNOWN(disk, temperature_celsius),
                        "The temperature of a drive.");
        }
        EACH(nic, node->nics) {
            metrics->labels = (struct labels){.part = {node->host, .interface = nic->name}};
            metrics_add(metrics, "nic_speed_bytes_per_second", KNOWN(nic, speed_bytes_per_second),
                        "The link speed of an interface.");
            metrics_add(metrics, "nic_mtu_bytes", KNOWN(nic, mtu), "The MTU of an interface.");
        }
    }
}

const struct section inventory_section = {draw, add_metrics, "inventory", NULL};
