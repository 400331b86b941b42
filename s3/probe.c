/* The controller half: the checks, the plan, the workload's phases and the clearing up. */
#include <inttypes.h>
#include <string.h>

#include "core/units.h"
#include "s3/agent.h"
#include "s3/load/result.h"
#include "s3/load/speedtest.h"
#include "s3/s3.h"

#define TYPICAL_ROUNDS 6

/*
 * Generators that are on the servers load the servers' NICs differently from outside ones. NULL
 * when only some of them are, which no one placement describes.
 */
static const char *place_clients(const struct s3_config *config, const struct step *survey)
{
    AUTO_FREE bool *covered = xcalloc(config->endpoint_count, sizeof *covered);
    size_t on_servers = 0, self_served = 0, covered_count = 0;
    for (size_t host = 0; host < survey->count; host++) {
        const json_t *local = doc_get(survey->calls[host].received, "local");
        on_servers += json_array_size(local) > 0;
        self_served += json_array_size(local) == config->endpoint_count;
        DOC_EACH(index, local) {
            size_t endpoint = (size_t)json_integer_value(index) % config->endpoint_count;
            covered_count += !covered[endpoint];
            covered[endpoint] = true;
        }
    }
    if (on_servers < survey->count)
        return on_servers ? NULL : "external";
    bool everywhere = covered_count == config->endpoint_count;
    if (self_served == survey->count || (everywhere && config->workload == S3_SPEEDTEST))
        return "builtin";
    return "colocated";
}

static int describe(struct job *job, const struct s3_config *config, const struct step *survey,
                    const char *run, struct error *err)
{
    json_t *section = doc_object(job->doc, "s3");
    const char *found = place_clients(config, survey);
    const char *clients = doc_str(job->options_json, "clients", found);
    if (text_equal(clients, "builtin") && (!found || text_equal(found, "external")))
        return error_set(err, EINVAL,
                         "--clients builtin needs an endpoint on each generator; name the servers "
                         "themselves in --hosts");
    doc_set_str(section, "workload", s3_workload_names[config->workload]);
    doc_set_str(section, "bucket", config->bucket);
    doc_set_str(section, "run", *run ? run : NULL);
    for (size_t i = 0; i < config->endpoint_count; i++)
        json_array_append_new(doc_array(section, "endpoints"),
                              doc_string(config->endpoints[i].url));
    doc_set_str(doc_get(job->doc, "options"), "region",
                doc_str(survey->calls[0].received, "region", NULL));
    if (config->workload == S3_CLEANUP)
        return 0;

    doc_set_str(section, "clients", clients);
    for (size_t host = 0; host < survey->count; host++) {
        json_array_append_new(doc_array(section, "generators"),
                              doc_string(job_host_name(job, host)));
        uint64_t most = doc_uint(survey->calls[host].received, "most_slots", 0);
        if (most < doc_uint(job->options_json, "max_concurrent", 0))
            doc_set_uint(job->options_json, "max_concurrent", most);
    }
    doc_set_uint(section, "object_size", config->most_bytes);
    if (config->least_bytes < config->most_bytes)
        doc_set_uint(section, "object_size_min", config->least_bytes);
    if (config->workload != S3_SPEEDTEST)
        doc_set_uint(section, "concurrency", config->concurrent * survey->count);
    return 0;
}

static void plan(struct job *job, const struct s3_config *config, bool exists)
{
    bool keep = doc_bool(job->options_json, "keep_data");
    AUTO_FREE char *place = xasprintf("%s/%s" S3_RUN_MARK "*", config->bucket, config->prefix);
    uint64_t objects = 0;
    for (size_t lane = 0; lane < config->concurrent && config->objects; lane++)
        objects += s3_dataset_quota(config, lane);
    AUTO_TEXT struct text action = {0};
    text_add(&action, exists ? "" : "make the bucket, ");
    if (objects)
        text_printf(&action, "upload %" PRIu64 " objects, ", objects);
    text_printf(&action, "run %s with objects of %s%s%s", s3_workload_names[config->workload],
                config->least_bytes < config->most_bytes ? "up to " : "",
                units_binary((double)config->most_bytes).text,
                keep ? ", and leave them there" : ", and remove them");
    if (!objects || config->workload == S3_MIXED)
        text_add(&action, "; it writes as much as the servers take in that time");
    for (size_t host = 0; host < job->targets->count; host++) {
        json_t *item = job_plan_item_json(job, "s3", job_host_name(job, host), place);
        doc_set_str(item, "action", text_string(&action));
        if (objects)
            doc_set_whole(item, "space_bytes", (double)objects * (double)config->most_bytes);
    }
    double window =
        doc_real(job->options_json, "warmup", 0) + doc_real(job->options_json, "duration", 0);
    job_plan_seconds(job, window * (config->workload == S3_SPEEDTEST ? TYPICAL_ROUNDS : 1));
}

