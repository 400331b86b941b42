/* Parts whose firmware or settings differ from those of most of their peers. */
#include <math.h>
#include <string.h>

#include "core/units.h"
#include "report/hardware/checks.h"

#define SAME_MEMORY_SHARE \
    0.03 /* firmware and the kernel keep back a little, and not always alike */

enum shown { AS_TEXT, AS_NUMBER, AS_BYTES, AS_MEMORY, AS_SPEED };
enum peers { OF_MODEL, OF_ADAPTER, OF_ROLE };

static const char same_firmware[] = "Bring them all to one version.";
static const char same_setting[] = "Set them all alike, or the slowest will set the pace.";
static const char same_parts[] = "Check it against the order, and look for a part that has failed "
                                 "or is switched off in the BIOS.";

static const struct setting {
    enum part_kind kind;
    enum peers peers;
    const char *within, *key, *name;
    enum shown shown;
    const char *code, *remedy;
} settings[] = {
    {PART_DISK, OF_MODEL, NULL, "firmware", "firmware", AS_TEXT, "firmware-differs", same_firmware},
    {PART_DISK, OF_MODEL, NULL, "scheduler", "scheduler", AS_TEXT, NULL, same_setting},
    {PART_DISK, OF_MODEL, NULL, "write_cache", "cache mode", AS_TEXT, NULL, same_setting},
    {PART_DISK, OF_MODEL, NULL, "logical_sector_bytes", "sector size", AS_BYTES, NULL,
     same_setting},
    {PART_DISK, OF_MODEL, NULL, "read_ahead_bytes", "read-ahead", AS_BYTES, NULL, same_setting},
    {PART_NIC, OF_ADAPTER, NULL, "firmware", "firmware", AS_TEXT, "firmware-differs",
     same_firmware},
    {PART_NIC, OF_ROLE, NULL, "mtu", "MTU", AS_NUMBER, "mtu-differs",
     "Use one MTU on every host and switch port of the network."},
    {PART_NIC, OF_ROLE, NULL, "speed_bytes_per_second", "link speed", AS_SPEED, NULL,
     "Check its cables, its optics and the speed set on its switch ports."},
    {PART_NIC, OF_ROLE, "bond", "mode", "bonding mode", AS_TEXT, NULL, same_setting},
    {PART_NIC, OF_ROLE, "bond", "hash_policy", "hash policy", AS_TEXT, NULL, same_setting},
    {PART_HOST, OF_MODEL, "chassis", "bios", "BIOS", AS_TEXT, "firmware-differs", same_firmware},
    {PART_HOST, OF_MODEL, NULL, "kernel", "kernel", AS_TEXT, NULL, same_firmware},
    {PART_HOST, OF_MODEL, "cpu", "governor", "CPU governor", AS_TEXT, NULL, same_setting},
    {PART_HOST, OF_MODEL, "cpu", "model", "CPU", AS_TEXT, NULL, same_parts},
    {PART_HOST, OF_MODEL, "cpu", "count", "CPU count", AS_NUMBER, NULL, same_parts},
    {PART_HOST, OF_MODEL, NULL, "memory_bytes", "memory", AS_MEMORY, NULL, same_parts},
};

/* The name of the group that the part is compared within, or NULL if it is in none. */
static char *group_of(const struct parts *parts, const struct setting *setting,
                      const struct part *part)
{
    if (part->kind != setting->kind)
        return NULL;
    if (part->kind == PART_HOST)
        return xstrdup(doc_str(doc_get(part->record, "chassis"), "model", ""));
    if (part->kind == PART_DISK) {
        const char *model = doc_str(part->record, "model", NULL);
        return model && !doc_bool(part->drive, "os_disk") ? xstrdup(model) : NULL;
    }
    if (setting->peers == OF_ADAPTER) {
        const char *id = doc_str(doc_get(part->record, "controller"), "id", NULL);
        return id ? xstrdup(id) : NULL;
    }
    /* Hosts may name their storage interface differently, so the tested ones go together. */
    if (part == parts_tested_nic(parts, part->host))
        return xstrdup("");
    return json_is_false(doc_get(part->record, "up")) ? NULL : xstrdup(part->name);
}

