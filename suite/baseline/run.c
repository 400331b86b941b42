/* One scheduled run: look before loading, measure within the budgets, compare. */
#include "suite/baseline/baseline.h"

#include <math.h>
#include <string.h>

#include "report/report.h"
#include "suite/baseline/compare.h"
#include "suite/baseline/reference.h"
#include "suite/baseline/summary.h"

#define BUSY_SAMPLE_SECONDS 1.0

static bool tests_network(const struct job *job)
{
    return doc_get(job->options_json, "net_budget") != NULL;
}

/* The budgets are for a whole run, in which everything may be measured four times. */
static json_t *probe_options_of(const struct job *job)
{
    json_t *options = json_copy(job->options_json);
    doc_set_uint(options, "write_limit", doc_uint(options, "write_budget", 0) / MOST_MEASUREMENTS);
    if (tests_network(job))
        doc_set_uint(options, "net_budget", doc_uint(options, "net_budget", 0) / MOST_MEASUREMENTS);
    return options;
}

static bool can_be_measured(const struct job *job, size_t host, const char *path, struct error *err)
{
    AUTO_TARGETS struct targets one = {0};
    targets_copy_hosts(job->targets, &one);
    strlist_add(&one.hosts[host].paths, path);
    json_auto_t *scratch = json_object();
    struct job single = *job;
    single.targets = &one;
    single.doc = scratch;
    return probe_check(job_probe(job, "jbod"), &single, err) == 0;
}

/* A drive that earlier runs measured, and that now cannot be, is a finding and not a mistake. */
static void leave_out_lost_drives(struct job *job, struct baseline *baseline)
{
    json_auto_t *known = compare_known_places(&baseline->store.history);
    for (size_t host = 0; host < job->targets->count; host++) {
        const struct target_host *target = &job->targets->hosts[host];
        const json_t *paths = doc_get(known, summary_host(job->targets, target->name));
        strlist_free(&baseline->present.hosts[host].paths);
        for (size_t i = 0; i < target->paths.count; i++) {
            const char *path = target->paths.items[i];
            struct error why;
            if (!doc_get(paths, path) || can_be_measured(job, host, path, &why))
                strlist_add(&baseline->present.hosts[host].paths, path);
            else
                compare_report_vanished(job, doc_get(paths, path), why.text);
        }
    }
}

/* Agents send words, not numbers. A dead controller gives one of these for all its drives. */
static bool speaks_of_a_lost_drive(const struct error *err)
{
    static const int causes[] = {ENOENT, EIO, EROFS, ENODEV, ENXIO, ENOTCONN, ESTALE, ENOMEDIUM};
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (strstr(err->text, strerror(causes[i])))
            return true;
    return false;
}

static int check_drives(struct job *job, struct baseline *baseline, struct error *err)
{
    const struct probe *jbod = job_probe(job, "jbod");
    json_auto_t *options = json_copy(job->options_json);
    doc_set_real(options, "busy_sample", BUSY_SAMPLE_SECONDS);
    struct job watching = *job;
    watching.options_json = options;
    targets_copy_hosts(job->targets, &baseline->present);
    for (size_t i = 0; i < job->targets->count; i++)
        targets_copy_paths(job->targets, &baseline->present, i);
    int rc = probe_check(jbod, &watching, err);
    if (rc == 0 || job_interrupted(job))
        return rc;

    leave_out_lost_drives(job, baseline);
    size_t left = targets_path_count(&baseline->present);
    /* When every drive objects and none is simply gone, it is an option that is wrong. */
    if (left == targets_path_count(job->targets) || (!left && !speaks_of_a_lost_drive(err)))
        return rc;
    json_object_del(job->doc, "plan");
    watching.targets = &baseline->present;
    return left ? probe_check(jbod, &watching, err) : 0;
}

static int check(struct job *job, struct error *err)
{
    if (tests_network(job) && job->targets->count < 2)
        return error_set(err, EINVAL, "--net-budget needs two or more --hosts");
    json_auto_t *options = probe_options_of(job);
    struct job limited = *job;
    limited.options_json = options;
    /* LEGACY */
    int rc = report_check_layout(result_of_doc(job->doc), options_of_json(job->options_json), err);
    if (rc == 0)
        rc = check_drives(&limited, job->context, err);
    return rc == 0 && tests_network(job) ? probe_check(job_probe(job, "net"), &limited, err) : rc;
}

static void remove_by_place(json_t *records, const char *host, const char *path)
{
    for (size_t i = json_array_size(records); i-- > 0;) {
        const json_t *record = json_array_get(records, i);
        if (text_equal(doc_str(record, "host", host), host) &&
            text_equal(doc_str(record, "path", NULL), path))
            json_array_remove(records, i);
    }
}

/*
 * The folder that a drive was mounted on is still there without it. What lies under it then is
 * another disk, which must get no load and must not lend the finding its serial number.
 */
