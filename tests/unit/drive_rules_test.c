/* The drive probe's arithmetic: order, pace, trends, sweeps, sizes and which caches to fear. */
#include <stdlib.h>

#include "core/clock.h"
#include "core/random.h"
#include "drive/agent/depth_sweep.h"
#include "drive/agent/figures.h"
#include "drive/agent/findings.h"
#include "drive/load/order.h"
#include "drive/load/pace.h"
#include "result/trend.h"
#include "tests/unit/unit.h"

#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

static void a_shuffle_visits_every_block_once_and_out_of_order(void)
{
    static const uint64_t counts[] = {1, 2, 3, 64, 65, 1000, 70001};
    uint64_t seed = 1;
    for (size_t c = 0; c < COUNT_OF(counts); c++) {
        uint64_t count = counts[c], key = random_next(&seed), visited = 0, adjacent = 0, last = 0;
        AUTO_FREE bool *seen = xcalloc(count, sizeof *seen);
        for (uint64_t i = 0; i < count; i++) {
            uint64_t block = order_shuffle(i, count, key);
            CU_ASSERT_FATAL(block < count);
            visited += !seen[block];
            seen[block] = true;
            adjacent += block == last + 1;
            last = block;
        }
        CU_ASSERT_EQUAL(visited, count);
        CU_ASSERT(adjacent < 10);
    }
}

static void the_pace_is_a_second_of_work_and_survives_a_pause(void)
{
    struct pace pace = {0};
    uint64_t allowance = pace_allowance(&pace, 0, 0);
    CU_ASSERT_EQUAL(allowance, 1);
    for (uint64_t ms = 0; ms <= 10000; ms += 20)
        allowance = pace_allowance(&pace, ms * NS_PER_MS, ms * 30 / 1000);
    CU_ASSERT_EQUAL(allowance, 30);
    CU_ASSERT_EQUAL(pace_allowance(&pace, 11 * NS_PER_SECOND, 300), 20);
    CU_ASSERT_EQUAL(pace_allowance(&pace, 20 * NS_PER_SECOND, 300), 1);
}

/* One rate for each second, in MB/s. */
static struct series series_of(const double *rates, size_t count)
{
    struct series series;
    series_start(&series, 0);
    for (size_t i = 0; i < count; i++)
        series_credit(&series, i * NS_PER_SECOND, (i + 1) * NS_PER_SECOND, rates[i] * 1e6);
    return series;
}

