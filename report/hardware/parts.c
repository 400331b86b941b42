#include "report/hardware/parts.h"

#include <stdlib.h>

#define MOST_STACKED 4 /* bridge on VLAN on bond on adapter */

char *parts_key(enum part_kind kind, const char *host, const char *name)
{
    return xasprintf("%d\n%s\n%s", (int)kind, host ? host : "", name ? name : "");
}

static bool is_real(const struct part *part)
{
    if (doc_bool(part->machine, "virtual_machine"))
        return false;
    if (part->kind == PART_NIC)
        return doc_bool(part->record, "physical");
    const char *transport = doc_str(part->record, "transport", "virtual");
    return part->kind == PART_HOST ||
           !(text_equal(transport, "virtual") || text_equal(transport, "virtio") ||
             text_equal(transport, "loop"));
}

static void add(struct parts *parts, struct part part)
{
    if (!json_is_object(part.record) || (part.kind != PART_HOST && !part.name))
        return;
    if ((parts->count & (parts->count - 1)) == 0)
        parts->items =
            xreallocarray(parts->items, parts->count ? parts->count * 2 : 1, sizeof part);
    part.real = is_real(&part);
    AUTO_FREE char *key = parts_key(part.kind, part.host, part.name);
    if (!doc_get(parts->places, key))
        doc_set_uint(parts->places, key, parts->count);
    parts->items[parts->count++] = part;
}

static void add_machine(struct parts *parts, const json_t *machine)
{
    const char *host = doc_str(machine, "host", "");
    add(parts, (struct part){PART_HOST, machine, NULL, machine, host, NULL, false});
    DOC_EACH(drive, doc_get(machine, "drives")) {
        const char *path = doc_str(drive, "path", NULL);
        DOC_EACH(disk, doc_get(drive, "disks"))
            add(parts, (struct part){PART_DISK, machine, drive, disk, host, path, false});
        if (!json_array_size(doc_get(drive, "disks")))
            add(parts, (struct part){PART_DISK, machine, drive, drive, host, path, false});
    }
    DOC_EACH(nic, doc_get(machine, "nics"))
        add(parts,
            (struct part){PART_NIC, machine, NULL, nic, host, doc_str(nic, "name", NULL), false});
}

void parts_gather(json_t *doc, struct parts *parts)
{
    *parts = (struct parts){
        .doc = doc, .places = json_object(), .causes = json_object(), .tested = json_object()};
    DOC_EACH(machine, doc_get(doc, "inventory"))
        add_machine(parts, machine);
    DOC_EACH(node, doc_get(doc_get(doc, "net"), "nodes"))
        json_object_set(parts->tested, doc_str(node, "host", ""), node);
}

void parts_free(struct parts *parts)
{
    free(parts->items);
    json_decref(parts->places);
    json_decref(parts->causes);
    json_decref(parts->tested);
}

const struct part *parts_find(const struct parts *parts, enum part_kind kind, const char *host,
                              const char *name)
{
    AUTO_FREE char *key = parts_key(kind, host, name);
    uint64_t place = doc_uint(parts->places, key, UINT64_MAX);
    return place < parts->count ? &parts->items[place] : NULL;
}

const struct part *parts_tested_nic(const struct parts *parts, const char *host)
{
    const char *name = doc_str(doc_get(parts->tested, host), "interface", NULL);
    return name ? parts_find(parts, PART_NIC, host, name) : NULL;
}

static bool lists(const json_t *names, const char *name)
{
    DOC_EACH(item, names)
        if (text_equal(json_string_value(item), name))
            return true;
    return false;
}

/* The lower interface that leads on to adapters. A bridge's others are containers' veths. */
static const struct part *next_down(const struct parts *parts, const struct part *nic)
{
    DOC_EACH(name, doc_get(nic->record, "lowers")) {
        const struct part *lower = parts_find(parts, PART_NIC, nic->host, json_string_value(name));
        if (lower && doc_get(lower->record, "ports"))
            return lower;
    }
    return NULL;
}

bool parts_nic_uses(const struct parts *parts, const struct part *nic, const char *name)
{
    if (nic && lists(doc_get(nic->record, "ports"), name))
        return true;
    for (int depth = 0; nic && depth < MOST_STACKED; depth++, nic = next_down(parts, nic))
        if (text_equal(nic->name, name) || lists(doc_get(nic->record, "lowers"), name))
            return true;
    return false;
}

struct part part_for_certain(const struct part *part)
{
    struct part certain = *part;
    certain.real = true;
    return certain;
}

bool part_leads_drive(const struct part *part)
{
    return part->kind == PART_DISK &&
           (part->record == part->drive ||
            part->record == json_array_get(doc_get(part->drive, "disks"), 0));
}

static void fill(json_t *finding, const char *key, const json_t *record, const char *from)
{
    if (!doc_get(finding, key))
        doc_set_str(finding, key, doc_str(record, from, NULL));
}

void part_identify(const struct part *part, const json_t *record, json_t *finding)
{
    fill(finding, "chassis_serial", doc_get(part->machine, "chassis"), "serial");
    if (part->kind == PART_DISK) {
        fill(finding, "model", record, "model");
        fill(finding, "serial", record, "serial");
        fill(finding, "bay", record, "bay");
    } else if (part->kind == PART_NIC) {
        fill(finding, "pci_address", doc_get(record, "controller"), "address");
        fill(finding, "slot", doc_get(record, "controller"), "slot");
    }
}

json_t *parts_report(struct parts *parts, const struct part *part, enum severity severity,
                     const char *code, const char *remedy, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *message = xvasprintf(format, args);
    va_end(args);
    json_t *finding =
        doc_add_finding(parts->doc, part->real ? severity : SEVERITY_INFO, code, part->host,
                        part->kind == PART_DISK ? part->name : NULL, "%s", message);
    if (part->kind == PART_NIC)
        doc_set_str(finding, "interface", part->name);
    doc_set_str(finding, "remedy", remedy);
    doc_set_bool(finding, "derived", true);
    part_identify(part, part->record, finding);
    if (part->kind == PART_DISK && part->record != part->drive)
        doc_set_str(finding, "disk", doc_str(part->record, "disk", NULL));
    return finding;
}

void parts_add_cause(struct parts *parts, const struct part *part, const char *sentence)
{
    AUTO_FREE char *key = parts_key(part->kind, part->host, part->name);
    json_array_append_new(doc_array(parts->causes, key), doc_string(sentence));
}

json_t *parts_blame(struct parts *parts, const struct part *part, json_t *finding)
{
    parts_add_cause(parts, part, doc_str(finding, "message", ""));
    return finding;
}
