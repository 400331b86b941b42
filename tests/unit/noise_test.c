/* Verdicts on noisy drives, from the window to the findings. bench/noise.sh has them for real. */
#include <math.h>
#include <stdlib.h>

#include "core/random.h"
#include "host/cgroup.h"
#include "measure/busy.h"
#include "result/finding.h"
#include "tests/unit/simulation.h"
#include "tests/unit/unit.h"

#define MB 1e6

/* Each warning and failure as "severity code path", between semicolons. */
static const char *blame(const struct result *result)
{
    const char *all = "";
    EACH(finding, result->findings)
        if (finding->severity != SEVERITY_INFO)
            all = arena_printf("%s%s%s %s %s", all, *all ? "; " : "",
                               severity_names[finding->severity], finding->code,
                               finding->path ? finding->path : finding->host);
    return all;
}

static const struct jbod_drive *drive_of(const struct result *result, size_t number)
{
    return result->jbod.items[0]->drives.items[number - 1];
}

static void a_steady_window_ends_early_unless_a_duration_is_given(void)
{
    struct simulation sim = simulation_new(1, 4, 40 * MB);
    struct result *result = simulation_run(&sim);
    ASSERT_TEXT(blame(result), "");
    ASSERT_NEAR(drive_of(result, 1)->write.seconds, 5, 0.1);
    ASSERT_NEAR(drive_of(result, 2)->alone.write.seconds, 2, 0.2);
    ASSERT_NEAR(result->ceiling.put.bytes_per_second, 80 * MB, 0.005);
    CU_ASSERT_EQUAL(drive_of(result, 1)->repeats.count, 0);

    sim.duration = 10;
    ASSERT_NEAR(drive_of(simulation_run(&sim), 1)->write.seconds, 10, 0.05);
}

static void one_pause_is_neither_a_cliff_nor_a_fault_wherever_it_falls(void)
{
    for (int tenths = 5; tenths < 250; tenths += 5) {
        struct simulation sim = simulation_new(1, 4, 30 * MB);
        sim.duration = tenths % 10 ? 10 : 0;
        for (size_t i = 0; i < (tenths % 15 ? 1 : 4); i++) {
            sim.drives[i].pause_at = tenths / 10.0;
            sim.drives[i].pause_seconds = 2;
        }
        struct result *result = simulation_run(&sim);
        ASSERT_TEXT(blame(result), "");
        CU_ASSERT_FALSE(HAS(&drive_of(result, 1)->write, cliff_seconds));
        ASSERT_NEAR(result->ceiling.put.bytes_per_second, 60 * MB, 0.02);
    }
}

static void a_cliff_is_no_pause(void)
{
    struct simulation sim = simulation_new(1, 4, 100 * MB);
    for (size_t i = 0; i < 4; i++)
        sim.drives[i] = (struct sim_drive){100 * MB, .cliff_after = 4, .cliff_rate = 15 * MB};
    struct result *result = simulation_run(&sim);
    ASSERT_TEXT(blame(result), "");
    CU_ASSERT_EQUAL(drive_of(result, 1)->write.pauses, 0);
    ASSERT_NEAR(result->ceiling.put.bytes_per_second, 30 * MB, 0.03);
}

static void a_drive_that_stops_one_second_in_five_is_stalling(void)
{
    for (int tenths = 0; tenths < 50; tenths += 3) {
        struct simulation sim = simulation_new(1, 4, 40 * MB);
        sim.drives[2] = (struct sim_drive){40 * MB, .pause_at = tenths / 10.0, .pause_seconds = 1,
                                           .pause_every = 5};
        ASSERT_TEXT(blame(simulation_run(&sim)), "fail stalling /d3");
    }
}

static void when_all_drives_stall_none_is_singled_out(void)
{
    struct simulation sim = simulation_new(1, 4, 40 * MB);
    for (size_t i = 0; i < 4; i++)
        sim.drives[i] = (struct sim_drive){40 * MB, .pause_seconds = 1, .pause_every = 5};
    struct result *result = simulation_run(&sim);
    ASSERT_TEXT(blame(result), "fail stalling n1");
}

