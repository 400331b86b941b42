/* What a run saw, and what it left unfinished, stands until its part has been measured again. */
#include "result/finding.h"
#include "result/merge/evidence.h"

/* What must be measured again. */
struct scope {
    const char *host, *path; /* NULL is every one */
    unsigned flags;          /* that its sections have */
    enum network network;    /* with SECTION_NETWORK among them */
    const struct merge_section *only;
};

static bool in_scope(const struct scope *scope, const struct merge_section *section)
{
    if (scope->flags & SECTION_NETWORK && section_network(section) != scope->network)
        return false;
    return section->flags & SECTION_PRIMARY && (section->flags & scope->flags) == scope->flags &&
           (!scope->only || section == scope->only);
}

static bool is_later_and_as_strong(const struct evidence *evidence, const struct run *run)
{
    bool drives = evidence->section->flags & SECTION_DRIVES;
    return !evidence->blank && evidence->run->age > run->age &&
           evidence->strength >= (drives ? run->drive_strength : run->strength) &&
           (!(evidence->section->flags & SECTION_NETWORK) ||
            evidence_network(evidence) == run->network[section_network(evidence->section)]);
}

/* A host that was lost, or a drive that would not open, may have no record to be replaced. */
static bool section_was_repeated(const struct merging *merging, const struct run *run,
                                 const struct scope *scope, const struct merge_section *section,
                                 bool *measured)
{
    bool own = false, later = false;
    EACH(evidence, scope->host ? *evidence_on(merging, scope->host) : merging->evidence) {
        if (evidence->section != section ||
            (scope->path && !text_equal(evidence->name, scope->path)))
            continue;
        if (evidence->run == run && !evidence->replaced)
            return false;
        own |= evidence->run == run;
        later |= scope->host && is_later_and_as_strong(evidence, run);
    }
    *measured |= own || later;
    return own || later || !section_records(section, run->result).count;
}

static bool was_repeated(const struct merging *merging, const struct run *run,
                         const struct scope *scope)
{
    bool measured = false;
    for (const struct merge_section *section = merge_sections; section->name; section++)
        if (in_scope(scope, section) &&
            !section_was_repeated(merging, run, scope, section, &measured))
            return false;
    return measured;
}

/* Tests of each end against a third host say nothing of the path between the two. */
static bool met_again(const struct merging *merging, const struct run *run,
                      const struct finding *finding)
{
    static const char *const names[NETWORK_COUNT] = {"net.nodes", "client_net.nodes"};
    const struct merge_section *nics = section_named(names[finding_network(finding)]);
    EACH(own, *evidence_on(merging, finding->host))
        if (own->section == nics && is_later_and_as_strong(own, run))
            EACH(peers, *evidence_on(merging, finding->peer))
                if (peers->section == nics && peers->run == own->run)
                    return true;
    return false;
}

/* Without --verify only a sample of the blocks is checked. */
static bool verified_again(const struct merging *merging, const struct run *run,
                           const struct finding *finding)
{
    EACH(evidence, *evidence_on(merging, finding->host))
        if (evidence->run == run && text_equal(evidence->name, finding->path) &&
            evidence->section->flags & SECTION_PRIMARY && evidence->successor &&
            !evidence->removed && !result_options(evidence->successor->run->result).drive.verify)
            return false;
    return true;
}

/* A later run that could not ask the cluster, or that asked another one, clears nothing. */
static bool asked_again(const struct merging *merging, const struct run *run,
                        const struct finding *finding)
{
    EACH(later, merging->runs)
        EACH(server, later->result->s3.cluster.servers)
            if (later->age > run->age && text_equal(server->host, finding->host))
                return true;
    return false;
}

/* A finding with no path is about all that its host had in the soak. */
static bool soaked_again(const struct merging *merging, const struct run *run,
                         const struct finding *finding)
{
    bool any = false;
    EACH(evidence, finding->host ? *evidence_on(merging, finding->host) : merging->evidence) {
        if (evidence->run != run || !(evidence->section->flags & SECTION_SOAK) ||
            (finding->path && !text_equal(evidence->name, finding->path)))
            continue;
        if (!evidence->replaced)
            return false;
        any = true;
    }
    /* A host that was lost as the drives were opened has no record. */
    EACH(evidence, *evidence_on(merging, finding->host))
        any |= evidence->section->flags & SECTION_SOAK && !evidence->blank &&
               evidence->run->age > run->age;
    return any;
}

