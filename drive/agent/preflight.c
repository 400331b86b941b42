#include "drive/agent/preflight.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

#include "core/clock.h"
#include "core/units.h"

/* The name of what both are on, or NULL. */
static const char *common_ground(const struct volume *a, const struct volume *b)
{
    const char *drive = blockdev_shared_drive(&a->device, &b->device);
    if (drive)
        return drive;
    if (a->identity != b->identity)
        return NULL;
    return a->device.mount_point ? a->device.mount_point : a->path;
}

/* The first volume before `member` that is on the same device, or NULL. */
static const struct volume *earlier_sharer(const struct drive_set *set, const struct member *member,
                                           bool raw_only)
{
    EACH(other, set->members) {
        if (other == member)
            break;
        if (other->failed || (raw_only && other->volume->kind != VOLUME_RAW))
            continue;
        if (common_ground(other->volume, member->volume))
            return other->volume;
    }
    return NULL;
}

void preflight_locate(const struct drive_set *set, struct finding_list *findings)
{
    bool some_elsewhere = false;
    EACH(member, set->members)
        some_elsewhere |= !member->failed && !member->volume->device.holds_root;
    EACH(member, set->members) {
        if (member->failed)
            continue;
        const struct volume *volume = member->volume, *other = earlier_sharer(set, member, false);
        if (other)
            finding_add(findings, FINDING_SHARED_DEVICE, NULL, volume->path,
                        "is on the same device (%s) as %s, so the two are not separate drives",
                        common_ground(volume, other), other->path)
                ->other_path = arena_text(other->path);
        if (!volume->device.holds_root)
            continue;
        struct finding *finding = finding_add(
            findings, FINDING_OS_DISK, NULL, volume->path,
            "is on the operating system's disk (%s)%s", volume->device.device,
            some_elsewhere ? ", and other paths are not, so its drive is probably not mounted"
                           : "");
        if (some_elsewhere)
            finding->severity = SEVERITY_FAIL;
    }
}

/* Two names for one device that is to be overwritten. */
static int refuse_overlap(const struct drive_set *set, struct error *err)
{
    EACH(member, set->members) {
        const struct volume *volume = member->volume, *other = earlier_sharer(set, member, true);
        if (volume->kind == VOLUME_RAW && other)
            return error_set(err, EINVAL,
                             "%s and %s are on the same device (%s); name each drive once",
                             other->path, volume->path, common_ground(other, volume));
    }
    return 0;
}

static int refuse_failed(const struct drive_set *set, struct error *err)
{
    EACH(member, set->members)
        if (member->failed)
            return error_set(err, member->error.errnum, "%s", member->error.text);
    return 0;
}

struct activity {
    bool known;
    struct blockdev_counters counters;
};

static struct activity activity_of(const struct volume *volume)
{
    struct activity activity;
    activity.known = blockdev_disk_counters(&volume->device, &activity.counters);
    return activity;
}

static uint64_t bytes_of(const struct activity *activity)
{
    return activity->counters.read_bytes + activity->counters.write_bytes;
}

static void watch_activity(const struct drive_set *set, double seconds, struct agent *agent,
                           struct plan_item_list *items)
{
    assert(items->count == set->members.count);
    AUTO_FREE struct activity *at_start = xcalloc(items->count + 1, sizeof *at_start);
    uint64_t start_ns = clock_now_ns();
    EACH(member, set->members)
        at_start[member_index] = activity_of(member->volume);
    while (clock_now_ns() - start_ns < clock_ns(seconds) && !agent_stopping(agent))
        clock_sleep_until(clock_now_ns() + 50 * NS_PER_MS);
    double elapsed = clock_seconds(clock_now_ns() - start_ns);
    EACH(member, set->members) {
        struct activity before = at_start[member_index], after = activity_of(member->volume);
        if (!before.known || !after.known || bytes_of(&after) < bytes_of(&before))
            continue;
        struct plan_item *item = items->items[member_index];
        SET(item, busy_bytes_per_second,
            round((double)(bytes_of(&after) - bytes_of(&before)) / elapsed));
        SET(item, busy_fraction,
            blockdev_busy_share(&member->volume->device, &before.counters, &after.counters,
                                elapsed));
    }
}

static void describe_action(const struct volume *volume, struct plan_item *item)
{
    struct units_text bytes = units_binary((double)volume_bytes(volume));
    if (volume->kind == VOLUME_EXISTING) {
        item->action =
            arena_printf("read up to %s of %s, and write nothing", bytes.text, volume->source);
        return;
    }
    item->space_bytes = (double)volume_bytes(volume);
    item->destroys = volume->kind == VOLUME_RAW;
    if (item->destroys)
        item->action =
            arena_printf("overwrite up to %s of the device, and read it back", bytes.text);
    else
        item->action =
            arena_printf("write up to %s in %zu unnamed file%s, and read it back", bytes.text,
                         volume->extent_count, volume->extent_count == 1 ? "" : "s");
}

int preflight_check(struct drive_set *set, struct agent *agent, struct plan_item_list *items,
                    struct error *err)
{
    int rc = refuse_failed(set, err);
    if (!rc)
        rc = refuse_overlap(set, err);
    if (!rc)
        rc = drive_set_plan(set, err);
    if (!rc) /* a drive may have turned out too small or too full */
        rc = refuse_failed(set, err);
    if (rc)
        return rc;
    EACH(member, set->members) {
        struct plan_item *item = APPEND(*items);
        item->path = member->record->path;
        item->identity = member->record->identity;
        describe_action(member->volume, item);
    }
    if (agent->options->drive.busy_sample > 0)
        watch_activity(set, agent->options->drive.busy_sample, agent, items);
    return 0;
}
