/* A drive's rates between measured sizes, and who is blamed for them. */
#include "report/model/object_rates.h"
#include "report/report.h"
#include "result/finding.h"
#include "tests/unit/simulation.h"
#include "tests/unit/unit.h"

#define KIB 1024.0
#define INLINE_BYTES (128 * KIB)

/* 10 ms and 40 MB/s for an inline shard; another 20 ms for one in a file. Reads take half. */
static double put_seconds(double bytes)
{
    return (bytes <= INLINE_BYTES ? 0.01 : 0.03) + bytes / 40e6;
}

static struct objects_drive *add_drive(struct objects_node *node, size_t sizes, double speed)
{
    static const double all[] = {4 * KIB, 128 * KIB, 256 * KIB, 2048 * KIB, 8192 * KIB};
    struct objects_drive *drive = APPEND(node->drives);
    drive->path = arena_printf("/mnt/d%zu", node->drives.count);
    for (size_t i = 0; i < sizes; i++)
        *APPEND(drive->sizes) =
            (struct object_point){.shard_bytes = all[i],
                                  .inlined = all[i] <= INLINE_BYTES,
                                  .put.operations_per_second = speed / put_seconds(all[i]),
                                  .get.operations_per_second = 2 * speed / put_seconds(all[i]),
                                  .sync_ns.p50 = 1e5};
    return drive;
}

static void time_is_a_line_on_each_side_of_the_inline_limit(void)
{
    const struct objects_drive *drive = add_drive(ARENA_NEW(struct objects_node), 5, 1);
    const double sizes[] = {1, 4 * KIB, 32 * KIB, INLINE_BYTES, INLINE_BYTES + 1, 5e5, 5e6, 1e9};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct object_rates rates = object_rates_at(drive, sizes[i], INLINE_BYTES);
        ASSERT_NEAR(rates.put, 1 / put_seconds(sizes[i]), 1e-6);
        ASSERT_NEAR(rates.get, 2 / put_seconds(sizes[i]), 1e-6);
        ASSERT_NEAR(rates.metadata, sizes[i] <= INLINE_BYTES ? rates.get : 200, 1e-4);
    }
    ASSERT_NEAR(object_rates_at(drive, 2e5, 256 * KIB).put, 1 / (0.01 + 2e5 / 40e6), 1e-6);
}

static void what_the_sizes_cannot_support_is_unknown(void)
{
    struct objects_drive *drive = add_drive(ARENA_NEW(struct objects_node), 3, 1);
    CU_ASSERT(object_rates_at(drive, 256 * KIB, INLINE_BYTES).put > 0);
    CU_ASSERT(object_rates_at(drive, 512 * KIB, INLINE_BYTES).put == 0);
    drive->sizes.items[1]->put.error = "failed";
    CU_ASSERT(object_rates_at(drive, 32 * KIB, INLINE_BYTES).put == 0);
    CU_ASSERT(object_rates_at(NULL, 32 * KIB, INLINE_BYTES).get == 0);
}

static void noise_never_gives_an_endless_or_negative_rate(void)
{
    struct objects_drive *drive = add_drive(ARENA_NEW(struct objects_node), 4, 1);
    drive->sizes.items[1]->put.operations_per_second = 0.1;
    drive->sizes.items[3]->put.operations_per_second = 1e3;
    ASSERT_NEAR(object_rates_at(drive, 2 * KIB, INLINE_BYTES).put, 2 / put_seconds(4 * KIB), 1e-6);
    ASSERT_NEAR(object_rates_at(drive, 1e9, INLINE_BYTES).put, 1e3, 1e-6);
}

/* Three nodes of three drives. The first node's have these speeds, and the others' 1. */
static struct result *cluster_with(double first, double others)
{
    struct result *result = result_new("objects");
    for (int i = 0; i < 3; i++) {
        struct objects_node *node = APPEND(result->objects);
        node->host = arena_printf("node%d", i + 1);
        add_drive(node, 1, i ? 1 : first);
        add_drive(node, 1, i ? 1 : others);
        add_drive(node, 1, i ? 1 : others);
    }
    return result;
}

static struct objects_drive *first_drive(const struct result *result)
{
    return result->objects.items[0]->drives.items[0];
}

static const char *blame_of(struct result *result)
{
    struct error err;
    const char *all = "";
    CU_ASSERT(report_analyse(result, NULL, &err) == 0);
    EACH(finding, result->findings)
        if (finding_is(finding, FINDING_SLOW_DRIVE))
            all = arena_printf("%s%s %s %s;", all, severity_names[finding->severity], finding->host,
                               finding->path);
    return all;
}

static void a_lag_fails_a_drive_only_when_it_is_seen_again(void)
{
    ASSERT_TEXT(blame_of(cluster_with(0.7, 1)), "");
    struct result *result = cluster_with(0.5, 1);
    struct objects_drive *drive = first_drive(result);
    CU_ASSERT(report_object_suspects(result, NULL).count == 1);
    ASSERT_TEXT(blame_of(result), "warn node1 /mnt/d1;");
    drive->again = *drive->sizes.items[0];
    ASSERT_TEXT(blame_of(result), "fail node1 /mnt/d1;");
    drive->again = *first_drive(cluster_with(1, 1))->sizes.items[0];
    ASSERT_TEXT(blame_of(result), "");
}