#define SERIES(name, ...)                        \
    const double name##_rates[] = {__VA_ARGS__}; \
    const struct series name = series_of(name##_rates, COUNT_OF(name##_rates))

static void a_cliff_has_both_rates_and_its_moment(void)
{
    SERIES(falling, 500, 510, 490, 100, 105, 95, 100, 100, 100, 100);
    struct trend_cliff cliff = {0};
    CU_ASSERT(trend_find_cliff(&falling, 4e6, &cliff));
    ASSERT_NEAR(cliff.burst_bytes_per_second, 500e6, 0.01);
    ASSERT_NEAR(cliff.sustained_bytes_per_second, 100e6, 0.01);
    ASSERT_NEAR(cliff.after_seconds, 3, 0.01);
}

static void noise_pauses_rises_and_huge_blocks_are_no_cliff(void)
{
    SERIES(noisy, 100, 115, 90, 105, 85, 110, 88, 95, 86, 90);
    SERIES(paused, 100, 100, 100, 100, 100, 0, 0, 100, 100, 100);
    SERIES(rising, 20, 20, 20, 100, 100, 100);
    SERIES(coarse, 16, 16, 4, 4, 4, 4);
    struct trend_cliff cliff;
    CU_ASSERT_FALSE(trend_find_cliff(&noisy, 1e6, &cliff));
    CU_ASSERT_FALSE(trend_find_cliff(&paused, 1e6, &cliff));
    CU_ASSERT_FALSE(trend_find_cliff(&rising, 1e6, &cliff));
    CU_ASSERT_FALSE(trend_find_cliff(&coarse, 16e6, &cliff));
}

static void a_mild_fall_is_a_cliff_only_beyond_its_noise(void)
{
    SERIES(ragged, 27, 7, 30, 27, 15, 10, 21, 13, 10, 15, 12, 17);
    SERIES(even, 23, 22, 23, 23, 14, 15, 14, 14, 15, 14, 14, 14);
    SERIES(ragged_and_deep, 60, 20, 70, 40, 15, 10, 21, 13, 10, 15, 12, 17);
    SERIES(deep_within_its_noise, 5, 100, 5, 100, 20, 20, 20, 20, 20, 20, 20, 20);
    struct trend_cliff cliff;
    CU_ASSERT_FALSE(trend_find_cliff(&ragged, 1e6, &cliff));
    CU_ASSERT(trend_find_cliff(&even, 1e6, &cliff));
    CU_ASSERT(trend_find_cliff(&ragged_and_deep, 1e6, &cliff));
    CU_ASSERT(trend_find_cliff(&deep_within_its_noise, 1e6, &cliff));

    SERIES(gap, 100, 0, 100, 100, 100, 50, 50, 50, 50, 50);
    struct series paused = gap;
    paused.pauses.count = 1;
    CU_ASSERT(trend_find_cliff(&paused, 1e6, &cliff));
}

static void steady_needs_both_range_and_slope(void)
{
    SERIES(settled, 500, 300, 100, 104, 97, 101, 98);
    SERIES(swinging, 100, 80, 120, 80, 100);
    SERIES(sliding, 108, 104, 100, 96, 92);
    CU_ASSERT(trend_is_steady(&settled, &steady_drive, 5));
    ASSERT_NEAR(trend_late_mean(&settled, 5), 100e6, 0.001);
    CU_ASSERT_FALSE(trend_is_steady(&settled, &steady_drive, 6));
    CU_ASSERT_FALSE(trend_is_steady(&swinging, &steady_drive, 5));
    CU_ASSERT_FALSE(trend_is_steady(&sliding, &steady_drive, 5));
}

static void a_drive_that_settled_stays_steady_while_the_window_closes(void)
{
    SERIES(wavering, 100, 100, 100, 100, 79);
    static struct load_result result = {.windowed = true, .seconds = 5, .operations = 479};
    struct volume volume = {0};
    struct pass pass = {.plan.settings = {.block_bytes = 1000000, .steady = true, .seconds = 5}};
    struct pass_drive drive = {.volume = &volume, .result = &result};
    result.series = wavering;
    struct figure at_the_limit = figures_drive(&pass, &drive);
    CU_ASSERT(HAS(&at_the_limit, steady) && !at_the_limit.steady);
    result.settled = true;
    CU_ASSERT(figures_drive(&pass, &drive).steady);
}

/* Of four drives, one goes from `own[0]` to `own[1]` MB/s just as each other one makes its step. */
static bool has_cliff(const double own[2], const double others[2])
{
    static struct load_result results[4];
    struct pass pass = {.plan = {.write = true, .settings.block_bytes = 1000000}};
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        const double *step = i ? others : own;
        SERIES(rates, step[0], step[0], step[0], step[1], step[1], step[1]);
        results[i] = (struct load_result){.seconds = 6, .operations = 100, .series = rates};
        APPEND(pass.drives)->result = &results[i];
    }
    struct figure figure = figures_drive(&pass, pass.drives.items[0]);
    CU_ASSERT_EQUAL(HAS(&figure, sustained_bytes_per_second), HAS(&figure, cliff_seconds));
    return HAS(&figure, cliff_seconds);
}

static void losing_a_lead_behind_a_full_controller_is_no_cliff(void)
{
    CU_ASSERT_FALSE(has_cliff((double[]){210, 120}, (double[]){90, 120}));
    CU_ASSERT(has_cliff((double[]){210, 120}, (double[]){90, 90}));
    CU_ASSERT(has_cliff((double[]){500, 300}, (double[]){500, 567}));
    CU_ASSERT(has_cliff((double[]){120, 60}, (double[]){120, 60}));
}

static void a_sweep_stops_after_two_flat_doublings(void)
{
    static const double rates[] = {100, 190, 300, 305, 310};
    struct depth_sweep depths = {0};
    for (unsigned i = 0; i < COUNT_OF(rates); i++) {
        CU_ASSERT(depth_sweep_is_gaining(&depths, IO_READ));
        depth_sweep_add(&depths, 1U << i, IO_READ, figure_of(rates[i], 1));
    }
    CU_ASSERT_FALSE(depth_sweep_is_gaining(&depths, IO_READ));
    CU_ASSERT_EQUAL(depths.saturation_depth.read, 4);
    depth_sweep_add(&depths, 1, IO_WRITE, figure_of(50, 1));
    CU_ASSERT_EQUAL(depths.sweep.count, 5);
}

/* 0 if it is refused. */
static uint64_t fitted_bytes(uint64_t free_bytes, uint64_t size, unsigned streams, unsigned sharers)
{
    struct volume *volume = volume_new(
        "/d", &(struct drive_settings){.block_bytes = 4 * MIB, .size_bytes = size, .seconds = 10});
    volume->room_bytes = free_bytes;
    uint64_t bytes = volume_fit(volume, streams, sharers) ? 0 : volume_bytes(volume);
    volume_release(volume);
    return bytes;
}

