/* What `baseline list` and `baseline show` put in the result. */
#include "suite/baseline/baseline.h"

#include <math.h>

#include "suite/baseline/reference.h"

void baseline_describe(const struct store *store, struct result *result)
{
    const struct history *history = &store->history;
    const struct history_run *valid = history_last_valid(history);
    struct baseline_section *section = &result->baseline;
    SET(section, stored_runs, history->runs.count);
    SET(section, damaged_files, store->damaged.count);
    SET(section, skipped_runs, history_skipped_runs(history));
    SET(section, last_valid_time, valid ? valid->outcome.time : 0);
    if (history->runs.count)
        SET(section, last_run_time, history->runs.items[history->runs.count - 1]->outcome.time);
    /* A run that was put off says nothing about a regression, so the last word on it stands. */
    SET(section, regressions, valid && !valid->outcome.accepted ? valid->outcome.regressions : 0);
}

void baseline_list(const struct store *store, struct result *result)
{
    baseline_describe(store, result);
    result->baseline.has.runs = true;
    EACH(run, store->history.runs) {
        struct baseline_run *record = APPEND(result->baseline.runs);
        record->file = run->name;
        SET(record, reference, run->in_reference);
        record->outcome = run->outcome;
        record->outcome.drive_setup = record->outcome.link_setup = NULL;
    }
}

static struct baseline_trend trend_of(const struct track *track)
{
    /* Made at their full size, since growing them would leave as much again in the arena. */
    struct baseline_trend trend = {
        .runs = {arena_alloc(track->count * sizeof(double)), 0, track->count},
        .bytes_per_second = {arena_alloc(track->count * sizeof(double)), 0, track->count},
    };
    for (size_t i = 0; i < track->count; i++) {
        numbers_add(&trend.runs, (double)track->points[i].run);
        numbers_add(&trend.bytes_per_second, floor(track->points[i].bytes_per_second));
    }
    return trend;
}

void baseline_show(const struct store *store, const struct options *options, struct result *result)
{
    const struct history *history = &store->history;
    const struct history_run *valid = history_last_valid(history);
    struct noise noise = reference_noise(history, baseline_min_effect(options));
    baseline_list(store, result);
    result->baseline.has.figures = true;
    EACH(track, history->tracks) {
        const struct point *last = &track->points[track->count - 1];
        /* Those of the newest valid run: not drives since replaced, nor options since changed. */
        if (history->runs.items[last->run] != valid)
            continue;
        struct reference reference = reference_of(&noise, track);
        bool low = last->bytes_per_second < reference.bytes_per_second * (1 - reference.margin);
        const char *host = !*track->host && valid->outcome.host ? valid->outcome.host : track->host;
        struct baseline_figure *figure = APPEND(result->baseline.figures);
        *figure = reference_describe(&reference, low ? JUDGED_REGRESSION : JUDGED_FINE,
                                     track->metric, host, track->place);
        figure->bytes_per_second = round(last->bytes_per_second);
        figure->trend = trend_of(track);
    }
}