static void a_pause_at_a_larger_size_is_measured_again(void)
{
    for (int drives = 1; drives <= 3; drives += 2) {
        struct result *result = result_new("objects");
        struct objects_node *node = APPEND(result->objects);
        node->host = "node1";
        for (int i = 0; i < drives; i++)
            add_drive(node, 5, 1);
        CU_ASSERT(report_object_suspects(result, NULL).count == 0);
        struct objects_drive *drive = first_drive(result);
        struct object_point *point = drive->sizes.items[3], healthy = *point;
        point->put.operations_per_second /= 2;
        point->put.seconds = 4;
        point->put.paused_seconds = drives == 1 ? 2 : 0; /* with peers, the lag is enough */
        CU_ASSERT(report_object_suspects(result, NULL).count == 1);
        EACH(each, drive->sizes)
            CU_ASSERT(each->suspect == (each == point));
        ASSERT_TEXT(blame_of(result), "");
        CU_ASSERT_FATAL(result->findings.count == 1 && result->verdict == VERDICT_WARN);
        ASSERT_CONTAINS(result->findings.items[0]->message, "with shards of 2 MiB it ");

        PUSH(drive->larger_again, &healthy);
        CU_ASSERT(report_object_suspects(result, NULL).count == 0);
        ASSERT_TEXT(blame_of(result), "");
        CU_ASSERT(result->verdict == VERDICT_PASS);
        ASSERT_NEAR(object_rates_at(drive, 2048 * KIB, INLINE_BYTES).put,
                    1 / put_seconds(2048 * KIB), 1e-6);
    }
}

static void a_stalling_drive_is_not_also_called_unsteady(void)
{
    struct simulation sim = simulation_new(1, 3, 40e6);
    sim.drives[0] = (struct sim_drive){40e6, .pause_seconds = 1, .pause_every = 5};
    struct result *result = simulation_run(&sim);
    struct objects_node *node = APPEND(result->objects);
    node->host = "n1";
    for (int i = 1; i <= 3; i++)
        add_drive(node, 5, 1)->path = arena_printf("/d%d", i);
    first_drive(result)->sizes.items[3]->put.operations_per_second /= 2;
    ASSERT_TEXT(blame_of(result), "");
    CU_ASSERT(result->verdict == VERDICT_FAIL);
    EACH(finding, result->findings)
        CU_ASSERT_FALSE(finding_is(finding, FINDING_UNSTEADY));
}

static void a_slow_majority_fails_against_two_fast_drives(void)
{
    for (size_t fast = 1; fast <= 2; fast++) {
        struct result *result = result_new("objects");
        struct objects_node *node = APPEND(result->objects);
        node->host = "node1";
        for (size_t i = 0; i < 4 + fast; i++) {
            struct objects_drive *drive = add_drive(node, 1, i < 4 ? 0.4 : 1);
            drive->again = *drive->sizes.items[0];
        }
        ASSERT_CONTAINS(blame_of(result),
                        fast == 1 ? "warn node1 /mnt/d4;" : "fail node1 /mnt/d4;");
    }
}

static void a_sync_must_be_longer_by_a_millisecond(void)
{
    struct result *result = cluster_with(1, 1);
    first_drive(result)->sizes.items[0]->sync_ns.p50 = 9e5;
    ASSERT_TEXT(blame_of(result), "");
    first_drive(result)->sizes.items[0]->sync_ns.p50 = 2e6;
    ASSERT_TEXT(blame_of(result), "warn node1 /mnt/d1;");
}

static void a_sync_that_may_have_waited_for_a_cpu_fails_no_drive(void)
{
    static const struct {
        double sync_ns, speed;
        bool first_full, again_full, fails;
    } cases[] = {{5e6, 1, true, true, false},
                 {20e6, 1, true, true, true},
                 {5e6, 0.3, true, true, true},
                 {5e6, 1, false, true, true},
                 {5e6, 1, true, false, true}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct result *result = cluster_with(cases[i].speed, 1);
        struct objects_drive *drive = first_drive(result);
        struct object_point *first = drive->sizes.items[0];
        first->sync_ns.p50 = cases[i].sync_ns;
        first->sync_cpu_bound = cases[i].first_full;
        CU_ASSERT(report_object_suspects(result, NULL).count == 1);
        drive->again = *first;
        drive->again.sync_cpu_bound = cases[i].again_full;
        ASSERT_TEXT(blame_of(result), cases[i].fails ? "fail node1 /mnt/d1;" : "");
        CU_ASSERT(result->verdict == (cases[i].fails ? VERDICT_FAIL : VERDICT_WARN));
    }
}

static void drives_short_of_cpu_are_held_to_their_neighbours(void)
{
    struct result *evenly = cluster_with(0.15, 0.3), *one_far_below = cluster_with(0.03, 0.3);
    EACH(drive, evenly->objects.items[0]->drives)
        drive->sizes.items[0]->put.cpu_bound = true;
    EACH(drive, one_far_below->objects.items[0]->drives)
        drive->sizes.items[0]->put.cpu_bound = true;
    ASSERT_TEXT(blame_of(evenly), "");
    ASSERT_TEXT(blame_of(one_far_below), "warn node1 /mnt/d1;");
}

UNIT_MAIN(CASE(time_is_a_line_on_each_side_of_the_inline_limit),
          CASE(what_the_sizes_cannot_support_is_unknown),
          CASE(noise_never_gives_an_endless_or_negative_rate),
          CASE(a_lag_fails_a_drive_only_when_it_is_seen_again),
          CASE(a_pause_at_a_larger_size_is_measured_again),
          CASE(a_stalling_drive_is_not_also_called_unsteady),
          CASE(a_slow_majority_fails_against_two_fast_drives),
          CASE(a_sync_must_be_longer_by_a_millisecond),
          CASE(a_sync_that_may_have_waited_for_a_cpu_fails_no_drive),
          CASE(drives_short_of_cpu_are_held_to_their_neighbours))
