#include "suite/baseline/history.h"

#include <stdlib.h>

#include "core/limits.h"

const char *const history_metric_names[METRIC_COUNT] = {"write", "read", "link"};

const char *history_part_text(const json_t *part, size_t field)
{
    const char *text = json_string_value(json_array_get(part, field));
    return text ? text : "";
}

static bool parts_are_sound(const json_t *parts, size_t rates)
{
    DOC_EACH(part, parts) {
        if (json_array_size(part) < PART_RATES + rates)
            return false;
        for (size_t i = 0; i < PART_RATES + rates; i++) {
            const json_t *value = json_array_get(part, i);
            double rate = json_is_number(value) ? json_number_value(value) : -1;
            if (i < PART_RATES ? !json_is_string(value) : rate < 0 || rate > LIMIT_BYTES_PER_SECOND)
                return false;
        }
    }
    return !parts || json_is_array(parts);
}

bool history_summary_is_sound(const json_t *summary)
{
    const char *const counts[] = {"time", "regressions", "skipped_runs"};
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (doc_get(summary, counts[i]) && !json_is_number(doc_get(summary, counts[i])))
            return false;
    return doc_str(summary, "status", NULL) && doc_str(summary, "started", NULL) &&
           parts_are_sound(doc_get(summary, "drives"), 2) &&
           parts_are_sound(doc_get(summary, "links"), 1);
}

void history_each_figure(const json_t *summary, void (*visit)(const struct tracked_rate *, void *),
                         void *context)
{
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        bool link = metric == METRIC_LINK;
        struct tracked_rate figure = {
            .metric = metric,
            .setup = doc_str(summary, link ? "link_setup" : "drive_setup", ""),
            .field = PART_RATES + (metric == METRIC_READ ? 1U : 0U),
        };
        DOC_EACH(part, doc_get(summary, link ? "links" : "drives")) {
            figure.part = part;
            figure.bytes_per_second = json_number_value(json_array_get(part, figure.field));
            if (figure.bytes_per_second > 0)
                visit(&figure, context);
        }
    }
}

static json_t *indexes_of(const struct history *history, const struct tracked_rate *figure)
{
    return doc_get(doc_get(history->track_indexes, history_metric_names[figure->metric]),
                   figure->setup);
}

const struct track *history_find(const struct history *history, const struct tracked_rate *figure)
{
    size_t index = doc_uint(indexes_of(history, figure), history_part_text(figure->part, PART_ID),
                            history->track_count);
    return index < history->track_count ? &history->tracks[index] : NULL;
}

/* Room for one more, in an array whose room doubles whenever the count reaches a power of two. */
static void *with_room(void *array, size_t count, size_t size)
{
    return count & (count - 1) ? array : xreallocarray(array, count * 2 + 1, size);
}

static void update_text(char **text, const char *now)
{
    if (!text_equal(*text, now)) {
        free(*text);
        *text = xstrdup(now);
    }
}

static void add_point(const struct tracked_rate *figure, void *context)
{
    struct history *history = context;
    struct track *track = (struct track *)history_find(history, figure);
    if (!track) {
        const char *id = history_part_text(figure->part, PART_ID);
        json_t *setups = doc_object(history->track_indexes, history_metric_names[figure->metric]);
        doc_set_uint(doc_object(setups, figure->setup), id, history->track_count);
        history->tracks = with_room(history->tracks, history->track_count, sizeof *track);
        track = &history->tracks[history->track_count++];
        *track = (struct track){
            .metric = figure->metric, .setup = xstrdup(figure->setup), .id = xstrdup(id)};
    }
    update_text(&track->host, history_part_text(figure->part, PART_HOST));
    update_text(&track->place, history_part_text(figure->part, PART_PLACE));
    track->points = with_room(track->points, track->count, sizeof *track->points);
    track->points[track->count++] = (struct point){history->run_count, figure->bytes_per_second};
}

json_t *history_occupant(const json_t *places, const json_t *part)
{
    return doc_get(doc_get(places, history_part_text(part, PART_HOST)),
                   history_part_text(part, PART_PLACE));
}

void history_add_place(json_t *places, json_t *part)
{
    json_object_set(doc_object(places, history_part_text(part, PART_HOST)),
                    history_part_text(part, PART_PLACE), part);
}

bool history_was_replaced(const struct history *history, const json_t *places, const json_t *known)
{
    /* Each drive that moved left a place free; the chain ends at a new drive or at an empty one. */
    for (size_t moves = 0; moves <= json_object_size(history->drives); moves++) {
        const json_t *occupant = history_occupant(places, known);
        if (!occupant)
            return false;
        known = doc_get(history->drives, history_part_text(occupant, PART_ID));
        if (!known)
            return true;
    }
    return false;
}

/* A drive is forgotten once it has been replaced. */
static void follow_drives(struct history *history, const json_t *drives)
{
    json_auto_t *places = json_object();
    json_auto_t *present = json_object();
    DOC_EACH(part, drives) {
        json_object_set(present, history_part_text(part, PART_ID), part);
        history_add_place(places, part);
    }
    const char *id = NULL;
    json_t *part = NULL;
    void *next = NULL;
    json_object_foreach_safe(history->drives, next, id, part) {
        if (!doc_get(present, id) && history_was_replaced(history, places, part))
            json_object_del(history->drives, id);
    }
    json_object_update(history->drives, present);
}

void history_add(struct history *history, const char *name, uint64_t file_bytes,
                 const json_t *summary)
{
    if (!history->track_indexes) {
        history->track_indexes = json_object();
        history->drives = json_object();
    }
    struct history_run run = {
        .name = xstrdup(name), .file_bytes = file_bytes, .summary = json_copy((json_t *)summary)};
    json_object_del(run.summary, "drives");
    json_object_del(run.summary, "links");
    if (history_run_is_valid(&run)) {
        if (doc_bool(summary, "accepted")) {
            history->accepted = history->run_count;
            json_object_clear(history->drives);
        }
        history_each_figure(summary, add_point, history);
        follow_drives(history, doc_get(summary, "drives"));
    }
    history->runs = with_room(history->runs, history->run_count, sizeof run);
    history->runs[history->run_count++] = run;
}

bool history_run_is_valid(const struct history_run *run)
{
    return text_equal(doc_str(run->summary, "status", NULL), RUN_VALID);
}

const struct history_run *history_last_valid(const struct history *history)
{
    for (size_t i = history->run_count; i-- > 0;)
        if (history_run_is_valid(&history->runs[i]))
            return &history->runs[i];
    return NULL;
}

void history_free(struct history *history)
{
    for (size_t i = 0; i < history->run_count; i++) {
        free(history->runs[i].name);
        json_decref(history->runs[i].summary);
    }
    for (struct track *track = history->tracks; history->track_count--; track++) {
        free(track->setup);
        free(track->id);
        free(track->host);
        free(track->place);
        free(track->points);
    }
    free(history->runs);
    free(history->tracks);
    json_decref(history->track_indexes);
    json_decref(history->drives);
    *history = (struct history){0};
}

size_t history_skipped_runs(const struct history *history)
{
    if (!history->run_count || history_run_is_valid(&history->runs[history->run_count - 1]))
        return 0;
    /* Each such run carries the count, since those before it may have been pruned. */
    return doc_uint(history->runs[history->run_count - 1].summary, "skipped_runs", 1);
}
