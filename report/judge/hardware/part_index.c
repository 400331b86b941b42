#include "report/judge/hardware/part_index.h"

#include <assert.h>

#define MOST_STACKED 4 /* bridge on VLAN on bond on adapter */

static struct part *add_part(struct part_index *index, const struct inventory_host *machine,
                             enum part_kind kind, const char *name, bool real)
{
    struct part *part = APPEND(index->parts);
    *part = (struct part){.kind = kind, .index = index, .host = machine->host, .name = name};
    part->machine = machine;
    part->real = real && !machine->virtual_machine;
    if (!part_sibling(part, kind, name))
        map_put(&index->by_name[kind], part->host, name, part);
    part->first = part_sibling(part, kind, name);
    return part;
}

static void add_disk(struct part_index *index, const struct inventory_host *machine,
                     const struct inventory_drive *drive, const struct inventory_disk *disk)
{
    if (!drive->path)
        return;
    bool real = disk->transport && !text_equal(disk->transport, "virtual") &&
                !text_equal(disk->transport, "virtio") && !text_equal(disk->transport, "loop");
    struct part *part = add_part(index, machine, PART_DISK, drive->path, real);
    part->drive = drive;
    part->disk = disk;
    part->links = disk->links;
}

/* Intel's X722 is inside the chipset, and reports x1 at 2.5 GT/s for a link that it does not have.
 */
static bool is_dummy(const struct bus_link *link)
{
    static const char *const ids[] = {"8086:37ce", "8086:37cf", "8086:37d0", "8086:37d1",
                                      "8086:37d2", "8086:37d3", "8086:0dda"};
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        if (text_equal(link->id, ids[i]))
            return true;
    return false;
}

void part_index_build(struct part_index *index, struct result *result)
{
    *index = (struct part_index){.result = result};
    EACH(machine, result->inventory) {
        add_part(index, machine, PART_HOST, NULL, true);
        EACH(drive, machine->drives) {
            EACH(disk, drive->disks)
                add_disk(index, machine, drive, disk);
            if (!drive->disks.count)
                add_disk(index, machine, drive, &drive->only);
        }
        EACH(nic, machine->nics) {
            if (!nic->name)
                continue;
            struct part *part = add_part(index, machine, PART_NIC, nic->name, nic->physical);
            part->nic = nic;
            EACH(link, nic->links)
                if (!is_dummy(link))
                    PUSH(part->links, link);
        }
    }
    for (enum network network = 0; network < NETWORK_COUNT; network++)
        EACH(node, result->networks[network].nodes)
            map_put(&index->net_nodes, node->host, network_names[network], node);
}

void part_index_free(struct part_index *index)
{
    for (int kind = 0; kind < PART_KINDS; kind++)
        map_free(&index->by_name[kind]);
    map_free(&index->net_nodes);
}

struct part *part_sibling(const struct part *part, enum part_kind kind, const char *name)
{
    return map_get(&part->index->by_name[kind], part->host, name);
}

const struct net_node *part_net_node(const struct part *part, enum network network)
{
    return map_get(&part->index->net_nodes, part->host, network_names[network]);
}

const struct part *part_tested_nic(const struct part *part, enum network network)
{
    const struct net_node *node = part_net_node(part, network);
    return node ? part_sibling(part, PART_NIC, node->interface) : NULL;
}

/* The lower interface that leads on to adapters. A bridge's others are containers' veths. */
static const struct part *next_down(const struct part *nic)
{
    EACH(name, nic->nic->lowers) {
        const struct part *lower = part_sibling(nic, PART_NIC, name);
        if (lower && lower->nic->ports.count)
            return lower;
    }
    return NULL;
}

bool part_nic_uses(const struct part *nic, const char *name)
{
    if (nic && texts_have(&nic->nic->ports, name))
        return true;
    for (int depth = 0; nic && depth < MOST_STACKED; depth++, nic = next_down(nic))
        if (text_equal(nic->name, name) || texts_have(&nic->nic->lowers, name))
            return true;
    return false;
}

struct part part_whole_drive(const struct part *disk)
{
    assert(disk->kind == PART_DISK);
    struct part whole = *disk;
    whole.disk = &disk->drive->only;
    return whole;
}

static void fill(const char **field, const char *value)
{
    if (!*field)
        *field = value;
}

void part_identify(const struct part *part, struct finding *finding)
{
    fill(&finding->chassis_serial, part->machine->chassis.serial);
    if (part->disk) {
        fill(&finding->model, part->disk->model);
        fill(&finding->serial, part->disk->serial);
        fill(&finding->bay, part->disk->bay);
    } else if (part->nic) {
        fill(&finding->pci_address, part->nic->controller.address);
        fill(&finding->slot, part->nic->controller.slot);
    }
}

struct finding *part_report(const struct part *part, enum finding_code code, const char *format,
                            ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *message = xvasprintf(format, args);
    va_end(args);
    struct finding *finding = finding_derive(&part->index->result->findings, code, part->host,
                                             part->disk ? part->name : NULL, "%s", message);
    if (!part->real)
        finding->severity = SEVERITY_INFO;
    if (part->nic)
        finding->interface = part->name;
    if (part->disk && part->drive->disks.count)
        finding->disk = part->disk->disk;
    part_identify(part, finding);
    return finding;
}

struct finding *part_add_cause(const struct part *part, struct finding *finding)
{
    PUSH(part->first->causes, finding->message);
    return finding;
}
