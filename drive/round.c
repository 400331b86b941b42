#include "drive/round.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define EDGE_SECONDS 1.5 /* a typical ramp, drain and flush */
#define TYPICAL_SWEEP_POINTS 5
#define SLOW_NVME_BYTES_PER_SECOND 500e6
#define SLOW_NVME_LATENCY_SECONDS 200e-6

static json_t *paths_of(const struct target_host *host, size_t index)
{
    json_t *paths = json_array();
    for (size_t i = 0; i < host->paths.count; i++)
        if (index == ROUND_ALL_PATHS || index == i)
            json_array_append_new(paths, doc_string(host->paths.items[i]));
    return paths;
}

size_t round_most_paths(const struct targets *targets)
{
    size_t most = 0;
    for (size_t i = 0; i < targets->count; i++)
        most = targets->hosts[i].paths.count > most ? targets->hosts[i].paths.count : most;
    return most;
}

struct round round_new(struct job *job, const struct drive_style *style, size_t path_index)
{
    size_t hosts = job->targets->count;
    struct round round = {.job = job,
                          .style = style,
                          .path_index = path_index,
                          .nodes = xcalloc(hosts + 1, sizeof(json_t *)),
                          .active = xcalloc(hosts + 1, sizeof(bool))};
    struct error ignored; /* `check` has refused them already, and each agent would again */
    drive_settings_read(style, job->options_json, &round.settings, &ignored);
    for (size_t i = 0; i < hosts; i++)
        round.active[i] =
            job->targets->hosts[i].paths.count > (path_index == ROUND_ALL_PATHS ? 0 : path_index);
    return round;
}

void round_free(struct round *round)
{
    for (size_t i = 0; i < round->job->targets->count; i++)
        json_decref(round->nodes[i]);
    free(round->nodes);
    free(round->active);
}

static struct step prepare_step(const struct round *round, const char *op, const char *label,
                                double seconds, bool with_paths)
{
    struct step step = step_new(round->job, round->style->name, label, seconds);
    /* A drive may take nearly the stall timeout at the ramp, each edge, the drain and the flush. */
    step.deadline_seconds =
        90 + 6 * round->settings.stall_seconds + round->settings.longest_seconds;
    for (size_t i = 0; i < step.count; i++) {
        if (!round->active[i] || !job_host_alive(round->job, i))
            continue;
        json_t *request = step_request_json(&step, i, op);
        if (with_paths)
            doc_set(request, "paths", paths_of(&round->job->targets->hosts[i], round->path_index));
    }
    return step;
}

/* Each window and each probe would say the same of a tmpfs, for one. */
static void drop_repeated_findings(const json_t *doc, const char *host, json_t *reply)
{
    json_t *fresh = doc_get(reply, "findings");
    for (size_t i = json_array_size(fresh); i--;) {
        doc_set_str(json_array_get(fresh, i), "host", host);
        const json_t *known = doc_get(doc, "findings");
        /* Only the latest are compared, or a large cluster would take quadratic time. */
        size_t count = json_array_size(known), first = count > 512 ? count - 512 : 0;
        while (count > first &&
               !json_equal(json_array_get(known, count - 1), json_array_get(fresh, i)))
            count--;
        if (count > first)
            json_array_remove(fresh, i);
    }
}

static void run_step(struct round *round, struct step *step)
{
    job_run(round->job, step);
    for (size_t i = 0; i < step->count; i++) {
        json_t *reply = step->calls[i].received, *node = doc_get(reply, "node");
        if (json_is_object(node)) {
            json_decref(round->nodes[i]);
            round->nodes[i] = json_incref(node);
        }
        drop_repeated_findings(round->job->doc, job_host_name(round->job, i), reply);
    }
    job_collect_json(round->job, step, "io-error");
}

/* A drive that is not NVMe may well need the whole --duration for its count. */
static double planned_seconds(const struct drive_settings *settings, bool writes, bool all_nvme)
{
    double window = fmin(settings->longest_seconds, 2 * settings->seconds);
    if (settings->count && all_nvme)
        window = fmin(window, (double)settings->count *
                                  (settings->block_bytes / SLOW_NVME_BYTES_PER_SECOND +
                                   SLOW_NVME_LATENCY_SECONDS));
    double seconds =
        window + (settings->count ? 0 : fmin(EDGE_SECONDS, 0.5 + settings->seconds / 2));
    if (settings->sweep)
        seconds += TYPICAL_SWEEP_POINTS * (settings->sweep_seconds + 0.5);
    return seconds * (writes ? 2 : 1);
}