static void a_test_takes_its_stated_share_of_the_free_space(void)
{
    CU_ASSERT_EQUAL(fitted_bytes(1000 * GIB, 0, 8, 1), 32 * GIB);
    CU_ASSERT_EQUAL(fitted_bytes(8 * GIB, 0, 8, 1), 4 * GIB);
    CU_ASSERT_EQUAL(fitted_bytes(8 * GIB, 0, 8, 4), GIB);
    CU_ASSERT_EQUAL(fitted_bytes(8 * GIB, 7 * GIB, 8, 1), 7 * GIB);
    CU_ASSERT_EQUAL(fitted_bytes(8 * GIB, 7500 * MIB, 1, 1), 0);
    CU_ASSERT_EQUAL(fitted_bytes(300 * MIB, 0, 64, 1), 256 * MIB);
    CU_ASSERT_EQUAL(fitted_bytes(270 * MIB, 0, 64, 1), 0);
}

static void random_io_is_not_confined_by_its_count(void)
{
    struct volume volume = {
        .settings = {.block_bytes = 4096, .count = 64, .seconds = 10, .random = true},
        .room_bytes = 20000 * GIB};
    CU_ASSERT_EQUAL(volume_fit(&volume, 1, 1), 0);
    CU_ASSERT_EQUAL(volume_bytes(&volume), 32 * GIB);
    volume.kind = VOLUME_EXISTING;
    CU_ASSERT_EQUAL(volume_fit(&volume, 1, 1), 0);
    CU_ASSERT_EQUAL(volume_bytes(&volume), 20000 * GIB);
    volume.settings.size_bytes = GIB;
    CU_ASSERT_EQUAL(volume_fit(&volume, 1, 1), 0);
    CU_ASSERT_EQUAL(volume_bytes(&volume), GIB);
}

/* The first doubt about a read of `bytes` from this disk, or NULL. */
static const struct finding *doubt_of(struct blockdev_disk disk, const char *filesystem,
                                      uint64_t bytes)
{
    struct volume volume = {.path = "/d", .direct = true};
    volume.device = (struct blockdev){.device = disk.name,
                                      .filesystem = filesystem,
                                      .disks = &disk,
                                      .disk_count = 1,
                                      .rotational = disk.rotational};
    struct pass_drive drive = {.volume = &volume, .counted = true, .working_set_bytes = bytes};
    struct notes notes = {0};
    findings_doubts(&notes, &(struct pass){0}, &drive);
    return notes.findings.count ? notes.findings.items[0] : NULL;
}

static void a_working_set_that_fits_a_raid_cache_is_a_warning(void)
{
    struct blockdev_disk disk = {.name = "sda", .driver = "megaraid_sas", .raid_volume = true};
    const struct finding *raid = doubt_of(disk, "xfs", GIB);
    CU_ASSERT(raid && finding_is(raid, FINDING_SMALL_WORKING_SET));
    CU_ASSERT(raid && raid->severity == SEVERITY_WARN);
    CU_ASSERT_PTR_NULL(doubt_of(disk, "xfs", 9 * GIB));
    disk.raid_volume = false; /* passed through */
    CU_ASSERT_PTR_NULL(doubt_of(disk, "xfs", GIB));
    disk.driver = "nvme";
    CU_ASSERT_PTR_NULL(doubt_of(disk, "xfs", GIB));
    disk.driver = "virtio-pci";
    const struct finding *unknown = doubt_of(disk, "xfs", GIB);
    CU_ASSERT(unknown && unknown->severity == SEVERITY_INFO);
}

static void a_hard_disk_s_figure_is_for_its_outer_tracks(void)
{
    struct blockdev_disk disk = {.name = "sda", .driver = "ahci", .rotational = true};
    const struct finding *note = doubt_of(disk, "xfs", GIB);
    CU_ASSERT(note && finding_is(note, FINDING_OUTER_TRACKS) && note->severity == SEVERITY_INFO);
    CU_ASSERT_PTR_NULL(doubt_of(disk, "ext4", GIB));
    disk.name = "loop0";
    CU_ASSERT_PTR_NULL(doubt_of(disk, "xfs", GIB));
}

UNIT_MAIN(CASE(a_shuffle_visits_every_block_once_and_out_of_order),
          CASE(the_pace_is_a_second_of_work_and_survives_a_pause),
          CASE(a_cliff_has_both_rates_and_its_moment),
          CASE(noise_pauses_rises_and_huge_blocks_are_no_cliff),
          CASE(a_mild_fall_is_a_cliff_only_beyond_its_noise),
          CASE(steady_needs_both_range_and_slope), CASE(a_sweep_stops_after_two_flat_doublings),
          CASE(a_test_takes_its_stated_share_of_the_free_space),
          CASE(random_io_is_not_confined_by_its_count),
          CASE(a_drive_that_settled_stays_steady_while_the_window_closes),
          CASE(losing_a_lead_behind_a_full_controller_is_no_cliff),
          CASE(a_working_set_that_fits_a_raid_cache_is_a_warning),
          CASE(a_hard_disk_s_figure_is_for_its_outer_tracks))
