/* Chooses the parts and the probes. */
#include <math.h>

#include "result/merge.h"
#include "suite/retest/retest.h"

/* Two measurements of one drive that are this near show that nothing was done to it. */
#define UNCHANGED_SHARE 0.1
/* The default tolerance. */
#define SLOW_SHARE 0.8

static bool is_doubt(const struct finding *finding, bool strict)
{
    return finding->severity >= (strict ? SEVERITY_WARN : SEVERITY_FAIL) ||
           finding_is(finding, FINDING_UNSTEADY) ||
           (finding_is(finding, FINDING_NOT_MEASURED) && finding->path);
}

static void doubt_part(struct retest *retest, const char *host, const char *path)
{
    map_add(&retest->hosts, host, NULL);
    map_add(path ? &retest->drives : &retest->windows, host, path);
}

static void place_doubt(struct retest *retest, const struct finding *finding)
{
    if (finding->host)
        map_add(&retest->hosts, finding->host, NULL);
    if (finding_is_of_network(finding)) {
        retest->network = true;
    } else if (finding_is(finding, FINDING_SLOW_CPU) || finding_is(finding, FINDING_SLOW_MEMORY) ||
               text_equal(finding->probe, "cpu")) {
        retest->cpu = true;
    } else if (finding->host && !text_equal(finding->option, "require-drives")) {
        doubt_part(retest, finding->host, finding->path);
        /* A host that was lost missed whatever came after. */
        if (!finding->path && finding_stopped_a_test(finding))
            retest->network = retest->cpu = true;
    }
}

/* A ceiling that is too low with no part at fault: what sets it is measured again. */
static void doubt_what_binds(struct retest *retest, const struct finding *finding)
{
    for (enum io io = 0; io < IO_COUNT; io++) {
        const struct bound_by *part = &retest->before->ceiling.io[io].bound_by;
        if (!text_equal(finding->option, io == IO_WRITE ? "require-put" : "require-get"))
            continue;
        if (text_equal(part->resource, "nic") || text_equal(part->resource, "fabric"))
            retest->network = true;
        else if (text_equal(part->resource, "cpu") || text_equal(part->resource, "memory"))
            retest->cpu = true;
        else if (part->host)
            doubt_part(retest, part->host, part->path);
    }
}

static void find_probes(struct retest *retest)
{
    struct result_list runs = result_sources((struct result *)retest->before);
    EACH(run, runs)
        if (run->command)
            map_add(&retest->probes, run->command, NULL);
}

static const struct drive_record *find_single(const struct result *result, const char *host,
                                              const char *path)
{
    EACH(drive, result->drive)
        if (text_equal(drive->host, host) && text_equal(drive->path, path))
            return drive;
    return NULL;
}

static bool was_slow_alone(const struct drive_record *drive, enum io io)
{
    const struct peer_view *peers = &drive->io[io].peers;
    return peers->count && peers->rate < SLOW_SHARE * peers->median;
}

/* By itself it still fails as it did, so loading its neighbours could not clear it. */
static bool still_fails(const struct retest *retest, const struct result *fresh, const char *host,
                        const char *path)
{
    const struct drive_record *was = find_single(retest->before, host, path);
    const struct drive_record *now = find_single(fresh, host, path);
    for (enum io io = 0; now && io < IO_COUNT; io++) {
        if (figure_failed(&now->io[io]))
            return true;
        if (was && was_slow_alone(was, io) &&
            fabs(figure_rate(&now->io[io]) / figure_rate(&was->io[io]) - 1) < UNCHANGED_SHARE)
            return true;
    }
    return false;
}

static bool whole_host(const struct retest *retest, const char *host)
{
    return retest->everything || map_get(&retest->windows, host, NULL);
}

static const struct targets *choose_single(struct retest *retest, const struct targets *all)
{
    targets_free(&retest->single);
    targets_copy_hosts(all, &retest->single);
    for (size_t i = 0; i < all->count; i++) {
        const struct target_host *host = &all->hosts[i];
        for (size_t k = 0; k < host->paths.count; k++)
            if (whole_host(retest, host->name) ||
                map_get(&retest->drives, host->name, host->paths.items[k]))
                strlist_add(&retest->single.hosts[i].paths, host->paths.items[k]);
    }
    return targets_path_count(&retest->single) ? &retest->single : NULL;
}

/* A drive is cleared only under the load that it failed in, which is with all its neighbours. */
static const struct targets *choose_together(struct retest *retest, const struct job *job)
{
    const struct targets *all = job->targets;
    targets_free(&retest->together);
    targets_copy_hosts(all, &retest->together);
    for (size_t i = 0; i < all->count; i++) {
        const struct target_host *host = &all->hosts[i];
        bool wanted = whole_host(retest, host->name);
        for (size_t k = 0; k < host->paths.count && !wanted; k++)
            wanted = map_get(&retest->drives, host->name, host->paths.items[k]) &&
                     !still_fails(retest, job->result, host->name, host->paths.items[k]);
        if (wanted)
            targets_copy_paths(all, &retest->together, i);
    }
    return targets_path_count(&retest->together) ? &retest->together : NULL;
}

static const struct targets *targets_for(struct qualify_scope *scope, const struct job *job,
                                         const char *probe)
{
    struct retest *retest = (struct retest *)scope;
    if (!map_get(&retest->probes, "qualify", NULL) && !map_get(&retest->probes, probe, NULL))
        return NULL;
    if (text_equal(probe, "net"))
        return retest->everything || retest->network ? job->targets : NULL;
    if (text_equal(probe, "cpu"))
        return retest->everything || retest->cpu ? job->targets : NULL;
    if (text_equal(probe, "drive"))
        return choose_single(retest, job->targets);
    return choose_together(retest, job);
}

static bool has_parts(const struct retest *retest)
{
    return retest->everything || retest->network || retest->cpu || map_count(&retest->hosts);
}

bool retest_plan(struct retest *retest, const struct result *before, bool strict)
{
    *retest = (struct retest){.scope = {targets_for}, .before = before};
    bool explained = false;
    EACH(finding, before->findings) {
        if (!is_doubt(finding, strict))
            continue;
        PUSH(retest->doubts, finding);
        place_doubt(retest, finding);
        explained |= finding_stopped_a_test(finding);
    }
    retest->everything = HAS(before, interrupted) || (before->incomplete && !explained);
    if (!has_parts(retest))
        EACH(finding, retest->doubts)
            doubt_what_binds(retest, finding);
    find_probes(retest);
    return has_parts(retest);
}

void retest_free(struct retest *retest)
{
    map_free(&retest->drives);
    map_free(&retest->windows);
    map_free(&retest->hosts);
    map_free(&retest->probes);
    targets_free(&retest->single);
    targets_free(&retest->together);
}
