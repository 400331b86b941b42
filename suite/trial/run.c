/* The controller's half of a trial: one life of the servers for each case. */
#include <math.h>

#include "core/clock.h"
#include "core/units.h"
#include "result/trial.h"
#include "s3/load/result.h"
#include "s3/preflight.h"
#include "s3/survey.h"
#include "suite/trial/plan.h"

#define GREET_PAUSE_SECONDS 0.25
#define MOST_GREETINGS 64 /* from one server in one round */
#define MOST_LOGS 3       /* of servers that only wait, which all say much the same */
/* A GET reads at least its own bytes from the drives. Under this share, a cache had a part in it.
 */
#define LEAST_READ_SHARE 0.9
#define SHORT_WINDOW_SHARE 0.25 /* of --duration */

/* One case, while it runs. */
struct attempt {
    const struct trial_plan *plan;
    struct trial_run *record;
    struct job servers, load; /* the second has a result of its own */
    struct options options;
    struct texts *volumes; /* for each server: the folder on each of its paths */
    const char **waiting;  /* for each server: why it was not ready when its time was up */
    bool failed;
};

/* False if any host failed. */
static bool run_step(struct attempt *attempt, struct step *step)
{
    job_run(&attempt->servers, step);
    job_collect(&attempt->servers, step, FINDING_SERVER_FAILED);
    for (size_t host = 0; host < step->count; host++)
        attempt->failed |= !step->calls[host].reply;
    attempt->failed |= job_interrupted(&attempt->servers);
    return !attempt->failed;
}

static bool start_servers(struct attempt *attempt)
{
    struct job *job = &attempt->servers;
    AUTO_STEP struct step open =
        trial_step(job, (struct trial_request){.op = TRIAL_OPEN}, "making the scratch folders");
    if (!run_step(attempt, &open))
        return false;
    struct texts *volumes = attempt->volumes;
    for (size_t host = 0; host < open.count; host++) {
        volumes[host] = ((struct trial_reply *)open.calls[host].reply)->volumes;
        if (volumes[host].count == job->targets->hosts[host].paths.count)
            continue;
        finding_add(&job->result->findings, FINDING_UNREACHABLE,
                    arena_text(job_host_name(job, host)), NULL, "its reply makes no sense");
        attempt->failed = true;
        return false;
    }
    struct trial_request request = {.op = TRIAL_START,
                                    .parity = attempt->record->layout.parity,
                                    .set_size = attempt->record->layout.set_size};
    trial_name_volumes(attempt->plan, volumes, &request);
    AUTO_STEP struct step start = trial_step(job, request, "starting the server");
    EACH(address, attempt->plan->addresses)
        ((struct trial_request *)start.calls[address_index].request)->address = address;
    return run_step(attempt, &start);
}

static bool await_servers(struct attempt *attempt)
{
    struct job *job = &attempt->servers;
    uint64_t deadline_ns = clock_now_ns() + clock_ns(job->options->trial.start_timeout);
    struct trial_request request = {
        .op = TRIAL_GREET,
        .servers = job->targets->count,
        .objects = (uint64_t)fmin((double)attempt->plan->sets, MOST_GREETINGS)};
    for (bool ready = false; !ready && !attempt->failed;) {
        job_pause(job, "waiting for the servers", GREET_PAUSE_SECONDS);
        AUTO_STEP struct step step = trial_step(job, request, "waiting for the server");
        if (!run_step(attempt, &step))
            break;
        bool late = clock_now_ns() > deadline_ns;
        ready = true;
        for (size_t host = 0; host < step.count; host++) {
            const struct trial_reply *reply = step.calls[host].reply;
            ready &= !reply->waiting;
            attempt->waiting[host] = late ? reply->waiting : NULL;
            attempt->failed |= reply->ended || attempt->waiting[host];
        }
    }
    return !attempt->failed;
}

