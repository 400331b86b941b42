/*
 * Whether a figure is a failure shows only beside its peers. So evidence that nothing replaced, but
 * that is not a part's best, is tried in that one's place, and what fails there is made to show.
 */
#include <string.h>

#include "result/finding.h"
#include "result/merge/evidence.h"

struct trial {
    const struct merging *merging;
    result_judge *judge;
    const struct options *given;
    const struct result *merged;
};

/* A slow link only warns, but it is all that a test with iperf3 can show. */
static bool is_failure(const struct finding *finding)
{
    return finding->derived &&
           (finding->severity == SEVERITY_FAIL || finding_is(finding, FINDING_SLOW_LINK));
}

/* The failures of parts, with the evidence of `view` preferred. It leaves the choices in the parts.
 */
static struct finding_list failures_in(const struct trial *trial, const struct evidence *view)
{
    struct result *result = record_copy(result_type(), trial->merged);
    result->findings = (struct finding_list){0};
    EACH(finding, trial->merged->findings) {
        struct finding *copy = PUSH(result->findings, record_copy(finding_type(), finding));
        copy->set_aside = finding->run && merge_is_elsewhere(trial->merging, finding, view);
    }
    UNSET(result, incomplete);
    UNSET(result, interrupted);
    merge_compose(trial->merging, view, result, NULL);
    struct error refused; /* for a layout, which the caller's own analysis will say too */
    struct finding_list failures = {0};
    if (trial->judge(result, trial->given, &refused) == 0)
        EACH(finding, result->findings)
            if ((is_failure(finding) && finding->host) || finding_is(finding, FINDING_FABRIC))
                PUSH(failures, finding);
    return failures;
}

static bool is_about(const struct finding *finding, const struct evidence *evidence)
{
    if (finding_is_of_soak(finding) != !!(evidence->section->flags & SECTION_SOAK))
        return false;
    if (evidence->section->type == net_link_type)
        return text_equal(finding->host, evidence->host) &&
               text_equal(finding->peer, evidence->name);
    if (finding->path || evidence->name)
        return text_equal(finding->host, evidence->host) &&
               text_equal(finding->path, evidence->name);
    return text_equal(finding->host, evidence->host) || text_equal(finding->peer, evidence->host);
}

/* A rate that is required of large blocks is not required of small ones. */
static bool was_asked_of(const struct finding *finding, const struct evidence *evidence)
{
    if (!finding->option || evidence->typical)
        return true;
    AUTO_FREE char *key = xstrdup(finding->option);
    for (char *mark = key; (mark = strchr(mark, '-'));)
        *mark = '_';
    return json_object_get(evidence->run->result->options, key) != NULL;
}

/* Lets the view's evidence stand where it is of the usual test. False if none of it fails. */
static bool blame(const struct merging *merging, const struct evidence *view,
                  struct finding *failure)
{
    EACH(part, merging->parts) {
        struct evidence *tried = part->chosen;
        const struct evidence *best = part->evidence.items[0];
        if (!tried || !evidence_is_like(tried, view) || !is_about(failure, tried) ||
            !was_asked_of(failure, tried))
            continue;
        failure->run = tried->run->number;
        if (text_equal(tried->test, best->test) && !tried->removed &&
            (!part->failing || evidence_is_newer(tried, part->failing)))
            part->failing = tried;
    }
    return failure->run != 0;
}

/* One of each kind of evidence that nothing replaced, but that does not stand. */
static struct evidence_list find_views(const struct merging *merging)
{
    AUTO_MAP struct map seen = {0};
    struct evidence_list views = {0};
    EACH(part, merging->parts) {
        EACH(evidence, part->evidence) {
            if (evidence == part->chosen || evidence->replaced || evidence->blank ||
                !(evidence->section->flags & SECTION_JUDGED))
                continue;
            AUTO_FREE char *kind =
                xasprintf("%s/%g/%zu", evidence->test, evidence->strength, evidence->company);
            if (map_add(&seen, evidence->section->name, kind))
                PUSH(views, evidence);
        }
    }
    return views;
}

static void index_subjects(const struct finding_list *findings, struct map *subjects)
{
    EACH(finding, *findings)
        map_add(subjects, finding_subject(finding), NULL);
}

void merge_show_failures(const struct merging *merging, result_judge *judge,
                         const struct options *given, struct result *merged)
{
    struct trial trial = {merging, judge, given, merged};
    merge_compose(merging, NULL, merged, NULL);
    struct evidence_list views = find_views(merging);
    if (!views.count)
        return;
    AUTO_MAP struct map of_best = {0}, shown = {0};
    struct finding_list failures = failures_in(&trial, NULL);
    index_subjects(&failures, &of_best);
    EACH(view, views) {
        struct finding_list tried = failures_in(&trial, view);
        bool apart = evidence_network(view) != MAIN_NETWORK;
        EACH(failure, tried) {
            if (map_get(&of_best, finding_subject(failure), NULL))
                continue;
            if (failure->host ? !blame(merging, view, failure) : !apart)
                continue;
            if (!failure->run)
                failure->run = view->run->number;
            /* Nothing else would tell of that network, so its warnings are kept too. */
            if (apart)
                merge_set_network_aside(failure);
            PUSH(failures, failure);
        }
    }
    /* What the figures that stand do not show is kept as if its run had seen it. */
    struct finding_list standing = failures_in(&trial, NULL);
    index_subjects(&standing, &shown);
    EACH(failure, failures) {
        if ((failure->severity != SEVERITY_FAIL && !failure->set_aside) ||
            !map_add(&shown, finding_subject(failure), NULL))
            continue;
        if (!failure->set_aside)
            finding_add_evidence(failure, "it failed in another test than the one whose figures "
                                          "are shown, and only that test, run again, can clear it");
        failure->derived = false;
        failure->set_aside = true;
        PUSH(merged->findings, failure);
    }
}
