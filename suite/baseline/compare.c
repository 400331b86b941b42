#include "suite/baseline/compare.h"

#include <stdlib.h>
#include <string.h>

#include "core/units.h"
#include "suite/alone.h"
#include "suite/baseline/baseline.h"
#include "suite/baseline/reference.h"
#include "suite/baseline/summary.h"

#define ACCEPT_ADVICE "If this is the new normal, run hwceil baseline accept."

struct trial {
    struct tracked_rate figure;
    struct reference reference;
    double values[MOST_MEASUREMENTS];
    size_t count;
    enum judgement judgement;
};

struct judging {
    struct job *job;
    struct noise noise;
    struct trial *trials;
    size_t count;
    json_t *indexes[METRIC_COUNT]; /* of `trials`, by the part's id */
};

static void add_value(struct trial *trial, double bytes_per_second)
{
    trial->values[trial->count++] = bytes_per_second;
    trial->judgement = reference_judge(&trial->reference, trial->values, trial->count);
}

static void open_trial(const struct tracked_rate *figure, void *context)
{
    struct judging *comparison = context;
    const struct track *track = history_find(comparison->noise.history, figure);
    doc_set_uint(comparison->indexes[figure->metric], history_part_text(figure->part, PART_ID),
                 comparison->count);
    struct trial *trial = &comparison->trials[comparison->count++];
    *trial =
        (struct trial){.figure = *figure, .reference = reference_of(&comparison->noise, track)};
    add_value(trial, figure->bytes_per_second);
}

static void continue_trial(const struct tracked_rate *figure, void *context)
{
    struct judging *comparison = context;
    size_t index = doc_uint(comparison->indexes[figure->metric],
                            history_part_text(figure->part, PART_ID), comparison->count);
    if (index < comparison->count && comparison->trials[index].judgement == JUDGED_SUSPECT)
        add_value(&comparison->trials[index], figure->bytes_per_second);
}

static const char *host_of(const struct job *job, const json_t *part)
{
    return summary_host_name(job->targets, history_part_text(part, PART_HOST));
}

/*
 * A suspect is measured again beside all its node's drives, as the reference was: alone it would
 * look well even if their shared controller had slowed. True if there are suspect links.
 */
static bool choose_suspects(const struct judging *comparison, struct targets *again)
{
    const struct targets *all = comparison->job->targets;
    bool links = false;
    targets_copy_hosts(all, again);
    for (size_t i = 0; i < comparison->count; i++) {
        const struct trial *trial = &comparison->trials[i];
        if (trial->judgement != JUDGED_SUSPECT)
            continue;
        links |= trial->figure.metric == METRIC_LINK;
        size_t host = targets_find(all, host_of(comparison->job, trial->figure.part));
        if (trial->figure.metric == METRIC_LINK || host == all->count ||
            again->hosts[host].paths.count)
            continue;
        targets_copy_paths(all, again, host);
    }
    return links;
}

static bool measure_suspects(struct judging *comparison,
                             bool (*is_disturbed)(struct job *, const json_t *))
{
    struct job *job = comparison->job;
    AUTO_TARGETS struct targets again = {0};
    bool links = choose_suspects(comparison, &again);
    struct job aside = alone_begin_aside(job);
    aside.purpose = "again";
    if (links)
        probe_measure(job_probe(job, "net"), &aside);
    aside.targets = &again;
    if (targets_path_count(&again))
        probe_measure(job_probe(job, "jbod"), &aside);
    bool sound = !is_disturbed(job, aside.doc);
    /* Ids depend on which serial numbers repeat, so the other nodes' records stand in. */
    DOC_EACH(node, doc_get(job->doc, "jbod")) {
        size_t host = targets_find(&again, doc_str(node, "host", ""));
        if (host < again.count && !again.hosts[host].paths.count)
            json_array_append(doc_array(aside.doc, "jbod"), node);
    }
    json_auto_t *summary = summary_of(&aside);
    history_each_figure(summary, continue_trial, comparison);
    alone_end_aside(job, &aside);
    return sound && !doc_bool(job->doc, "incomplete") && !job_interrupted(job);
}

static void add_regression(struct job *job, const struct trial *trial, double rate)
{
    static const char *const verbs[METRIC_COUNT] = {"writes", "reads", "sends"};
    const json_t *part = trial->figure.part;
    const char *place = history_part_text(part, PART_PLACE);
    bool link = trial->figure.metric == METRIC_LINK;
    double reference = trial->reference.bytes_per_second;
    json_t *finding = doc_add_finding(
        job->doc, SEVERITY_FAIL, "regression", host_of(job, part), link ? NULL : place,
        "%s %.0f%% below its own baseline: %s against %s, over %zu measurements",
        verbs[trial->figure.metric], 100 * (1 - rate / reference), units_rate(rate).text,
        units_rate(reference).text, trial->count);
    doc_set_str(finding, "peer", link ? place : NULL);
    doc_set_format(finding, "remedy", "Check %s. " ACCEPT_ADVICE,
                   link ? "both NICs, their cables and their switch ports"
                        : "the drive's health, its link and how full it is");
}

