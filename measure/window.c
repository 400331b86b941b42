#include "measure/window.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

#include "core/clock.h"
#include "result/interval.h"

/* Time for what is in flight to complete after a stop, and no longer than a user will wait. */
#define STOP_GRACE_SECONDS 1.5
/* The receiver knows better, so it decides first. This only frees a sender that never hears. */
#define SENDER_GRACE_SECONDS 1.0
/* With more of its budget gone at the opening, too little is left: all of the load is timed. */
#define WHOLE_BUDGET_SHARE 0.5
/*
 * A pause loses this long, and lasts several of the part's usual gaps. A drive has about a second's
 * work in flight, so blocks that merely complete in bunches cannot meet both.
 */
#define PAUSE_SECONDS 0.7
#define PAUSE_GAPS 4

// NOLINTBEGIN(bugprone-macro-parentheses): `part` is a name being declared
#define EACH_PART(part, window)                                                                \
    for (struct window_part *part = (window)->parts; part < (window)->parts + (window)->count; \
         part++)
// NOLINTEND(bugprone-macro-parentheses)

/* A part may have moved while the others were being read, and so after `now_ns`. */
static double seconds_since(const struct window *window, uint64_t then_ns)
{
    return window->now_ns > then_ns ? clock_seconds(window->now_ns - then_ns) : 0;
}

static bool is_waited_for(const struct window_part *part)
{
    return part->state == PART_WORKING && !part->stalled && !part->sending;
}

static void open_window(struct window *window)
{
    bool whole = window->budget_used > WHOLE_BUDGET_SHARE;
    window->phase = WINDOW_OPEN;
    window->opened = true;
    window->opened_ns = whole ? window->start_ns : window->now_ns;
    window->window_bytes = whole ? window->bytes : 0;
    EACH_PART(part, window)
    {
        series_start(&part->series, window->now_ns);
        part->window_bytes = whole ? part->seen_bytes : 0;
    }
}

double window_shortest_seconds(const struct options *options, double seconds)
{
    bool thorough = options->drive.steady || text_equal(options->run.profile, "acceptance");
    return options->run.early_stop && !thorough ? seconds : 0;
}

void window_start(struct window *window, const struct window_plan *plan, size_t count,
                  uint64_t now_ns)
{
    assert(plan->tick_seconds > 0);
    *window = (struct window){.plan = *plan, .count = count};
    window->parts = xcalloc(count, sizeof *window->parts);
    window->now_ns = window->start_ns = window->opened_ns = window->shown_ns = now_ns;
    EACH_PART(part, window)
    {
        part->completed_ns = part->moved_ns = part->seen_ns = part->move_ns = now_ns;
        series_start(&part->series, now_ns);
    }
    if (plan->edges == EDGES_NONE)
        open_window(window);
}

void window_free(struct window *window)
{
    free(window->parts);
    window->parts = NULL;
    window->count = 0;
}

bool window_is_recorded(const struct window *window)
{
    static const enum window_phase ends[] = {[EDGES_CLOCK] = WINDOW_CLOSING,
                                             [EDGES_COMPLETIONS] = WINDOW_DRAINING,
                                             [EDGES_NONE] = WINDOW_OVER};
    return window->phase >= ends[window->plan.edges];
}

/* Long gaps in a row are one pause at most: the part has become slow, which its rate shows. */
static void take_move(const struct window *window, struct window_part *part, uint64_t at_ns)
{
    if (at_ns <= part->move_ns)
        return;
    bool was_paused = part->paused;
    part->paused = false;
    if (part->moves) {
        double gap = clock_seconds(at_ns - part->move_ns);
        double usual = clock_seconds(part->move_ns - window->start_ns) / (double)part->moves;
        part->paused = gap - usual >= PAUSE_SECONDS && gap >= PAUSE_GAPS * usual;
    }
    bool recording = window->opened && !window_is_recorded(window) && at_ns > window->opened_ns;
    if (part->paused && !was_paused && recording) {
        struct pauses *pauses = &part->series.pauses;
        uint64_t from_ns = part->move_ns > window->opened_ns ? part->move_ns : window->opened_ns;
        pauses->count++;
        pauses->seconds += clock_seconds(at_ns - from_ns);
        pauses->longest_seconds = fmax(pauses->longest_seconds, clock_seconds(at_ns - from_ns));
    }
    part->moves++;
    part->move_ns = at_ns;
}

