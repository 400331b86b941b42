#include "suite/baseline/failures.h"

#include "result/finding.h"

static bool has_code(const struct baseline_failure *failure, enum finding_code code)
{
    return text_equal(failure->code, finding_catalogue[code].code);
}

static void add_once(struct baseline_failure_list *all, struct map *seen,
                     struct baseline_failure *failure)
{
    const char *const names[] = {failure->host, failure->path, failure->peer};
    AUTO_TEXT struct text part = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        text_printf(&part, "%s\n", names[i] ? names[i] : "");
    if (map_add(seen, failure->code, part.data))
        PUSH(*all, failure);
}

struct baseline_failure_list failures_of(const struct result *result)
{
    struct baseline_failure_list failures = {0};
    AUTO_MAP struct map seen = {0};
    EACH(finding, result->findings) {
        if (finding->severity != SEVERITY_FAIL)
            continue;
        struct baseline_failure *failure = ARENA_NEW(struct baseline_failure);
        *failure = (struct baseline_failure){.code = finding->code,
                                             .host = finding->host,
                                             .path = finding->path,
                                             .peer = finding->peer,
                                             .started = result->started};
        add_once(&failures, &seen, failure);
    }
    return failures;
}

bool failures_lost_host(const struct baseline_failure_list *failures, const char *host)
{
    EACH(failure, *failures)
        if (host && text_equal(failure->host, host) && !failure->path && !failure->peer &&
            (has_code(failure, FINDING_UNREACHABLE) || has_code(failure, FINDING_STALLED)))
            return true;
    return false;
}

struct baseline_failure_list failures_after(struct baseline_failure_list before,
                                            const struct run_outcome *run)
{
    struct baseline_failure_list after = {0};
    if (run->accepted)
        return after;
    AUTO_MAP struct map seen = {0};
    EACH(failure, run->failures)
        add_once(&after, &seen, failure);
    /* Releases up to 1.1.0 stored only the count. */
    if (run->regressions && !run->failures.count) {
        struct baseline_failure *unnamed = ARENA_NEW(struct baseline_failure);
        unnamed->code = finding_catalogue[FINDING_REGRESSION].code;
        unnamed->started = run->started;
        add_once(&after, &seen, unnamed);
    }
    EACH(failure, before)
        if (!text_equal(run->status, RUN_VALID) ||
            failures_lost_host(&run->failures, failure->host) ||
            failures_lost_host(&run->failures, failure->peer))
            add_once(&after, &seen, failure);
    return after;
}

struct baseline_failure_list failures_standing(const struct history *history)
{
    size_t first = 0;
    EACH(run, history->runs)
        if (text_equal(run->outcome.status, RUN_VALID) && !run->outcome.failures.count)
            first = run_index;
    struct baseline_failure_list standing = {0};
    for (size_t i = first; i < history->runs.count; i++)
        standing = failures_after(standing, &history->runs.items[i]->outcome);
    return standing;
}
