/* The controller against real child processes: this program is also the agent. */
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cluster/agent.h"
#include "cluster/cluster.h"
#include "cluster/wire.h"
#include "core/clock.h"
#include "core/limits.h"

#define RECORDS "tests/unit/cluster_test.def"
#include "result/record_declare.h"
#define RECORDS "tests/unit/cluster_test.def"
#include "result/record_define.h"

static int toy_step(struct agent *agent, void **state, const void *request, void *answer,
                    struct error *err)
{
    (void)state;
    struct toy_reply *reply = answer;
    const char *op = ((const struct toy_order *)request)->op;
    if (text_equal(op, "fail"))
        return error_set(err, EIO, "it broke");
    if (text_equal(op, "die") || text_equal(op, "freeze"))
        kill(getpid(), text_equal(op, "die") ? SIGKILL : SIGSTOP);
    if (text_equal(op, "late"))
        clock_sleep_until(clock_now_ns() + 300 * NS_PER_MS);
    reply->arrived_ns = clock_now_ns();
    agent_sync(agent);
    reply->started_ns = clock_now_ns();
    agent_emit(agent, request);
    while (text_equal(op, "endless") && !agent_stopping(agent))
        clock_sleep_until(clock_now_ns() + 10 * NS_PER_MS);
    if (text_equal(op, "absurd"))
        reply->bytes_per_second = 1e300;
    reply->host = agent->host;
    reply->text = agent->options->s3.prefix;
    reply->rsh = agent->options->cluster.rsh;
    return 0;
}

static const struct probe toy = {.name = "toy",
                                 .request = toy_order_type,
                                 .reply = toy_reply_type,
                                 .event = toy_order_type,
                                 .step = toy_step};
static const struct probe *const probes[] = {&toy, NULL};
static const struct opt_group groups[] = {{"Hosts", cluster_options}, {0}};
static volatile sig_atomic_t signals;
static struct targets targets;
static struct job job;
static struct error err;

static void ignore_progress(const struct cluster_progress *progress)
{
    (void)progress;
}

static void ignore_notice(const char *line)
{
    (void)line;
}

static int open_three(const char *launcher)
{
    CU_ASSERT(targets_parse("a,b,c", &(struct strlist){0}, &targets, &err) == 0);
    static struct options options = {.cluster = {.host_timeout = 4, .fan_out = 2},
                                     .s3.prefix = "$(x) 'y'\n"};
    options.cluster.rsh = launcher;
    job = (struct job){
        .probes = probes, .options = &options, .targets = &targets, .result = result_new("toy")};
    struct cluster_setup setup = {&targets, &options.cluster, groups,        probes,
                                  &signals, ignore_progress,  ignore_notice, false};
    return cluster_open(&setup, &job.fleet, &err);
}

static void close_three(void)
{
    cluster_close(job.fleet);
    targets_free(&targets);
}

static struct step three_steps(const char *a, const char *b, const char *c)
{
    struct step step = step_new(&job, "toy", "toy step", 0);
    *(struct toy_order *)step_request(&step, 0) = (struct toy_order){.op = a};
    *(struct toy_order *)step_request(&step, 1) = (struct toy_order){.op = b};
    *(struct toy_order *)step_request(&step, 2) = (struct toy_order){.op = c};
    return step;
}

static const struct toy_reply *reply_of(const struct step *step, size_t host)
{
    return step->calls[host].reply;
}

static void windows_start_together_and_options_travel_whole(void)
{
    CU_ASSERT_FATAL(open_three("env HOST={host}") == 0);
    AUTO_STEP struct step step = three_steps("prompt", "late", "fail");
    job_run(&job, &step);
    CU_ASSERT(reply_of(&step, 0)->started_ns >= reply_of(&step, 1)->arrived_ns);
    ASSERT_TEXT(reply_of(&step, 1)->host, "b");
    ASSERT_TEXT(reply_of(&step, 0)->text, "$(x) 'y'\n");
    CU_ASSERT(!reply_of(&step, 0)->rsh);
    CU_ASSERT(job_require(&job, &step, &err) == -EIO);
    ASSERT_TEXT(err.text, "c: it broke");
    close_three();
}

static void a_dead_and_a_frozen_host_are_named_and_the_other_goes_on(void)
{
    CU_ASSERT_FATAL(open_three("env HOST={host}") == 0);
    AUTO_STEP struct step step = three_steps("die", "freeze", "prompt");
    job_run(&job, &step);
    job_collect(&job, &step, FINDING_IO_ERROR);
    struct finding_list findings = job.result->findings;
    CU_ASSERT(findings.count == 2 && job.result->incomplete);
    ASSERT_TEXT(findings.items[0]->host, "a");
    ASSERT_CONTAINS(findings.items[0]->message, "signal 9");
    ASSERT_TEXT(findings.items[1]->code, "stalled");
    CU_ASSERT(step.calls[2].reply && job_host_alive(&job, 2) && !job_host_alive(&job, 1));
    close_three();
}

