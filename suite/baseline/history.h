/* The stored runs, reduced to what comparisons and trends need: one track for each figure. */
#pragma once

#include "core/doc.h"

/* A run is in the history whatever its status, but only a valid one adds points. */
#define RUN_VALID "valid"
#define RUN_BUSY "busy"
#define RUN_INCOMPLETE "incomplete"

enum metric { METRIC_WRITE, METRIC_READ, METRIC_LINK, METRIC_COUNT };

extern const char *const history_metric_names[METRIC_COUNT];

struct history_run {
    char *name; /* of its file */
    uint64_t file_bytes;
    json_t *summary;   /* without its parts */
    bool in_reference; /* set by reference_mark_runs */
};

struct point {
    size_t run;
    double bytes_per_second;
};

/* One figure of one part, measured with like options. */
struct track {
    enum metric metric;
    char *setup;
    char *id;    /* the part's serial number or WWN, or else its place */
    char *host;  /* where it was last seen */
    char *place; /* a drive's path, or a link's receiver */
    struct point *points;
    size_t count;
};

struct history {
    struct history_run *runs;
    size_t run_count;
    size_t accepted; /* the latest accepted run, or 0: references start here */
    struct track *tracks;
    size_t track_count;
    json_t *track_indexes;
    json_t *drives; /* {id: its part}: those seen since `accepted`, and not replaced since */
};

#define AUTO_HISTORY __attribute__((cleanup(history_free)))

/*
 * A run's summary is {status, started, accepted, drive_setup, link_setup, drives, links, ...},
 * where each drive is [id, host, path, write, read, mount point, device], the last two optional,
 * and each link is [id, from, to, rate].
 */
enum { PART_ID, PART_HOST, PART_PLACE, PART_RATES, PART_MOUNT = PART_RATES + 2, PART_DEVICE };

const char *history_part_text(const json_t *part, size_t field);
bool history_summary_is_sound(const json_t *summary);

/* `places` is {host: {path: part}}. This gives what stands in the place of `part`, or NULL. */
json_t *history_occupant(const json_t *places, const json_t *part);
void history_add_place(json_t *places, json_t *part);

/*
 * For a known drive that is not in `places`: whether a new one came instead. A known drive that
 * moved into its place, as names in /dev do when one drops out, is no replacement.
 */
bool history_was_replaced(const struct history *history, const json_t *places, const json_t *known);

/* Appends a run, which must be newer than the others. */
void history_add(struct history *history, const char *name, uint64_t file_bytes,
                 const json_t *summary);

/* Calls `visit` with each figure of a summary that was measured. */
struct tracked_rate {
    enum metric metric;
    const char *setup;
    json_t *part;
    size_t field; /* where in `part` the rate is */
    double bytes_per_second;
};
void history_each_figure(const json_t *summary, void (*visit)(const struct tracked_rate *, void *),
                         void *context);

const struct track *history_find(const struct history *history, const struct tracked_rate *figure);

bool history_run_is_valid(const struct history_run *run);

/* The newest valid run, or NULL. */
const struct history_run *history_last_valid(const struct history *history);

/* How many runs in a row, up to the newest, were not valid. */
size_t history_skipped_runs(const struct history *history);

void history_free(struct history *history);