static void a_long_tail_is_stalling(void)
{
    struct simulation sim = simulation_new(1, 4, 400 * MB);
    for (size_t i = 0; i < 4; i++)
        sim.drives[i].tail_seconds = 0.02;
    sim.drives[1].tail_seconds = 0.09;
    ASSERT_TEXT(blame(simulation_run(&sim)), "");
    sim.drives[1].tail_seconds = 0.3;
    ASSERT_TEXT(blame(simulation_run(&sim)), "fail stalling /d2");
}

static void a_drive_that_is_slow_only_beside_its_neighbours_fails(void)
{
    for (size_t drives = 3; drives <= 6; drives++) {
        struct simulation sim = simulation_new(1, drives, 40 * MB);
        sim.drives[0].beside_rate = 12 * MB;
        struct result *result = simulation_run(&sim);
        ASSERT_TEXT(blame(result), "fail slow-drive /d1");
        ASSERT_CONTAINS(result->findings.items[0]->remedy, "only beside its neighbours");
        if (drives == 6)
            ASSERT_NEAR(result->ceiling.put.bytes_per_second, 36 * MB, 0.01);
    }
}

static void two_fast_drives_fail_a_slow_majority_and_one_only_warns(void)
{
    struct simulation sim = simulation_new(1, 6, 20 * MB);
    sim.drives[4].rate = sim.drives[5].rate = 40 * MB;
    ASSERT_TEXT(blame(simulation_run(&sim)), "fail slow-drive /d1; fail slow-drive /d2; "
                                             "fail slow-drive /d3; fail slow-drive /d4");
    sim = simulation_new(1, 4, 20 * MB);
    sim.drives[3].rate = 40 * MB;
    ASSERT_TEXT(blame(simulation_run(&sim)),
                "warn slow-drive /d1; warn slow-drive /d2; warn slow-drive /d3");
}

static void the_drive_that_binds_the_ceiling_is_measured_again_if_it_lags(void)
{
    struct simulation sim = simulation_new(1, 4, 40 * MB);
    sim.drives[0].rate = 36 * MB;
    struct result *result = simulation_run(&sim);
    ASSERT_TEXT(blame(result), "");
    CU_ASSERT_EQUAL(drive_of(result, 1)->repeats.count, 1);
    ASSERT_NEAR(result->ceiling.put.bytes_per_second, 72 * MB, 0.005);
}

static void a_shared_limit_is_the_controllers(void)
{
    struct simulation sim = simulation_new(1, 4, 40 * MB);
    sim.controller_rate = 80 * MB;
    ASSERT_TEXT(blame(simulation_run(&sim)), "warn controller n1");
    for (size_t i = 0; i < 4; i++)
        sim.drives[i].cpu_bound = true;
    sim.drives[0].beside_rate = 10 * MB;
    ASSERT_TEXT(blame(simulation_run(&sim)), "");
}

static void a_quota_and_the_run_queue_show_that_the_cpu_ran_out(void)
{
    struct cpu_periods before = {100, 90};
    CU_ASSERT(cgroup_was_throttled(before, (struct cpu_periods){150, 120}));
    CU_ASSERT_FALSE(cgroup_was_throttled(before, (struct cpu_periods){150, 91}));
    CU_ASSERT_FALSE(cgroup_was_throttled(before, before));
    CU_ASSERT(busy_is_held_back(0.2, 0.15, true) && busy_is_held_back(0.5, 0.45, false));
    CU_ASSERT_FALSE(busy_is_held_back(0.02, 0.01, true) || busy_is_held_back(0.5, 0.05, false));
}

static void a_drive_in_other_use_or_on_the_line_is_unsteady(void)
{
    struct simulation sim = simulation_new(1, 4, 40 * MB);
    sim.drives[1] = (struct sim_drive){20 * MB, .contended = true};
    struct result *result = simulation_run(&sim);
    ASSERT_TEXT(blame(result), "warn unsteady /d2");
    ASSERT_CONTAINS(result->findings.items[0]->message, "something else");
    sim.drives[1] = (struct sim_drive){.rate = 32 * MB};
    result = simulation_run(&sim);
    ASSERT_TEXT(blame(result), "warn unsteady /d2");
    CU_ASSERT_EQUAL(drive_of(result, 2)->repeats.count, 2);
}