/* Has the first host that is still there remove the run, or count it. The reply may be NULL. */
static json_t *close_run(struct job *job, bool count_only, bool remove_bucket)
{
    AUTO_STEP struct step step = step_new(job, "s3", "s3 removing objects", S3_UNKNOWN_TIME);
    size_t host = 0;
    while (host + 1 < step.count && !job_host_alive(job, host))
        host++;
    json_t *request = step_request_json(&step, host, "close");
    doc_set_bool(request, "count_only", count_only);
    doc_set_bool(request, "remove_bucket", remove_bucket);
    step.cleanup = !text_equal(doc_str(job->options_json, "workload", NULL), "cleanup");
    step.deadline_seconds = S3_LONG_STEP_SECONDS;
    job_run(job, &step);
    if (step.calls[host].error)
        return json_pack("{so}", "failure", doc_string(step.calls[host].error));
    return json_incref(step.calls[host].received);
}

static int plan_cleanup(struct job *job, const struct s3_config *config, struct error *err)
{
    json_auto_t *found = close_run(job, true, false);
    if (doc_get(found, "failure"))
        return error_set(err, EIO, "%s", doc_str(found, "failure", ""));
    AUTO_FREE char *place = xasprintf("%s/%s" S3_RUN_MARK "*", config->bucket, config->prefix);
    AUTO_TEXT struct text action = {0};
    text_printf(&action, "remove %" PRIu64 " objects and abort %" PRIu64 " uploads",
                doc_uint(found, "objects", 0), doc_uint(found, "uploads", 0));
    const char *run = NULL, *joint = ", of runs ";
    json_t *unused = NULL;
    json_object_foreach(doc_get(found, "runs"), run, unused) {
        text_printf(&action, "%s%.16s", joint, run);
        joint = ", ";
    }
    doc_set_str(job_plan_item_json(job, "s3", job_host_name(job, 0), place), "action", action.data);
    return 0;
}

static int prepare_bucket(struct job *job, bool exists, struct error *err)
{
    AUTO_STEP struct step make = step_new(job, "s3", "s3 making the bucket", 0);
    make.deadline_seconds = S3_LONG_STEP_SECONDS;
    if (!exists) {
        step_request_json(&make, 0, "make");
        job_run(job, &make);
        if (job_require(job, &make, err) < 0)
            return -EIO;
    }
    bool made = doc_bool(make.calls[0].received, "made");
    doc_set_bool(doc_get(job->doc, "s3"), "bucket_made", made);
    AUTO_STEP struct step try = s3_step_for_all(job, "try", "s3 first requests", 0);
    try.deadline_seconds = S3_LONG_STEP_SECONDS;
    for (size_t host = 0; host < try.count; host++)
        doc_set_bool(try.calls[host].sent, "made", made);
    job_run(job, &try);
    return job_require(job, &try, err);
}

static int check(struct job *job, struct error *err)
{
    AUTO_S3_CONFIG struct s3_config config = {0};
    if (s3_config_read(&config, job->options_json, err) < 0)
        return -EINVAL;
    char run[S3_RUN_DIGITS + 1];
    snprintf(run, sizeof run, "%s", doc_str(job->options_json, "run", ""));
    if (config.workload != S3_CLEANUP)
        s3_run_new(run);

    AUTO_STEP struct step survey = step_new(job, "s3", "s3 checks", 0);
    survey.deadline_seconds = S3_LONG_STEP_SECONDS;
    for (size_t host = 0; host < survey.count; host++) {
        json_t *request = step_request_json(&survey, host, "survey");
        doc_set_str(request, "run", run);
        doc_set_uint(request, "generator", host);
    }
    job_run(job, &survey);
    if (job_require(job, &survey, err) < 0 || describe(job, &config, &survey, run, err) < 0)
        return -EINVAL;

    bool exists = doc_bool(survey.calls[0].received, "exists");
    bool dry = doc_bool(job->options_json, "dry_run");
    if (config.workload == S3_CLEANUP) {
        if (!exists)
            job_notice(job, "there is no bucket %s, so there is nothing to remove", config.bucket);
        return dry ? plan_cleanup(job, &config, err) : 0;
    }
    plan(job, &config, exists);
    return dry ? 0 : prepare_bucket(job, exists, err);
}

static void run_untimed(struct s3_run *run, enum s3_task task, const char *label)
{
    AUTO_S3_PHASE struct s3_phase phase = {
        .label = label, .task = task, .slots = run->config.concurrent};
    s3_phase_run(run, &phase);
}

static void run_workload(struct s3_run *run)
{
    const struct s3_config *config = &run->config;
    const json_t *options = run->job->options_json;
    if (config->objects)
        run_untimed(run, S3_FILL, "s3 uploading objects");
    if (run->over)
        return;
    AUTO_FREE char *label = xasprintf("s3 %s", s3_workload_names[config->workload]);
    AUTO_S3_PHASE struct s3_phase phase = {.label = label,
                                           .task = S3_TIMED,
                                           .workload = config->workload,
                                           .slots = config->concurrent};
    s3_phase_run(run, &phase);
    s3_result_add_phase(run, &phase, !run->over);
    if (doc_bool(options, "autoterm"))
        doc_set_bool(run->section, "steady", phase.settled);
    if (run->over)
        return;
    if (config->workload == S3_DELETE && !phase.settled &&
        phase.seconds < 0.9 * doc_real(options, "duration", 0))
        doc_add_finding(run->job->doc, SEVERITY_INFO, "s3-limited", NULL, NULL,
                        "the objects ran out after %s; raise --objects for a longer window",
                        units_duration(phase.seconds).text);
    if (config->workload == S3_PUT && config->verify)
        run_untimed(run, S3_READ_BACK, "s3 reading back");
}

