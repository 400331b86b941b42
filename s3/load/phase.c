#include "s3/load/phase.h"

#include <inttypes.h>
#include <math.h>

#include "core/clock.h"
#include "s3/load/result.h"

#define LEAST_DRAIN_SECONDS 600

struct watch {
    struct s3_run *run;
    struct s3_phase *phase;
    struct s3_steady steady;
    uint64_t counted_ns; /* when it last looked for a lost generator */
    bool failed;         /* errors, or the loss of a generator, call for a stop */
};

struct step s3_step_for_all(const struct job *job, const char *op, const char *label,
                            double seconds)
{
    struct step step = step_new(job, "s3", label, seconds);
    for (size_t host = 0; host < step.count; host++)
        if (job_host_alive(job, host))
            step_request_json(&step, host, op);
    return step;
}

/* Each endpoint's first failure is shown at once, and after that one line a second. */
static void show_failures(struct s3_run *run, size_t host, const json_t *failures)
{
    const struct job *job = run->job;
    for (size_t i = 0; i < run->config.endpoint_count; i++) {
        const char *url = run->config.endpoints[i].url, *why = doc_str(failures, url, NULL);
        if (!why || (doc_get(run->told, url) && clock_now_ns() < run->told_ns + NS_PER_SECOND))
            continue;
        doc_set_bool(run->told, url, true);
        run->told_ns = clock_now_ns();
        job_notice(job, "%s%s%s: %.300s (errors so far: %" PRIu64 ")",
                   job->targets->remote ? job_host_name(job, host) : "",
                   job->targets->remote ? " to " : "", url, why, run->errors);
    }
}

static bool past_budget(const struct s3_run *run)
{
    return run->errors > doc_uint(run->job->options_json, "max_errors", 0);
}

static bool on_event(void *context, size_t host, const json_t *event)
{
    struct watch *watch = context;
    struct s3_run *run = watch->run;
    if (run->log && doc_get(event, "log"))
        s3_oplog_write(run->log, doc_str(event, "log", ""));
    if (doc_get(event, "errors")) {
        run->errors += (uint32_t)doc_uint(event, "errors", 0);
        show_failures(run, host, doc_get(event, "failures"));
        watch->failed |= watch->phase->stop_at_error || past_budget(run);
    }
    if (doc_get(event, "tick") && clock_now_ns() > watch->counted_ns + NS_PER_SECOND / 2) {
        watch->counted_ns = clock_now_ns();
        for (size_t other = 0; other < run->job->targets->count; other++)
            watch->failed |= !job_host_alive(run->job, other);
    }
    bool steady = doc_get(event, "slice") &&
                  s3_steady_add(&watch->steady, doc_uint(event, "slice", 0),
                                doc_real(event, "work", 0), run->job->targets->count);
    watch->phase->settled |= steady;
    return steady || watch->failed;
}

static void run_watched(struct watch *watch, struct step *step)
{
    struct s3_run *run = watch->run;
    step->on_event_json = on_event;
    step->context = watch;
    job_run(run->job, step);
    job_collect_json(run->job, step, "s3-errors");
    for (size_t host = 0; host < step->count; host++)
        run->over |= !step->calls[host].received;
    run->over |= job_interrupted(run->job);
}

static void open_window(struct watch *watch)
{
    const struct s3_run *run = watch->run;
    const struct s3_phase *phase = watch->phase;
    const json_t *options = run->job->options_json;
    bool timed = phase->task == S3_TIMED;
    double seconds = timed ? doc_real(options, "duration", 0) : 0;
    double warmup = timed ? doc_real(options, "warmup", 0) : 0;
    AUTO_STEP struct step step =
        s3_step_for_all(run->job, "load", phase->label, timed ? warmup + seconds : S3_UNKNOWN_TIME);
    if (!timed)
        step.deadline_seconds = S3_LONG_STEP_SECONDS;
    uint64_t epoch_ns = clock_read_ns(CLOCK_REALTIME);
    for (size_t host = 0; host < step.count; host++) {
        json_t *request = step.calls[host].sent;
        doc_set_uint(request, "task", phase->task);
        doc_set_uint(request, "workload", phase->workload);
        doc_set_uint(request, "slots", phase->slots);
        doc_set_bool(request, "own_endpoints",
                     text_equal(doc_str(run->section, "clients", NULL), "builtin"));
        doc_set_real(request, "warmup", warmup);
        doc_set_real(request, "seconds", seconds);
        if (timed && doc_bool(options, "autoterm"))
            doc_set_real(request, "slice", doc_real(options, "autoterm_dur", 0) / S3_STEADY_SLICES);
        if (timed && run->log)
            doc_set_uint(request, "epoch_ns", epoch_ns);
    }
    run_watched(watch, &step);
}