static void leave_out_unmounted(struct job *job, struct baseline *baseline)
{
    json_auto_t *known = compare_known_places(&baseline->store.history);
    DOC_EACH(node, doc_get(job->doc, "inventory")) {
        const char *name = doc_str(node, "host", "");
        size_t host = targets_find(&baseline->present, name);
        if (host == baseline->present.count)
            continue;
        AUTO_STRLIST struct strlist paths = baseline->present.hosts[host].paths;
        baseline->present.hosts[host].paths = (struct strlist){0};
        for (size_t i = 0; i < paths.count; i++) {
            const char *path = paths.items[i];
            const json_t *part = doc_get(doc_get(known, summary_host(job->targets, name)), path);
            if (!summary_is_unmounted(part, node)) {
                strlist_add(&baseline->present.hosts[host].paths, path);
                continue;
            }
            AUTO_FREE char *why =
                xasprintf("nothing is mounted on %s", history_part_text(part, PART_MOUNT));
            compare_report_vanished(job, part, why);
            remove_by_place(doc_get(node, "drives"), name, path);
            remove_by_place(doc_get(doc_get(job->doc, "plan"), "items"), name, path);
        }
    }
}

static bool report_busy(struct job *job, const json_t *drive, const char *host, double share,
                        const char *consequence)
{
    if (share * 100 <= doc_real(job->options_json, "max_busy", 0))
        return false;
    json_t *finding =
        doc_add_finding(job->doc, SEVERITY_INFO, "busy", host, doc_str(drive, "path", NULL),
                        "other work took %.0f%% of the drive, so %s", share * 100, consequence);
    doc_set_str(finding, "remedy", "Run at a quieter time, or raise --max-busy.");
    return true;
}

/* The time that a device counts as busy leaves out queues above it, so its bytes count too. */
static double busy_share(const json_t *item, const json_t *known)
{
    double fastest = fmax(json_number_value(json_array_get(known, PART_RATES)),
                          json_number_value(json_array_get(known, PART_RATES + 1)));
    double of_bytes = fastest > 0 ? doc_real(item, "busy_bytes_per_second", 0) / fastest : 0;
    return fmin(1, fmax(doc_real(item, "busy_fraction", 0), of_bytes));
}

static bool is_busy_now(struct job *job, const struct history *history)
{
    json_auto_t *known = compare_known_places(history);
    bool busy = false;
    DOC_EACH(item, doc_get(doc_get(job->doc, "plan"), "items")) {
        const char *host = doc_str(item, "host", "");
        const json_t *paths = doc_get(known, summary_host(job->targets, host));
        double share = busy_share(item, doc_get(paths, doc_str(item, "path", "")));
        busy |= report_busy(job, item, host, share, "this run was put off");
    }
    return busy;
}

static bool was_disturbed(struct job *job, const json_t *measured)
{
    bool busy = false;
    DOC_EACH(node, doc_get(measured, "jbod")) {
        DOC_EACH(drive, doc_get(node, "drives")) {
            double others = doc_real(drive, "other_io_bytes", 0);
            double all = others + doc_real(doc_get(drive, "write"), "bytes", 0) +
                         doc_real(doc_get(drive, "read"), "bytes", 0);
            busy |= report_busy(job, drive, doc_str(node, "host", NULL), all > 0 ? others / all : 0,
                                "this run is not compared");
        }
    }
    return busy;
}

/* Returns the run's status. */
static const char *measure_and_compare(struct job *job, struct baseline *baseline, json_t *summary)
{
    const struct history *history = &baseline->store.history;
    const struct probe *inventory = job_probe(job, "inventory");
    probe_measure(inventory, job);
    leave_out_unmounted(job, baseline);
    if (is_busy_now(job, history))
        return RUN_BUSY;
    probe_hold(inventory, job);
    if (targets_path_count(job->targets))
        probe_measure(job_probe(job, "jbod"), job);
    if (tests_network(job) && !job_interrupted(job))
        probe_measure(job_probe(job, "net"), job);
    probe_release(inventory, job);
    if (doc_bool(job->doc, "incomplete") || job_interrupted(job))
        return RUN_INCOMPLETE;
    if (was_disturbed(job, job->doc))
        return RUN_BUSY;

    json_auto_t *measured = summary_of(job);
    compare_drives(job, history, measured);
    if (!compare_figures(job, history, measured, was_disturbed))
        return doc_bool(job->doc, "incomplete") ? RUN_INCOMPLETE : RUN_BUSY;
    json_object_update(summary, measured);
    return RUN_VALID;
}

static void count_skipped(struct job *job, const struct history *history, json_t *summary)
{
    size_t skipped = history_skipped_runs(history) + 1;
    doc_set_uint(summary, "skipped_runs", skipped);
    if (skipped >= doc_uint(job->options_json, "max_skipped", UINT64_MAX))
        doc_set_str(doc_add_finding(job->doc, SEVERITY_FAIL, "no-valid-run", NULL, NULL,
                                    "%zu runs in a row were put off or unfinished, so nothing is "
                                    "being watched",
                                    skipped),
                    "remedy", "Move the timer to a quieter hour, or raise --max-busy.");
}

static void measure(struct job *job)
{
    struct baseline *baseline = job->context;
    json_auto_t *options = probe_options_of(job);
    struct job limited = *job;
    limited.options_json = options;
    limited.targets = &baseline->present;

    json_t *summary = doc_object(job->doc, "summary");
    const char *status = measure_and_compare(&limited, baseline, summary);
    doc_set_str(summary, "status", status);
    doc_set_str(summary, "host", job->targets->remote ? NULL : job_host_name(job, 0));
    doc_set_str(doc_object(job->doc, "baseline"), "status", status);
    if (!text_equal(status, RUN_VALID))
        count_skipped(job, &baseline->store.history, summary);
}

const struct probe baseline_probe = {.name = "baseline", .check = check, .measure = measure};

void baseline_free(struct baseline *baseline)
{
    store_close(&baseline->store);
    targets_free(&baseline->present);
}
