#include "suite/baseline/compare.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "core/units.h"
#include "measure/confirm.h"
#include "suite/baseline/baseline.h"
#include "suite/baseline/busy.h"
#include "suite/baseline/failures.h"
#include "suite/baseline/reference.h"
#include "suite/baseline/summary.h"

/* One figure of this run, with every measurement of it so far. */
struct trial {
    struct tracked_rate figure;
    const char *host; /* by its name */
    struct reference reference;
    double values[MOST_MEASUREMENTS];
    size_t count;
    enum judgement judgement;
};

struct trials {
    struct job *job;
    struct LIST_OF(struct trial) all;
    struct map by_id[METRIC_COUNT];
    bool links_suspected;
};

static void add_value(struct trial *trial, double bytes_per_second)
{
    assert(trial->count < MOST_MEASUREMENTS);
    trial->values[trial->count++] = bytes_per_second;
    trial->judgement = reference_judge(&trial->reference, trial->values, trial->count);
}

/*
 * A suspect is measured again beside all its node's drives, as the reference was: alone it would
 * look well even if their shared controller had slowed.
 */
static bool choose_suspects(struct confirmation *round)
{
    struct trials *trials = round->context;
    const struct targets *all = trials->job->targets;
    trials->links_suspected = false;
    EACH(trial, trials->all) {
        if (trial->judgement != JUDGED_SUSPECT)
            continue;
        size_t host = targets_find(all, trial->host);
        if (trial->figure.metric == METRIC_LINK)
            trials->links_suspected = true;
        else if (host < all->count && !round->targets.hosts[host].paths.count)
            targets_copy_paths(all, &round->targets, host);
    }
    return trials->links_suspected || targets_path_count(&round->targets);
}

static void measure_suspects(struct confirmation *round)
{
    const struct trials *trials = round->context;
    struct job every_host = round->side;
    every_host.targets = trials->job->targets;
    if (trials->links_suspected)
        job_probe(&every_host, "net")->measure(&every_host);
    if (targets_path_count(&round->targets))
        job_probe(&round->side, "jbod")->measure(&round->side);
}

static bool take_values(struct confirmation *round)
{
    struct trials *trials = round->context;
    struct result *fresh = round->side.result;
    if (busy_during(trials->job, fresh) || fresh->incomplete)
        return false;
    /* Ids depend on which serial numbers repeat, so the other nodes' records stand in. */
    EACH(node, trials->job->result->jbod) {
        size_t host = targets_find(&round->targets, node->host);
        if (host < round->targets.count && !round->targets.hosts[host].paths.count)
            PUSH(fresh->jbod, node);
    }
    struct run_summary summary = summary_of(&round->side);
    for (struct tracked_rate figure = {0}; history_next_figure(&summary, &figure);) {
        struct trial *trial = map_get(&trials->by_id[figure.metric], figure.id, NULL);
        if (trial && trial->judgement == JUDGED_SUSPECT)
            add_value(trial, *figure.bytes_per_second);
    }
    return true;
}

/* The catalogue's remedy, to accept the change, is the last resort. */
static void advise(struct finding *finding, const char *what_to_check)
{
    finding->remedy = arena_printf("Check %s. %s", what_to_check, finding->remedy);
}

static void close_trial(struct result *result, const struct trial *trial)
{
    static const char *const verbs[METRIC_COUNT] = {"writes", "reads", "sends"};
    const struct tracked_rate *figure = &trial->figure;
    double rate = reference_centre(trial->values, trial->count);
    *figure->bytes_per_second = floor(rate);
    struct baseline_figure *record = APPEND(result->baseline.figures);
    *record = reference_describe(&trial->reference, trial->judgement, figure->metric, trial->host,
                                 figure->place);
    record->bytes_per_second = round(rate);
    record->measurements = trial->count;
    if (trial->judgement != JUDGED_REGRESSION)
        return;

    double reference = trial->reference.bytes_per_second;
    const char *past = reference == trial->reference.qualified ? "qualification" : "own baseline";
    struct finding *finding =
        finding_add(&result->findings, FINDING_REGRESSION, record->host, record->path,
                    "%s %.0f%% below its %s: %s against %s, over %zu measurements",
                    verbs[figure->metric], 100 * (1 - rate / reference), past,
                    units_rate(rate).text, units_rate(reference).text, trial->count);
    finding->peer = record->peer;
    advise(finding, record->peer ? "both NICs, their cables and their switch ports"
                                 : "the drive's health, its link and how full it is");
}