static void close_trial(struct job *job, const struct trial *trial)
{
    const struct tracked_rate *figure = &trial->figure;
    double rate = reference_centre(trial->values, trial->count);
    json_array_set_new(figure->part, figure->field, json_integer((json_int_t)rate));

    json_t *record = json_object();
    doc_set_str(record, "metric", history_metric_names[figure->metric]);
    doc_set_str(record, "host", host_of(job, figure->part));
    doc_set_str(record, figure->metric == METRIC_LINK ? "peer" : "path",
                history_part_text(figure->part, PART_PLACE));
    doc_set_whole(record, "bytes_per_second", rate);
    doc_set_uint(record, "measurements", trial->count);
    reference_describe(&trial->reference, trial->judgement, record);
    json_array_append_new(doc_array(doc_object(job->doc, "baseline"), "figures"), record);
    if (trial->judgement == JUDGED_REGRESSION)
        add_regression(job, trial, rate);
}

bool compare_figures(struct job *job, const struct history *history, json_t *summary,
                     bool (*is_disturbed)(struct job *job, const json_t *measured))
{
    size_t most = 2 * json_array_size(doc_get(summary, "drives")) +
                  json_array_size(doc_get(summary, "links"));
    AUTO_FREE struct trial *trials = xcalloc(most, sizeof *trials);
    struct judging comparison = {
        .job = job,
        .noise = reference_noise(history, baseline_min_effect(job->options_json)),
        .trials = trials,
        .indexes = {json_object(), json_object(), json_object()},
    };
    history_each_figure(summary, open_trial, &comparison);
    bool sound = true;
    for (int round = 1; round < MOST_MEASUREMENTS && sound; round++)
        sound = measure_suspects(&comparison, is_disturbed);
    for (size_t i = 0; i < comparison.count && sound; i++)
        close_trial(job, &trials[i]);
    for (size_t i = 0; i < METRIC_COUNT; i++)
        json_decref(comparison.indexes[i]);
    return sound;
}

static bool has_finding(const json_t *doc, const char *code, const char *host, const char *path)
{
    DOC_EACH(finding, doc_get(doc, "findings"))
        if (text_equal(doc_str(finding, "code", NULL), code) &&
            text_equal(doc_str(finding, "host", NULL), host) &&
            text_equal(doc_str(finding, "path", NULL), path))
            return true;
    return false;
}

void compare_report_vanished(struct job *job, const json_t *known, const char *why)
{
    const char *host = host_of(job, known), *path = history_part_text(known, PART_PLACE);
    const char *id = history_part_text(known, PART_ID);
    if (has_finding(job->doc, "regression", host, path))
        return;
    AUTO_FREE char *which = strchr(id, '@') ? xstrdup("") : xasprintf(" (drive %s)", id);
    doc_set_str(doc_add_finding(job->doc, SEVERITY_FAIL, "regression", host, path,
                                "has vanished%s: %s", which, why),
                "remedy", "Check that the drive is present and mounted. " ACCEPT_ADVICE);
}

json_t *compare_known_places(const struct history *history)
{
    json_t *places = json_object(), *part = NULL;
    const char *id = NULL;
    json_object_foreach(history->drives, id, part)
        history_add_place(places, part);
    return places;
}

static void remove_part(json_t *parts, const json_t *part)
{
    DOC_EACH(candidate, parts)
        if (candidate == part)
            json_array_remove(parts, candidate_index);
}

void compare_drives(struct job *job, const struct history *history, json_t *summary)
{
    json_auto_t *present = json_object();
    json_auto_t *places = json_object();
    DOC_EACH(part, doc_get(summary, "drives")) {
        doc_set_bool(present, history_part_text(part, PART_ID), true);
        history_add_place(places, part);
    }
    const char *id = NULL;
    json_t *known = NULL;
    json_object_foreach(history->drives, id, known) {
        if (doc_get(present, id))
            continue;
        const char *host = host_of(job, known), *path = history_part_text(known, PART_PLACE);
        if (!history_was_replaced(history, places, known)) {
            compare_report_vanished(job, known, "its drive is not among those measured");
        } else if (has_finding(job->doc, "os-disk", host, path)) {
            compare_report_vanished(job, known, "the path is on the system's disk now");
            remove_part(doc_get(summary, "drives"), history_occupant(places, known));
        } else {
            doc_add_finding(job->doc, SEVERITY_INFO, "drive-replaced", host, path,
                            "another drive is here now, and its history starts afresh");
        }
    }
}
