/* One scheduled run: look before loading, measure within the budgets, compare. */
#include "suite/baseline/baseline.h"

#include "measure/confirm.h"
#include "report/report.h"
#include "suite/baseline/busy.h"
#include "suite/baseline/compare.h"
#include "suite/baseline/failures.h"
#include "suite/baseline/reference.h"
#include "suite/baseline/summary.h"

/* Long enough for the kernel's count of busy time, kept in ticks, to be good to 1%. */
#define BUSY_SAMPLE_SECONDS 1.0

static bool tests_network(const struct job *job)
{
    return job->options->net.net_budget > 0;
}

static size_t hosts_alive(const struct job *job)
{
    size_t count = 0;
    for (size_t host = 0; host < job->targets->count; host++)
        count += job_host_alive(job, host);
    return count;
}

/* The budgets are for a whole run, in which everything may be measured four times. */
static struct job within_budgets(const struct job *job)
{
    struct job limited = side_job_begin(job);
    limited.result = job->result;
    limited.options->drive.write_limit = job->options->baseline.write_budget / MOST_MEASUREMENTS;
    limited.options->net.net_budget /= MOST_MEASUREMENTS;
    limited.options->run.early_stop = false; /* or it would not compare with earlier runs */
    return limited;
}

static int check_one_drive(const struct job *job, size_t host, const char *path, struct error *err)
{
    AUTO_TARGETS struct targets one = {0};
    targets_copy_hosts(job->targets, &one);
    strlist_add(&one.hosts[host].paths, path);
    struct job single = side_job_begin(job);
    single.targets = &one;
    return job_probe(job, "jbod")->check(&single, err);
}

/* What a dead controller, a lost server or a filesystem that met errors gives for every drive. */
static bool means_a_lost_drive(int errnum)
{
    static const int causes[] = {ENOENT, EIO, EROFS, ENODEV, ENXIO, ENOTCONN, ESTALE, ENOMEDIUM};
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (errnum == causes[i])
            return true;
    return false;
}

/* A drive that earlier runs measured, and that now cannot be, is a finding and not a mistake. */
static void leave_out_lost_drives(struct job *job, struct baseline *baseline)
{
    for (size_t host = 0; host < job->targets->count; host++) {
        const struct target_host *target = &job->targets->hosts[host];
        strlist_free(&baseline->present.hosts[host].paths);
        for (size_t i = 0; i < target->paths.count; i++) {
            const char *path = target->paths.items[i];
            const struct summary_drive *known =
                map_get(&baseline->known, summary_host(job->targets, target->name), path);
            struct error why;
            if (known && check_one_drive(job, host, path, &why) < 0)
                compare_report_vanished(job, known, why.text);
            else
                strlist_add(&baseline->present.hosts[host].paths, path);
        }
    }
}

static int check_drives(struct job *job, struct baseline *baseline, struct error *err)
{
    const struct probe *jbod = job_probe(job, "jbod");
    struct options options = *job->options;
    options.drive.busy_sample = BUSY_SAMPLE_SECONDS;
    struct job watching = *job;
    watching.options = &options;
    qualification_expect_drives(&baseline->qualification, job, &baseline->store.history);
    baseline->known = history_places(&baseline->store.history.drives);
    targets_copy_hosts(job->targets, &baseline->present);
    for (size_t i = 0; i < job->targets->count; i++)
        targets_copy_paths(job->targets, &baseline->present, i);
    size_t alive = hosts_alive(job);
    int rc = jbod->check(&watching, err);
    if (hosts_alive(job) < alive) /* that host has its finding, and is not asked again */
        rc = jbod->check(&watching, err);
    if (rc == 0 || job_interrupted(job))
        return rc;

    leave_out_lost_drives(job, baseline);
    size_t left = targets_path_count(&baseline->present);
    /* When every drive objects and none is simply gone, it is an option that is wrong. */
    if (left == targets_path_count(job->targets) || (!left && !means_a_lost_drive(-rc)))
        return rc;
    job->result->plan = (struct plan){0};
    watching.targets = &baseline->present;
    return left ? jbod->check(&watching, err) : 0;
}

static int check(struct job *job, struct error *err)
{
    if (tests_network(job) && job->targets->count < 2)
        return error_set(err, EINVAL, "--net-budget needs two or more --hosts");
    struct baseline *baseline = job->context;
    /* With nothing to watch yet, it is likelier the launcher that is wrong than every host. */
    if (!hosts_alive(job) && !baseline->store.history.runs.count) {
        const struct finding *first = job->result->findings.items[0];
        return error_set(err, EHOSTUNREACH, "no host can be reached; %s: %s", first->host,
                         first->message);
    }
    struct job limited = within_budgets(job);
    int rc = report_check_layout(job->result, job->options, err);
    if (rc == 0)
        rc = check_drives(&limited, baseline, err);
    job_plan_measurements(job, "jbod", 1, MOST_MEASUREMENTS);
    if (rc == 0)
        rc = qualification_check(&baseline->qualification, job, err);
    if (rc == 0 && tests_network(job) && hosts_alive(job) >= 2)
        rc = job_probe(job, "net")->check(&limited, err);
    return rc;
}

