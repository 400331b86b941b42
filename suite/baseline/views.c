/* What `baseline list` and `baseline show` put in the result. */
#include "suite/baseline/baseline.h"

#include <math.h>

#include "report/load.h"
#include "suite/baseline/failures.h"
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
    section->failures = failures_standing(history);
    /* So does the last word on a host that was lost. */
    uint64_t standing = 0;
    EACH(failure, section->failures)
        standing += text_equal(failure->code, finding_catalogue[FINDING_REGRESSION].code);
    if (standing > section->regressions)
        section->regressions = standing;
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

static const char *host_of(const struct track *track, const struct history_run *run)
{
    return !*track->host && run->outcome.host ? run->outcome.host : track->host;
}

/* What --reference held a run to is in its figures, and not in its summary. */
static void recall_qualified(const struct store *store, const struct history_run *valid,
                             struct result *result)
{
    struct result *run = NULL;
    struct error ignored; /* it has been pruned since, and the history alone is shown */
    if (!valid || !valid->outcome.qualification || valid->outcome.accepted ||
        load_file(arena_printf("%s/%s", store->folder, valid->name), &(struct import_options){0},
                  &run, &ignored) < 0)
        return;
    result->baseline.qualification = run->baseline.qualification;
    AUTO_MAP struct map figures = {0};
    EACH(figure, run->baseline.figures)
        map_put(&figures, figure->host,
                arena_printf("%s %s", figure->metric, figure->path ? figure->path : figure->peer),
                figure);
    EACH(track, store->history.tracks) {
        const struct baseline_figure *figure =
            map_get(&figures, host_of(track, valid),
                    arena_printf("%s %s", history_metric_names[track->metric], track->place));
        track->qualified = figure ? figure->qualified_bytes_per_second : 0;
    }
}

void baseline_show(const struct store *store, const struct options *options, struct result *result)
{
    const struct history *history = &store->history;
    const struct history_run *valid = history_last_valid(history);
    struct noise noise = reference_noise(history, baseline_min_effect(options));
    baseline_list(store, result);
    recall_qualified(store, valid, result);
    result->baseline.has.figures = true;
    EACH(track, history->tracks) {
        const struct point *last = &track->points[track->count - 1];
        /* Those of the newest valid run: not drives since replaced, nor options since changed. */
        if (history->runs.items[last->run] != valid)
            continue;
        struct reference reference = reference_of(&noise, track);
        bool low = last->bytes_per_second < reference.bytes_per_second * (1 - reference.margin);
        struct baseline_figure *figure = APPEND(result->baseline.figures);
        *figure = reference_describe(&reference, low ? JUDGED_REGRESSION : JUDGED_FINE,
                                     track->metric, host_of(track, valid), track->place);
        figure->bytes_per_second = round(last->bytes_per_second);
        figure->trend = trend_of(track);
    }
}
