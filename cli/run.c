/* The course of every command that measures: start, check, ask, measure, end. */
#include <math.h>

#include "cli/command.h"
#include "cli/console.h"
#include "core/clock.h"
#include "core/map.h"
#include "core/units.h"
#include "host/folders.h"
#include "result/file.h"
#include "suite/soak/soak.h"

static size_t list_destroyed(const struct plan *plan)
{
    AUTO_MAP struct map seen = {0}; /* each probe lists the same devices */
    EACH(item, plan->items)
        if (item->destroys && map_add(&seen, item->host, item->path))
            cli_notice("will overwrite %s on %s (serial %s)", item->path, item->host,
                       item->identity.serial ? item->identity.serial : "unknown");
    return map_count(&seen);
}

static int confirm_destruction(struct invocation *inv)
{
    size_t count = list_destroyed(&inv->result->plan);
    if (!count || inv->options->drive.yes)
        return 0;
    AUTO_FREE char *question = xasprintf(
        "Destroy the data on %zu device%s? Type yes to go on:", count, count == 1 ? "" : "s");
    if (console_confirm(question))
        return 0;
    return error_set(&inv->err, ECANCELED,
                     "not confirmed, so nothing was written; answer yes, or add --yes");
}

/* What `report` would refuse in a saved file must not pass in a live run either. */
static void check_replies(struct result *result)
{
    struct error why;
    if (result_validate(result, &why) == 0)
        return;
    result->incomplete = true;
    cli_notice("a host's reply makes no sense, so these results cannot be trusted: %s", why.text);
}

static void announce_soak(const struct invocation *inv)
{
    double seconds = inv->options->run.soak, limit = soak_write_limit(inv->options);
    if (seconds > 0 && limit > 0)
        console_status("hwceil %s: the soak of %s comes last, and writes at most %s to each drive",
                       inv->command->name, units_duration(seconds).text, units_binary(limit).text);
}

static int check_and_measure(struct invocation *inv, const struct probe *probe, struct job *job,
                             struct targets *targets)
{
    int in_parents = folders_use_parents(job, targets, &inv->err);
    int rc = in_parents < 0 ? in_parents : probe->check(job, &inv->err);
    if (rc < 0)
        return rc;
    if (in_parents)
        cli_notice("%d of the paths do not exist yet, so their parent folders stand in",
                   in_parents);
    if (inv->options->run.dry_run) {
        job_plan_seconds(job, 0);
        return 0;
    }
    rc = confirm_destruction(inv);
    if (rc < 0)
        return rc;
    struct time_range time = job_planned_time(job);
    if (time.usual >= 1)
        console_status("hwceil %s: this will take about %s (%s to %s)", inv->command->name,
                       units_duration(round(time.usual)).text,
                       units_duration(fmax(1, floor(time.least))).text,
                       units_duration(ceil(time.most)).text);
    announce_soak(inv);
    console_expect(time.usual, time.most);
    /* The plan stays in the result while it is carried out, for a suite that goes by it. */
    probe->measure(job);
    inv->result->plan = (struct plan){0};
    if (job_interrupted(job))
        inv->result->incomplete = true;
    else if (job->targets->remote)
        check_replies(inv->result);
    return 0;
}

struct cluster_setup cli_cluster_setup(const struct invocation *inv, const struct targets *targets)
{
    return (struct cluster_setup){
        .targets = targets,
        .options = &inv->options->cluster,
        .groups = inv->command->groups,
        .probes = cli_probes,
        .signals = &console_signals,
        .progress = console_progress,
        .notice = console_line,
        .unreachable = inv->spares_hosts ? &inv->result->findings : NULL,
    };
}

int cli_run_targets(struct invocation *inv, const struct probe *probe, struct targets *targets)
{
    struct cluster_setup setup = cli_cluster_setup(inv, targets);
    struct job job = {.options = inv->options,
                      .targets = targets,
                      .result = inv->result,
                      .probes = cli_probes,
                      .context = inv->context,
                      .watched = inv->watched};
    uint64_t started_ns = clock_now_ns();
    inv->result->topology = targets->topology;
    int rc = cluster_open(&setup, &job.fleet, &inv->err);
    if (rc == 0)
        rc = check_and_measure(inv, probe, &job, targets);
    cluster_close(job.fleet);
    inv->result->seconds = clock_seconds(clock_now_ns() - started_ns);
    return rc;
}

int cli_run_probe(struct invocation *inv, const struct probe *probe, enum cli_paths paths)
{
    AUTO_TARGETS struct targets targets = {0};
    const char *name = inv->command->name;
    int rc = targets_parse(inv->options->cluster.hosts, &inv->words, &targets, &inv->err);
    if (rc < 0)
        return rc;
    if (paths >= PATHS_REQUIRED && !inv->words.count)
        return error_set(&inv->err, EINVAL,
                         "%s needs a PATH on each drive, such as '/mnt/drive{1...4}'", name);
    /* A MINIO_VOLUMES value still serves to name the hosts. */
    if (paths == PATHS_NONE && inv->words.count && (!targets.remote || inv->options->cluster.hosts))
        return error_set(&inv->err, EINVAL, "stray argument '%s': %s takes no paths",
                         inv->words.items[0], name);
    if (paths == PATHS_NONE)
        targets.topology = (struct topology){0};
    if (paths == PATHS_NONE || paths == PATHS_IN_USE)
        map_free(&targets.subfolders);
    return cli_run_targets(inv, probe, &targets);
}