int round_check(struct job *job, const struct drive_style *style, struct error *err)
{
    AUTO_ROUND struct round round = round_new(job, style, ROUND_ALL_PATHS);
    int rc = drive_settings_read(style, job->options_json, &round.settings, err);
    if (rc)
        return rc;
    AUTO_STEP struct step step = prepare_step(&round, "check", "checking the drives", 0, true);
    step.deadline_seconds =
        60 + round.settings.stall_seconds + doc_real(job->options_json, "busy_sample", 0);
    job_run(job, &step);
    rc = job_require(job, &step, err);
    if (rc)
        return rc;
    bool writes = false, all_nvme = true;
    for (size_t i = 0; i < step.count; i++) {
        DOC_EACH(item, doc_get(step.calls[i].received, "items")) {
            json_object_update_missing(job_plan_item_json(job, style->name, job_host_name(job, i),
                                                          doc_str(item, "path", NULL)),
                                       item);
            writes |= doc_get(item, "space_bytes") != NULL;
            all_nvme &= text_starts(doc_str(item, "device", ""), "/dev/nvme");
        }
    }
    size_t rounds = round_most_paths(job->targets);
    job_plan_seconds(job, planned_seconds(&round.settings, writes, all_nvme) *
                              (double)(style->together && rounds ? 1 : rounds));
    return 0;
}

void round_survey(struct job *job, const struct drive_style *style)
{
    AUTO_ROUND struct round round = round_new(job, style, ROUND_ALL_PATHS);
    AUTO_STEP struct step step = prepare_step(&round, "survey", "checking the drives", 0, true);
    run_step(&round, &step);
}

static void open_drives(struct round *round)
{
    AUTO_STEP struct step step = prepare_step(round, "open", "opening the drives", 0, true);
    run_step(round, &step);
    for (size_t i = 0; i < step.count; i++)
        round->active[i] = step.calls[i].received != NULL;
}

/* With a depth it is a point of a sweep, and leaves active the hosts that are still gaining. */
static void run_load(struct round *round, bool write, unsigned depth)
{
    const struct drive_settings *settings = &round->settings;
    if (job_interrupted(round->job) || (write && settings->read_only))
        return;
    AUTO_TEXT struct text label = {0};
    text_printf(&label, "%s %s", round->style->name, write ? "write" : "read");
    if (round->path_index != ROUND_ALL_PATHS && round_most_paths(round->job->targets) > 1)
        text_printf(&label, " %zu/%zu", round->path_index + 1,
                    round_most_paths(round->job->targets));
    if (depth)
        text_printf(&label, ", depth %u", depth);
    AUTO_STEP struct step step = prepare_step(
        round, "load", label.data, depth ? settings->sweep_seconds : settings->seconds, false);
    for (size_t i = 0; i < step.count; i++) {
        if (!step.calls[i].sent)
            continue;
        doc_set_bool(step.calls[i].sent, "write", write);
        doc_set_uint(step.calls[i].sent, "depth", depth);
    }
    run_step(round, &step);
    for (size_t i = 0; i < step.count && depth; i++)
        round->active[i] = doc_bool(step.calls[i].received, "gaining");
}

static void sweep(struct round *round, bool write)
{
    size_t bytes = round->job->targets->count * sizeof(bool);
    AUTO_FREE bool *opened = memcpy(xmalloc(bytes + 1), round->active, bytes);
    for (unsigned depth = 1;
         depth <= SETTINGS_SWEEP_MOST_DEPTH && memchr(round->active, true, bytes); depth *= 2)
        run_load(round, write, depth);
    memcpy(round->active, opened, bytes);
}

void round_measure(struct round *round)
{
    if (job_interrupted(round->job))
        return;
    open_drives(round);
    run_load(round, true, 0);
    run_load(round, false, 0);
    if (round->settings.sweep) {
        sweep(round, true);
        sweep(round, false);
    }
    AUTO_STEP struct step step = prepare_step(round, "close", "closing the drives", 0, false);
    step.cleanup = true;
    run_step(round, &step);
}