/* Blocks are spread over the time since the completion before them, whenever they are seen. */
static void take_count(struct window *window, struct window_part *part)
{
    assert(part->bytes >= part->seen_bytes);
    bool by_clock = window->plan.edges == EDGES_CLOCK;
    uint64_t fresh = part->bytes - part->seen_bytes;
    uint64_t until_ns = by_clock ? window->now_ns : part->completed_ns;
    if (window->opened && !window_is_recorded(window) && (fresh || by_clock)) {
        series_credit(&part->series, part->seen_ns, until_ns, (double)fresh);
        part->window_bytes += fresh;
        window->window_bytes += fresh;
    }
    if (fresh)
        take_move(window, part, until_ns);
    window->bytes += fresh;
    part->seen_bytes = part->bytes;
    part->seen_ns = until_ns;
}

double window_stall_seconds(const struct window *window, const struct window_part *part)
{
    return window->plan.stall_seconds + (part->sending ? SENDER_GRACE_SECONDS : 0);
}

static void find_stall(const struct window *window, struct window_part *part)
{
    bool due = part->state == PART_WORKING || part->state == PART_LEAVING;
    if (due && window->plan.stall_seconds > 0)
        part->stalled |= seconds_since(window, part->moved_ns) > window_stall_seconds(window, part);
}

static bool budget_reached(const struct window *window, double share)
{
    return share > 0 && window->budget_used >= share;
}

static bool any_lagging(const struct window *window)
{
    EACH_PART(part, window)
    if (is_waited_for(part) && part->lagging)
        return true;
    return false;
}

static bool ramp_is_over(const struct window *window)
{
    if (budget_reached(window, window->plan.budget_opens))
        return true;
    double seconds = window->plan.ramp_seconds;
    EACH_PART(part, window)
    if (is_waited_for(part) && part->warming)
        seconds = fmax(seconds, window->plan.longest_ramp_seconds);
    return window->now_ns >= window->start_ns + clock_ns(seconds) && !any_lagging(window);
}

static bool all_steady(const struct window *window)
{
    EACH_PART(part, window)
    if (is_waited_for(part) &&
        !trend_is_steady(&part->series, &window->plan.steady, window->plan.seconds))
        return false;
    return true;
}

/* A part that has paused, or may be pausing now, is watched on to see whether it does so again. */
static bool is_tight(const struct window *window, const struct window_part *part)
{
    bool silent = seconds_since(window, part->move_ns) >= PAUSE_SECONDS;
    return !silent && !part->series.pauses.count && interval_is_tight(series_margin(&part->series));
}

static bool has_measured_enough(const struct window *window)
{
    double shortest = window->plan.shortest_seconds;
    if (shortest <= 0 || seconds_since(window, window->opened_ns) < shortest)
        return false;
    if (window->plan.by_total) {
        struct series total = window_series(window);
        return interval_is_tight(series_margin(&total));
    }
    size_t waited_for = 0;
    EACH_PART(part, window)
    {
        if (is_waited_for(part) && !is_tight(window, part))
            return false;
        waited_for += is_waited_for(part);
    }
    return waited_for > 0;
}

static uint64_t planned_end_ns(const struct window *window)
{
    if (isinf(window->plan.seconds))
        return UINT64_MAX;
    return window->opened_ns + clock_ns(window->plan.seconds);
}