static char *cleanup_hint(const struct s3_run *run)
{
    const char *id = doc_str(run->section, "run", NULL);
    AUTO_TEXT struct text hint = {0};
    text_printf(&hint, "hwceil s3 cleanup --bucket %s", run->config.bucket);
    if (*run->config.prefix) {
        text_add(&hint, " --prefix ");
        text_add_shell_word(&hint, run->config.prefix);
    }
    if (id)
        text_printf(&hint, " --run %s", id);
    return text_take(&hint);
}

static uint64_t purge_generators(struct job *job)
{
    AUTO_STEP struct step step =
        s3_step_for_all(job, "purge", "s3 removing objects", S3_UNKNOWN_TIME);
    step.cleanup = true;
    step.deadline_seconds = S3_LONG_STEP_SECONDS;
    job_run(job, &step);
    uint64_t objects = 0;
    for (size_t host = 0; host < step.count; host++)
        objects += doc_uint(step.calls[host].received, "objects", 0);
    return objects;
}

static void clear_up(struct s3_run *run)
{
    struct job *job = run->job;
    bool asked = run->config.workload == S3_CLEANUP;
    AUTO_FREE char *hint = cleanup_hint(run);
    if (!asked && doc_bool(job->options_json, "keep_data")) {
        job_notice(job, "the objects are kept; `%s` removes them", hint);
        return;
    }
    uint64_t objects = asked ? 0 : purge_generators(job);
    json_auto_t *reply = close_run(job, false, doc_bool(run->section, "bucket_made"));
    json_t *cleanup = doc_object(run->section, "cleanup");
    doc_set_uint(cleanup, "objects", objects + doc_uint(reply, "objects", 0));
    doc_set_uint(cleanup, "uploads", doc_uint(reply, "uploads", 0));
    doc_set_bool(cleanup, "bucket_removed", doc_bool(reply, "bucket_removed"));
    const char *id = NULL;
    json_t *unused = NULL, *runs = asked ? doc_array(cleanup, "runs") : NULL;
    json_object_foreach(asked ? doc_get(reply, "runs") : NULL, id, unused)
        json_array_append_new(runs, doc_string(id));
    if (!doc_get(reply, "failure"))
        return;
    json_t *finding = doc_add_finding(job->doc, SEVERITY_FAIL, "s3-leftover", NULL, NULL,
                                      "objects may be left: %s", doc_str(reply, "failure", ""));
    doc_set_format(finding, "remedy", "Once that is put right, run `%s` with the same endpoint.",
                   hint);
    if (asked)
        doc_mark_incomplete(job->doc);
}

static void close_log(struct s3_run *run)
{
    struct error err;
    if (s3_oplog_close(run->log, &err) < 0) {
        doc_add_finding(run->job->doc, SEVERITY_FAIL, "s3-log", NULL, NULL, "%s", err.text);
        doc_mark_incomplete(run->job->doc);
    } else if (run->unlogged) {
        doc_add_finding(run->job->doc, SEVERITY_WARN, "s3-log", NULL, NULL,
                        "the log could not keep up and lacks %" PRIu64 " operations, which the "
                        "figures here do count",
                        run->unlogged);
    }
}

static void measure(struct job *job)
{
    struct s3_run run = {.job = job, .section = doc_object(job->doc, "s3")};
    struct error err;
    if (s3_config_read(&run.config, job->options_json, &err) < 0) {
        doc_add_finding(job->doc, SEVERITY_FAIL, "s3-errors", NULL, NULL, "%s", err.text);
        run.over = true;
    } else if (run.config.workload == S3_CLEANUP) {
        clear_up(&run);
    } else {
        const char *log_path = doc_str(job->options_json, "benchdata", NULL);
        run.log = log_path ? s3_oplog_open(log_path) : NULL;
        run.whole = s3_tally_new(run.config.endpoint_count, 0);
        run.told = json_object();
        (run.config.workload == S3_SPEEDTEST ? s3_speedtest : run_workload)(&run);
        s3_result_add_errors(&run);
        if (run.log)
            close_log(&run);
        clear_up(&run);
    }
    if (run.over)
        doc_mark_incomplete(job->doc);
    json_decref(run.told);
    s3_tally_free(run.whole);
    s3_config_free(&run.config);
}

const struct probe s3_probe = {
    .name = "s3",
    .check = check,
    .measure = measure,
    .step_json = s3_agent_step,
    .finish = s3_agent_finish,
};
