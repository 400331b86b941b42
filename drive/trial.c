#include "drive/trial.h"

#include <stdlib.h>

/* What a filesystem may move on our behalf: its journal, and a record of each block we wrote. */
#define METADATA_BYTES (UINT64_C(1) << 20)
#define METADATA_BYTES_PER_BLOCK 8192
#define FILESYSTEM_BLOCK_BYTES 4096

struct reading {
    bool counted;
    struct blockdev_counters own, around;
};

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
static struct reading take_reading(const struct volume *volume)
{
    const struct blockdev *device = &volume->device;
    struct reading reading = {0};
    reading.counted = blockdev_counters(device, &reading.own);
    bool plain = device->layers.count == 1 && strlist_has(&device->layers, "partition");
    if (!plain || !blockdev_disk_counters(device, &reading.around))
        reading.around = reading.own;
    return reading;
}

static uint64_t beyond(uint64_t value, uint64_t base)
{
    return value > base ? value - base : 0;
}

/* A write that ends inside a filesystem block may be padded with zeros, on every lap. */
static uint64_t metadata_allowance(const struct trial *trial, size_t index)
{
    uint64_t blocks = written_blocks(trial->members[index]->volume);
    uint64_t moved = trial->results[index].all_operations;
    bool padded = trial->plan.write && trial->plan.settings.block_bytes % FILESYSTEM_BLOCK_BYTES;
    return METADATA_BYTES + (padded && moved > blocks ? moved : blocks) * METADATA_BYTES_PER_BLOCK;
}

static struct tally compare(const struct trial *trial, size_t index, const struct reading *before)
{
    const struct volume *volume = trial->members[index]->volume;
    struct reading after = take_reading(volume);
    struct tally tally = {.counted = before->counted && after.counted};
    bool write = trial->plan.write;
    uint64_t ours = 0, metadata = 0;
    for (size_t i = 0; i < trial->count; i++) {
        const struct volume *other = trial->members[i]->volume;
        uint64_t bytes = trial->results[i].all_operations * trial->plan.settings.block_bytes;
        if (text_equal(other->device.device, volume->device.device))
            tally.expected_bytes += bytes;
        if (!blockdev_shared_disk(&other->device, &volume->device))
            continue;
        ours += bytes;
        if (other->kind == VOLUME_FILES)
            metadata += metadata_allowance(trial, i);
    }
    tally.device_bytes = write ? beyond(after.own.write_bytes, before->own.write_bytes)
                               : beyond(after.own.read_bytes, before->own.read_bytes);
    if (!strlist_has(&volume->device.layers, "btrfs-multi"))
        tally.other_bytes = beyond(after.around.write_bytes,
                                   before->around.write_bytes + metadata + (write ? ours : 0)) +
                            beyond(after.around.read_bytes,
                                   before->around.read_bytes + METADATA_BYTES + (write ? 0 : ours));
    return tally;
}

struct trial trial_run(struct session *session, const struct load_plan *plan, struct agent *agent)
{
    size_t most = session->count + 1;
    struct trial trial = {.plan = *plan,
                          .members = xcalloc(most, sizeof(struct member *)),
                          .results = xcalloc(most, sizeof *trial.results),
                          .tallies = xcalloc(most, sizeof *trial.tallies)};
    AUTO_FREE struct volume **volumes = xcalloc(most, sizeof(struct volume *));
    AUTO_FREE struct reading *before = xcalloc(most, sizeof *before);
    for (size_t i = 0; i < session->count; i++) {
        struct member *member = &session->members[i];
        if (!takes_part(member, plan->write))
            continue;
        before[trial.count] = take_reading(member->volume);
        volumes[trial.count] = member->volume;
        trial.members[trial.count++] = member;
    }
    if (trial.count)
        trial.cost = load_run(plan, volumes, trial.count, agent, trial.results);
    for (size_t i = 0; i < trial.count; i++) {
        trial.tallies[i] = compare(&trial, i, &before[i]);
        trial.members[i]->failed = trial.results[i].fault != LOAD_FINE;
        trial.members[i]->stuck = trial.results[i].left_behind;
    }
    return trial;
}

uint64_t trial_working_set(const struct trial *trial, size_t index)
{
    uint64_t blocks = written_blocks(trial->members[index]->volume);
    uint64_t moved = trial->results[index].all_operations;
    return (moved < blocks ? moved : blocks) * trial->plan.settings.block_bytes;
}

void trial_free(struct trial *trial)
{
    free(trial->members);
    free(trial->results);
    free(trial->tallies);
    *trial = (struct trial){0};
}
