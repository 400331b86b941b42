/* What changes the store: keeping a run, and accepting one. */
#include "suite/baseline/baseline.h"

#include <time.h>

#include "suite/baseline/reference.h"

#define MOST_NAMED 3

static size_t count_regressions(const json_t *doc)
{
    size_t count = 0;
    DOC_EACH(finding, doc_get(doc, "findings"))
        count += text_equal(doc_str(finding, "code", NULL), "regression");
    return count;
}

int baseline_keep(struct store *store, json_t *doc, const json_t *options, struct error *err)
{
    json_t *summary = doc_object(doc, "summary");
    const json_t *ceiling = doc_get(doc, "ceiling");
    doc_set_str(summary, "started", doc_str(doc, "started", ""));
    doc_set_int(summary, "time", time(NULL));
    doc_set_uint(summary, "regressions", count_regressions(doc));
    doc_set_str(summary, "verdict", doc_str(doc, "verdict", NULL));
    if (ceiling) {
        doc_set_whole(summary, "put_bytes_per_second", doc_rate_of(ceiling, "put"));
        doc_set_whole(summary, "get_bytes_per_second", doc_rate_of(ceiling, "get"));
    }

    AUTO_FREE char *name = NULL;
    uint64_t file_bytes = 0;
    int rc = store_add(store, doc, &name, &file_bytes, err);
    if (rc == 0) {
        history_add(&store->history, name, file_bytes, summary);
        reference_mark_runs(&store->history, baseline_min_effect(options));
        doc_set_str(doc_object(doc, "baseline"), "file", name);
    }
    baseline_describe(store, doc);
    /* The alert must fire even if this run was put off, or could not be stored. */
    if (count_regressions(doc))
        doc_set_uint(doc_object(doc, "baseline"), "regressions", count_regressions(doc));
    if (rc == 0) {
        size_t pruned = store_prune(store, doc_uint(options, "keep", UINT64_MAX),
                                    doc_uint(options, "keep_size", UINT64_MAX));
        doc_set_uint(doc_object(doc, "baseline"), "stored_runs", store->history.run_count - pruned);
    }
    return rc;
}

int baseline_accept(struct store *store, json_t *doc, struct error *err)
{
    const struct history_run *run = history_last_valid(&store->history);
    if (!run)
        return error_set(err, ENOENT, "%s holds no valid run to accept; run hwceil baseline run",
                         store->folder);
    json_auto_t *stored = NULL;
    int rc = store_load(store, run->name, &stored, err);
    if (rc < 0)
        return rc;
    doc_set_bool(doc_object(stored, "summary"), "accepted", true);
    rc = store_replace(store, run->name, stored, err);
    if (rc < 0)
        return rc;
    doc_set_bool(run->summary, "accepted", true);
    store->history.accepted = (size_t)(run - store->history.runs);
    doc_set_str(doc_object(doc, "baseline"), "accepted", run->name);
    return 0;
}

void baseline_failure_line(const json_t *doc, struct text *line)
{
    size_t count = 0;
    DOC_EACH(finding, doc_get(doc, "findings")) {
        if (doc_severity(finding) != SEVERITY_FAIL || ++count > MOST_NAMED)
            continue;
        text_printf(line, "%s%s:", count > 1 ? "; " : "", doc_str(finding, "code", "failure"));
        const char *const keys[][2] = {{"host", " %s"},
                                       {"path", " %s"},
                                       {"peer", " to %s"},
                                       {"serial", " (serial %s)"},
                                       {"message", " %s"}};
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            if (doc_str(finding, keys[i][0], NULL))
                text_printf(line, keys[i][1], doc_str(finding, keys[i][0], ""));
    }
    if (count > MOST_NAMED)
        text_printf(line, "; and %zu more", count - MOST_NAMED);
}
