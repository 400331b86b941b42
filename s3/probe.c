/* The controller half: the workload's phases, and the clearing up. */
#include <inttypes.h>

#include "core/units.h"
#include "s3/agent.h"
#include "s3/load/result.h"
#include "s3/load/speedtest.h"
#include "s3/preflight.h"
#include "s3/s3.h"
#include "s3/steps.h"
#include "s3/survey.h"

/* A delete window that is shorter than this share of --duration is worth a remark. */
#define SHORT_WINDOW_SHARE 0.9

static void run_untimed(struct s3_run *run, enum s3_task task, enum s3_op op, const char *label)
{
    AUTO_S3_PHASE struct s3_phase phase = {
        .label = label, .task = task, .workload = op, .slots = run->config.options.concurrent};
    s3_phase_run(run, &phase);
}

static void run_workload(struct s3_run *run)
{
    const struct s3_config *config = &run->config;
    struct result *result = run->job->result;
    if (config->options.objects)
        run_untimed(run, S3_FILL, S3_PUT, "s3 uploading objects");
    if (run->over)
        return;
    AUTO_S3_PHASE struct s3_phase phase = {.label = arena_printf("s3 %s", config->options.workload),
                                           .task = S3_TIMED,
                                           .workload = config->workload,
                                           .slots = config->options.concurrent};
    s3_phase_run(run, &phase);
    s3_result_add_phase(run, &phase, !run->over);
    if (config->options.autoterm)
        SET(&result->s3, steady, phase.steady);
    if (run->over)
        return;
    if (config->workload == S3_DELETE && !phase.steady &&
        phase.seconds < SHORT_WINDOW_SHARE * run->job->options->run.duration)
        finding_add(&result->findings, FINDING_S3_LIMITED, NULL, NULL,
                    "the objects ran out after %s; raise --objects for a longer window",
                    units_duration(phase.seconds).text);
    if (config->workload == S3_PUT && config->verify)
        run_untimed(run, S3_READ_BACK, S3_GET, "s3 reading back");
}

static const char *cleanup_command(const struct s3_config *config, const char *run)
{
    AUTO_TEXT struct text command = {0};
    text_printf(&command, "hwceil s3 cleanup --bucket %s", config->options.bucket);
    if (*config->prefix) {
        text_add(&command, " --prefix ");
        text_add_shell_word(&command, config->prefix);
    }
    if (run)
        text_printf(&command, " --run %s", run);
    return arena_text(command.data);
}

/* Each generator removes its own objects, all at once. Returns how many went. */
static uint64_t purge_generators(struct job *job)
{
    AUTO_STEP struct step step =
        s3_step(job, (struct s3_order){.step = S3_PURGE}, "s3 removing objects", S3_UNKNOWN_TIME);
    job_run(job, &step);
    uint64_t objects = 0;
    for (size_t host = 0; host < step.count; host++) {
        const struct s3_reply *reply = step.calls[host].reply;
        objects += reply ? reply->cleanup.objects : 0;
    }
    return objects;
}

static void clear_up(struct job *job, const struct s3_config *config)
{
    struct s3_section *section = &job->result->s3;
    bool asked = config->workload == S3_CLEANUP;
    const char *command = cleanup_command(config, section->run);
    if (!asked && config->options.keep_data) {
        job_notice(job, "the objects are kept; `%s` removes them", command);
        return;
    }
    uint64_t objects = asked ? 0 : purge_generators(job);
    struct s3_reply rest =
        s3_close_run(job, (struct s3_order){.step = S3_CLOSE, .owns_bucket = section->bucket_made});
    SET(&section->cleanup, objects, objects + rest.cleanup.objects);
    SET(&section->cleanup, uploads, rest.cleanup.uploads);
    SET(&section->cleanup, bucket_removed, rest.cleanup.bucket_removed);
    if (asked)
        SET(&section->cleanup, runs, rest.cleanup.runs);
    if (!rest.failure)
        return;
    struct finding *finding = finding_add(&job->result->findings, FINDING_S3_LEFTOVER, NULL, NULL,
                                          "objects may be left: %s", rest.failure);
    finding->remedy =
        arena_printf("Once that is put right, run `%s` with the same endpoint.", command);
    job->result->incomplete |= asked;
}

static void close_log(struct s3_run *run)
{
    struct result *result = run->job->result;
    struct error err;
    if (s3_oplog_close(run->log, &err) < 0) {
        finding_add(&result->findings, FINDING_S3_LOG, NULL, NULL, "%s", err.text)->severity =
            SEVERITY_FAIL;
        result->incomplete = true;
    } else if (run->unlogged) {
        finding_add(&result->findings, FINDING_S3_LOG, NULL, NULL,
                    "the log could not keep up and lacks %" PRIu64 " operations, which the "
                    "figures here do count",
                    run->unlogged);
    }
}

static void run_load(struct s3_run *run)
{
    const struct s3_config *config = &run->config;
    AUTO_S3_TALLY struct s3_tally *whole = s3_tally_new(config->endpoint_count, 0);
    run->whole = whole;
    if (config->options.benchdata)
        run->log = s3_oplog_open(config->options.benchdata);
    if (config->workload == S3_SPEEDTEST)
        s3_speedtest(run);
    else
        run_workload(run);
    s3_result_add_errors(run);
    if (run->log)
        close_log(run);
    run->job->result->incomplete |= run->over;
}

static void measure(struct job *job)
{
    if (!s3_preflight_passed(job)) {
        s3_survey_report(job->result);
        return;
    }
    struct s3_run run = {.job = job};
    struct error err;
    if (s3_config_read(&run.config, job->options, &err) < 0) {
        finding_add(&job->result->findings, FINDING_S3_ERRORS, NULL, NULL, "%s", err.text);
        job->result->incomplete = true;
        return;
    }
    if (run.config.workload != S3_CLEANUP) {
        run_load(&run);
        s3_survey_after(job);
        s3_survey_report(job->result);
    }
    clear_up(job, &run.config);
}

const struct probe s3_probe = {
    .name = "s3",
    .request = s3_order_type,
    .reply = s3_reply_type,
    .event = s3_event_type,
    .check = s3_preflight,
    .measure = measure,
    .step = s3_agent_step,
    .finish = s3_agent_finish,
};
