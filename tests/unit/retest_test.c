/* The loop that measures suspects again, with a probe that only leaves findings. */
#include "measure/confirm.h"
#include "tests/unit/unit.h"

static struct script {
    size_t suspects, interrupt_at, give_up_at;
    size_t measured, taken;
} script;

static bool is_interrupted(const struct fleet *fleet)
{
    (void)fleet;
    return script.interrupt_at && script.measured >= script.interrupt_at;
}

static bool choose(struct confirmation *round)
{
    CU_ASSERT_EQUAL(targets_path_count(round->side.targets), 0);
    strlist_add(&round->targets.hosts[0].paths, "/mnt/a");
    round->side.options->drive.threads = 7;
    return script.measured < script.suspects;
}

static void measure(struct confirmation *round)
{
    struct result *result = round->side.result;
    script.measured++;
    result->incomplete = true;
    finding_add(&result->findings, FINDING_STALLED, "n1", "/mnt/a", "kept")->severity =
        SEVERITY_FAIL;
    finding_add(&result->findings, FINDING_OS_DISK, "n1", "/mnt/a", "no")->severity = SEVERITY_FAIL;
    finding_add(&result->findings, FINDING_CPU_BOUND, "n1", NULL, "no")->severity = SEVERITY_WARN;
}

static bool take(struct confirmation *round)
{
    CU_ASSERT_EQUAL(round->side.result->findings.count, 3);
    return ++script.taken != script.give_up_at;
}

static bool confirm(struct script given)
{
    script = given;
    struct targets targets = {.hosts = &(struct target_host){.name = "n1"}, .count = 1};
    struct result result = {0};
    struct options options = {0};
    struct job job = {.options = &options,
                      .targets = &targets,
                      .result = &result,
                      .fleet = &(struct fleet){.interrupted = is_interrupted}};
    bool sound = confirm_suspects(
        &job, &(struct confirmation){
                  .rounds_left = 3, .choose = choose, .measure = measure, .take = take});
    CU_ASSERT_EQUAL(options.drive.threads, 0);
    CU_ASSERT_EQUAL(result.incomplete, script.measured > 0);
    CU_ASSERT_EQUAL(result.findings.count, script.measured);
    EACH(finding, result.findings)
        ASSERT_TEXT(finding->message, "kept");
    return sound;
}

static void it_ends_with_the_suspects_or_the_rounds(void)
{
    CU_ASSERT(confirm((struct script){.suspects = 0}) && script.measured == 0);
    CU_ASSERT(confirm((struct script){.suspects = 2}) && script.taken == 2);
    CU_ASSERT(confirm((struct script){.suspects = 9}) && script.taken == 3);
}

static void an_interrupted_round_is_not_taken_and_a_spoilt_one_is_the_last(void)
{
    CU_ASSERT_FALSE(confirm((struct script){.suspects = 9, .interrupt_at = 2}));
    CU_ASSERT(script.measured == 2 && script.taken == 1);
    CU_ASSERT_FALSE(confirm((struct script){.suspects = 9, .give_up_at = 1}));
    CU_ASSERT_EQUAL(script.measured, 1);
}

UNIT_MAIN(CASE(it_ends_with_the_suspects_or_the_rounds),
          CASE(an_interrupted_round_is_not_taken_and_a_spoilt_one_is_the_last))
