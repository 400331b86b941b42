/* Configuration drift: firmware and settings that differ from those of most like parts. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/units.h"
#include "report/judge/hardware/checks.h"

/* Firmware and the kernel keep back a little memory, and not always alike. */
#define SAME_MEMORY_SHARE 0.03

#define HOST(field) PART_HOST, offsetof(struct inventory_host, field)
#define DISK(field) PART_DISK, offsetof(struct inventory_disk, field)
#define NIC(field) PART_NIC, offsetof(struct inventory_nic, field)

/* A field is text, a count (the next two) or a number (the last two). */
enum shown { AS_TEXT, AS_COUNT, AS_BYTES, AS_MEMORY, AS_SPEED };

static const char same_parts[] = "Check it against the order, and look for a part that has failed "
                                 "or is switched off in the BIOS.";

static const struct setting {
    enum part_kind kind;
    size_t offset;
    const char *name;
    enum shown shown;
    enum finding_code code;
    const char *remedy; /* if not the catalogue's */
    size_t mark_offset; /* of the field's `has_`, where zero is a setting too */
} settings[] = {
    {DISK(firmware), "firmware", .code = FINDING_FIRMWARE_DIFFERS},
    {DISK(scheduler), "scheduler", .code = FINDING_SETTING_DIFFERS},
    {DISK(write_cache), "cache mode", .code = FINDING_SETTING_DIFFERS},
    {DISK(logical_sector_bytes), "sector size", AS_BYTES, .code = FINDING_SETTING_DIFFERS},
    {DISK(read_ahead_bytes), "read-ahead", AS_BYTES, .code = FINDING_SETTING_DIFFERS,
     .mark_offset = offsetof(struct inventory_disk, has.read_ahead_bytes)},
    {NIC(firmware), "firmware", .code = FINDING_FIRMWARE_DIFFERS},
    {NIC(mtu), "MTU", AS_COUNT, .code = FINDING_MTU_DIFFERS},
    {NIC(speed_bytes_per_second), "link speed", AS_SPEED, .code = FINDING_SETTING_DIFFERS,
     "Check its cables, its optics and the speed set on its switch ports."},
    {NIC(bond.mode), "bonding mode", .code = FINDING_SETTING_DIFFERS},
    {NIC(bond.hash_policy), "hash policy", .code = FINDING_SETTING_DIFFERS},
    {HOST(chassis.bios), "BIOS", .code = FINDING_FIRMWARE_DIFFERS},
    {HOST(kernel), "kernel", .code = FINDING_SETTING_DIFFERS, "Bring them all to one version."},
    {HOST(cpu.governor), "CPU governor", .code = FINDING_SETTING_DIFFERS},
    {HOST(cpu.model), "CPU", .code = FINDING_SETTING_DIFFERS, same_parts},
    {HOST(cpu.count), "CPU count", AS_COUNT, .code = FINDING_SETTING_DIFFERS, same_parts},
    {HOST(memory_bytes), "memory", AS_MEMORY, .code = FINDING_SETTING_DIFFERS, same_parts},
};

/* One part's setting. */
struct reading {
    const char *group; /* what it shares with the parts that it should match, or NULL */
    const char *peers; /* what to call those */
    char *text;        /* NULL when unknown */
    double number;
};

struct group {
    size_t total, usual_count;
    const struct reading *usual;
};

