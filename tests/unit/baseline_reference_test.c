/* The comparison on seeded synthetic histories, with independent 5% noise on every measurement. */
#include "tests/unit/unit.h"

#include <math.h>
#include <stdio.h>

#include "core/random.h"
#include "suite/baseline/reference.h"

#define DRIVES 100
#define RATE 1e9

static uint64_t seed;

struct trial {
    struct history history;
    struct noise noise;
    size_t drives;
    double noise_share;
    double first_drive_writes; /* its true rate, as a share of the others' */
    size_t alarms, first_drive_alarms;
};

static double measure(const struct trial *trial, double rate)
{
    double normal = sqrt(-2 * log(1 - random_unit(&seed))) * cos(2 * M_PI * random_unit(&seed));
    return rate * (1 + trial->noise_share * normal);
}

static void judge(struct trial *trial, const struct tracked_rate *figure)
{
    bool first = figure->metric == METRIC_WRITE && text_equal(figure->id, "0");
    struct reference reference = reference_of(&trial->noise, history_find(&trial->history, figure));
    double values[MOST_MEASUREMENTS];
    size_t count = 0;
    enum judgement judgement = JUDGED_SUSPECT;
    while (judgement == JUDGED_SUSPECT && count < MOST_MEASUREMENTS) {
        values[count++] = measure(trial, first ? RATE * trial->first_drive_writes : RATE);
        judgement = reference_judge(&reference, values, count);
    }
    *figure->bytes_per_second = reference_centre(values, count);
    trial->alarms += judgement == JUDGED_REGRESSION;
    trial->first_drive_alarms += first && judgement == JUDGED_REGRESSION;
}

static void run_once(struct trial *trial, double first_drive_writes, bool accepted)
{
    struct run_summary summary = {.outcome = {.status = RUN_VALID, .accepted = accepted}};
    for (size_t i = 0; i < trial->drives; i++) {
        const char *id = arena_printf("%zu", i);
        *APPEND(summary.drives) =
            (struct summary_drive){.id = id, .host = "h", .path = id, .write = 1, .read = 1};
    }
    trial->noise = reference_noise(&trial->history, 0.1);
    trial->first_drive_writes = first_drive_writes;
    trial->alarms = trial->first_drive_alarms = 0;
    for (struct tracked_rate figure = {0}; history_next_figure(&summary, &figure);)
        judge(trial, &figure);
    history_add(&trial->history, "run", 1, &summary);
}

static struct trial after_healthy_runs(size_t drives, double noise_share, int runs)
{
    struct trial trial = {.drives = drives, .noise_share = noise_share};
    while (runs--)
        run_once(&trial, 1, false);
    return trial;
}

static void a_healthy_cluster_is_quiet_and_a_fifth_less_is_caught_at_once(void)
{
    const int trials = 200, quiet_runs = 4;
    int noisy = 0, caught = 0;
    seed = 1;
    for (int i = 0; i < trials; i++) {
        struct trial trial = after_healthy_runs(DRIVES, 0.05, 5);
        /* Half the drops come on the first run that can be judged with five behind it. */
        for (int run = 0; run <= quiet_runs; run++) {
            bool drop = run == (i % 2 ? quiet_runs : 0);
            run_once(&trial, drop ? 0.8 : 1, false);
            caught += drop && trial.first_drive_alarms;
            noisy += !drop && trial.alarms;
        }
        history_free(&trial.history);
        arena_reset();
    }
    printf("\n    %d of %d healthy runs raised an alarm; %d of %d drops were caught\n", noisy,
           trials * quiet_runs, caught, trials);
    CU_ASSERT(noisy * 100 < trials * quiet_runs);
    CU_ASSERT(caught * 100 >= trials * 95);
}

static void a_slow_decline_is_caught_before_it_reaches_a_quarter(void)
{
    int latest = 0;
    seed = 2;
    for (int i = 0; i < 100; i++) {
        /* Half of them decline from the very first run, while the reference is being made. */
        struct trial trial = after_healthy_runs(i % 10 ? 12 : DRIVES, 0.05, i % 4 < 2 ? 5 : 1);
        int percent = 0;
        while (!trial.first_drive_alarms && percent < 50)
            run_once(&trial, 1 - ++percent / 100.0, false);
        latest = percent > latest ? percent : latest;
        history_free(&trial.history);
        arena_reset();
    }
    printf("\n    the latest of 100 declines was caught at %d%%\n", latest);
    CU_ASSERT(latest < 25);
}

static void a_lasting_fault_is_the_norm_only_once_it_is_accepted(void)
{
    seed = 3;
    struct trial trial = after_healthy_runs(4, 0.01, 1);
    for (int run = 2; run <= 60; run++) {
        run_once(&trial, 0.8, false);
        CU_ASSERT(trial.alarms == (run > 5 ? 1U : 0U)); /* inside the early margin at first */
    }
    run_once(&trial, 0.8, true);
    run_once(&trial, 0.8, false);
    CU_ASSERT(trial.alarms == 0);
    run_once(&trial, 0.5, false);
    CU_ASSERT(trial.first_drive_alarms == 1);
    reference_mark_runs(&trial.history, 0.1);
    CU_ASSERT(trial.history.runs.items[60]->in_reference &&
              !trial.history.runs.items[0]->in_reference);
    history_free(&trial.history);
}

static void one_bad_moment_is_not_a_regression(void)
{
    struct reference reference = {.bytes_per_second = 100, .margin = 0.1, .count = 5};
    CU_ASSERT(reference_judge(&reference, (double[]){20}, 1) == JUDGED_SUSPECT);
    CU_ASSERT(reference_judge(&reference, (double[]){20, 99, 101}, 3) == JUDGED_FINE);
    CU_ASSERT(reference_judge(&reference, (double[]){20, 21, 19, 20}, 4) == JUDGED_REGRESSION);
}

UNIT_MAIN(CASE(a_healthy_cluster_is_quiet_and_a_fifth_less_is_caught_at_once),
          CASE(a_slow_decline_is_caught_before_it_reaches_a_quarter),
          CASE(a_lasting_fault_is_the_norm_only_once_it_is_accepted),
          CASE(one_bad_moment_is_not_a_regression))
