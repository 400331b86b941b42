/* `retest`: measures again what a saved run left in doubt, and merges that into it. */
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "cluster/cluster.h"
#include "core/clock.h"
#include "drive/drive.h"
#include "host/inventory/inventory.h"
#include "report/load.h"
#include "report/report.h"
#include "result/merge.h"
#include "suite/retest/retest.h"
#include "suite/soak/soak.h"

extern const struct command cmd_qualify;

static int load_saved(struct invocation *inv, struct result **before)
{
    int rc = load_file(inv->words.items[0], &(struct import_options){.only_file = true}, before,
                       &inv->err);
    if (rc < 0)
        return rc;
    if ((*before)->redacted)
        return error_set(&inv->err, EINVAL,
                         "%s is redacted, so its hosts and paths are not the real ones; give the "
                         "file that was saved without --redact",
                         inv->words.items[0]);
    UNSET(*before, exit_status);
    result_adopt_options(*before, NULL);
    return report_analyse(*before, inv->options, &inv->err);
}

/* The saved run's load, checked as `qualify` would check it, under what was given now. */
static int take_load(struct invocation *inv, const struct result *run, double soak_seconds,
                     struct options *options)
{
    AUTO_STRLIST struct strlist arguments = {0}, words = {0};
    json_auto_t *load = json_object();
    strlist_add(&arguments, "--profile=quick"); /* which a single probe's run does not say */
    int rc = retest_load_arguments(run, cmd_qualify.groups, &arguments, &inv->err);
    if (rc == 0 && inv->options->run.duration > 0)
        strlist_add(&arguments, arena_printf("--duration=%.15g", inv->options->run.duration));
    if (soak_seconds > 0)
        strlist_add(&arguments, arena_printf("--soak=%.15g", soak_seconds));
    if (rc == 0)
        rc = opt_parse(cmd_qualify.groups, arguments.items, load, &words, &inv->err);
    if (rc < 0)
        return rc;
    options_from_json(load, options, &inv->err);
    record_overlay(options_type(), options, inv->options);
    json_auto_t *all = options_to_json(options);
    inv->result->options = arena_json(opt_without(cmd_qualify.groups, all, OPT_SECRET | OPT_LOCAL));
    /* So that a later retest goes to the hosts as this one does. It is never read as a list. */
    doc_set_str(inv->result->options, "hosts", result_options(run).cluster.hosts);
    return 0;
}

static int check_rights(struct invocation *inv, const struct result *run)
{
    struct options saved = result_options(run);
    if (saved.drive.destroy_data && !inv->options->drive.destroy_data)
        return error_set(&inv->err, EPERM,
                         "it wrote to raw devices, and a file cannot allow that; if they still "
                         "hold no data, give --destroy-data again");
    if (saved.cluster.sudo && !inv->options->cluster.sudo)
        cli_notice("the saved run used --sudo, which counts only if you give it again");
    if (saved.cluster.deploy && !inv->options->cluster.deploy)
        cli_notice("the saved run used --deploy, which counts only if you give it again");
    return 0;
}

/* Runs are ordered by the second in which they start. */
static int start_after(struct invocation *inv, struct result *before)
{
    struct result_list runs = result_sources(before);
    const char *newest = runs.items[runs.count - 1]->started;
    if (text_equal(newest, inv->result->started)) {
        sleep(1);
        inv->result->started = arena_text(clock_format_date(time(NULL)).text);
    }
    if (newest && strcmp(newest, inv->result->started) >= 0)
        return error_set(&inv->err, EINVAL,
                         "it started at %s, which is after now; set this machine's clock", newest);
    return 0;
}