static struct reading read_setting(const struct setting *setting, const struct part *part)
{
    const char *model = part->machine->chassis.model;
    struct reading reading = {.group = model ? model : "", .peers = "hosts"};
    const char *record = (const char *)part->machine;
    if (part->disk) {
        record = (const char *)part->disk;
        reading.group = part->drive->os_disk ? NULL : part->disk->model;
        reading.peers = "drives of its model";
    } else if (part->nic && setting->code == FINDING_FIRMWARE_DIFFERS) {
        record = (const char *)part->nic;
        reading.group = part->nic->controller.id;
        reading.peers = "ports of its model";
    } else if (part->nic) {
        record = (const char *)part->nic;
        reading.group = IS_FALSE(part->nic, up) ? NULL : part->name;
        reading.peers = "like interfaces";
        /* Hosts may name their storage interface differently, so the tested ones go together. */
        if (part == part_tested_nic(part, NETWORK_DATA))
            reading.group = "";
        else if (part == part_tested_nic(part, NETWORK_CLIENT))
            reading.group = "/"; /* which no interface has in its name */
    }
    const void *field = record + setting->offset;
    if (!reading.group)
        return reading;
    if (setting->shown == AS_TEXT) {
        const char *text = *(const char *const *)field;
        /* mlx5 follows the version with the board's id: "22.39.1002 (MT_0000000359)". */
        const char *board = text && part->nic ? strstr(text, " (") : NULL;
        if (text)
            reading.text = xstrndup(text, board ? (size_t)(board - text) : strlen(text));
        return reading;
    }
    bool count = setting->shown == AS_COUNT || setting->shown == AS_BYTES;
    reading.number = count ? (double)*(const uint64_t *)field : *(const double *)field;
    if (reading.number <= 0 && !(setting->mark_offset && record[setting->mark_offset]))
        return reading;
    if (setting->shown == AS_COUNT)
        reading.text = xasprintf("%.0f", reading.number);
    else if (setting->shown == AS_SPEED)
        reading.text = xstrdup(units_bit_rate(reading.number).text);
    else
        reading.text = xstrdup(units_binary(reading.number).text);
    return reading;
}

/* The zeroed thing under these names, which is made on first use. */
static void *entry_of(struct map *map, const char *name, const char *second_name, size_t bytes)
{
    if (!map_get(map, name, second_name))
        map_put(map, name, second_name, arena_alloc(bytes));
    return map_get(map, name, second_name);
}

static void tally(struct map *groups, struct map *counts, const struct reading *reading)
{
    struct group *group = entry_of(groups, reading->group, NULL, sizeof *group);
    size_t *count = entry_of(counts, reading->group, reading->text, sizeof *count);
    group->total++;
    ++*count;
    /* Of equally common values the greatest is the usual one, whatever order the hosts come in. */
    if (!group->usual || *count > group->usual_count ||
        (*count == group->usual_count && strverscmp(reading->text, group->usual->text) > 0)) {
        group->usual = reading;
        group->usual_count = *count;
    }
}

/* The network test names an MTU that differs on the network it ran on. */
static bool test_found_mtu(const struct part *part)
{
    EACH(finding, part->index->result->findings)
        if (finding_is(finding, FINDING_MTU) && finding->interface &&
            (text_equal(finding->host, part->host) || text_equal(finding->peer, part->host)))
            return true;
    return false;
}

static void compare(const struct setting *setting, const struct part *part,
                    const struct reading *own, const struct group *group)
{
    const struct reading *usual = group->usual;
    if (text_equal(own->text, usual->text) ||
        (setting->shown == AS_MEMORY &&
         fabs(own->number - usual->number) < usual->number * SAME_MEMORY_SHARE) ||
        (setting->code == FINDING_MTU_DIFFERS && test_found_mtu(part)))
        return;
    struct finding *finding =
        part_blame(part, setting->code, "its %s is %s, while %zu of the %zu %s %s %s",
                   setting->name, own->text, group->usual_count, group->total, own->peers,
                   group->usual_count == 1 ? "has" : "have", usual->text);
    if (setting->remedy)
        finding->remedy = setting->remedy;
}

static void check_setting(const struct part_index *index, const struct setting *setting)
{
    AUTO_MAP struct map groups = {0};
    AUTO_MAP struct map counts = {0};
    AUTO_FREE struct reading *readings = xcalloc(index->parts.count + 1, sizeof *readings);
    EACH(part, index->parts) {
        if (part->kind == setting->kind)
            readings[part_index] = read_setting(setting, part);
        if (readings[part_index].text)
            tally(&groups, &counts, &readings[part_index]);
    }
    EACH(part, index->parts) {
        const struct reading *own = &readings[part_index];
        if (own->text)
            compare(setting, part, own, map_get(&groups, own->group, NULL));
    }
    for (size_t i = 0; i < index->parts.count; i++)
        free(readings[i].text);
}

void hardware_check_drift(struct part_index *index)
{
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        check_setting(index, &settings[i]);
}
