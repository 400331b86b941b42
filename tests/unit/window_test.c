/* The window's decisions, on made-up loads in made-up time, and the tests that it rests on. */
#include "measure/window.h"

#include <math.h>

#include "core/clock.h"
#include "measure/busy.h"
#include "tests/unit/unit.h"

#define START_NS (1000 * NS_PER_SECOND)
#define MB UINT64_C(1000000)

static struct window window;

static void start(struct window_plan plan, size_t count)
{
    plan.tick_seconds = 0.125;
    window_free(&window);
    window_start(&window, &plan, count, START_NS);
}

static double now_seconds(void)
{
    return clock_seconds(window.now_ns - START_NS);
}

/* Each part moves at its rate in MB/s, until that moment or that phase. */
static void run(const double *rates, double until_seconds, enum window_phase until)
{
    while (window.phase < until && now_seconds() < until_seconds) {
        uint64_t next_ns = window_next_ns(&window);
        for (size_t i = 0; i < window.count && i < STEADY_MOST_PARTS; i++) {
            struct window_part *part = &window.parts[i];
            part->bytes +=
                (uint64_t)llround(rates[i] * MB * clock_seconds(next_ns - window.now_ns));
            if (rates[i] > 0)
                part->completed_ns = part->moved_ns = next_ns;
        }
        window_step(&window, next_ns);
    }
}

#define RATES(...) ((const double[STEADY_MOST_PARTS]){__VA_ARGS__})

static void only_the_window_is_counted_and_it_lasts_as_planned(void)
{
    start((struct window_plan){.ramp_seconds = 0.3, .seconds = 2.01, .progress_seconds = 1}, 2);
    run(RATES(900, 900), 99, WINDOW_OPEN);
    ASSERT_NEAR(now_seconds(), 0.3, 1e-6);
    run(RATES(100, 40), 99, WINDOW_CLOSING);
    run(RATES(900, 900), 99, WINDOW_DRAINING);
    ASSERT_NEAR(window_seconds(&window), 2.01, 1e-6);
    ASSERT_NEAR(window.parts[1].window_bytes, 2.01 * 40 * MB, 1e-6);
    ASSERT_NEAR(window.window_bytes, 2.01 * 140 * MB, 1e-6);
    ASSERT_NEAR(window.bytes_per_second, 140 * MB, 1e-6);
    struct series sum = window_series(&window);
    ASSERT_NEAR(trend_mean(&sum, 0, 2), 140 * MB, 1e-6);
    CU_ASSERT_FALSE(window.settled);
}

static void every_phase_waits_for_a_lagging_part_unless_it_has_failed(void)
{
    start((struct window_plan){.edges = EDGES_COMPLETIONS,
                               .ramp_seconds = 0.25,
                               .longest_ramp_seconds = 1,
                               .seconds = 1},
          2);
    window.parts[0].warming = true;
    run(RATES(10, 10), 0.875, WINDOW_OPEN);
    CU_ASSERT_EQUAL(window.phase, WINDOW_RAMP);
    for (enum window_phase phase = WINDOW_RAMP; phase < WINDOW_DRAINING; phase++) {
        window.parts[1].lagging = true;
        run(RATES(10, 0), now_seconds() + 5, WINDOW_OVER);
        CU_ASSERT_EQUAL(window.phase, phase);
        window.parts[1].lagging = phase == WINDOW_CLOSING;
        window.parts[1].state = phase == WINDOW_CLOSING ? PART_LEAVING : PART_WORKING;
        run(RATES(10, 10), now_seconds() + 0.1, WINDOW_OVER);
        CU_ASSERT_EQUAL(window.phase, phase + 1);
    }
}

static void a_block_is_spread_over_the_time_that_it_took(void)
{
    start((struct window_plan){.edges = EDGES_NONE, .seconds = 60, .progress_seconds = 0.5}, 1);
    run(RATES(0), 2, WINDOW_OVER);
    CU_ASSERT_FALSE(window.progress_due);
    window.parts[0].bytes = 8 * MB;
    window.parts[0].completed_ns = window.now_ns;
    window.parts[0].state = PART_DONE;
    run(RATES(0), 99, WINDOW_OVER);
    ASSERT_NEAR(series_seconds(&window.parts[0].series), 2, 1e-6);
    ASSERT_NEAR(trend_mean(&window.parts[0].series, 0, 0.5), 4 * MB, 1e-6);
}

static void it_goes_on_until_every_part_is_steady_or_to_the_limit(void)
{
    struct window_plan plan = {.seconds = 5, .longest_seconds = 30, .steady = steady_drive};
    start(plan, 2);
    run(RATES(100, 500), 3, WINDOW_CLOSING);
    run(RATES(100, 100), 99, WINDOW_CLOSING);
    CU_ASSERT(window.settled);
    ASSERT_NEAR(now_seconds(), 8, 0.02);

    start(plan, 2);
    for (int second = 1; second < 99; second++)
        run(RATES(100, second % 4 < 2 ? 50 : 150), second, WINDOW_CLOSING);
    CU_ASSERT_FALSE(window.settled);
    ASSERT_NEAR(window_seconds(&window), 30, 0.01);
}