static void measure_one(struct attempt *attempt, struct s3_run *run, enum io io)
{
    struct result *result = attempt->load.result;
    AUTO_S3_PHASE struct s3_phase phase = {.label = operation_names[io],
                                           .task = S3_TIMED,
                                           .workload = io == IO_WRITE ? S3_PUT : S3_GET,
                                           .slots = run->config.options.concurrent};
    size_t before = result->s3.operations.count;
    s3_phase_run(run, &phase);
    bool short_of_room = !run->over && s3_tally_all(phase.tally).errors <= 0 &&
                         phase.seconds < SHORT_WINDOW_SHARE * attempt->options.run.duration;
    if (short_of_room) {
        const char *why = io == IO_WRITE ? "it had used half of the drives' free space"
                                         : "it had read every object once";
        finding_add(&result->findings, FINDING_S3_LIMITED, NULL, NULL,
                    "%s's window ended after %s, when %s", operation_names[io],
                    units_duration(phase.seconds).text, why)
            ->remedy = io == IO_WRITE ? "Lower --warmup, or make room." : "Raise --duration.";
    }
    s3_result_add_phase(run, &phase, !run->over);
    if (result->s3.operations.count > before) {
        const struct s3_op_record *done = result->s3.operations.items[before];
        attempt->record->io[io] = (struct trial_rate){
            .done = done->done, .first_byte_ns = done->first_byte_ns, .watch = done->watch};
    }
    if (phase.watch) {
        phase.watch->label = arena_printf("%s at %s", operation_names[io], attempt->load.purpose);
        if (trial_run_loads_others(attempt->record))
            phase.watch->clients = "others";
    }
    attempt->failed |= run->over || result->incomplete;
}

/* Which of the two windows the trouble fell in is not known. */
static void void_rates(struct trial_run *record, const char *why)
{
    for (enum io io = 0; io < IO_COUNT; io++)
        if (trial_rate_present(&record->io[io]))
            record->io[io].done.rate.error = why;
}

/* A cluster that has its quorum loses a drive without one failed operation. */
static void check_health(struct attempt *attempt)
{
    struct job *load = &attempt->load;
    if (!attempt->failed)
        s3_survey_after(load);
    s3_survey_report(load->result);
    if (!s3_survey_found_offline(&load->result->s3.cluster))
        return;
    void_rates(attempt->record, "a node or drive was offline");
    attempt->failed = true;
}

static void put_and_get(struct attempt *attempt)
{
    struct job *load = &attempt->load;
    struct s3_run run = {.job = load, .bounded = true, .avoids_own = true};
    struct error err;
    if (s3_prepare(load, &err) < 0 || s3_config_read(&run.config, load->options, &err) < 0) {
        if (!job_interrupted(load))
            finding_add(&load->result->findings, FINDING_S3_ERRORS, NULL, NULL, "%s", err.text);
        attempt->failed = true;
        return;
    }
    AUTO_S3_TALLY struct s3_tally *whole = s3_tally_new(run.config.endpoint_count, 0);
    run.whole = whole;
    measure_one(attempt, &run, IO_WRITE);
    if (!attempt->failed) {
        AUTO_STEP struct step uncache =
            trial_step(&attempt->servers, (struct trial_request){.op = TRIAL_UNCACHE},
                       "dropping the objects from the page cache");
        run_step(attempt, &uncache);
    }
    /* GET has only one pass over the objects, and no cache to fill. */
    attempt->options.s3.warmup = run.config.options.warmup = 0;
    if (!attempt->failed)
        measure_one(attempt, &run, IO_READ);
    s3_result_add_errors(&run);
    check_health(attempt);
}

static void check_cache(const struct attempt *attempt, const struct step *stop)
{
    double got = attempt->record->get.done.rate.bytes, read_bytes = 0;
    bool counted = true;
    for (size_t host = 0; host < stop->count; host++) {
        const struct trial_reply *reply = stop->calls[host].reply;
        counted &= HAS(reply, read_bytes);
        read_bytes += reply->read_bytes;
    }
    if (counted && read_bytes >= LEAST_READ_SHARE * got)
        return;
    const char *why = "not every drive counts its reads";
    if (counted)
        why = arena_printf("the drives read only %.0f%% as much", 100 * read_bytes / got);
    struct finding *finding =
        finding_add(&attempt->load.result->findings, FINDING_PAGE_CACHE, NULL, NULL,
                    "GET may have been served from memory, though the objects were dropped from "
                    "the page cache: %s",
                    why);
    finding->severity = SEVERITY_WARN;
    finding->remedy = "Use XFS or ext4 on block devices: tmpfs and ZFS keep their own copy.";
}