static int measure(struct invocation *inv, struct retest *retest, struct result *before)
{
    AUTO_TARGETS struct targets targets = {0};
    struct invocation run = *inv;
    const struct result *model = retest_model_run(retest);
    run.options = ARENA_NEW(struct options);
    run.context = &retest->scope;
    int rc = model ? check_rights(inv, model)
                   : error_set(&inv->err, EINVAL,
                               "it is not a run that hwceil can repeat; give one "
                               "of qualify, drive, jbod, objects, cpu or net");
    rc = rc < 0 ? rc : take_load(inv, model, retest->soak_seconds, run.options);
    rc = rc < 0 ? rc : retest_targets(before, model, &targets, &inv->err);
    rc = rc < 0 ? rc : start_after(inv, before);
    if (rc < 0) {
        error_prefix(&inv->err, "%s", inv->words.items[0]);
        text_make_printable(inv->err.text);
        return rc;
    }
    /* Probes measure suspects again by the tolerance that will judge them. */
    if (!HAS(&run.options->report, tolerance))
        run.options->report.tolerance = result_options(before).report.tolerance;
    rc = cli_run_targets(&run, &qualify_probe, &targets);
    inv->err = run.err;
    retest_sift_inventories(retest, inv->result);
    return rc;
}

static int conclude(struct invocation *inv, const struct retest *retest, struct result *before,
                    const json_t *given, bool measured)
{
    struct result_list both = {0};
    struct result *after = record_copy(result_type(), before);
    PUSH(both, before);
    PUSH(both, inv->result);
    int rc = measured ? result_merge(both, report_analyse, inv->options, &after, &inv->err) : 0;
    if (rc < 0)
        return rc;
    if (measured)
        after->command = "retest";
    result_adopt_options(after, given);
    inv->result = after;
    rc = cli_analyse(inv);
    after->retest = retest_compare(retest, after);
    return rc;
}

static int run(struct invocation *inv)
{
    if (inv->words.count != 1)
        return error_set(&inv->err, EINVAL,
                         "retest takes one FILE; save one with `hwceil qualify -o FILE.json`");
    if (inv->options->cluster.hosts)
        cli_notice("retest goes to the hosts in FILE, so --hosts is passed over");
    inv->options->cluster.hosts = NULL;
    struct result *before = NULL;
    int rc = load_saved(inv, &before);
    if (rc < 0)
        return rc;
    struct report_options *asked = &inv->options->report;
    json_auto_t *given = report_options_to_json(asked);
    if (!asked->fail_on)
        asked->fail_on = result_options(before).report.fail_on;

    struct retest retest;
    bool in_doubt = retest_plan(&retest, before, text_equal(asked->fail_on, "warn"));
    if (in_doubt)
        rc = measure(inv, &retest, before);
    else
        cli_notice("nothing in %s can be cleared by measuring again", inv->words.items[0]);
    if (rc == 0 && !inv->options->run.dry_run)
        rc = conclude(inv, &retest, before, given, in_doubt);
    retest_free(&retest);
    return rc;
}

/* No fallbacks: what is left out is as the saved run had it. */
static const struct opt_row own_options[] = {
    {"duration", OPT_DURATION, "longer windows than the saved run's, for what was unsteady",
     .min = 0.1, .max = 86400, .flags = OPT_NO_ENV},
    {"steady-limit", OPT_DURATION, "likewise, the longest that a window runs until it is steady",
     .min = 0.1, .max = 86400},
    {"soak", OPT_DURATION,
     "soak the hosts in doubt for this long; 0 puts off a soak that the saved run calls for",
     .max = SOAK_MOST_SECONDS, .flags = OPT_NO_ENV},
    PROBE_DRY_RUN_ROW,
    {0},
};

static const struct opt_group groups[] = {
    {"Run", own_options},
    {"Verdict", report_verdict_options},
    {"Raw devices", drive_destroy_options},
    {"Inventory", inventory_options},
    {"Hosts", cluster_options},
    {"Output", cli_output_options},
    {0},
};

const struct command cmd_retest = {
    .name = "retest",
    .usage = "FILE",
    .summary = "measure again what failed in a saved run, and give the whole updated result",
    .details =
        "Measures what failed, was unsteady or could not be measured, on the same hosts, with the\n"
        "same profile and under the same load. With --fail-on warn, so are parts with warnings.\n"
        "FILE is only data: give --rsh, --remote-path, --sudo, --deploy and --destroy-data again.\n"
        "\n"
        "  hwceil retest run.json -o after.json -o after.html\n",
    .groups = groups,
    .run = run,
};
