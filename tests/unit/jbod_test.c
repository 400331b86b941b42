/* A node's total, and the cause that a refused drive gives. */
#include "drive/agent/preflight.h"
#include "jbod/total.h"
#include "tests/unit/unit.h"

static struct pass_drive *add_drive(struct pass *pass, uint64_t operations, double seconds)
{
    struct load_result *result = ARENA_NEW(struct load_result);
    result->operations = operations;
    series_start(&result->series, 0);
    struct pass_drive *drive = APPEND(pass->drives);
    drive->result = result;
    drive->figure = meter_figure(&(struct meter_window){
        .bytes = (double)operations * 1000, .operations = (double)operations, .seconds = seconds});
    return drive;
}

static void a_total_is_the_sum_of_the_rates_and_as_doubtful_as_its_worst_drive(void)
{
    struct drive_set set = {0};
    struct pass pass = {.set = &set, .plan.settings.block_bytes = 1000};
    struct figure *a = &add_drive(&pass, 100, 1)->figure, *b = &add_drive(&pass, 100, 2)->figure;
    struct figure total = jbod_total(&pass);
    ASSERT_NEAR(total.bytes_per_second, 150e3, 1e-9);
    CU_ASSERT(!HAS(&total, steady) && !HAS(&total, sustained_bytes_per_second) && !total.error);

    a->burst_bytes_per_second = 200e3;
    a->sustained_bytes_per_second = 80e3;
    SET(a, steady, false);
    SET(b, steady, true);
    total = jbod_total(&pass);
    ASSERT_NEAR(total.burst_bytes_per_second, 250e3, 1e-9);
    ASSERT_NEAR(total.sustained_bytes_per_second, 130e3, 1e-9);
    CU_ASSERT(HAS(&total, steady) && !total.steady);

    *APPEND(set.members) =
        (struct member){.failed = true, .record = &(struct jbod_drive){.path = "/d3"}};
    ASSERT_TEXT(jbod_total(&pass).error, "/d3 did not finish");
}

static bool never(struct agent *agent)
{
    (void)agent;
    return false;
}

static int refusal_of(const char *path)
{
    struct agent agent = {.host = "n1", .options = ARENA_NEW(struct options), .stopping = never};
    struct drive_settings settings = {.block_bytes = 4096, .stall_seconds = 30};
    struct texts paths = {0};
    PUSH(paths, path);
    struct drive_set *set = drive_set_new(&settings, &paths, &agent);
    struct error err = {0};
    int rc = preflight_check(set, &agent, &(struct plan_item_list){0}, &err);
    drive_set_close(set);
    CU_ASSERT_EQUAL(err.errnum, -rc);
    return rc;
}

static void a_refusal_has_the_errno_of_its_cause(void)
{
    CU_ASSERT_EQUAL(refusal_of(TESTS_DIR "/no-such-drive"), -ENOENT);
    CU_ASSERT_EQUAL(refusal_of(TESTS_DIR "/CMakeLists.txt"), -ENOTDIR);
}

UNIT_MAIN(CASE(a_total_is_the_sum_of_the_rates_and_as_doubtful_as_its_worst_drive),
          CASE(a_refusal_has_the_errno_of_its_cause))
