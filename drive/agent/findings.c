#include "drive/agent/findings.h"

#include <inttypes.h>

#include "core/units.h"
#include "drive/target/cache.h"
#include "host/placement.h"

/* A cache that served under a tenth of the bytes cannot raise the rate by more than 11%. */
#define CONFIRMED_SHARE 0.9
#define CACHE_BYTES (UINT64_C(8) << 30) /* a large RAID controller's */

/* The controller fills in the host. */
#define NOTE(notes, code, drive, ...) \
    finding_add(&(notes)->findings, code, NULL, (drive)->volume->path, __VA_ARGS__)

static const char *direction(const struct pass *pass)
{
    return io_keys[pass->plan.write ? IO_WRITE : IO_READ];
}

void findings_fault(struct notes *notes, const char *path, enum load_fault fault, const char *why,
                    int errnum)
{
    static const struct {
        enum finding_code code;
        const char *remedy;
    } kinds[] = {
        [LOAD_IO_ERROR] = {FINDING_IO_ERROR, "Read dmesg and the drive's SMART log, and check its "
                                             "free space, cable and slot."},
        [LOAD_STALLED] = {FINDING_STALLED,
                          "Read dmesg, and check that the filesystem is not frozen. For a drive "
                          "that is only very slow, lower --block-size or raise --stall-timeout."},
        [LOAD_NO_RESOURCES] = {FINDING_RESOURCE_LIMIT,
                               "Raise that limit, or lower --threads, --depth or --block-size."},
    };
    notes->incomplete = true;
    if (fault == LOAD_FINE || fault == LOAD_INTERRUPTED)
        return;
    struct finding *finding =
        finding_add(&notes->findings, kinds[fault].code, NULL, path, "%s", why);
    finding->remedy = kinds[fault].remedy;
    finding->errnum = (uint64_t)errnum;
}

void findings_failures(struct notes *notes, const struct pass_drive *drive)
{
    const struct load_result *result = drive->result;
    if (result->fault)
        findings_fault(notes, drive->volume->path, result->fault, result->error.text,
                       result->error.errnum);
    if (result->bad_blocks)
        NOTE(notes, FINDING_CORRUPTION, drive,
             "%" PRIu64 " of %" PRIu64 " blocks read were not what was written; "
             "the first difference is at byte %" PRIu64 " of %s",
             result->bad_blocks, result->all_operations, result->first_bad_offset,
             drive->volume->kind == VOLUME_RAW ? "the device" : "a test file");
}

/* NULL if the device confirms the bytes. No figures, so that every pass gives the one finding. */
static const char *why_unverified(const struct pass *pass, const struct pass_drive *drive)
{
    const struct blockdev *device = &drive->volume->device;
    const char *filesystem = device->filesystem ? device->filesystem : "its filesystem";
    if (!drive->volume->direct)
        return arena_printf("%s refuses O_DIRECT", filesystem);
    if (!device->device)
        return arena_printf("%s has no block device whose counters could confirm the bytes",
                            filesystem);
    if (!drive->counted)
        return arena_printf("the counters of %s are switched off", device->device);
    if ((double)drive->device_bytes < CONFIRMED_SHARE * (double)drive->expected_bytes)
        return arena_printf("%s counted under 90%% of the bytes %s", device->device,
                            pass->plan.write ? "written" : "read");
    return NULL;
}

static void doubt_counters(struct notes *notes, const struct pass *pass,
                           const struct pass_drive *drive)
{
    const char *why = why_unverified(pass, drive);
    if (why && !pass->plan.settings.passthrough)
        NOTE(notes, FINDING_UNVERIFIED, drive, "%s, so the figures may be those of a cache", why);
    double ours = (double)drive->total_bytes, others = (double)drive->other_bytes;
    if (drive->contended)
        NOTE(notes, FINDING_OTHER_IO, drive,
             "something else moved %s on the device while the %s test moved %s, so the figure may "
             "be low",
             units_decimal(others).text, direction(pass), units_decimal(ours).text);
}

