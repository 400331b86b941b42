#include "s3/load/result.h"

#include <inttypes.h>
#include <math.h>

#include "core/stats.h"
#include "core/units.h"
#include "measure/meter.h"

/* Queues drift between equal servers that are saturated, so a smaller factor blames sound ones. */
#define OUTLIER_FACTOR 2
#define OUTLIER_LEAST_OPERATIONS 10
#define CPU_BOUND_SHARE 0.92

static void add_counts(json_t *rate, const struct s3_sums *sums, double seconds)
{
    doc_set_whole(rate, "objects", sums->objects);
    doc_set_real(rate, "objects_per_second", seconds > 0 ? sums->objects / seconds : 0);
    doc_set_whole(rate, "errors", sums->errors);
}

json_t *s3_result_rate(const struct s3_sums *sums, double seconds)
{
    json_t *rate = doc_rate(sums->bytes, seconds);
    add_counts(rate, sums, seconds);
    return rate;
}

void s3_result_add_generator(json_t *generators, const char *host, const struct s3_tally *tally,
                             double seconds)
{
    for (enum s3_op op = 0; op < S3_OPS; op++) {
        struct s3_sums total = s3_tally_total(tally, op);
        json_t *rate = s3_result_rate(&total, seconds);
        doc_set_str(rate, "host", host);
        json_array_append_new(doc_array(generators, s3_op_names[op]), rate);
    }
}

static json_t *add_endpoint_finding(struct s3_run *run, size_t index, enum severity severity,
                                    const char *code, const char *message)
{
    const struct s3_endpoint *endpoint = &run->config.endpoints[index];
    json_t *finding =
        doc_add_finding(run->job->doc, severity, code, endpoint->authority, NULL, "%s", message);
    doc_set_str(finding, "endpoint", endpoint->url);
    return finding;
}

static double mean_seconds(const struct s3_sums *sums)
{
    return sums->timed >= OUTLIER_LEAST_OPERATIONS ? sums->latency_ns / sums->timed / 1e9 : 0;
}

/* By latency: taking turns gives a slow endpoint as many requests as the others. */
static void mark_outliers(struct s3_run *run, const struct s3_sums *sums, enum s3_op op,
                          json_t *rates)
{
    size_t endpoints = run->config.endpoint_count, count = 0;
    AUTO_FREE double *means = xcalloc(endpoints, sizeof *means);
    for (size_t i = 0; i < endpoints; i++)
        if (mean_seconds(&sums[i]) > 0)
            means[count++] = mean_seconds(&sums[i]);
    stats_sort(means, count);
    for (size_t i = 0; i < endpoints && count > 1; i++) {
        double own = mean_seconds(&sums[i]);
        double others = own > 0 ? stats_median_without(means, count, own) : 0;
        if (own <= OUTLIER_FACTOR * others)
            continue;
        doc_set_bool(json_array_get(rates, i), "outlier", true);
        AUTO_FREE char *message =
            xasprintf("a %s takes %s here, and %s at the other endpoints", s3_op_names[op],
                      units_duration(own).text, units_duration(others).text);
        doc_set_str(add_endpoint_finding(run, i, SEVERITY_WARN, "slow-endpoint", message), "remedy",
                    "Look at this server's NIC and CPU load, and at the path to it; hwceil net "
                    "measures the path.");
    }
}

static json_t *endpoint_rates(struct s3_run *run, const struct s3_phase *phase, enum s3_op op,
                              double all_objects)
{
    const struct s3_sums *sums = phase->tally->ops[op].endpoints;
    json_t *rates = json_array();
    for (size_t i = 0; i < run->config.endpoint_count; i++) {
        json_t *rate = s3_result_rate(&sums[i], phase->seconds);
        doc_set_str(rate, "endpoint", run->config.endpoints[i].url);
        doc_set_real(rate, "share", all_objects > 0 ? sums[i].objects / all_objects : 0);
        if (sums[i].timed > 0) {
            json_t *latency = doc_object(rate, "latency_ns");
            doc_set_whole(latency, "mean", sums[i].latency_ns / sums[i].timed);
            doc_set_whole(latency, "max", sums[i].longest_ns);
        }
        json_array_append_new(rates, rate);
    }
    mark_outliers(run, sums, op, rates);
    return rates;
}

