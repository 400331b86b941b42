#include "s3/load/result.h"

#include <math.h>

#include "core/units.h"
#include "measure/busy.h"
#include "measure/meter.h"
#include "result/peers.h"

/* Queues drift between equal servers that are saturated, so a smaller factor blames sound ones. */
#define OUTLIER_FACTOR 2
/* With fewer, one slow connection or handshake would decide an endpoint's mean. */
#define OUTLIER_LEAST_OPERATIONS 10

static struct finding *blame_endpoint(struct s3_run *run, size_t index, enum finding_code code,
                                      const char *message)
{
    const struct s3_endpoint *endpoint = &run->config.endpoints[index];
    struct finding *finding =
        finding_add(&run->job->result->findings, code, endpoint->authority, NULL, "%s", message);
    finding->endpoint = endpoint->url;
    return finding;
}

/* By latency: taking turns gives a slow endpoint as many requests as the others. */
static void mark_outliers(struct s3_run *run, const struct s3_sums *sums,
                          struct s3_op_record *record)
{
    AUTO_FREE struct peer_view *views = xcalloc(record->endpoints.count, sizeof *views);
    struct peers peers = {0};
    for (size_t i = 0; i < record->endpoints.count; i++)
        if (sums[i].timed >= OUTLIER_LEAST_OPERATIONS)
            peers_add(&peers, xstrdup(record->op), sums[i].latency_ns / sums[i].timed / 1e9,
                      &views[i]);
    peers_compare(&peers);
    EACH(share, record->endpoints) {
        const struct peer_view *seconds = &views[share_index];
        share->outlier = seconds->count && seconds->rate > OUTLIER_FACTOR * seconds->median;
        if (share->outlier)
            blame_endpoint(run, share_index, FINDING_SLOW_ENDPOINT,
                           arena_printf("a %s takes %s here, and %s at the other endpoints",
                                        record->op, units_duration(seconds->rate).text,
                                        units_duration(seconds->median).text));
    }
}

static void add_endpoints(struct s3_run *run, const struct s3_sums *sums,
                          struct s3_op_record *record)
{
    double all_objects = record->done.objects;
    for (size_t i = 0; i < run->config.endpoint_count; i++) {
        struct s3_share *share = APPEND(record->endpoints);
        share->endpoint = run->config.endpoints[i].url;
        share->done = s3_rate_of(sums[i], record->done.rate.seconds);
        SET(share, share, all_objects > 0 ? sums[i].objects / all_objects : 0);
        if (sums[i].timed > 0) {
            share->done.rate.latency_ns.mean = round(sums[i].latency_ns / sums[i].timed);
            share->done.rate.latency_ns.max = sums[i].longest_ns;
        }
    }
    mark_outliers(run, sums, record);
}

struct s3_op_record s3_result_totals(const struct s3_run *run, const struct s3_phase *phase,
                                     enum s3_op op)
{
    return (struct s3_op_record){
        .op = s3_op_names[op],
        .done = s3_rate_of(s3_tally_total(phase->tally, op), phase->seconds),
        .concurrency = phase->slots * run->job->targets->count,
    };
}

static struct s3_op_record *add_operation(struct s3_run *run, const struct s3_phase *phase,
                                          enum s3_op op)
{
    const struct s3_op_tally *tally = &phase->tally->ops[op];
    struct s3_op_record *record = APPEND(run->job->result->s3.operations);
    *record = s3_result_totals(run, phase, op);
    struct meter_window window = {
        .bytes = record->done.rate.bytes,
        .seconds = phase->seconds,
        .operations = s3_tally_total(phase->tally, op).operations,
        /* A mix has one CPU time, which belongs to none of its operations. */
        .cpu_seconds = phase->workload == S3_MIXED ? 0 : phase->cpu_seconds,
        .latency = &tally->latency,
        .series = &tally->bytes,
    };
    record->done.rate = meter_figure(&window);
    record->done.rate.series.objects_per_second = series_rates(&tally->objects).bytes_per_second;
    record->first_byte_ns = hist_latency(&tally->first_byte);
    add_endpoints(run, tally->endpoints, record);
    if (run->job->targets->count > 1)
        record->generators = phase->generators[op];
    return record;
}

void s3_result_add_phase(struct s3_run *run, const struct s3_phase *phase, bool whole)
{
    struct result *result = run->job->result;
    const char *workload = s3_workload_names[phase->workload];
    if (whole && (phase->unfinished || s3_tally_all(phase->tally).timed == 0)) {
        struct finding *finding = finding_add(
            &result->findings, FINDING_STALLED, NULL, NULL, "s3 %s is inconclusive: %s", workload,
            phase->unfinished ? "some transfers of the window never ended"
                              : "no operation succeeded in the window");
        finding->remedy = "Lower --obj.size or --concurrent, or raise --duration.";
        whole = false;
    }
    result->incomplete |= !whole;
    size_t first = result->s3.operations.count;
    for (enum s3_op op = 0; op < S3_OPS; op++)
        if (s3_tally_has(phase->tally, op))
            add_operation(run, phase, op)->done.rate.error =
                whole ? NULL : "the window was cut short";
    if (first < result->s3.operations.count)
        result->s3.operations.items[first]->watch = phase->watch;

    if (busy_is_cpu_bound(phase->busiest_thread)) {
        struct finding *finding = finding_add(
            &result->findings, FINDING_CPU_BOUND, job_host_name(run->job, phase->busiest_host),
            NULL, "a thread of the %s load was busy %.0f%% of the time, so the servers may do more",
            workload, 100 * phase->busiest_thread);
        finding->remedy = "Add generators with --hosts, or raise --concurrent.";
    }
    double read_bytes = s3_tally_total(phase->tally, S3_GET).bytes;
    if (read_bytes > 0 && phase->held_bytes > 0) {
        result->s3.working_set_bytes = phase->held_bytes;
        result->s3.rereads = read_bytes / phase->held_bytes;
    }
}

void s3_result_add_errors(struct s3_run *run)
{
    const struct s3_tally *whole = run->whole;
    struct s3_section *section = &run->job->result->s3;
    SET(section, errors, s3_tally_all(whole).errors);
    if (run->config.verify)
        SET(section, verified_objects, whole->verified);
    for (size_t i = 0; i < whole->endpoint_count; i++) {
        struct s3_sums sums = s3_tally_endpoint(whole, i);
        if (sums.errors > 0) {
            struct finding *finding =
                blame_endpoint(run, i, FINDING_S3_ERRORS,
                               arena_printf("%.0f operation%s failed, such as %s", sums.errors,
                                            sums.errors > 1 ? "s" : "", whole->first_failures[i]));
            finding->errors = sums.errors;
            finding->remedy = "Check that this server is up, and read its log.";
        }
        if (sums.corrupt > 0) {
            struct finding *finding =
                blame_endpoint(run, i, FINDING_CORRUPTION,
                               arena_printf("%.0f read%s did not return what had been written",
                                            sums.corrupt, sums.corrupt > 1 ? "s" : ""));
            finding->remedy = "Store no data here until the cause is found: check the server, its "
                              "drives and any proxy before it.";
        }
    }
}
