#include "drive/findings.h"

#include <inttypes.h>
#include <string.h>

#include "core/units.h"
#include "host/placement.h"
#include "host/sysfs.h"

#define CONFIRMED_SHARE 0.9
#define OTHER_IO_SHARE 0.05
#define CACHE_BYTES (UINT64_C(8) << 30)
#define CPU_BOUND_SHARE 0.9
#define CPU_LEAST_SECONDS 0.2

static const char *direction(const struct trial *trial)
{
    return trial->plan.write ? "write" : "read";
}

static void advise(json_t *finding, const char *remedy)
{
    doc_set_str(finding, "remedy", remedy);
}

void findings_fault(json_t *reply, const char *path, enum load_fault fault, const char *why)
{
    static const struct {
        const char *code, *remedy;
    } kinds[] = {
        [LOAD_IO_ERROR] = {"io-error", "Read dmesg and the drive's SMART log, and check its free "
                                       "space, cable and slot."},
        [LOAD_STALLED] = {"stalled", "Read dmesg, and check that the filesystem is not frozen. For "
                                     "a drive that is only very slow, lower --block-size or raise "
                                     "--stall-timeout."},
        [LOAD_NO_RESOURCES] = {"resource-limit",
                               "Raise that limit, or lower --threads, --depth or --block-size."},
    };
    doc_mark_incomplete(reply);
    if (fault == LOAD_FINE || fault == LOAD_INTERRUPTED)
        return;
    advise(doc_add_finding(reply, SEVERITY_FAIL, kinds[fault].code, NULL, path, "%s", why),
           kinds[fault].remedy);
}

void findings_failures(json_t *reply, const struct trial *trial, size_t index)
{
    const struct load_result *result = &trial->results[index];
    const struct volume *volume = trial->members[index]->volume;
    if (result->fault)
        findings_fault(reply, volume->path, result->fault, result->error.text);
    if (result->bad_blocks)
        advise(doc_add_finding(reply, SEVERITY_FAIL, "corruption", NULL, volume->path,
                               "%" PRIu64 " of %" PRIu64 " blocks read were not what was written; "
                               "the first difference is at byte %" PRIu64 " of %s",
                               result->bad_blocks, result->all_operations, result->first_bad_offset,
                               volume->kind == VOLUME_RAW ? "the device" : "a test file"),
               "Put no data on it. Run again with --verify; if other drives do the same, suspect "
               "the controller or the memory.");
}

/* The words hold no figures, so that every window and probe gives the one finding. */
static void doubt_counters(json_t *reply, const struct trial *trial, size_t index)
{
    const struct volume *volume = trial->members[index]->volume;
    const struct tally *tally = &trial->tallies[index];
    const char *filesystem =
        volume->device.filesystem ? volume->device.filesystem : "its filesystem";
    AUTO_FREE char *why = NULL;
    if (!volume->direct)
        why = xasprintf("%s refuses O_DIRECT", filesystem);
    else if (!volume->device.device)
        why =
            xasprintf("%s has no block device whose counters could confirm the bytes", filesystem);
    else if (!tally->counted)
        why = xasprintf("the counters of %s are switched off", volume->device.device);
    else if ((double)tally->device_bytes < CONFIRMED_SHARE * (double)tally->expected_bytes)
        why = xasprintf("%s counted under 90%% of the bytes %s", volume->device.device,
                        trial->plan.write ? "written" : "read");
    if (why)
        advise(doc_add_finding(reply, SEVERITY_WARN, "unverified", NULL, volume->path,
                               "%s, so the figures may be those of a cache", why),
               "Measure a directory on XFS, on a local drive whose queue/iostats is 1.");
}

static void doubt_company(json_t *reply, const struct trial *trial, size_t index)
{
    const struct tally *tally = &trial->tallies[index];
    double ours = (double)trial->results[index].all_operations * trial->plan.settings.block_bytes;
    if (tally->counted && (double)tally->other_bytes > OTHER_IO_SHARE * ours)
        advise(doc_add_finding(reply, SEVERITY_WARN, "other-io", NULL,
                               trial->members[index]->volume->path,
                               "something else moved %s on the device while the %s test moved %s, "
                               "so the figure may be low",
                               units_decimal((double)tally->other_bytes).text, direction(trial),
                               units_decimal(ours).text),
               "Stop the other work, which iotop can find, and run again.");
}

static enum cache_risk disk_cache_risk(const char *root, const struct blockdev_disk *disk)
{
    static const char *const raid[] = {"megaraid_sas", "mpi3mr",  "smartpqi",
                                       "hpsa",         "aacraid", "arcmsr"};
    static const char *const plain[] = {"nvme", "ahci", "mpt3sas"};
    if (!disk->hardware_dir)
        return CACHE_UNKNOWN;
    AUTO_FREE char *dir = xstrdup(disk->hardware_dir);
    do {
        AUTO_FREE char *driver = sysfs_link_name(root, dir, "driver");
        for (size_t i = 0; i < COUNT_OF(raid); i++)
            if (text_equal(driver, raid[i]))
                return CACHE_RAID;
        for (size_t i = 0; i < COUNT_OF(plain); i++)
            if (text_equal(driver, plain[i]))
                return CACHE_NONE;
    } while (sysfs_up(dir));
    return CACHE_UNKNOWN;
}

