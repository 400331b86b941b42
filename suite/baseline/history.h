/* The stored runs, reduced to what comparisons and trends need: one track for each figure. */
#pragma once

#include "core/map.h"
#include "result/result.h"

/* A run is in the history whatever its status, but only a valid one adds points. */
#define RUN_VALID "valid"
#define RUN_BUSY "busy"
#define RUN_INCOMPLETE "incomplete"

enum metric { METRIC_WRITE, METRIC_READ, METRIC_LINK, METRIC_COUNT };
extern const char *const history_metric_names[METRIC_COUNT];

/* One measured figure of a run's summary. */
struct tracked_rate {
    enum metric metric;
    const char *setup;
    const char *id;           /* the part's serial number or WWN, or else its place */
    const char *host;         /* empty in a local run */
    const char *place;        /* a drive's path, or a link's receiver */
    double *bytes_per_second; /* in the summary */
    size_t next;              /* for history_next_figure */
};

struct history_run {
    const char *name; /* of its file */
    uint64_t file_bytes;
    struct run_outcome outcome;
    bool in_reference; /* set by reference_mark_runs */
};

struct point {
    size_t run;
    double bytes_per_second;
};

/* One figure of one part, measured with like options. */
struct track {
    enum metric metric;
    const char *setup;
    const char *host, *place; /* where it was last seen */
    double qualified;         /* the rate that --reference holds it to, or 0 */
    struct point *points;
    size_t count;
};

struct history {
    struct LIST_OF(struct history_run) runs;
    size_t accepted; /* the latest accepted run, or 0: references start here */
    struct LIST_OF(struct track) tracks;
    struct map track_index[METRIC_COUNT]; /* by setup and id */
    struct summary_drive_list drives;     /* those seen since `accepted`, and not replaced since */
    struct map drive_by_id;
};

#define AUTO_HISTORY __attribute__((cleanup(history_free)))

/* Steps `figure`, which starts zeroed, to the summary's next one. False after the last. */
bool history_next_figure(const struct run_summary *summary, struct tracked_rate *figure);

const char *history_setup(const struct run_outcome *outcome, enum metric metric);

/* A new map of the drives by host and path. */
struct map history_places(const struct summary_drive_list *drives);

enum absence { DRIVE_PRESENT, DRIVE_REPLACED, DRIVE_VANISHED };

/* A run's drives, to look the known ones up in. */
struct roll_call {
    struct map ids, places;
};

#define AUTO_ROLL_CALL __attribute__((cleanup(history_end_roll_call)))

struct roll_call history_begin_roll_call(const struct run_summary *summary);
void history_end_roll_call(struct roll_call *call);

/*
 * A known drive was replaced if a new one came instead. Another known drive that moved into its
 * place, as names in /dev do when one drops out, is no replacement.
 */
enum absence history_absence(const struct history *history, const struct roll_call *call,
                             const struct summary_drive *known);

/* Appends a run, which must be newer than the others. It keeps no pointer into its parts. */
void history_add(struct history *history, const char *name, uint64_t file_bytes,
                 const struct run_summary *summary);

struct track *history_find(const struct history *history, const struct tracked_rate *figure);

/* Makes the track, with no points, if the figure is new. */
struct track *history_track(struct history *history, const struct tracked_rate *figure);

/* Makes known those of `drives` whose id and place are both new. */
void history_expect_drives(struct history *history, const struct summary_drive_list *drives);

/* The newest valid run, or NULL. */
struct history_run *history_last_valid(const struct history *history);

/* How many runs in a row, up to the newest, were not valid. */
size_t history_skipped_runs(const struct history *history);

void history_free(struct history *history);
