/* Finds the parts that a saved run leaves in doubt. */
#include <math.h>

#include "result/merge.h"
#include "suite/retest/retest.h"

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
    if (finding_is(finding, FINDING_SLOW_NIC) && !finding->peer && !finding->network &&
        !finding->set_aside && !finding_is_of_soak(finding)) {
        retest->nics = true;
    } else if (finding_is_of_network(finding)) {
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
        if (part->network || text_equal(part->resource, "nic") ||
            text_equal(part->resource, "fabric"))
            retest->network = true;
        else if (text_equal(part->resource, "cpu") || text_equal(part->resource, "memory"))
            retest->cpu = true;
        else if (part->host)
            doubt_part(retest, part->host, part->path);
    }
}

/* A doubt that names no network, as of an adapter's counters or a lost host, may be of either. */
static void spare_sound_network(struct retest *retest)
{
    for (enum network network = 0; network < NETWORK_COUNT; network++) {
        bool in_doubt = retest->everything, other_in_doubt = false;
        EACH(finding, retest->doubts) {
            if (finding->network && finding_network(finding) != network)
                other_in_doubt = true;
            else if (finding_is_of_network(finding) ||
                     (!finding->path && finding_stopped_a_test(finding)))
                in_doubt = true;
        }
        retest->scope.spared[network] = other_in_doubt && !in_doubt;
    }
}

static void find_probes(struct retest *retest)
{
    struct result_list runs = result_sources((struct result *)retest->before);
    EACH(run, runs)
        if (run->command)
            map_add(&retest->probes, run->command, NULL);
}

/* Counters are watched over a whole run, and what rose in hours need not rise in a minute. */
static bool is_of_counters(const struct finding *finding)
{
    return finding_is(finding, FINDING_ERRORS_ROSE) || finding_is(finding, FINDING_DROPS_ROSE) ||
           finding_is(finding, FINDING_THROTTLED);
}

/* Nothing but a soak of the same length replaces what a soak found, or finishes one. */
static double soak_to_repeat(const struct retest *retest)
{
    bool wanted = retest->everything;
    EACH(finding, retest->doubts)
        wanted |= finding_is_of_soak(finding) || is_of_counters(finding);
    double seconds = 0;
    struct result_list runs = result_sources((struct result *)retest->before);
    EACH(run, runs)
        seconds = fmax(seconds, result_options(run).run.soak);
    return wanted ? seconds : 0;
}

static bool has_parts(const struct retest *retest)
{
    return retest->everything || retest->network || retest->cpu || map_count(&retest->hosts);
}

bool retest_plan(struct retest *retest, const struct result *before, bool strict)
{
    *retest = (struct retest){.scope = {.targets_for = retest_targets_for,
                                        .confirm_drives = retest_confirm_drives,
                                        .recheck_nics = retest_recheck_nics},
                              .before = before};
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
    retest->soak_seconds = soak_to_repeat(retest);
    spare_sound_network(retest);
    if (retest->nics && !retest->network && !retest->everything)
        retest->scope.known_net = &before->net;
    return has_parts(retest);
}

void retest_free(struct retest *retest)
{
    map_free(&retest->drives);
    map_free(&retest->windows);
    map_free(&retest->hosts);
    map_free(&retest->probes);
    map_free(&retest->still_failing);
    targets_free(&retest->chosen);
}