enum cache_risk findings_cache_risk(const struct blockdev *device)
{
    enum cache_risk worst = CACHE_NONE;
    for (size_t i = 0; i < device->disk_count; i++) {
        enum cache_risk risk = disk_cache_risk(device->root, &device->disks[i]);
        worst = risk > worst ? risk : worst;
    }
    return worst;
}

static void doubt_working_set(json_t *reply, const struct trial *trial, size_t index)
{
    const struct volume *volume = trial->members[index]->volume;
    enum cache_risk risk = findings_cache_risk(&volume->device);
    if (risk == CACHE_NONE || trial_working_set(trial, index) > CACHE_BYTES)
        return;
    advise(doc_add_finding(reply, risk == CACHE_RAID ? SEVERITY_WARN : SEVERITY_INFO,
                           "small-working-set", NULL, volume->path,
                           "the reads covered at most 8 GiB, which could fit in %s",
                           risk == CACHE_RAID ? "its RAID controller's cache"
                                              : "a RAID controller's or hypervisor's cache"),
           "Raise --duration, --count or --size until working_set_bytes is well above the cache.");
}

static void doubt_trend(json_t *reply, const struct trial *trial, size_t index, const json_t *rate)
{
    const char *path = trial->members[index]->volume->path;
    if (doc_get(rate, "cliff_seconds")) {
        json_t *finding = doc_add_finding(
            reply, SEVERITY_WARN, "write-cliff", NULL, path, "writes fell from %s to %s after %s",
            units_rate(doc_real(rate, "burst_bytes_per_second", 0)).text,
            units_rate(doc_real(rate, "sustained_bytes_per_second", 0)).text,
            units_duration(doc_real(rate, "cliff_seconds", 0)).text);
        json_object_set(finding, "burst_bytes_per_second", doc_get(rate, "burst_bytes_per_second"));
        json_object_set(finding, "sustained_bytes_per_second",
                        doc_get(rate, "sustained_bytes_per_second"));
        advise(finding, "Plan on the lower rate: a write cache filled, or the drive throttled. "
                        "Check its temperature, and use --steady to see where it settles.");
    }
    if (json_is_false(doc_get(rate, "steady")))
        advise(doc_add_finding(reply, SEVERITY_WARN, "unsteady", NULL, path,
                               "the %s rate had not settled after %s", direction(trial),
                               units_duration(doc_real(rate, "seconds", 0)).text),
               trial->plan.write && trial->plan.settings.write_limit_bytes
                   ? "Raise --write-limit or --steady-limit, whichever ended the window."
                   : "Raise --steady-limit, or --duration to judge it over a longer window.");
}

void findings_doubts(json_t *reply, const struct trial *trial, size_t index, const json_t *rate)
{
    const struct load_result *result = &trial->results[index];
    if (!trial->plan.settings.passthrough)
        doubt_counters(reply, trial, index);
    doubt_company(reply, trial, index);
    doubt_trend(reply, trial, index, rate);
    if (doc_bool(rate, "unwritten"))
        advise(doc_add_finding(
                   reply, SEVERITY_WARN, "unwritten", NULL, trial->members[index]->volume->path,
                   "%s blocks read were all zeros or all ones, as if never written; a "
                   "drive answers those without reading, so the rate enters no ceiling",
                   result->blank_blocks == result->all_operations ? "the" : "many of the"),
               "Name a directory on the drive, or add --destroy-data for a blank device, so that "
               "hwceil reads what it wrote.");
    else if (!trial->plan.write)
        doubt_working_set(reply, trial, index);
}

void findings_cpu(json_t *reply, const struct trial *trial)
{
    const struct drive_settings *settings = &trial->plan.settings;
    unsigned cores = placement_core_count();
    /* Polling uses all the CPU it is given, whatever the drive does. */
    if (settings->poll || trial->cost.seconds < CPU_LEAST_SECONDS)
        return;
    const char *remedy = settings->verify
                             ? "Leave out --verify to measure speed."
                             : "Use larger blocks, more streams (jbod) or more idle cores.";
    if (trial->cost.cpu_seconds >= CPU_BOUND_SHARE * cores * trial->cost.seconds) {
        advise(doc_add_finding(reply, SEVERITY_WARN, "cpu-bound", NULL, NULL,
                               "the drive %s test used all of its %u CPUs, so the drives may be "
                               "faster than shown",
                               direction(trial), cores),
               remedy);
        return;
    }
    for (size_t i = 0; i < trial->count; i++)
        if (!trial->results[i].fault && trial->results[i].busiest_share >= CPU_BOUND_SHARE)
            advise(doc_add_finding(reply, SEVERITY_WARN, "cpu-bound", NULL,
                                   trial->members[i]->volume->path,
                                   "a thread of the %s test was running or waiting for a CPU over "
                                   "90%% of the time, so the drive may be faster than shown",
                                   direction(trial)),
                   remedy);
}
