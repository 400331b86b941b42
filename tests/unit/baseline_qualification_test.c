/* Holding a run to a qualification, and which failures stand. */
#include "tests/unit/unit.h"

#include "suite/baseline/alike.h"
#include "suite/baseline/failures.h"
#include "suite/baseline/qualification.h"
#include "suite/baseline/reference.h"
#include "suite/baseline/summary.h"

static struct loaded_drive loaded(double bytes, double seconds)
{
    struct jbod_node *window = ARENA_NEW(struct jbod_node);
    window->method = (struct drive_method){.engine = "sync", .block_size = 4096, .depth = 1};
    struct jbod_drive *drive = APPEND(window->drives);
    drive->streams = 4;
    drive->read = drive->write = figure_of(bytes, seconds);
    drive->write.total_bytes = bytes;
    return (struct loaded_drive){window, drive, false};
}

static double expected(struct loaded_drive then, struct loaded_drive now, enum io io)
{
    struct expectation expectation = alike_drive(&then, &now, io);
    CU_ASSERT(expectation.bytes_per_second > 0 || expectation.doubt);
    return expectation.bytes_per_second;
}

static struct jbod_node *window_of(struct loaded_drive drive)
{
    return (struct jbod_node *)drive.window;
}

static struct figure *write_of(struct loaded_drive drive)
{
    return &window_of(drive)->drives.items[0]->write;
}

static void another_load_is_not_compared(void)
{
    struct loaded_drive then = loaded(1e10, 10), others[7];
    for (size_t i = 0; i < COUNT_OF(others); i++)
        others[i] = loaded(5e8, 1);
    CU_ASSERT_DOUBLE_EQUAL(expected(then, others[0], IO_READ), 1e9, 1);
    window_of(others[0])->method.block_size = 8192;
    window_of(others[1])->method.depth = 2;
    window_of(others[2])->method.pattern = "random";
    window_of(others[3])->method.engine = "nvme";
    window_of(others[4])->drives.items[0]->streams = 2;
    APPEND(window_of(others[5])->drives);
    others[6].raw = true;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        CU_ASSERT(expected(then, others[i], IO_READ) + expected(then, others[i], IO_WRITE) == 0);
}

static void a_short_write_is_held_to_the_same_bytes(void)
{
    /* 4 GB at 2 GB/s, and 0.5 GB/s from then on. */
    struct loaded_drive cached = loaded(14e9, 22);
    write_of(cached)->cliff_seconds = 2;
    write_of(cached)->burst_bytes_per_second = 2e9;
    write_of(cached)->sustained_bytes_per_second = 5e8;
    CU_ASSERT_DOUBLE_EQUAL(expected(cached, loaded(5e8, 1), IO_WRITE), 2e9, 1);
    CU_ASSERT_DOUBLE_EQUAL(expected(cached, loaded(5e9, 1), IO_WRITE), 5e9 / 4, 1);

    /* A flush of half a second is a twentieth of the long window, and half of the short one. */
    struct loaded_drive flushed = loaded(1e10, 10.5), now = loaded(5e8, 1);
    write_of(flushed)->flush_seconds = write_of(now)->flush_seconds = 0.5;
    CU_ASSERT_DOUBLE_EQUAL(expected(flushed, now, IO_WRITE), 5e8, 1);
    write_of(now)->flush_seconds = 5; /* one that has become slow is no excuse */
    CU_ASSERT_DOUBLE_EQUAL(expected(flushed, now, IO_WRITE), 5e8, 1);

    CU_ASSERT(expected(loaded(1e9, 1), cached, IO_WRITE) == 0);
    CU_ASSERT(expected(loaded(7e10, 10), loaded(5e8, 1), IO_WRITE) == 0);
}

static void a_link_needs_its_streams_and_a_long_enough_transfer(void)
{
    struct net_link then = {.rate = figure_of(1e10, 10), .streams = 4}, now = then;
    CU_ASSERT(alike_link(&then, &now, 1e9).bytes_per_second == 1e9);
    CU_ASSERT(alike_link(&then, &now, 1e8).bytes_per_second == 0);
    now.streams = 2;
    CU_ASSERT(alike_link(&then, &now, 1e9).bytes_per_second == 0);
}

/* A letter is a drive's serial number and its position its path. A reads at 100, B at 200... */
static struct result *run_with(const char *host, const char *layout)
{
    struct result *run = ARENA_NEW(struct result);
    struct jbod_node *window = APPEND(run->jbod);
    window->host = host;
    for (size_t i = 0; layout[i]; i++)
        *APPEND(window->drives) = (struct jbod_drive){
            .path = arena_printf("/d%zu", i + 1),
            .identity.serial = layout[i] == '-' ? NULL : arena_printf("%c", layout[i]),
            .read = figure_of(layout[i] == '-' ? 50 : 100 * (layout[i] - 'A' + 1), 1)};
    return run;
}

