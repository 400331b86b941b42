#include "suite/baseline/history.h"

#include <stdlib.h>

const char *const history_metric_names[METRIC_COUNT] = {"write", "read", "link"};

const char *history_setup(const struct run_outcome *outcome, enum metric metric)
{
    const char *setup = metric == METRIC_LINK ? outcome->link_setup : outcome->drive_setup;
    return setup ? setup : "";
}

bool history_next_figure(const struct run_summary *summary, struct tracked_rate *figure)
{
    /* Every drive's write, then every drive's read, then the links. */
    size_t drives = summary->drives.count;
    for (size_t at = figure->next; at < 2 * drives + summary->links.count; at++) {
        if (at < 2 * drives) {
            struct summary_drive *drive = summary->drives.items[at < drives ? at : at - drives];
            *figure =
                (struct tracked_rate){.id = drive->id, .host = drive->host, .place = drive->path};
            figure->metric = at < drives ? METRIC_WRITE : METRIC_READ;
            figure->bytes_per_second = at < drives ? &drive->write : &drive->read;
        } else {
            struct summary_link *link = summary->links.items[at - 2 * drives];
            *figure = (struct tracked_rate){.id = link->id, .host = link->from, .place = link->to};
            figure->metric = METRIC_LINK;
            figure->bytes_per_second = &link->bytes_per_second;
        }
        figure->setup = history_setup(&summary->outcome, figure->metric);
        figure->next = at + 1;
        if (*figure->bytes_per_second > 0)
            return true;
    }
    return false;
}

struct track *history_find(const struct history *history, const struct tracked_rate *figure)
{
    return map_get(&history->track_index[figure->metric], figure->setup, figure->id);
}

/* Copies only what has changed, so that the arena does not grow with every run. */
static void update_text(const char **text, const char *now)
{
    if (!text_equal(*text, now))
        *text = arena_text(now);
}

struct track *history_track(struct history *history, const struct tracked_rate *figure)
{
    struct track *track = history_find(history, figure);
    if (!track) {
        track = APPEND(history->tracks);
        *track = (struct track){.metric = figure->metric, .setup = figure->setup};
        map_put(&history->track_index[figure->metric], figure->setup, figure->id, track);
    }
    return track;
}

static void add_point(struct history *history, const struct tracked_rate *figure)
{
    struct track *track = history_track(history, figure);
    update_text(&track->host, figure->host);
    update_text(&track->place, figure->place);
    /* The room doubles whenever the count reaches a power of two. */
    if (!(track->count & (track->count - 1)))
        track->points = xreallocarray(track->points, 2 * track->count + 1, sizeof *track->points);
    track->points[track->count++] = (struct point){history->runs.count, *figure->bytes_per_second};
}

struct map history_places(const struct summary_drive_list *drives)
{
    struct map places = {0};
    EACH(drive, *drives)
        map_put(&places, drive->host, drive->path, drive);
    return places;
}

struct roll_call history_begin_roll_call(const struct run_summary *summary)
{
    struct roll_call call = {.places = history_places(&summary->drives)};
    EACH(drive, summary->drives)
        map_add(&call.ids, drive->id, NULL);
    return call;
}

void history_end_roll_call(struct roll_call *call)
{
    map_free(&call->ids);
    map_free(&call->places);
}

enum absence history_absence(const struct history *history, const struct roll_call *call,
                             const struct summary_drive *known)
{
    if (map_get(&call->ids, known->id, NULL))
        return DRIVE_PRESENT;
    /* Each drive that moved left a place free; the chain ends at a new drive or at an empty one. */
    for (size_t moves = 0; moves <= history->drives.count; moves++) {
        const struct summary_drive *occupant = map_get(&call->places, known->host, known->path);
        if (!occupant)
            break;
        known = map_get(&history->drive_by_id, occupant->id, NULL);
        if (!known)
            return DRIVE_REPLACED;
    }
    return DRIVE_VANISHED;
}

static void forget_replaced_drives(struct history *history, const struct run_summary *summary)
{
    AUTO_ROLL_CALL struct roll_call call = history_begin_roll_call(summary);
    struct summary_drive_list kept = {0};
    EACH(known, history->drives) {
        if (history_absence(history, &call, known) == DRIVE_REPLACED)
            map_put(&history->drive_by_id, known->id, NULL, NULL);
        else
            PUSH(kept, known);
    }
    history->drives = kept;
}

/* Most runs list the same drives in the same order, which spares years of runs the search. */
static struct summary_drive *find_known(const struct history *history, const char *id, size_t place)
{
    if (place < history->drives.count && text_equal(history->drives.items[place]->id, id))
        return history->drives.items[place];
    return map_get(&history->drive_by_id, id, NULL);
}

static void follow_drives(struct history *history, const struct run_summary *summary)
{
    /* Only a new drive can replace one, and few runs have any. */
    bool any_new = false;
    EACH(drive, summary->drives)
        any_new |= !find_known(history, drive->id, drive_index);
    if (any_new)
        forget_replaced_drives(history, summary);
    EACH(drive, summary->drives) {
        struct summary_drive *known = find_known(history, drive->id, drive_index);
        if (!known) {
            known = APPEND(history->drives);
            known->id = arena_text(drive->id);
            map_put(&history->drive_by_id, drive->id, NULL, known);
        }
        update_text(&known->host, drive->host);
        update_text(&known->path, drive->path);
        update_text(&known->mount_point, drive->mount_point);
        update_text(&known->device, drive->device);
        known->write = drive->write;
        known->read = drive->read;
    }
}

void history_expect_drives(struct history *history, const struct summary_drive_list *drives)
{
    AUTO_MAP struct map places = history_places(&history->drives);
    EACH(drive, *drives)
        if (!map_get(&history->drive_by_id, drive->id, NULL) &&
            !map_get(&places, drive->host, drive->path))
            map_put(&history->drive_by_id, drive->id, NULL, PUSH(history->drives, drive));
}

static bool is_valid(const struct run_outcome *outcome)
{
    return text_equal(outcome->status, RUN_VALID);
}

void history_add(struct history *history, const char *name, uint64_t file_bytes,
                 const struct run_summary *summary)
{
    if (is_valid(&summary->outcome)) {
        if (summary->outcome.accepted) {
            history->accepted = history->runs.count;
            history->drives = (struct summary_drive_list){0};
            map_free(&history->drive_by_id);
        }
        for (struct tracked_rate figure = {0}; history_next_figure(summary, &figure);)
            add_point(history, &figure);
        follow_drives(history, summary);
    }
    struct history_run *run = APPEND(history->runs);
    *run = (struct history_run){arena_text(name), file_bytes, summary->outcome, false};
}

struct history_run *history_last_valid(const struct history *history)
{
    for (size_t i = history->runs.count; i-- > 0;)
        if (is_valid(&history->runs.items[i]->outcome))
            return history->runs.items[i];
    return NULL;
}

size_t history_skipped_runs(const struct history *history)
{
    if (!history->runs.count)
        return 0;
    const struct run_outcome *last = &history->runs.items[history->runs.count - 1]->outcome;
    if (is_valid(last))
        return 0;
    /* Each such run carries the count, since those before it may have been pruned. */
    return HAS(last, skipped_runs) ? last->skipped_runs : 1;
}

void history_free(struct history *history)
{
    EACH(track, history->tracks)
        free(track->points);
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        map_free(&history->track_index[metric]);
    map_free(&history->drive_by_id);
    *history = (struct history){0};
}