static void an_impossible_reply_loses_its_host_and_no_other(void)
{
    CU_ASSERT_FATAL(open_three("env HOST={host}") == 0);
    AUTO_STEP struct step step = three_steps("prompt", "absurd", "prompt");
    job_run(&job, &step);
    CU_ASSERT(step.calls[0].reply && !step.calls[1].reply && job.result->incomplete);
    ASSERT_CONTAINS(step.calls[1].error, "bytes_per_second is 1e+300");
    close_three();

    const char *const replies[] = {"{'drives': [{'write': {'bytes': -5}}]}",
                                   "{'read': {'bytes_per_second': '9'}}",
                                   "{'series': {'bytes_per_second': [1, 2e15]}}",
                                   "{'x': [[-1e300]]}", "{'findings': [{'severity': 'fine'}]}"};
    for (size_t i = 0; i < COUNT_OF(replies); i++) {
        json_auto_t *reply = unit_json(replies[i]);
        CU_ASSERT(wire_check_reply(reply, &err) == -EPROTO);
    }
    json_auto_t *sound = unit_json("{'numa_node': -1, 'series': {'bytes_per_second': [0, 1e12]}}");
    CU_ASSERT(wire_check_reply(sound, &err) == 0);
}

static bool stop_on_endless(void *context, size_t host, const void *event)
{
    *(size_t *)context |= 1U << host;
    return text_equal(((const struct toy_order *)event)->op, "endless");
}

static void an_event_a_deadline_or_a_signal_ends_a_step(void)
{
    CU_ASSERT_FATAL(open_three("env HOST={host}") == 0);
    size_t heard = 0;
    for (int way = 0; way < 2; way++) {
        AUTO_STEP struct step step = three_steps("endless", "endless", "prompt");
        step.on_event = way ? NULL : stop_on_endless;
        step.context = &heard;
        step.deadline_seconds = way ? 0.2 : 1000;
        job_run(&job, &step);
        CU_ASSERT(job_require(&job, &step, &err) == 0);
    }
    CU_ASSERT(heard == 7);
    signals = 1;
    for (int cleanup = 0; cleanup < 2; cleanup++) {
        AUTO_STEP struct step step = three_steps("prompt", "prompt", "prompt");
        step.cleanup = cleanup;
        job_run(&job, &step);
        CU_ASSERT((job_require(&job, &step, &err) == 0) == cleanup);
    }
    signals = 0;
    close_three();
}

static void a_pause_keeps_watch_on_the_agents(void)
{
    CU_ASSERT_FATAL(
        open_three("sh -c '[ $0 != b ] || { read s; echo hwceil-agent $V; exit; }; exec sh'") == 0);
    uint64_t started_ns = clock_now_ns();
    job_pause(&job, "pause", 0.5);
    CU_ASSERT(clock_now_ns() - started_ns >= 500 * NS_PER_MS);
    for (int i = 0; i < 50 && job_host_alive(&job, 1); i++)
        job_pause(&job, "pause", 0.1);
    CU_ASSERT(job_host_alive(&job, 0) && !job_host_alive(&job, 1));
    signals = 1;
    job_pause(&job, "pause", 1e6);
    signals = 0;
    close_three();
}

static void a_host_that_will_not_start_is_named_with_its_cause(void)
{
    const char *const cases[][2] = {
        {"sh -c '[ $0 != b ] || echo Welcome; exec \"$@\"'", "b: printed 'Welcome'"},
        {"sh -c 'echo hwceil-agent 0.0.1'",
         "a, b, c: has hwceil version 0.0.1, but this is version 1."},
        {"sh -c 'echo no route >&2; exit 255'", "no route (exit status 255)"},
        {"/nonexistent/ssh", "cannot run the launcher /nonexistent/ssh"},
        {"ssh 'x", "unclosed quote"},
        {"sh -c 'exec sh </dev/null'", "must pass standard input on"},
        {"sh -c 'printf \"echoed\\r\\n\"'", "gave it a terminal"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        CU_ASSERT(open_three(cases[i][0]) < 0);
        ASSERT_CONTAINS(err.text, cases[i][1]);
        close_three();
    }
}

static void nonsense_and_endless_lines_are_refused(void)
{
    struct wire_reader reader = {0};
    json_t *message = NULL;
    const char *lines = "{\"type\":\"go\"}\n[1]\n{\"type\"";
    wire_feed(&reader, lines, strlen(lines));
    CU_ASSERT(wire_next_message(&reader, &message, &err) == 1);
    json_decref(message);
    CU_ASSERT(wire_next_message(&reader, &message, &err) == -EPROTO);
    CU_ASSERT(wire_next_message(&reader, &message, &err) == 0);
    AUTO_FREE char *filler = xcalloc(LIMIT_MESSAGE_BYTES, 1);
    wire_feed(&reader, filler, LIMIT_MESSAGE_BYTES);
    CU_ASSERT(wire_next_message(&reader, &message, &err) == -EMSGSIZE);
    text_free(&reader.buffer);
}

int main(int argc, char **argv)
{
    if (argc > 1 && text_equal(argv[1], "agent"))
        _exit(agent_serve(probes));
    signal(SIGPIPE, SIG_IGN);
    setenv("V", hwceil_version(), 1);
    CU_TestInfo cases[] = {CASE(windows_start_together_and_options_travel_whole),
                           CASE(a_dead_and_a_frozen_host_are_named_and_the_other_goes_on),
                           CASE(an_event_a_deadline_or_a_signal_ends_a_step),
                           CASE(a_pause_keeps_watch_on_the_agents),
                           CASE(an_impossible_reply_loses_its_host_and_no_other),
                           CASE(a_host_that_will_not_start_is_named_with_its_cause),
                           CASE(nonsense_and_endless_lines_are_refused),
                           CU_TEST_INFO_NULL};
    return unit_run(__FILE__, cases);
}