static struct scope scope_of(const struct finding *finding, const struct run *run)
{
    /* Its findings name endpoints, which no record does. */
    if (s3_section_present(&run->result->s3) || trial_section_present(&run->result->trial))
        return (struct scope){0};
    struct scope scope = {finding->host, finding->path, .network = finding_network(finding),
                          .only = section_named(finding->probe)};
    if (finding_is_of_network(finding))
        scope.flags = SECTION_NETWORK;
    else if (!scope.only && (finding->path || finding_is(finding, FINDING_CPU_BOUND)))
        scope.flags = SECTION_DRIVES;
    return scope;
}

/* A fault of every path names no host, and may have left no figure to be replaced. */
static bool mesh_was_repeated(const struct merging *merging, const struct run *run,
                              struct scope scope)
{
    AUTO_MAP struct map seen = {0};
    EACH(path, run->result->networks[scope.network].paths) {
        const char *ends[] = {path->from, path->to};
        for (size_t i = 0; i < COUNT_OF(ends); i++) {
            scope.host = ends[i];
            if (map_add(&seen, scope.host, NULL) && !was_repeated(merging, run, &scope))
                return false;
        }
    }
    return true;
}

static bool is_replaced(const struct merging *merging, const struct run *run,
                        const struct finding *finding)
{
    /* No measurement but a baseline's own is held against its history. */
    if (finding_is(finding, FINDING_REGRESSION) || finding_is(finding, FINDING_NO_VALID_RUN))
        return false;
    /* A trial's servers are gone, so only the same trial again answers for them. */
    bool of_health = finding_is(finding, FINDING_OFFLINE) || finding_is(finding, FINDING_HEALING);
    if (of_health && !trial_section_present(&run->result->trial))
        return asked_again(merging, run, finding);
    if (finding_is_of_soak(finding))
        return soaked_again(merging, run, finding);
    if (finding->peer && !met_again(merging, run, finding))
        return false;
    if (finding_is(finding, FINDING_CORRUPTION) && result_options(run->result).drive.verify &&
        !verified_again(merging, run, finding))
        return false;
    struct scope scope = scope_of(finding, run);
    if (!scope.host && scope.flags & SECTION_NETWORK &&
        run->result->networks[scope.network].paths.count)
        return mesh_was_repeated(merging, run, scope);
    return was_repeated(merging, run, &scope);
}

static bool all_was_repeated(const struct merging *merging, const struct run *run)
{
    bool any = false;
    EACH(pool, run->result->topology.pools) {
        EACH(host, pool->hosts) {
            any = true;
            if (!was_repeated(merging, run, &(struct scope){.host = host}))
                return false;
        }
    }
    return any || was_repeated(merging, run, &(struct scope){0});
}

/* Adds the run's findings that stand, newest last, and tells whether it is still unfinished. */
static bool take_findings(const struct merging *merging, const struct run *run,
                          struct finding_list *kept)
{
    bool stopped = false, still_stopped = false;
    EACH(finding, run->result->findings) {
        bool stands = !is_replaced(merging, run, finding);
        stopped |= finding_stopped_a_test(finding);
        still_stopped |= stands && finding_stopped_a_test(finding);
        if (stands) {
            struct finding *copy = APPEND(*kept);
            *copy = *finding;
            copy->run = run->number;
            if (merge_is_elsewhere(merging, copy, NULL))
                merge_set_network_aside(copy);
        }
    }
    if (!result_unfinished(run->result))
        return false;
    bool explained = stopped && !HAS(run->result, interrupted);
    return still_stopped || (!explained && !all_was_repeated(merging, run));
}

/* What a later run found again is told once. */
static struct finding_list without_echoes(const struct finding_list *findings)
{
    AUTO_MAP struct map latest = {0};
    struct finding_list kept = {0};
    EACH(finding, *findings)
        map_put(&latest, finding_subject(finding), finding->path ? NULL : finding->message,
                finding);
    EACH(finding, *findings) {
        const struct finding *last =
            map_get(&latest, finding_subject(finding), finding->path ? NULL : finding->message);
        if (last->run == finding->run || last->severity != finding->severity)
            PUSH(kept, finding);
    }
    return kept;
}

void merge_findings(const struct merging *merging, struct result *merged)
{
    struct finding_list kept = {0};
    UNSET(merged, incomplete);
    UNSET(merged, interrupted);
    EACH(run, merging->runs) {
        if (!take_findings(merging, run, &kept))
            continue;
        merged->incomplete |= run->result->incomplete;
        if (run->result->interrupted)
            merged->interrupted = run->result->interrupted;
    }
    merged->findings = without_echoes(&kept);
}