/*
 * The load stays on everywhere until the last transfer of the window has ended. Without it those
 * transfers would speed up, and be credited with more than they moved inside the window.
 */
static void drain(struct watch *watch)
{
    const struct job *job = watch->run->job;
    double seconds = fmax(LEAST_DRAIN_SECONDS, doc_real(job->options_json, "duration", 0));
    AUTO_STEP struct step step =
        s3_step_for_all(job, "drain", "s3 finishing transfers", S3_UNKNOWN_TIME);
    step.deadline_seconds = seconds + 60;
    for (size_t host = 0; host < step.count; host++)
        doc_set_real(step.calls[host].sent, "seconds", seconds);
    run_watched(watch, &step);
}

static void take_reply(struct s3_run *run, struct s3_phase *phase, size_t host, const json_t *reply)
{
    const json_t *packed = doc_get(reply, "tally");
    const char *name = job_host_name(run->job, host);
    double seconds = fmax(0, doc_real(reply, "seconds", 0));
    struct s3_tally *own = s3_tally_new(run->config.endpoint_count, 0);
    if (s3_tally_merge(own, packed)) {
        s3_tally_merge(phase->tally, packed);
        s3_tally_merge(run->whole, packed);
        s3_result_add_generator(phase->generators, name, own, seconds);
    } else if (!run->over) {
        doc_add_finding(run->job->doc, SEVERITY_FAIL, "unreachable", name, NULL,
                        "the generator's figures make no sense");
        run->over = true;
    }
    s3_tally_free(own);
    /* Windows open together, and differ only when one ends early; the longest is the safe one. */
    phase->seconds = fmax(phase->seconds, seconds);
    phase->cpu_seconds += doc_real(reply, "cpu_seconds", 0);
    phase->held_bytes += doc_real(reply, "held_bytes", 0);
    phase->unfinished += doc_uint(reply, "unfinished", 0);
    run->unlogged += doc_uint(reply, "unlogged", 0);
    if (doc_real(reply, "busiest_thread", 0) > phase->busiest_thread) {
        phase->busiest_thread = doc_real(reply, "busiest_thread", 0);
        phase->busiest_host = host;
    }
}

void s3_phase_run(struct s3_run *run, struct s3_phase *phase)
{
    struct watch watch = {.run = run,
                          .phase = phase,
                          .steady.percent = doc_real(run->job->options_json, "autoterm_pct", 0)};
    phase->tally = s3_tally_new(run->config.endpoint_count, 0);
    phase->generators = json_object();
    open_window(&watch);
    if (phase->task == S3_TIMED && !run->over && !watch.failed)
        drain(&watch);

    AUTO_STEP struct step step = s3_step_for_all(run->job, "stop", phase->label, 0);
    step.cleanup = true;
    run_watched(&watch, &step);
    for (size_t host = 0; host < step.count; host++)
        if (step.calls[host].received)
            take_reply(run, phase, host, step.calls[host].received);
    if (past_budget(run) && !run->over)
        job_notice(run->job, "stopping: more than %" PRIu64 " operations failed (--max-errors)",
                   doc_uint(run->job->options_json, "max_errors", 0));
    run->over |= past_budget(run);
}

void s3_phase_free(struct s3_phase *phase)
{
    s3_tally_free(phase->tally);
    json_decref(phase->generators);
    *phase = (struct s3_phase){0};
}
