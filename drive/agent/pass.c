#include "drive/agent/pass.h"

#include <stdlib.h>

#include "host/placement.h"
#include "measure/busy.h"

/* What a filesystem may move on our behalf: its journal, and a record of each block we wrote. */
#define METADATA_BYTES (UINT64_C(1) << 20)
#define METADATA_BYTES_PER_BLOCK 8192
#define FILESYSTEM_BLOCK_BYTES 4096
/* Less than this moves a figure no more than it moves from run to run. */
#define OTHER_IO_SHARE 0.05
/* In a shorter load, starting the threads is much of the CPU time. */
#define CPU_LEAST_SECONDS 0.2

static uint64_t written_blocks(const struct volume *volume)
{
    uint64_t blocks = 0;
    for (size_t i = 0; i < volume->extent_count; i++)
        blocks += extent_written(&volume->extents[i]);
    return blocks;
}

static bool takes_part(const struct member *member, bool write)
{
    const struct volume *volume = member->volume;
    if (member->failed)
        return false;
    return write ? volume->kind != VOLUME_EXISTING && volume->writable_blocks
                 : written_blocks(volume) > 0;
}

/* A disk's other partitions compete with ours. Under RAID, our own parity would look like that. */
static struct counter_reading take_reading(const struct volume *volume)
{
    const struct blockdev *device = &volume->device;
    struct counter_reading reading = {0};
    reading.counted = blockdev_counters(device, &reading.own);
    bool plain = device->layers.count == 1 && texts_have(&device->layers, "partition");
    if (!plain || !blockdev_disk_counters(device, &reading.around))
        reading.around = reading.own;
    return reading;
}

static uint64_t beyond(uint64_t value, uint64_t base)
{
    return value > base ? value - base : 0;
}

/* A write that ends inside a filesystem block may be padded with zeros, on every lap. */
static uint64_t metadata_allowance(const struct load_plan *plan, const struct pass_drive *drive)
{
    uint64_t blocks = written_blocks(drive->volume);
    bool padded = plan->write && plan->settings.block_bytes % FILESYSTEM_BLOCK_BYTES;
    if (padded && drive->result->all_operations > blocks)
        blocks = drive->result->all_operations;
    return METADATA_BYTES + blocks * METADATA_BYTES_PER_BLOCK;
}

static void compare_with_counters(const struct pass *pass, struct pass_drive *drive)
{
    const struct blockdev *device = &drive->volume->device;
    const struct counter_reading before = drive->before, after = take_reading(drive->volume);
    enum io io = pass->plan.write ? IO_WRITE : IO_READ;
    uint64_t ours[IO_COUNT] = {[IO_READ] = METADATA_BYTES};
    EACH(other, pass->drives) {
        if (text_equal(other->volume->device.device, device->device))
            drive->expected_bytes += other->total_bytes;
        if (!blockdev_shared_disk(&other->volume->device, device))
            continue;
        ours[io] += other->total_bytes;
        if (other->volume->kind == VOLUME_FILES)
            ours[IO_WRITE] += metadata_allowance(&pass->plan, other);
    }
    drive->counted = before.counted && after.counted;
    drive->device_bytes = io == IO_WRITE ? beyond(after.own.write_bytes, before.own.write_bytes)
                                         : beyond(after.own.read_bytes, before.own.read_bytes);
    /* There, our own second copies would look like someone else's I/O. */
    if (!texts_have(&device->layers, "btrfs-multi"))
        drive->other_bytes =
            beyond(after.around.write_bytes, before.around.write_bytes + ours[IO_WRITE]) +
            beyond(after.around.read_bytes, before.around.read_bytes + ours[IO_READ]);
    drive->contended =
        drive->counted && (double)drive->other_bytes > OTHER_IO_SHARE * (double)drive->total_bytes;
}

static void rule_out_cpu(struct pass *pass)
{
    const struct load_cost *cost = &pass->cost;
    /* Polling uses all the CPU it is given, whatever the drive does. */
    if (pass->plan.settings.poll || cost->seconds < CPU_LEAST_SECONDS)
        return;
    pass->used_all_cores =
        busy_is_cpu_bound(cost->cpu_seconds / (placement_core_count() * cost->seconds));
    EACH(drive, pass->drives) {
        const struct load_result *result = drive->result;
        drive->cpu_bound =
            !result->fault && busy_is_held_back(result->busiest_share, result->waiting_share,
                                                cost->throttled || pass->used_all_cores);
    }
}

struct pass pass_run(struct drive_set *set, const struct load_plan *plan, struct agent *agent)
{
    struct pass pass = {.set = set, .plan = *plan};
    struct LIST_OF(struct volume) volumes = {0};
    pass.results = xcalloc(set->members.count + 1, sizeof *pass.results);
    EACH(member, set->members) {
        if (!takes_part(member, plan->write))
            continue;
        struct pass_drive *drive = APPEND(pass.drives);
        drive->member = member;
        drive->record = member->record;
        drive->result = &pass.results[volumes.count];
        drive->volume = PUSH(volumes, member->volume);
        drive->before = take_reading(member->volume);
    }
    if (volumes.count)
        pass.cost = load_run(plan, volumes.items, volumes.count, agent, pass.results);
    EACH(drive, pass.drives) {
        drive->member->failed = drive->result->fault != LOAD_FINE;
        drive->member->stuck = drive->result->left_behind;
        drive->total_bytes = drive->result->all_operations * plan->settings.block_bytes;
        drive->working_set_bytes = written_blocks(drive->volume) * plan->settings.block_bytes;
        if (drive->working_set_bytes > drive->total_bytes)
            drive->working_set_bytes = drive->total_bytes;
    }
    EACH(drive, pass.drives)
        compare_with_counters(&pass, drive);
    rule_out_cpu(&pass);
    return pass;
}

void pass_free(struct pass *pass)
{
    free(pass->results);
}