/* The rate that each drive is held to, and then the findings. */
static const char *held(struct result *then, struct result *now)
{
    struct qualification qualification = {0};
    AUTO_HISTORY struct history history = {0};
    AUTO_TEXT struct text got = {0};
    struct error err;
    CU_ASSERT_FATAL(qualification_take(&qualification, then, &err) == 0);
    struct job job = {.options = ARENA_NEW(struct options),
                      .targets = &(struct targets){.remote = true},
                      .result = now};
    struct run_summary summary = summary_of(&job);
    qualification_apply(&qualification, &job, &summary, &history);
    qualification_free(&qualification);
    EACH(track, history.tracks)
        text_printf(&got, "%.0f ", track->qualified);
    EACH(finding, now->findings)
        text_printf(&got, "%s:%s ", severity_names[finding->severity],
                    finding->path ? finding->path : "all");
    return arena_text(got.data);
}

static void a_drive_is_found_by_its_serial_or_else_its_place(void)
{
    ASSERT_TEXT(held(run_with("n1", "AB"), run_with("other", "BA")), "200 100 ");
    ASSERT_TEXT(held(run_with("n1", "AB"), run_with("n1", "AC")), "100 0 info:/d2 ");
    ASSERT_TEXT(held(run_with("n1", "-B"), run_with("n1", "A-")), "50 0 info:/d2 ");
    ASSERT_TEXT(held(run_with("root@n1", "--"), run_with("n1.example.com", "--")), "50 50 ");
    ASSERT_TEXT(held(run_with("10.0.0.1", "-"), run_with("10.0.0.2", "-")), "0 info:/d1 warn:all ");
    ASSERT_TEXT(held(run_with("n1", "AA"), run_with("n2", "A")), "0 info:/d1 warn:all ");
}

static void a_part_that_failed_its_qualification_is_a_warning(void)
{
    struct result *then = run_with("n1", "AB");
    finding_add(&then->findings, FINDING_SLOW_DRIVE, "n1", "/d1", "slow");
    ASSERT_TEXT(held(then, run_with("n1", "AB")), "100 200 warn:/d1 ");
}

/* The rate below which a drive fails, after ten nights at `rate`. */
static double alarm_after(double rate, double qualified)
{
    AUTO_HISTORY struct history history = {0};
    struct run_summary summary = {.outcome.status = RUN_VALID};
    *APPEND(summary.drives) = (struct summary_drive){.id = "A", .read = rate};
    for (int night = 0; night < 10; night++)
        history_add(&history, "run", 0, &summary);
    history.tracks.items[0]->qualified = qualified;
    struct noise noise = reference_noise(&history, 0.1);
    struct reference reference = reference_of(&noise, history.tracks.items[0]);
    return reference.bytes_per_second * (1 - reference.margin);
}

static void the_stricter_of_history_and_qualification_holds(void)
{
    CU_ASSERT_DOUBLE_EQUAL(alarm_after(200, 100), 180, 1e-6);
    CU_ASSERT_DOUBLE_EQUAL(alarm_after(80, 100), 75, 1e-6); /* a lower window is no regression */
    CU_ASSERT_DOUBLE_EQUAL(alarm_after(40, 100), 75, 1e-6); /* nor does a fault become the norm */
}

/* Runs are words: v(alid), a(ccepted) or b(usy); then r for a regression, u for a lost host. */
static const char *standing(const char *story)
{
    AUTO_STRLIST struct strlist runs = {0};
    AUTO_HISTORY struct history history = {0};
    strlist_split(&runs, story, " ");
    for (size_t i = 0; i < runs.count; i++) {
        const char *word = runs.items[i];
        struct result result = {0};
        if (word[1] == 'r')
            finding_add(&result.findings, FINDING_REGRESSION, "n", "/d", "slow");
        if (word[1] == 'u')
            finding_add(&result.findings, FINDING_UNREACHABLE, "n", NULL, "down");
        struct run_summary summary = {.outcome = {.status = *word == 'b' ? RUN_BUSY : RUN_VALID,
                                                  .accepted = *word == 'a',
                                                  .failures = failures_of(&result)}};
        history_add(&history, "run", 0, &summary);
    }
    struct baseline_failure_list failures = failures_standing(&history);
    const char *codes = "";
    EACH(failure, failures)
        codes = arena_printf("%s%c", codes, *failure->code);
    return codes;
}

static void a_failure_stands_until_its_part_is_measured(void)
{
    ASSERT_TEXT(standing("v vr b b"), "r");
    ASSERT_TEXT(standing("v br b"), "r");
    ASSERT_TEXT(standing("vr vr br"), "r");
    ASSERT_TEXT(standing("vr vu vu b"), "ur");
    ASSERT_TEXT(standing("vu vr"), "r");
    ASSERT_TEXT(standing("vr b v"), "");
    ASSERT_TEXT(standing("vr ar b"), "");
}

UNIT_MAIN(CASE(another_load_is_not_compared), CASE(a_short_write_is_held_to_the_same_bytes),
          CASE(a_link_needs_its_streams_and_a_long_enough_transfer),
          CASE(a_drive_is_found_by_its_serial_or_else_its_place),
          CASE(a_part_that_failed_its_qualification_is_a_warning),
          CASE(the_stricter_of_history_and_qualification_holds),
          CASE(a_failure_stands_until_its_part_is_measured))