static json_t *operation_record(struct s3_run *run, const struct s3_phase *phase, enum s3_op op,
                                const struct s3_sums *total)
{
    const struct s3_op_tally *tally = &phase->tally->ops[op];
    json_t *record = json_pack("{ss}", "op", s3_op_names[op]);
    struct meter_window window = {
        .bytes = total->bytes,
        .seconds = phase->seconds,
        .operations = total->operations,
        .cpu_seconds = phase->workload == S3_MIXED ? 0 : phase->cpu_seconds,
        .latency = &tally->latency,
        .series = &tally->bytes,
    };
    json_auto_t *rate = meter_rate(&window), *objects = series_json(&tally->objects);
    json_object_update(record, rate);
    add_counts(record, total, phase->seconds);
    doc_set(doc_get(record, "series"), "objects_per_second",
            json_incref(doc_get(objects, "bytes_per_second")));
    doc_set(record, "first_byte_ns", hist_summary(&tally->first_byte));
    doc_set_uint(record, "concurrency", phase->slots * run->job->targets->count);
    doc_set(record, "endpoints", endpoint_rates(run, phase, op, total->objects));
    if (run->job->targets->count > 1)
        doc_set(record, "generators", json_incref(doc_get(phase->generators, s3_op_names[op])));
    return record;
}

static void judge_generators(struct s3_run *run, const struct s3_phase *phase)
{
    if (phase->busiest_thread < CPU_BOUND_SHARE || phase->seconds < 0.5)
        return;
    json_t *finding = doc_add_finding(
        run->job->doc, SEVERITY_WARN, "cpu-bound", job_host_name(run->job, phase->busiest_host),
        NULL, "a thread of the %s load was busy %.0f%% of the time, so the servers may do more",
        s3_workload_names[phase->workload], fmin(100, 100 * phase->busiest_thread));
    doc_set_str(finding, "remedy", "Add generators with --hosts, or raise --concurrent.");
}

void s3_result_add_phase(struct s3_run *run, const struct s3_phase *phase, bool whole)
{
    json_t *doc = run->job->doc;
    double timed = 0;
    for (enum s3_op op = 0; op < S3_OPS; op++)
        timed += s3_tally_total(phase->tally, op).timed;
    if (whole && (phase->unfinished || timed == 0)) {
        json_t *finding =
            doc_add_finding(doc, SEVERITY_FAIL, "stalled", NULL, NULL, "s3 %s is inconclusive: %s",
                            s3_workload_names[phase->workload],
                            phase->unfinished ? "some transfers of the window never ended"
                                              : "no operation succeeded in the window");
        doc_set_str(finding, "remedy", "Lower --obj.size or --concurrent, or raise --duration.");
        whole = false;
    }
    if (!whole)
        doc_mark_incomplete(doc);
    for (enum s3_op op = 0; op < S3_OPS; op++) {
        struct s3_sums total = s3_tally_total(phase->tally, op);
        if (total.timed == 0 && total.errors == 0)
            continue;
        json_t *record = operation_record(run, phase, op, &total);
        if (!whole)
            doc_set_str(record, "error", "the window was cut short");
        json_array_append_new(doc_array(run->section, "operations"), record);
    }
    judge_generators(run, phase);

    double read_bytes = s3_tally_total(phase->tally, S3_GET).bytes;
    if (read_bytes > 0 && phase->held_bytes > 0) {
        doc_set_whole(run->section, "working_set_bytes", phase->held_bytes);
        doc_set_real(run->section, "rereads", read_bytes / phase->held_bytes);
    }
}

void s3_result_add_errors(struct s3_run *run)
{
    const struct s3_tally *whole = run->whole;
    doc_set_whole(run->section, "errors", s3_tally_errors(whole));
    if (run->config.verify)
        doc_set_whole(run->section, "verified_objects", whole->verified);
    for (size_t i = 0; i < whole->endpoint_count; i++) {
        double errors = 0, corrupt = 0;
        for (enum s3_op op = 0; op < S3_OPS; op++) {
            errors += whole->ops[op].endpoints[i].errors;
            corrupt += whole->ops[op].endpoints[i].corrupt;
        }
        if (errors > 0) {
            AUTO_FREE char *message = xasprintf("%.0f operation%s failed, such as %s", errors,
                                                errors > 1 ? "s" : "", whole->first_failures[i]);
            json_t *finding = add_endpoint_finding(run, i, SEVERITY_FAIL, "s3-errors", message);
            doc_set_whole(finding, "errors", errors);
            doc_set_str(finding, "remedy", "Check that this server is up, and read its log.");
        }
        if (corrupt > 0) {
            AUTO_FREE char *message = xasprintf("%.0f read%s did not return what had been written",
                                                corrupt, corrupt > 1 ? "s" : "");
            doc_set_str(add_endpoint_finding(run, i, SEVERITY_FAIL, "corruption", message),
                        "remedy",
                        "Store no data here until the cause is found: check the server, its drives "
                        "and any proxy before it.");
        }
    }
}
