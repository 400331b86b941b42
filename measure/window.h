/*
 * The window in which a load is measured. It ramps, keeps a series for each part (a drive, a flow,
 * a generator), finds stalls, honours a stop, and decides when to end.
 *
 * This is the deciding half. It is fed times and counts, and has no clock of its own, so recorded
 * and simulated loads drive it as real ones do. measure/supervise.h runs it against a live load.
 *
 *   struct window window;
 *   window_start(&window, &plan, part_count, now_ns);
 *   while (window.phase < WINDOW_OVER) {
 *       window.parts[i].bytes = ...;             and whatever else is "fed" below
 *       window_step(&window, now_ns);
 *       now_ns = window_next_ns(&window);
 *   }
 *   window.parts[i].window_bytes / window_seconds(&window) ...
 *   window_free(&window);
 */
#pragma once

#include "result/trend.h"

/* Only forwards, though phases may be skipped. */
enum window_phase {
    WINDOW_RAMP,
    WINDOW_OPEN,
    WINDOW_CLOSING,  /* its time is up, but the load stays on while a part is lagging or in doubt */
    WINDOW_DRAINING, /* the load is to come off; stalls are still watched for */
    WINDOW_OVER,     /* every part is done or stalled, or was given up after a stop */
};

/* What is recorded. */
enum window_edges {
    EDGES_CLOCK,       /* counts are exact at any moment: from the opening to WINDOW_CLOSING */
    EDGES_COMPLETIONS, /* counts move as blocks complete: on to WINDOW_DRAINING */
    EDGES_NONE,        /* as blocks complete, from the start, with no ramp, to the very end */
};

/* What is left zero does not apply. */
struct window_plan {
    enum window_edges edges;
    double ramp_seconds;
    double longest_ramp_seconds; /* while a part is `warming` */
    double seconds;              /* INFINITY: until the work is done */
    double shortest_seconds;     /* it may close from then on, once every interval is tight... */
    bool by_total;               /* ...or that of the parts' sum, where they share one limit */
    double longest_seconds;      /* goes on up to this, until every part has been... */
    struct steady_rule steady;   /* ...steady for `seconds` */
    double budget_opens;         /* the ramp ends when `budget_used` reaches this... */
    double budget_closes;        /* ...and the window, at this */
    double stall_seconds;
    double doubt_seconds; /* a part this quiet at the close is watched until it moves or stalls */
    double tick_seconds;  /* between samples; required */
    double progress_seconds; /* between figures for the progress line */
};

enum part_state {
    PART_WORKING,
    PART_RESTING, /* nothing is due from it, so its silence is no stall */
    PART_LEAVING, /* it has failed: the window does not wait for it, but it may yet stall */
    PART_DONE,
};

struct window_part {
    /* Fed. Only `bytes` is always needed. */
    enum part_state state;
    uint64_t bytes;        /* since the start */
    uint64_t completed_ns; /* when the last of them completed; not for EDGES_CLOCK */
    uint64_t moved_ns;     /* its latest sign of life, for stalls; it begins as the start */
    bool warming;          /* it has not been let up to full speed yet */
    bool lagging;          /* it has completed nothing in this phase, which waits for it */
    bool sending;          /* the far end counts its bytes, so it is only watched for a stall */

    /* Found. */
    bool stalled;
    uint64_t window_bytes;
    struct series series;

    uint64_t seen_bytes, seen_ns; /* at the step before */
    uint64_t moves, move_ns;      /* the steps that found more bytes, and the latest of them */
    bool paused;                  /* before that one */
};

struct window {
    struct window_plan plan;
    struct window_part *parts;
    size_t count;

    /* Fed. */
    double budget_used; /* the share that is gone of the bytes that the load may move */
    bool spent;         /* the load itself has ended the window */
    bool stopping;      /* the user or the controller asks for an end */

    /* Found. */
    enum window_phase phase;
    bool opened;  /* false if it ended in the ramp */
    bool settled; /* it closed before `longest_seconds`, as every part was steady */
    uint64_t now_ns, start_ns;
    uint64_t opened_ns; /* the start, until it opens */
    uint64_t closed_ns, stopped_ns;
    uint64_t bytes, window_bytes; /* of all parts */
    bool progress_due;            /* this step has a new `bytes_per_second` to show */
    double bytes_per_second;
    uint64_t shown_ns, shown_bytes;

    /* From supervise(): the process's CPU time while the window recorded, and how long that was. */
    double cpu_seconds, cpu_elapsed_seconds, cpu_at_opening;
};

/* For a plan's `shortest_seconds`: `seconds`, or 0 where the user has asked for whole windows. */
double window_shortest_seconds(const struct options *options, double seconds);

void window_start(struct window *window, const struct window_plan *plan, size_t count,
                  uint64_t now_ns);
void window_free(struct window *window);

/* Takes in what was fed, as of `now_ns`. The step that opens the window never ends it on time. */
void window_step(struct window *window, uint64_t now_ns);

/* When the next step is due: after a tick, or at the end of the ramp or the window if sooner. */
uint64_t window_next_ns(const struct window *window);

/* Whether its phase is past the last that the plan's `edges` record. */
bool window_is_recorded(const struct window *window);

/* From the opening to the close, or to the latest step. It is 0 if the window never opened. */
double window_seconds(const struct window *window);

/* The silence after which this part is stalled. */
double window_stall_seconds(const struct window *window, const struct window_part *part);

/* The sum of the parts' series. */
struct series window_series(const struct window *window);