static const json_t *holder_of(const struct setting *setting, const struct part *part)
{
    return setting->within ? doc_get(part->record, setting->within) : part->record;
}

static char *value_of(const struct setting *setting, const struct part *part)
{
    const json_t *value = doc_get(holder_of(setting, part), setting->key);
    if (setting->shown == AS_TEXT)
        return json_is_string(value) ? xstrdup(json_string_value(value)) : NULL;
    if (!json_is_number(value))
        return NULL;
    double number = json_number_value(value);
    if (setting->shown == AS_NUMBER)
        return xasprintf("%.0f", number);
    return xstrdup(setting->shown == AS_SPEED ? units_bit_rate(number).text
                                              : units_binary(number).text);
}

/* A group is {values: {value: count}, total, usual, usual_count, usual_number}. */
static void tally(json_t *group, const char *value, double number)
{
    json_t *values = doc_object(group, "values");
    int64_t count = doc_int(values, value, 0) + 1, best = doc_int(group, "usual_count", 0);
    doc_set_int(values, value, count);
    doc_set_int(group, "total", doc_int(group, "total", 0) + 1);
    /* Of equally common values the greatest is the usual one, whatever order the hosts come in. */
    if (count > best || (count == best && strverscmp(value, doc_str(group, "usual", "")) > 0)) {
        doc_set_str(group, "usual", value);
        doc_set_int(group, "usual_count", count);
        doc_set_real(group, "usual_number", number);
    }
}

/* The network test names an MTU that differs on the network it ran on. */
static bool test_found_mtu(const struct parts *parts, const struct part *part)
{
    DOC_EACH(finding, doc_get(parts->doc, "findings"))
        if (text_equal(doc_str(finding, "code", NULL), "mtu") && doc_get(finding, "interface") &&
            (text_equal(doc_str(finding, "host", NULL), part->host) ||
             text_equal(doc_str(finding, "peer", NULL), part->host)))
            return true;
    return false;
}

static void compare(struct parts *parts, const struct setting *setting, const struct part *part,
                    const json_t *group, const char *value)
{
    const char *usual = doc_str(group, "usual", value);
    double number = doc_real(holder_of(setting, part), setting->key, 0);
    double usual_number = doc_real(group, "usual_number", 0);
    if (text_equal(value, usual) ||
        (setting->shown == AS_MEMORY &&
         fabs(number - usual_number) < usual_number * SAME_MEMORY_SHARE))
        return;
    if (text_equal(setting->key, "mtu") && test_found_mtu(parts, part))
        return;
    const char *peers = part->kind == PART_HOST        ? "hosts"
                        : part->kind == PART_DISK      ? "drives of its model"
                        : setting->peers == OF_ADAPTER ? "ports of its model"
                                                       : "like interfaces";
    long long count = doc_int(group, "usual_count", 0), total = doc_int(group, "total", 0);
    parts_blame(parts, part,
                parts_report(parts, part, SEVERITY_WARN,
                             setting->code ? setting->code : "setting-differs", setting->remedy,
                             "its %s is %s, while %lld of the %lld %s %s %s", setting->name, value,
                             count, total, peers, count == 1 ? "has" : "have", usual));
}

static void check_setting(struct parts *parts, const struct setting *setting)
{
    json_t *groups = json_object();
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < parts->count; i++) {
            const struct part *part = &parts->items[i];
            AUTO_FREE char *name = group_of(parts, setting, part);
            AUTO_FREE char *value = name ? value_of(setting, part) : NULL;
            if (value && pass == 0)
                tally(doc_object(groups, name), value,
                      doc_real(holder_of(setting, part), setting->key, 0));
            else if (value)
                compare(parts, setting, part, doc_get(groups, name), value);
        }
    }
    json_decref(groups);
}

void hardware_check_alike(struct parts *parts)
{
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        check_setting(parts, &settings[i]);
}