static void doubt_working_set(struct notes *notes, const struct pass_drive *drive)
{
    enum cache_risk risk = cache_risk_of(&drive->volume->device);
    if (risk == CACHE_NONE || drive->working_set_bytes > CACHE_BYTES)
        return;
    struct finding *finding =
        NOTE(notes, FINDING_SMALL_WORKING_SET, drive,
             "the reads covered at most 8 GiB, which could fit in %s",
             risk == CACHE_RAID ? "its RAID controller's cache"
                                : "a RAID controller's or hypervisor's cache");
    if (risk == CACHE_RAID)
        finding->severity = SEVERITY_WARN;
}

/*
 * XFS keeps a folder's files in one allocation group, while a store's new folders go to each group
 * in turn. Folders of our own would do the same, but a killed run would leave them behind.
 */
static void doubt_tracks(struct notes *notes, const struct pass_drive *drive)
{
    const struct blockdev *device = &drive->volume->device;
    if (drive->volume->kind != VOLUME_FILES || !text_equal(device->filesystem, "xfs") ||
        !device->rotational)
        return;
    /* Loop devices and virtio disks claim to rotate too. */
    if (text_starts(device->disks[0].name, "sd"))
        NOTE(notes, FINDING_OUTER_TRACKS, drive,
             "its figures are for one band of tracks: at the root of a new filesystem, the outer "
             "and fastest ones");
}

static void doubt_trend(struct notes *notes, const struct pass *pass,
                        const struct pass_drive *drive)
{
    const struct figure *figure = &drive->figure;
    /* When the CPU ran out, the fall may be our own. */
    if (HAS(figure, cliff_seconds) && !figure->cpu_bound) {
        struct finding *finding =
            NOTE(notes, FINDING_WRITE_CLIFF, drive, "writes fell from %s to %s after %s",
                 units_rate(figure->burst_bytes_per_second).text,
                 units_rate(figure->sustained_bytes_per_second).text,
                 units_duration(figure->cliff_seconds).text);
        finding->burst_bytes_per_second = figure->burst_bytes_per_second;
        finding->sustained_bytes_per_second = figure->sustained_bytes_per_second;
    }
    if (HAS(figure, steady) && !figure->steady) {
        struct finding *finding =
            NOTE(notes, FINDING_UNSTEADY, drive, "the %s rate had not settled after %s",
                 direction(pass), units_duration(figure->seconds).text);
        finding->remedy = "Raise --steady-limit, or --duration to judge it over a longer window.";
        if (pass->plan.write && pass->plan.settings.write_limit_bytes)
            finding->remedy = "Raise --write-limit or --steady-limit, whichever ended the window.";
    }
}

void findings_doubts(struct notes *notes, const struct pass *pass, const struct pass_drive *drive)
{
    doubt_counters(notes, pass, drive);
    doubt_tracks(notes, drive);
    doubt_trend(notes, pass, drive);
    if (drive->figure.unwritten)
        NOTE(notes, FINDING_UNWRITTEN, drive,
             "%s blocks read were all zeros or all ones, as if never written; a drive answers "
             "those without reading, so the rate enters no ceiling",
             drive->result->blank_blocks == drive->result->all_operations ? "the" : "many of the");
    else if (!pass->plan.write)
        doubt_working_set(notes, drive);
}

void findings_cpu(struct notes *notes, const struct pass *pass)
{
    const char *remedy = pass->plan.settings.verify
                             ? "Leave out --verify to measure speed."
                             : "Use larger blocks, more streams (jbod) or more idle cores.";
    if (pass->used_all_cores) {
        finding_add(&notes->findings, FINDING_CPU_BOUND, NULL, NULL,
                    "the drive %s test used all of its %u CPUs, so the drives may be faster than "
                    "shown",
                    direction(pass), placement_core_count())
            ->remedy = remedy;
        return;
    }
    EACH(drive, pass->drives) {
        if (drive->cpu_bound && pass->cost.throttled)
            finding_add(&notes->findings, FINDING_CPU_BOUND, NULL, NULL,
                        "the drive %s test was held back by its CPU quota, so the drives may be "
                        "faster than shown",
                        direction(pass))
                ->remedy = "Lift the CPU limit of its container or service.";
        else if (drive->cpu_bound)
            NOTE(notes, FINDING_CPU_BOUND, drive,
                 "a thread of the %s test was running or waiting for a CPU much of the time, so "
                 "the drive may be faster than shown",
                 direction(pass))
                ->remedy = remedy;
    }
}