static void show_log(struct attempt *attempt, size_t host, const struct trial_reply *reply)
{
    const char *what = reply->ended;
    if (!what)
        what = arena_printf("was not ready after %s (%s)",
                            units_duration(attempt->options.trial.start_timeout).text,
                            attempt->waiting[host]);
    struct finding *finding =
        finding_add(&attempt->load.result->findings, FINDING_SERVER_FAILED,
                    arena_text(job_host_name(&attempt->servers, host)), NULL, "the server %s%s",
                    what, reply->log.count ? "; its log ends as follows" : ", and printed nothing");
    finding->evidence = reply->log;
    if (!reply->ended)
        finding->remedy = "Check that the hosts reach each other's port (see --port and "
                          "--data-net) and have the same binary, or raise --start-timeout.";
    attempt->failed = true;
}

static void stop_servers(struct attempt *attempt)
{
    struct job *job = &attempt->servers;
    AUTO_STEP struct step stop =
        trial_step(job, (struct trial_request){.op = TRIAL_STOP}, "stopping the server");
    run_step(attempt, &stop);
    for (size_t host = 0, shown = 0; host < stop.count; host++) {
        const struct trial_reply *reply = stop.calls[host].reply;
        if (reply && (reply->ended || (attempt->waiting[host] && shown++ < MOST_LOGS)))
            show_log(attempt, host, reply);
        if (reply && reply->ended)
            void_rates(attempt->record, "a server ended");
    }
    if (!attempt->failed)
        check_cache(attempt, &stop);
    AUTO_STEP struct step remove =
        trial_step(job, (struct trial_request){.op = TRIAL_REMOVE}, "removing the scratch folders");
    run_step(attempt, &remove);
}

/* The load and MinIO know a server by its address, and a drive by its scratch folder. */
static void name_as_given(const struct attempt *attempt, struct finding *finding)
{
    const struct job *job = &attempt->servers;
    EACH(address, attempt->plan->addresses) {
        size_t host = address_index;
        if (!text_equal(finding->host, address) &&
            !text_equal(finding->host, attempt->plan->hosts.items[host]))
            continue;
        finding->host = arena_text(job_host_name(job, host));
        EACH(volume, attempt->volumes[host])
            if (text_equal(finding->path, volume))
                finding->path = arena_text(job->targets->hosts[host].paths.items[volume_index]);
        return;
    }
}

static void take_findings(const struct attempt *attempt)
{
    const struct job *job = &attempt->servers;
    EACH(finding, attempt->load.result->findings) {
        name_as_given(attempt, finding);
        finding->message = arena_printf("at %s, %s", job->purpose, finding->message);
        if (finding_is(finding, FINDING_CPU_BOUND))
            finding->remedy = "Make the load on other hosts, with --generators.";
        PUSH(job->result->findings, finding);
    }
}

static bool try_case(const struct trial_plan *plan, const struct trial_case *entry)
{
    struct trial_run *record = entry->record;
    struct attempt attempt = {plan,
                              record,
                              *plan->servers,
                              *plan->generators,
                              plan->options,
                              .volumes = arena_alloc(plan->addresses.count * sizeof(struct texts)),
                              .waiting = arena_alloc(plan->addresses.count * sizeof(char *))};
    SET(&attempt.options.report, parity, record->layout.parity);
    attempt.options.s3.objects = entry->objects;
    numbers_add(&attempt.options.s3.obj_size, record->object_bytes);
    attempt.servers.options = attempt.load.options = &attempt.options;
    attempt.servers.purpose = attempt.load.purpose = trial_run_name(record);
    attempt.load.result = result_new("s3");
    attempt.load.watched = &attempt.servers;

    if (start_servers(&attempt) && await_servers(&attempt))
        put_and_get(&attempt);
    stop_servers(&attempt);
    take_findings(&attempt);
    if (trial_rate_present(&record->put))
        PUSH(plan->servers->result->trial.runs, record);
    return !attempt.failed;
}

static void measure(struct job *job)
{
    const struct trial_plan *plan = ((struct trial_setup *)job->context)->plan;
    EACH(entry, plan->cases) {
        if (!try_case(plan, entry)) {
            job->result->incomplete = true;
            return;
        }
    }
}

const struct probe trial_probe = {
    .name = "trial",
    .request = trial_request_type,
    .reply = trial_reply_type,
    .check = trial_plan_make,
    .measure = measure,
    .step = trial_agent_step,
    .finish = trial_agent_finish,
};
