#include "s3/load/phase.h"

#include <inttypes.h>
#include <math.h>

#include "core/clock.h"
#include "measure/busy.h"
#include "s3/client/call.h"
#include "s3/load/autoterm.h"
#include "s3/steps.h"
#include "s3/watch/watch.h"

#define NUDGE_NS (60 * NS_PER_SECOND)
#define LONG_DRAIN_SECONDS 600 /* 5 GiB at 10 MB/s */
#define LEAST_STORE_RATE 1e6   /* bytes a second in all: less than 10 Mbit/s Ethernet carries */

/* What the generators' events bear on. */
struct listener {
    struct s3_run *run;
    struct s3_phase *phase;
    struct s3_autoterm autoterm;
    uint64_t counted_ns; /* when it last looked for a lost generator */
    bool failed;         /* errors, or the loss of a generator, call for a stop */
};

/* Each endpoint's first failure is shown at once, and after that one line a second. */
static void show_failure(struct s3_run *run, size_t host, size_t endpoint, const char *why)
{
    const struct job *job = run->job;
    if (run->told[endpoint] && clock_now_ns() < run->told_ns + NS_PER_SECOND)
        return;
    run->told[endpoint] = true;
    run->told_ns = clock_now_ns();
    job_notice(job, "%s%s%s: %.300s (errors so far: %" PRIu64 ")",
               job->targets->remote ? job_host_name(job, host) : "",
               job->targets->remote ? " to " : "", run->config.endpoints[endpoint].url, why,
               run->errors);
}

static bool past_budget(const struct s3_run *run)
{
    return run->errors > run->config.options.max_errors;
}

static bool on_event(void *context, size_t host, const void *message)
{
    const struct s3_event *event = message;
    struct listener *listener = context;
    struct s3_run *run = listener->run;
    size_t generators = run->job->targets->count;
    if (run->log && event->log)
        s3_oplog_write(run->log, event->log);
    if (event->errors) {
        run->errors += (uint32_t)event->errors; /* so that no count from a host can wrap the sum */
        listener->failed |= listener->phase->stop_at_error || past_budget(run);
    }
    if (event->failure && event->endpoint < run->config.endpoint_count)
        show_failure(run, host, event->endpoint, event->failure);
    if (clock_now_ns() > listener->counted_ns + NS_PER_SECOND / 2) {
        listener->counted_ns = clock_now_ns();
        for (size_t other = 0; other < generators; other++)
            listener->failed |= !job_host_alive(run->job, other);
    }
    if (run->job->watched && clock_now_ns() > run->nudged_ns + NUDGE_NS) {
        run->nudged_ns = clock_now_ns();
        watch_keep_alive(run->job);
    }
    bool steady = HAS(event, work) &&
                  s3_autoterm_add(&listener->autoterm, event->slice, event->work, generators);
    listener->phase->steady |= steady;
    return steady || listener->failed;
}

static void take_figures(struct s3_run *run, struct s3_phase *phase, size_t host,
                         const struct s3_reply *reply)
{
    const char *name = arena_text(job_host_name(run->job, host));
    AUTO_S3_TALLY struct s3_tally *own = s3_tally_new(run->config.endpoint_count, 0);
    if (s3_tally_unpack(own, &reply->tally)) {
        s3_tally_merge(phase->tally, own);
        s3_tally_merge(run->whole, own);
        for (enum s3_op op = 0; op < S3_OPS; op++)
            *APPEND(phase->generators[op]) = (struct s3_share){
                .host = name, .done = s3_rate_of(s3_tally_total(own, op), reply->seconds)};
    } else if (!run->over) {
        finding_add(&run->job->result->findings, FINDING_UNREACHABLE, name, NULL,
                    "the generator's figures make no sense")
            ->remedy = NULL;
        run->over = true;
    }
    /* Windows open together, and differ only when one ends early; the longest is the safe one. */
    phase->seconds = fmax(phase->seconds, reply->seconds);
    phase->cpu_seconds += reply->cpu_seconds;
    phase->held_bytes += reply->held_bytes;
    phase->unfinished += reply->unfinished;
    run->unlogged += reply->unlogged;
    if (reply->busiest_thread > phase->busiest_thread) {
        phase->busiest_thread = reply->busiest_thread;
        phase->busiest_host = host;
    }
}