static void silence_is_a_stall_only_where_something_is_due(void)
{
    start((struct window_plan){.seconds = INFINITY, .stall_seconds = 3}, 4);
    window.parts[1].state = PART_LEAVING;
    window.parts[2].sending = true;
    window.parts[3].state = PART_RESTING;
    run(RATES(0, 0, 0, 0), 3, WINDOW_OVER);
    CU_ASSERT_FALSE(window.parts[0].stalled);
    run(RATES(0, 0, 0, 0), 4, WINDOW_OVER);
    CU_ASSERT(window.parts[0].stalled && window.parts[1].stalled && !window.parts[2].stalled);
    run(RATES(0, 0, 0, 0), 9, WINDOW_OVER);
    CU_ASSERT(window.parts[2].stalled && !window.parts[3].stalled);
    CU_ASSERT_EQUAL(window.phase, WINDOW_OPEN);
    window.parts[3].state = PART_DONE;
    run(RATES(0, 0, 0, 0), 9.1, WINDOW_OVER);
    CU_ASSERT_EQUAL(window.phase, WINDOW_OVER);
}

static void a_part_that_is_quiet_at_the_close_is_watched_until_it_moves_or_stalls(void)
{
    for (int recovers = 0; recovers < 2; recovers++) {
        start((struct window_plan){.seconds = 2, .stall_seconds = 3, .doubt_seconds = 0.5}, 2);
        run(RATES(10, 10), 1, WINDOW_DRAINING);
        run(RATES(10, 0), 3, WINDOW_DRAINING);
        CU_ASSERT_EQUAL(window.phase, WINDOW_CLOSING);
        run(RATES(10, recovers), 99, WINDOW_DRAINING);
        CU_ASSERT_EQUAL(window.parts[1].stalled, !recovers);
        ASSERT_NEAR(window.parts[0].window_bytes, 20 * MB, 1e-6);
    }
}

static void a_budget_moves_the_edges_and_one_soon_gone_is_timed_whole(void)
{
    struct window_plan plan = {
        .ramp_seconds = 50, .seconds = 50, .budget_opens = 0.15, .budget_closes = 0.85};
    for (int whole = 0; whole < 2; whole++) {
        start(plan, 1);
        run(RATES(10), 1, WINDOW_OPEN);
        window.budget_used = whole ? 0.6 : 0.15;
        run(RATES(10), 2, WINDOW_CLOSING);
        window.budget_used = 0.85;
        run(RATES(10), 99, WINDOW_CLOSING);
        ASSERT_NEAR(window_seconds(&window), whole ? 2.125 : 1, 1e-6);
        ASSERT_NEAR(window.window_bytes, window_seconds(&window) * 10 * MB, 1e-6);
    }
}

static void a_stop_drains_at_once_and_does_not_wait_long(void)
{
    start((struct window_plan){.ramp_seconds = 1, .seconds = 60}, 1);
    window.stopping = true;
    run(RATES(10), 0.1, WINDOW_OVER);
    CU_ASSERT_EQUAL(window.phase, WINDOW_DRAINING);
    run(RATES(10), 99, WINDOW_OVER);
    CU_ASSERT(now_seconds() < 2);
    CU_ASSERT(!window.opened && window_seconds(&window) == 0 && window.window_bytes == 0);
    window_free(&window);
}

static void autoterm_and_the_mesh_have_their_own_limits(void)
{
    struct steady_rule autoterm = steady_autoterm(7.5);
    CU_ASSERT(trend_parts_are_steady(&autoterm, RATES(93, 96, 99, 101, 104, 107)));
    CU_ASSERT_FALSE(trend_parts_are_steady(&autoterm, RATES(100, 100, 90, 100, 100, 100)));
    CU_ASSERT_FALSE(trend_parts_are_steady(&autoterm, RATES(0, 0, 0, 0, 0, 0)));

    CU_ASSERT(trend_parts_are_steady(&steady_mesh, RATES(200, 208)));
    CU_ASSERT_FALSE(trend_parts_are_steady(&steady_mesh, RATES(200, 216)));
}

static void a_thread_is_cpu_bound_when_it_seldom_sleeps(void)
{
    struct busy_mark zero = {0};
    CU_ASSERT(
        busy_is_cpu_bound(busy_share(zero, (struct busy_mark){NS_PER_SECOND, 950 * NS_PER_MS, 0})));
    CU_ASSERT_FALSE(
        busy_is_cpu_bound(busy_share(zero, (struct busy_mark){NS_PER_SECOND, 800 * NS_PER_MS, 0})));
    CU_ASSERT_FALSE(
        busy_is_cpu_bound(busy_share(zero, (struct busy_mark){NS_PER_MS, NS_PER_MS, 0})));

    struct busy_mark before = busy_mark_self();
    for (double until = clock_thread_cpu_seconds() + 0.01; clock_thread_cpu_seconds() < until;)
        continue;
    CU_ASSERT(busy_mark_self().busy_ns >= before.busy_ns + 9 * NS_PER_MS);
}

UNIT_MAIN(CASE(only_the_window_is_counted_and_it_lasts_as_planned),
          CASE(every_phase_waits_for_a_lagging_part_unless_it_has_failed),
          CASE(a_block_is_spread_over_the_time_that_it_took),
          CASE(it_goes_on_until_every_part_is_steady_or_to_the_limit),
          CASE(silence_is_a_stall_only_where_something_is_due),
          CASE(a_part_that_is_quiet_at_the_close_is_watched_until_it_moves_or_stalls),
          CASE(a_budget_moves_the_edges_and_one_soon_gone_is_timed_whole),
          CASE(a_stop_drains_at_once_and_does_not_wait_long),
          CASE(autoterm_and_the_mesh_have_their_own_limits),
          CASE(a_thread_is_cpu_bound_when_it_seldom_sleeps))
