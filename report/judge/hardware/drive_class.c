/* Drives that are far below any healthy one of their kind, however they compare with their peers.
 */
#include <math.h>

#include "core/units.h"
#include "report/judge/hardware/bus_link.h"
#include "report/judge/hardware/checks.h"

/* With smaller blocks and one at a time, a drive's latency sets the rate. */
#define LEAST_BLOCK_BYTES (1 << 20)
/* Controllers fall short of their links, but not by half. */
#define CROWDED_LINK_SHARE 0.5

/* docs/inventory.md has the source of each floor. */
static const struct drive_class {
    const char *name;
    double floor[IO_COUNT];
} hard_disk = {"hard disk", {[IO_WRITE] = 50e6, [IO_READ] = 50e6}},
  scsi_ssd = {"SATA or SAS SSD", {[IO_WRITE] = 70e6, [IO_READ] = 200e6}},
  nvme_ssd = {"NVMe drive", {[IO_WRITE] = 200e6, [IO_READ] = 400e6}};

/* NULL for anything but one physical data drive, attached to this host. */
static const struct drive_class *class_of(const struct part *part)
{
    const struct inventory_disk *disk = part->disk;
    if (!disk || !part->real || part->drive->disks.count || part->drive->os_disk ||
        disk->hardware_raid)
        return NULL;
    bool nvme = text_equal(disk->transport, "nvme");
    /* Without a PCI controller, `scsi` is a guest's or an emulator's. */
    bool scsi = text_equal(disk->transport, "sata") || text_equal(disk->transport, "sas") ||
                (text_equal(disk->transport, "scsi") && disk->controller.address);
    if (!nvme && !scsi)
        return NULL;
    if (disk->rotational)
        return &hard_disk;
    return nvme ? &nvme_ssd : &scsi_ssd;
}

/* The best that a drive did in one direction. */
struct best {
    double any;   /* under any load */
    bool alone;   /* it had a fair load with the controller to itself */
    double crowd; /* if it had one beside the others: the node's total */
};

static bool is_fair(const struct drive_method *method, const struct figure *figure)
{
    return figure_rate(figure) > 0 && !figure->cpu_bound_host &&
           method->block_size >= LEAST_BLOCK_BYTES && !text_equal(method->pattern, "random");
}

static struct best *note_rate(struct map *bests, const char *host, const char *path,
                              const struct figure *figure)
{
    struct best *best = map_get(bests, host, path);
    if (!best)
        map_put(bests, host, path, best = ARENA_NEW(struct best));
    best->any = fmax(best->any, fmax(figure_mean(figure), figure->burst_bytes_per_second));
    best->any = fmax(best->any, figure->high_bytes_per_second);
    return best;
}

static struct map gather(const struct result *result, enum io io)
{
    struct map bests = {0};
    EACH(record, result->drive)
        note_rate(&bests, record->host, record->path, &record->io[io])->alone |=
            is_fair(&record->method, &record->io[io]);
    EACH(node, result->jbod) {
        EACH(drive, node->drives) {
            struct best *best = note_rate(&bests, node->host, drive->path, &drive->alone.io[io]);
            best->alone |= is_fair(&node->method, &drive->alone.io[io]);
            note_rate(&bests, node->host, drive->path, &drive->io[io]);
            if (!is_fair(&node->method, &drive->io[io]))
                continue;
            best->alone |= node->drives.count == 1;
            best->crowd = figure_mean(&node->io[io]);
        }
    }
    return bests;
}

/* Whether the links that the drive shares are known, and had room to spare at the node's total. */
static bool had_room(const struct part *part, double total)
{
    bool known = text_equal(part->disk->transport, "nvme");
    EACH(link, part->links) {
        if (!link->shared || link_rate(link) <= 0)
            continue;
        if (total >= link_rate(link) * CROWDED_LINK_SHARE)
            return false;
        known = true;
    }
    return known && total > 0;
}

/* The drives, and under no path the hosts, whose figures something else has held down. */
static struct map find_excused(const struct result *result)
{
    struct map excused = {0};
    EACH(finding, result->findings) {
        bool of_network = finding->peer || finding->direction || text_equal(finding->probe, "net");
        if ((finding_is(finding, FINDING_CPU_BOUND) && !of_network) ||
            (finding_is(finding, FINDING_UNSTEADY) && finding->path) ||
            finding_is(finding, FINDING_OTHER_IO) || finding_is(finding, FINDING_SHARED_DEVICE))
            map_add(&excused, finding->host, finding->path);
        if (finding_is(finding, FINDING_SHARED_DEVICE) && finding->other_path)
            map_add(&excused, finding->host, finding->other_path);
    }
    return excused;
}

void hardware_check_class(struct part_index *index)
{
    AUTO_MAP struct map excused = find_excused(index->result);
    for (enum io io = 0; io < IO_COUNT; io++) {
        AUTO_MAP struct map bests = gather(index->result, io);
        EACH(part, index->parts) {
            const struct drive_class *class = class_of(part);
            const struct best *best = map_get(&bests, part->host, part->name);
            if (!class || !best || best->any >= class->floor[io] ||
                !(best->alone || had_room(part, best->crowd)) ||
                map_get(&excused, part->host, NULL) || map_get(&excused, part->host, part->name))
                continue;
            struct finding *finding =
                part_report(part, FINDING_BELOW_CLASS, "it %ss under %s, far below a healthy %s",
                            io_keys[io], units_rate(class->floor[io]).text, class->name);
            finding_add_evidence(finding, "at best it reached %s", units_rate(best->any).text);
        }
    }
}