static void run_order(struct listener *listener, struct s3_order order, const char *label,
                      double seconds)
{
    struct s3_run *run = listener->run;
    AUTO_STEP struct step step = s3_step(run->job, order, label, seconds);
    step.on_event = on_event;
    step.context = listener;
    job_run(run->job, &step);
    job_collect(run->job, &step, FINDING_S3_ERRORS);
    run->over |= job_interrupted(run->job);
    for (size_t host = 0; host < step.count; host++) {
        if (!step.calls[host].reply)
            run->over = true;
        else if (order.step == S3_STOP)
            take_figures(run, listener->phase, host, step.calls[host].reply);
    }
}

/* How long the operations in flight at the window's end may take, however they trickle. */
static double drain_seconds(const struct s3_run *run, const struct s3_phase *phase)
{
    double streams = (double)(phase->slots * run->job->targets->count);
    double seconds = S3_PATIENCE_TIMEOUTS * run->config.options.timeout +
                     streams * (double)run->config.most_bytes / LEAST_STORE_RATE;
    /* A listing takes as long as it has pages, whatever the objects' size. */
    if (phase->workload == S3_LIST || seconds > LONG_DRAIN_SECONDS)
        seconds = LONG_DRAIN_SECONDS;
    return fmax(seconds, run->job->options->run.duration);
}

static void describe_load(const struct s3_run *run, const struct s3_phase *phase)
{
    struct watch_window *window = phase->watch;
    struct s3_sums put = s3_tally_total(phase->tally, S3_PUT), all = s3_tally_all(phase->tally),
                   get = s3_tally_total(phase->tally, S3_GET);
    window->label = phase->workload == S3_MIXED ? "the mix" : s3_op_names[phase->workload];
    window->clients = run->job->result->s3.clients;
    window->concurrency = phase->slots * run->job->targets->count;
    if (put.objects + get.objects > 0 && phase->seconds > 0) {
        window->put_bytes_per_second = round(put.bytes / phase->seconds);
        window->get_bytes_per_second = round(get.bytes / phase->seconds);
        window->object_bytes = round((put.bytes + get.bytes) / (put.objects + get.objects));
    }
    if (all.timed > 0)
        window->latency_seconds = all.latency_ns / all.timed / 1e9;
    EACH(host, window->hosts)
        if (text_equal(host->host, job_host_name(run->job, phase->busiest_host)))
            host->cpu.cpu_bound = busy_is_cpu_bound(phase->busiest_thread);
}

void s3_phase_run(struct s3_run *run, struct s3_phase *phase)
{
    const struct s3_options *options = &run->config.options;
    double duration = run->job->options->run.duration;
    bool timed = phase->task == S3_TIMED;
    struct listener listener = {
        .run = run, .phase = phase, .autoterm.rule = steady_autoterm(options->autoterm_pct)};
    phase->tally = s3_tally_new(run->config.endpoint_count, 0);

    struct s3_order load = {.step = S3_LOAD,
                            .task = phase->task,
                            .slots = phase->slots,
                            .bounded = run->bounded,
                            .other_endpoints = run->avoids_own,
                            .own_endpoints = text_equal(run->job->result->s3.clients, "builtin")};
    if (phase->workload != S3_MIXED)
        load.op = (enum s3_op)phase->workload;
    if (timed && run->log)
        load.epoch_ns = clock_read_ns(CLOCK_REALTIME);
    bool watched = timed && run->job->watched;
    if (watched)
        watch_begin(run->job, options->warmup, duration);
    run_order(&listener, load, phase->label, timed ? options->warmup + duration : S3_UNKNOWN_TIME);
    if (watched)
        phase->watch = watch_end(run->job);

    /*
     * The load stays on everywhere until the last transfer of the window has ended. Without it
     * those transfers would speed up, and be credited with more than they moved inside the window.
     */
    struct s3_order drain = {.step = S3_DRAIN, .seconds = drain_seconds(run, phase)};
    if (timed && !run->over && !listener.failed)
        run_order(&listener, drain, "s3 finishing transfers", S3_UNKNOWN_TIME);

    run_order(&listener, (struct s3_order){.step = S3_STOP}, phase->label, 0);
    if (watched)
        describe_load(run, phase);
    if (past_budget(run) && !run->over)
        job_notice(run->job, "stopping: more than %" PRIu64 " operations failed (--max-errors)",
                   options->max_errors);
    run->over |= past_budget(run);
}

void s3_phase_free(struct s3_phase *phase)
{
    s3_tally_free(&phase->tally);
}