bool compare_figures(struct job *job, const struct history *history, struct run_summary *summary)
{
    struct noise noise = reference_noise(history, baseline_min_effect(job->options));
    struct trials trials = {.job = job};
    for (struct tracked_rate figure = {0}; history_next_figure(summary, &figure);) {
        struct trial *trial = APPEND(trials.all);
        trial->figure = figure;
        trial->host = summary_host_name(job->targets, figure.host);
        trial->reference = reference_of(&noise, history_find(history, &figure));
        add_value(trial, *figure.bytes_per_second);
        map_put(&trials.by_id[figure.metric], figure.id, NULL, trial);
    }
    bool sound = confirm_suspects(job, &(struct confirmation){.purpose = "again",
                                                              .rounds_left = MOST_MEASUREMENTS - 1,
                                                              .context = &trials,
                                                              .choose = choose_suspects,
                                                              .measure = measure_suspects,
                                                              .take = take_values});
    if (sound)
        EACH(trial, trials.all)
            close_trial(job->result, trial);
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        map_free(&trials.by_id[metric]);
    return sound;
}

static bool has_finding(const struct job *job, enum finding_code code,
                        const struct summary_drive *drive)
{
    const char *host = summary_host_name(job->targets, drive->host);
    EACH(finding, job->result->findings)
        if (finding_is(finding, code) && text_equal(finding->host, host) &&
            text_equal(finding->path, drive->path))
            return true;
    return false;
}

void compare_report_vanished(struct job *job, const struct summary_drive *known, const char *why)
{
    if (has_finding(job, FINDING_REGRESSION, known))
        return;
    /* An id that is made from the drive's place would tell the reader nothing. */
    const char *which = strchr(known->id, '@') ? "" : arena_printf(" (drive %s)", known->id);
    advise(finding_add(&job->result->findings, FINDING_REGRESSION,
                       summary_host_name(job->targets, known->host), known->path,
                       "has vanished%s: %s", which, why),
           "that the drive is present and mounted");
}

static void leave_out(struct run_summary *summary, const struct summary_drive *unwanted)
{
    struct summary_drive_list kept = {0};
    EACH(drive, summary->drives)
        if (drive != unwanted)
            PUSH(kept, drive);
    summary->drives = kept;
}

void compare_drives(struct job *job, const struct history *history, struct run_summary *summary)
{
    AUTO_ROLL_CALL struct roll_call call = history_begin_roll_call(summary);
    struct baseline_failure_list failures = failures_of(job->result);
    EACH(known, history->drives) {
        if (failures_lost_host(&failures, known->host))
            continue;
        enum absence absence = history_absence(history, &call, known);
        if (absence == DRIVE_VANISHED) {
            compare_report_vanished(job, known, "its drive is not among those measured");
        } else if (absence == DRIVE_REPLACED && has_finding(job, FINDING_OS_DISK, known)) {
            compare_report_vanished(job, known, "the path is on the system's disk now");
            leave_out(summary, map_get(&call.places, known->host, known->path));
        } else if (absence == DRIVE_REPLACED) {
            finding_add(&job->result->findings, FINDING_DRIVE_REPLACED,
                        summary_host_name(job->targets, known->host), known->path,
                        "another drive is here now, and its history starts afresh");
        }
    }
}