static void drop_records(struct result *result, struct inventory_host *node, const char *path)
{
    struct inventory_drive_list drives = {0};
    EACH(drive, node->drives)
        if (!text_equal(drive->path, path))
            PUSH(drives, drive);
    SET(node, drives, drives);
    struct plan_item_list items = {0};
    EACH(item, result->plan.items)
        if (!text_equal(item->host, node->host) || !text_equal(item->path, path))
            PUSH(items, item);
    SET(&result->plan, items, items);
}

/*
 * The folder that a drive was mounted on is still there without it. What lies under it then is
 * another disk, which must get no load and must not lend the finding its serial number.
 */
static void leave_out_unmounted(struct job *job, struct baseline *baseline)
{
    EACH(node, job->result->inventory) {
        size_t host = targets_find(&baseline->present, node->host);
        if (host == baseline->present.count)
            continue;
        AUTO_STRLIST struct strlist paths = baseline->present.hosts[host].paths;
        baseline->present.hosts[host].paths = (struct strlist){0};
        for (size_t i = 0; i < paths.count; i++) {
            const struct summary_drive *known =
                map_get(&baseline->known, summary_host(job->targets, node->host), paths.items[i]);
            if (known && summary_is_unmounted(known, node)) {
                compare_report_vanished(
                    job, known, arena_printf("nothing is mounted on %s", known->mount_point));
                drop_records(job->result, node, known->path);
            } else {
                strlist_add(&baseline->present.hosts[host].paths, paths.items[i]);
            }
        }
    }
}

/* What a host measured before it was lost cannot be measured again, and so is not compared. */
static void drop_lost_hosts(struct job *job)
{
    struct baseline_failure_list failures = failures_of(job->result);
    struct jbod_node_list windows = {0};
    struct net_link_list links = {0};
    EACH(window, job->result->jbod)
        if (!failures_lost_host(&failures, window->host))
            PUSH(windows, window);
    EACH(link, job->result->net.links)
        if (!failures_lost_host(&failures, link->from) && !failures_lost_host(&failures, link->to))
            PUSH(links, link);
    job->result->jbod = windows;
    job->result->net.links = links;
}

/* A host that is lost leaves the others' figures sound. Nothing else that stops a test does. */
static bool is_unfinished(const struct job *job)
{
    size_t alive = hosts_alive(job);
    if (job_interrupted(job) || !alive)
        return true;
    if (!job->result->incomplete)
        return false;
    EACH(finding, job->result->findings) {
        size_t host = targets_find(job->targets, finding->host);
        bool lost = host < job->targets->count && !job_host_alive(job, host);
        if (finding->severity == SEVERITY_FAIL && !finding_is(finding, FINDING_REGRESSION) && !lost)
            return true;
    }
    return alive == job->targets->count;
}

/* Returns the run's status. Only a valid run's figures enter the result's summary. */
static const char *measure_and_compare(struct job *job, struct baseline *baseline)
{
    const struct probe *inventory = job_probe(job, "inventory");
    inventory->measure(job);
    leave_out_unmounted(job, baseline);
    if (busy_before_run(job, &baseline->known))
        return RUN_BUSY;
    inventory->hold(job);
    if (targets_path_count(job->targets))
        job_probe(job, "jbod")->measure(job);
    if (tests_network(job) && hosts_alive(job) >= 2 && !job_interrupted(job))
        job_probe(job, "net")->measure(job);
    inventory->release(job);
    if (is_unfinished(job))
        return RUN_INCOMPLETE;
    drop_lost_hosts(job);
    if (busy_during(job, job->result))
        return RUN_BUSY;

    struct run_summary summary = summary_of(job);
    compare_drives(job, &baseline->store.history, &summary);
    qualification_apply(&baseline->qualification, job, &summary, &baseline->store.history);
    if (!compare_figures(job, &baseline->store.history, &summary))
        return job->result->incomplete || job_interrupted(job) ? RUN_INCOMPLETE : RUN_BUSY;
    job->result->summary = summary;
    return RUN_VALID;
}

static void measure(struct job *job)
{
    struct baseline *baseline = job->context;
    struct job limited = within_budgets(job);
    limited.targets = &baseline->present;
    const char *status = measure_and_compare(&limited, baseline);

    struct run_outcome *outcome = &job->result->summary.outcome;
    outcome->status = job->result->baseline.status = status;
    if (!job->targets->remote)
        outcome->host = arena_text(job_host_name(job, 0));
    outcome->qualification = baseline->qualification.started;
    job->result->incomplete |= text_equal(status, RUN_INCOMPLETE);
    if (text_equal(status, RUN_VALID))
        return;
    job->result->baseline.failures = failures_standing(&baseline->store.history);
    size_t skipped = history_skipped_runs(&baseline->store.history) + 1;
    outcome->skipped_runs = skipped;
    if (skipped >= job->options->baseline.max_skipped)
        finding_add(&job->result->findings, FINDING_NO_VALID_RUN, NULL, NULL,
                    "%zu runs in a row were put off or unfinished, so nothing is being watched",
                    skipped);
}

const struct probe baseline_probe = {.name = "baseline", .check = check, .measure = measure};

void baseline_free(struct baseline *baseline)
{
    store_close(&baseline->store);
    qualification_free(&baseline->qualification);
    targets_free(&baseline->present);
    map_free(&baseline->known);
}
