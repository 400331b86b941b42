/* The course of every command that measures: start, check, ask, measure, end. */
#include "cli/command.h"
#include "cli/console.h"
#include "core/clock.h"
#include "core/units.h"
#include "report/load.h"

static size_t list_destroyed(const json_t *plan)
{
    json_auto_t *seen = json_object();
    DOC_EACH(item, doc_get(plan, "items")) {
        AUTO_FREE char *line =
            xasprintf("will overwrite %s on %s (serial %s)", doc_str(item, "path", "?"),
                      doc_str(item, "host", "?"), doc_str(item, "serial", "unknown"));
        if (doc_bool(item, "destroys") && !doc_get(seen, line)) {
            doc_set_bool(seen, line, true);
            console_line(line);
        }
    }
    return json_object_size(seen);
}

static int confirm_destruction(struct invocation *inv)
{
    size_t count = list_destroyed(doc_get(inv->doc, "plan"));
    if (!count || doc_bool(inv->options, "yes"))
        return 0;
    AUTO_FREE char *question = xasprintf(
        "Destroy the data on %zu device%s? Type yes to go on:", count, count == 1 ? "" : "s");
    if (console_confirm(question))
        return 0;
    return error_set(&inv->err, ECANCELED,
                     "not confirmed, so nothing was written; answer yes, or add --yes");
}

/* What `report` would refuse in a saved file must not pass in a live run either. */
static void check_replies(json_t *doc)
{
    struct error why;
    if (load_validate(doc, &why) == 0)
        return;
    doc_mark_incomplete(doc);
    cli_notice("a host's reply makes no sense, so these results cannot be trusted: %s", why.text);
}

static int check_and_measure(struct invocation *inv, const struct probe *probe, struct job *job)
{
    int rc = probe_check(probe, job, &inv->err);
    if (rc < 0)
        return rc;
    if (doc_bool(inv->options, "dry_run")) {
        job_plan_seconds(job, 0);
        inv->analysed = true;
        return 0;
    }
    rc = confirm_destruction(inv);
    if (rc < 0)
        return rc;
    double seconds = doc_real(doc_get(inv->doc, "plan"), "seconds", 0);
    if (seconds >= 1)
        console_status("hwceil %s: this will take about %s", inv->command->name,
                       units_duration((double)(long)(seconds + 0.5)).text);
    /* The plan stays in the document while it is carried out, for a suite that goes by it. */
    probe_measure(probe, job);
    json_object_del(inv->doc, "plan");
    if (job_interrupted(job))
        doc_mark_incomplete(inv->doc);
    else if (job->targets->remote)
        check_replies(inv->doc);
    return 0;
}

static void record_topology(json_t *doc, const struct targets *targets)
{
    if (targets->topology.pools.count)
        doc_set(doc, "topology", topology_to_json(&targets->topology));
}

int cli_run_targets(struct invocation *inv, const struct probe *probe,
                    const struct targets *targets)
{
    struct options options = {0};
    options_from_json(inv->options, &options, &inv->err);
    struct cluster_setup setup = {
        .targets = targets,
        .options = &options.cluster,
        .groups = inv->command->groups,
        .probes = cli_probes,
        .signals = &console_signals,
        .progress = console_progress,
        .notice = console_line,
    };
    struct job job = {.options_json = inv->options,
                      .targets = targets,
                      .doc = inv->doc,
                      .probes = cli_probes,
                      .context = inv->context};
    uint64_t started_ns = clock_now_ns();
    record_topology(inv->doc, targets);
    int rc = cluster_open(&setup, &job.fleet, &inv->err);
    if (rc == 0)
        rc = check_and_measure(inv, probe, &job);
    cluster_close(job.fleet);
    doc_set_real(inv->doc, "seconds", clock_seconds(clock_now_ns() - started_ns));
    return rc;
}

int cli_run_probe(struct invocation *inv, const struct probe *probe, enum cli_paths paths)
{
    AUTO_TARGETS struct targets targets = {0};
    const char *name = inv->command->name;
    int rc = targets_parse(doc_str(inv->options, "hosts", NULL), &inv->words, &targets, &inv->err);
    if (rc < 0)
        return rc;
    if (paths == PATHS_REQUIRED && !inv->words.count)
        return error_set(&inv->err, EINVAL,
                         "%s needs a PATH on each drive, such as '/mnt/drive{1...4}'", name);
    /* A MINIO_VOLUMES value still serves to name the hosts. */
    if (paths == PATHS_NONE && inv->words.count &&
        (!targets.remote || doc_get(inv->options, "hosts")))
        return error_set(&inv->err, EINVAL, "stray argument '%s': %s takes no paths",
                         inv->words.items[0], name);
    if (paths == PATHS_NONE)
        targets.topology = (struct topology){0};
    return cli_run_targets(inv, probe, &targets);
}