static bool time_is_up(struct window *window)
{
    if (budget_reached(window, window->plan.budget_closes))
        return true;
    if (any_lagging(window))
        return false;
    if (window->now_ns < planned_end_ns(window))
        return has_measured_enough(window);
    if (seconds_since(window, window->opened_ns) >= window->plan.longest_seconds)
        return true;
    window->settled = all_steady(window);
    return window->settled;
}

static bool any_in_doubt(const struct window *window)
{
    double seconds = window->plan.doubt_seconds;
    EACH_PART(part, window)
    if (is_waited_for(part) && seconds > 0 && seconds_since(window, part->moved_ns) > seconds)
        return true;
    return false;
}

static bool all_ended(const struct window *window)
{
    EACH_PART(part, window)
    if (part->state != PART_DONE && !part->stalled)
        return false;
    return true;
}

static void advance(struct window *window, enum window_phase phase)
{
    assert(phase >= WINDOW_CLOSING);
    if (window->phase < WINDOW_CLOSING)
        window->closed_ns = window->now_ns;
    if (phase > window->phase)
        window->phase = phase;
}

/* `lagging` was fed for the phase that the step began in, so it decides one change at most. */
static void decide(struct window *window)
{
    if (window->stopping && !window->stopped_ns) {
        window->stopped_ns = window->now_ns;
        advance(window, WINDOW_DRAINING);
    }
    if (window->phase == WINDOW_CLOSING && !any_lagging(window) && !any_in_doubt(window))
        advance(window, WINDOW_DRAINING);
    else if (window->spent || (window->phase == WINDOW_OPEN && time_is_up(window)))
        advance(window, window->plan.edges == EDGES_NONE ? WINDOW_DRAINING : WINDOW_CLOSING);
    else if (window->phase == WINDOW_RAMP && ramp_is_over(window))
        open_window(window);

    bool given_up =
        window->stopped_ns && seconds_since(window, window->stopped_ns) > STOP_GRACE_SECONDS;
    if (given_up || all_ended(window))
        advance(window, WINDOW_OVER);
}

/* Between the completions of large blocks nothing moves, which is not a rate of zero. */
static void find_progress(struct window *window)
{
    double seconds = seconds_since(window, window->shown_ns);
    uint64_t fresh = window->bytes - window->shown_bytes;
    window->progress_due = window->plan.progress_seconds > 0 &&
                           seconds >= window->plan.progress_seconds &&
                           (fresh || window->plan.edges == EDGES_CLOCK);
    if (!window->progress_due)
        return;
    window->bytes_per_second = (double)fresh / seconds;
    window->shown_ns = window->now_ns;
    window->shown_bytes = window->bytes;
}

void window_step(struct window *window, uint64_t now_ns)
{
    assert(now_ns >= window->now_ns);
    window->now_ns = now_ns;
    EACH_PART(part, window)
    {
        if (!part->sending)
            take_count(window, part);
        find_stall(window, part);
    }
    decide(window);
    find_progress(window);
}

uint64_t window_next_ns(const struct window *window)
{
    uint64_t next_ns = window->now_ns + clock_ns(window->plan.tick_seconds), edge_ns = 0;
    if (window->phase == WINDOW_RAMP)
        edge_ns = window->start_ns + clock_ns(window->plan.ramp_seconds);
    else if (window->phase == WINDOW_OPEN)
        edge_ns = planned_end_ns(window);
    return edge_ns > window->now_ns && edge_ns < next_ns ? edge_ns : next_ns;
}

double window_seconds(const struct window *window)
{
    uint64_t end_ns = window->phase < WINDOW_CLOSING ? window->now_ns : window->closed_ns;
    return window->opened ? clock_seconds(end_ns - window->opened_ns) : 0;
}

struct series window_series(const struct window *window)
{
    struct series sum;
    series_start(&sum, window->opened_ns);
    EACH_PART(part, window)
    series_merge(&sum, &part->series);
    return sum;
}
