#include "drive/survey.h"

#include <math.h>
#include <stdlib.h>

#include "core/clock.h"
#include "host/sysfs.h"

#define STAT_BUSY_MS 9 /* a field of a disk's `stat` */

static const struct volume *inspected(const struct session *session, size_t index)
{
    return session->members[index].failed ? NULL : session->members[index].volume;
}

/* The name of what both are on, or NULL. */
static const char *common_ground(const struct volume *a, const struct volume *b)
{
    const struct blockdev_disk *disk = blockdev_shared_disk(&a->device, &b->device);
    if (disk)
        return disk->name;
    if (a->identity != b->identity)
        return NULL;
    return a->device.mount_point ? a->device.mount_point : a->path;
}

static void find_shared(const struct session *session, size_t index, json_t *reply)
{
    const struct volume *volume = inspected(session, index);
    for (size_t i = 0; i < index; i++) {
        const struct volume *other = inspected(session, i);
        const char *ground = other ? common_ground(volume, other) : NULL;
        if (!ground)
            continue;
        json_t *finding =
            doc_add_finding(reply, SEVERITY_FAIL, "shared-device", NULL, volume->path,
                            "is on the same device (%s) as %s, so the two are not separate drives",
                            ground, other->path);
        doc_set_str(finding, "other_path", other->path);
        doc_set_str(
            finding, "remedy",
            "Check with findmnt that every drive is mounted, and give each drive one path.");
        return;
    }
}

void survey_placement(const struct session *session, json_t *reply)
{
    bool some_elsewhere = false;
    for (size_t i = 0; i < session->count; i++)
        some_elsewhere |= inspected(session, i) && !inspected(session, i)->device.holds_root;
    for (size_t i = 0; i < session->count; i++) {
        const struct volume *volume = inspected(session, i);
        if (!volume)
            continue;
        find_shared(session, i, reply);
        if (!volume->device.holds_root)
            continue;
        json_t *finding = doc_add_finding(
            reply, some_elsewhere ? SEVERITY_FAIL : SEVERITY_WARN, "os-disk", NULL, volume->path,
            "is on the operating system's disk (%s)%s", volume->device.device,
            some_elsewhere ? ", and other paths are not, so its drive is probably not mounted"
                           : "");
        doc_set_str(finding, "remedy",
                    "Mount the data drive there, or name the path where it is mounted.");
    }
}

int survey_overlap(const struct session *session, struct error *err)
{
    for (size_t i = 0; i < session->count; i++) {
        for (size_t j = 0; j < i; j++) {
            const struct volume *a = inspected(session, j), *b = inspected(session, i);
            if (a && b && a->kind == VOLUME_RAW && b->kind == VOLUME_RAW && common_ground(a, b))
                return error_set(err, EINVAL,
                                 "%s and %s are on the same device (%s); name each drive once",
                                 a->path, b->path, common_ground(a, b));
        }
    }
    return 0;
}

struct activity {
    bool known;
    uint64_t bytes;
    double busy_seconds; /* with at least one request in flight, as the mean of its disks */
};

static struct activity activity_of(const struct volume *volume)
{
    struct blockdev_counters counters;
    if (!volume || !blockdev_disk_counters(&volume->device, &counters))
        return (struct activity){0};
    struct activity activity = {.known = true, .bytes = counters.read_bytes + counters.write_bytes};
    for (size_t i = 0; i < volume->device.disk_count; i++) {
        AUTO_FREE char *line = sysfs_text(NULL, volume->device.disks[i].dir, "stat");
        AUTO_STRLIST struct strlist fields = {0};
        strlist_split(&fields, line ? line : "", " ");
        if (fields.count > STAT_BUSY_MS)
            activity.busy_seconds += (double)strtoull(fields.items[STAT_BUSY_MS], NULL, 10) / 1e3 /
                                     (double)volume->device.disk_count;
    }
    return activity;
}

void survey_activity(const struct session *session, double seconds, struct agent *agent)
{
    AUTO_FREE struct activity *before = xcalloc(session->count + 1, sizeof *before);
    uint64_t start_ns = clock_now_ns();
    for (size_t i = 0; i < session->count; i++)
        before[i] = activity_of(inspected(session, i));
    while (clock_now_ns() - start_ns < clock_ns(seconds) && !agent_stopping(agent))
        clock_sleep_until(clock_now_ns() + 50 * NS_PER_MS);
    double elapsed = clock_seconds(clock_now_ns() - start_ns);
    for (size_t i = 0; i < session->count; i++) {
        struct activity after = activity_of(inspected(session, i));
        if (!before[i].known || !after.known || after.bytes < before[i].bytes)
            continue;
        json_t *record = session->members[i].record;
        doc_set_whole(record, "busy_bytes_per_second",
                      (double)(after.bytes - before[i].bytes) / elapsed);
        doc_set_real(record, "busy_fraction",
                     fmax(0, fmin(1, (after.busy_seconds - before[i].busy_seconds) / elapsed)));
    }
}
