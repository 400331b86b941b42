/* What `baseline list` and `baseline show` put in the document. */
#include "suite/baseline/baseline.h"

#include "suite/baseline/reference.h"

void baseline_describe(const struct store *store, json_t *doc)
{
    const struct history *history = &store->history;
    const struct history_run *valid = history_last_valid(history);
    json_t *section = doc_object(doc, "baseline");
    doc_set_uint(section, "stored_runs", history->run_count);
    doc_set_uint(section, "damaged_files", store->damaged.count);
    doc_set_uint(section, "skipped_runs", history_skipped_runs(history));
    doc_set_int(section, "last_valid_time", valid ? doc_int(valid->summary, "time", 0) : 0);
    if (history->run_count) {
        const json_t *last = history->runs[history->run_count - 1].summary;
        doc_set_int(section, "last_run_time", doc_int(last, "time", 0));
    }
    /* A run that was put off says nothing about a regression, so the last word on it stands. */
    bool open = valid && !doc_bool(valid->summary, "accepted");
    doc_set_int(section, "regressions", open ? doc_int(valid->summary, "regressions", 0) : 0);
}

void baseline_list(const struct store *store, json_t *doc)
{
    baseline_describe(store, doc);
    json_t *runs = doc_array(doc_object(doc, "baseline"), "runs");
    for (size_t i = 0; i < store->history.run_count; i++) {
        const struct history_run *run = &store->history.runs[i];
        json_t *record = json_object();
        doc_set_str(record, "file", run->name);
        json_object_update(record, run->summary);
        json_object_del(record, "drive_setup");
        json_object_del(record, "link_setup");
        doc_set_bool(record, "reference", run->in_reference);
        json_array_append_new(runs, record);
    }
}

static json_t *trend_of(const struct noise *noise, const struct track *track)
{
    const struct point *last = &track->points[track->count - 1];
    const json_t *run = noise->history->runs[last->run].summary;
    json_t *record = json_object();
    doc_set_str(record, "metric", history_metric_names[track->metric]);
    doc_set_str(record, "host", *track->host ? track->host : doc_str(run, "host", ""));
    doc_set_str(record, track->metric == METRIC_LINK ? "peer" : "path", track->place);
    doc_set_whole(record, "bytes_per_second", last->bytes_per_second);
    struct reference reference = reference_of(noise, track);
    bool low = last->bytes_per_second < reference.bytes_per_second * (1 - reference.margin);
    reference_describe(&reference, low ? JUDGED_REGRESSION : JUDGED_FINE, record);

    json_t *trend = doc_object(record, "trend");
    json_t *runs = doc_array(trend, "runs"), *rates = doc_array(trend, "bytes_per_second");
    for (const struct point *point = track->points; point <= last; point++) {
        json_array_append_new(runs, json_integer((json_int_t)point->run));
        json_array_append_new(rates, json_integer((json_int_t)point->bytes_per_second));
    }
    return record;
}

void baseline_show(const struct store *store, const json_t *options, json_t *doc)
{
    const struct history *history = &store->history;
    const struct history_run *valid = history_last_valid(history);
    struct noise noise = reference_noise(history, baseline_min_effect(options));
    baseline_list(store, doc);
    json_t *figures = doc_array(doc_object(doc, "baseline"), "figures");
    /* Those of the newest valid run: not the drives since replaced, nor options since changed. */
    for (size_t i = 0; i < history->track_count; i++) {
        const struct track *track = &history->tracks[i];
        if (&history->runs[track->points[track->count - 1].run] == valid)
            json_array_append_new(figures, trend_of(&noise, track));
    }
}
