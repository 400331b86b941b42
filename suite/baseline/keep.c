/* What changes the store: keeping a run, and accepting one. */
#include "suite/baseline/baseline.h"

#include <math.h>
#include <time.h>

#include "suite/baseline/failures.h"
#include "suite/baseline/reference.h"
#include "suite/baseline/run_file.h"

#define MOST_NAMED 3 /* failures in the journal's one line; the stored run has them all */

int baseline_keep(struct store *store, struct result *result, const struct options *options,
                  struct error *err)
{
    uint64_t regressions = 0;
    EACH(finding, result->findings)
        regressions += finding_is(finding, FINDING_REGRESSION);
    struct run_outcome *outcome = &result->summary.outcome;
    outcome->started = result->started;
    SET(outcome, time, (uint64_t)time(NULL));
    SET(outcome, regressions, regressions);
    outcome->failures = failures_of(result);
    outcome->verdict = verdict_names[result->verdict];
    if (ceiling_present(&result->ceiling)) {
        SET(outcome, put_bytes_per_second, round(result->ceiling.put.bytes_per_second));
        SET(outcome, get_bytes_per_second, round(result->ceiling.get.bytes_per_second));
    }

    int rc = store_add(store, result, err);
    baseline_describe(store, result);
    /* The alert must fire even if this run was put off, or could not be stored. */
    if (regressions)
        result->baseline.regressions = regressions;
    if (rc < 0) {
        result->baseline.failures = failures_after(result->baseline.failures, outcome);
        return rc;
    }
    result->baseline.file = store->history.runs.items[store->history.runs.count - 1]->name;
    reference_mark_runs(&store->history, baseline_min_effect(options));
    result->baseline.stored_runs -=
        store_prune(store, options->baseline.keep, options->baseline.keep_size);
    return 0;
}

int baseline_accept(struct store *store, struct result *result, struct error *err)
{
    struct history_run *newest = history_last_valid(&store->history);
    if (!newest)
        return error_set(err, ENOENT, "%s holds no valid run to accept; run hwceil baseline run",
                         store->folder);
    int rc = run_file_mark_accepted(arena_printf("%s/%s", store->folder, newest->name), err);
    if (rc < 0)
        return rc;
    newest->outcome.accepted = true;
    EACH(run, store->history.runs)
        if (run == newest)
            store->history.accepted = run_index;
    result->baseline.accepted = newest->name;
    return 0;
}

void baseline_failure_line(const struct result *result, struct text *line)
{
    size_t count = 0;
    EACH(finding, result->findings) {
        if (finding->severity != SEVERITY_FAIL || ++count > MOST_NAMED)
            continue;
        text_printf(line, "%s%s:", count > 1 ? "; " : "", finding->code);
        const char *const parts[][2] = {{" %s", finding->host},
                                        {" %s", finding->path},
                                        {" to %s", finding->peer},
                                        {" (serial %s)", finding->serial},
                                        {" %s", finding->message}};
        for (size_t i = 0; i < COUNT_OF(parts); i++)
            if (parts[i][1])
                text_printf(line, parts[i][0], parts[i][1]);
    }
    if (!count && result->baseline.failures.count)
        text_add(line, "this run does not count, so an earlier failure stands");
    if (count > MOST_NAMED)
        text_printf(line, "; and %zu more", count - MOST_NAMED);
}