static struct simulation noisy_cluster(uint64_t *seed)
{
    size_t nodes = 1 + random_below(seed, 16), drives = 4 + random_below(seed, 13);
    struct simulation sim = simulation_new(nodes, drives, 0);
    double rate = (100 + 900 * random_unit(seed)) * MB;
    for (size_t i = 0; i < nodes * drives; i++) {
        struct sim_drive *drive = &sim.drives[i];
        *drive = (struct sim_drive){.noise = 0.05, .drift = 0.02, .chance_pauses = 1.0 / 600};
        drive->rate = rate * (0.97 + 0.06 * random_unit(seed));
        drive->drift_seconds = 60 + 240 * random_unit(seed);
        drive->drift_phase = random_unit(seed);
    }
    sim.seed = random_next(seed);
    return sim;
}

/* bench/noise.sh sets SIMULATED_CLUSTERS to 1,000 of each kind. */
static void among_noisy_clusters_the_slow_drives_fail_and_no_others(void)
{
    const char *given = getenv("SIMULATED_CLUSTERS");
    size_t clusters = given ? strtoul(given, NULL, 10) : 15;
    size_t drives = 0, named = 0, wronged = 0, warnings = 0, figures = 0, held = 0, held_mean = 0;
    uint64_t seed = 12;
    for (size_t i = 0; i < 2 * clusters; i++) {
        arena_reset();
        struct simulation sim = noisy_cluster(&seed);
        size_t count = sim.nodes * sim.drives_per_node, slow = random_below(&seed, count);
        const char *host = arena_printf("n%zu", slow / sim.drives_per_node + 1);
        const char *path = arena_printf("/d%zu", slow % sim.drives_per_node + 1);
        if (i % 2)
            sim.drives[slow].rate *= 0.7;
        const struct result *result = simulation_run(&sim);
        EACH(finding, result->findings) {
            bool right = i % 2 && finding_is(finding, FINDING_SLOW_DRIVE) &&
                         text_equal(finding->host, host) && text_equal(finding->path, path);
            named += finding->severity == SEVERITY_FAIL && right;
            wronged += finding->severity == SEVERITY_FAIL && !right;
            warnings += finding->severity == SEVERITY_WARN && !finding_is(finding, FINDING_LAYOUT);
        }
        drives += count;
        figures += sim.figures;
        held += sim.held;
        held_mean += sim.held_mean;
    }
    double coverage = (double)held / (double)figures;
    printf("\nsimulated %zu drives: %zu healthy ones failed, %zu of %zu slow ones were named, %zu "
           "warnings; %.1f%% of %zu intervals held the true rate, and %.1f%% the long-run mean\n",
           drives, wronged, named, clusters, warnings, 100 * coverage, figures,
           100 * (double)held_mean / (double)figures);
    CU_ASSERT(wronged <= clusters / 1000);
    CU_ASSERT(100 * named >= 99 * clusters);
    CU_ASSERT(coverage >= 0.9 && coverage <= 0.99);
}

UNIT_MAIN(CASE(a_steady_window_ends_early_unless_a_duration_is_given),
          CASE(one_pause_is_neither_a_cliff_nor_a_fault_wherever_it_falls),
          CASE(a_cliff_is_no_pause), CASE(a_drive_that_stops_one_second_in_five_is_stalling),
          CASE(when_all_drives_stall_none_is_singled_out), CASE(a_long_tail_is_stalling),
          CASE(a_drive_that_is_slow_only_beside_its_neighbours_fails),
          CASE(two_fast_drives_fail_a_slow_majority_and_one_only_warns),
          CASE(the_drive_that_binds_the_ceiling_is_measured_again_if_it_lags),
          CASE(a_shared_limit_is_the_controllers),
          CASE(a_quota_and_the_run_queue_show_that_the_cpu_ran_out),
          CASE(a_drive_in_other_use_or_on_the_line_is_unsteady),
          CASE(among_noisy_clusters_the_slow_drives_fail_and_no_others))
