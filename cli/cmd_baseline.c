#include "cli/command.h"
#include "cli/console.h"
#include "core/file.h"
#include "drive/drive.h"
#include "jbod/jbod.h"
#include "netperf/netperf.h"
#include "report/render/render.h"
#include "report/report.h"
#include "suite/baseline/baseline.h"
#include "suite/baseline/reference.h"
#include "suite/baseline/settings.h"

/* The first row with a name wins, so these hide rows of the probes' tables. */
static const struct opt_row unbudgeted_options[] = {
    {.name = "destroy-data",
     .flags = OPT_REFUSED,
     .help = "a baseline never writes to a raw device"},
    {.name = "write-limit", .flags = OPT_REFUSED, .help = "a baseline has --write-budget"},
    {.name = "steady", .flags = OPT_REFUSED, .help = "it would not fit in a write budget"},
    {.name = "steady-limit", .flags = OPT_REFUSED, .help = "it goes with --steady"},
    {.name = "sweep", .flags = OPT_REFUSED, .help = "it would not fit in a write budget"},
    {.name = "bidir", .flags = OPT_REFUSED, .help = "a baseline loads one pair at a time"},
    {.name = "pairs", .flags = OPT_REFUSED, .help = "it would not fit in --net-budget"},
    {0},
};

static const struct opt_group run_groups[] = {
    {"Baseline", baseline_state_options},
    {"Baseline", baseline_store_options},
    {"Baseline", baseline_run_options},
    {"Baseline", unbudgeted_options},
    {"Run", probe_options},
    {"Cluster", report_layout_options},
    {"Verdict", report_verdict_options},
    {"Drives", drive_io_options},
    {"Drives", jbod_options},
    {"Network", net_options},
    {"Hosts", cluster_options},
    {"Output", cli_output_options},
    {0},
};

static const struct opt_group view_groups[] = {
    {"Baseline", baseline_state_options}, {"Output", cli_output_options}, {0}};

static const struct opt_group accept_groups[] = {{"Baseline", baseline_state_options},
                                                 {"Baseline", baseline_store_options},
                                                 {"Output", cli_output_options},
                                                 {0}};

static int open_store(struct invocation *inv, struct store *store, enum store_mode mode)
{
    static const char *const settings[] = {"/etc/default/hwceil", "/etc/sysconfig/hwceil", NULL};
    settings_find_store(settings, &inv->options->baseline);
    int rc = store_open(store, inv->options->baseline.state_dir, mode, &inv->err);
    for (size_t i = 0; i < store->damaged.count; i++)
        cli_notice("%s; skipping it", store->damaged.items[i]);
    return rc;
}

static const char *metrics_path(const struct invocation *inv)
{
    const struct baseline_options *options = &inv->options->baseline;
    if (options->metrics_file)
        return options->metrics_file;
    return arena_printf("%s/hwceil.prom", options->state_dir);
}

/* What was measured is still reported, and the exit status says that it was not kept. */
static void report_unsaved(struct invocation *inv, const struct error *err)
{
    cli_notice("%s", err->text);
    inv->unsaved = true;
}

static void write_metrics(struct invocation *inv)
{
    AUTO_TEXT struct text text = {0};
    struct error err;
    render_result(inv->result, RENDER_METRICS, (struct render_style){0}, &text);
    if (file_write_atomic(metrics_path(inv), text.data, text.length, 0644, &err) < 0)
        report_unsaved(inv, &err);
}

static void keep(struct invocation *inv, struct baseline *baseline)
{
    struct store *store = &baseline->store;
    struct error err;
    cli_conclude(inv);
    if (inv->options->baseline.reference &&
        qualification_keep(&baseline->qualification, store, &err) < 0)
        report_unsaved(inv, &err);
    if (baseline_keep(store, inv->result, inv->options, &err) < 0)
        report_unsaved(inv, &err);
    write_metrics(inv);
    AUTO_TEXT struct text line = {0};
    baseline_failure_line(inv->result, &line);
    if (line.length)
        cli_notice("%s", line.data);
    else if (text_equal(inv->result->baseline.status, RUN_BUSY))
        cli_notice("the drives are busy with other work, so this run does not count");
}

static int take_reference(struct invocation *inv, struct baseline *baseline)
{
    struct qualification *reference = &baseline->qualification;
    int rc = qualification_open(reference, &baseline->store, inv->options->baseline.reference,
                                &inv->err);
    if (rc == 0 && reference->run) {
        rc = qualification_shape_load(reference, run_groups, inv->options, &inv->err);
        cli_echo_options(inv);
    }
    if (rc < 0)
        text_make_printable(inv->err.text);
    else if (inv->options->baseline.reference && !reference->applies)
        cli_notice("a later run was accepted, so --reference now only shapes the load");
    return rc;
}

static int run(struct invocation *inv)
{
    __attribute__((cleanup(baseline_free))) struct baseline baseline = {.store = STORE_INIT};
    bool dry = inv->options->run.dry_run;
    if (!inv->words.count && inv->options->baseline.paths)
        strlist_split(&inv->words, inv->options->baseline.paths, " \t\r\n");
    if (!inv->words.count)
        return error_set(&inv->err, EINVAL,
                         "baseline run needs a PATH on each drive; for the timer, set HWCEIL_PATHS "
                         "in /etc/default/hwceil or /etc/sysconfig/hwceil");
    int rc = open_store(inv, &baseline.store, dry ? STORE_READ : STORE_CREATE);
    if (rc == 0 && !dry)
        rc = file_check_writable(metrics_path(inv), &inv->err);
    if (rc == 0)
        rc = take_reference(inv, &baseline);
    inv->context = &baseline;
    inv->spares_hosts = true;
    if (rc == 0)
        rc = cli_run_probe(inv, &baseline_probe, PATHS_IN_USE);
    inv->context = NULL;
    if (rc == 0)
        rc = cli_analyse(inv);
    if (rc == 0 && !dry && !console_signals)
        keep(inv, &baseline);
    return rc;
}

static int open_to_view(struct invocation *inv, struct store *store, enum store_mode mode)
{
    if (inv->words.count)
        return error_set(&inv->err, EINVAL, "stray argument '%s': %s takes only options",
                         inv->words.items[0], inv->command->name);
    inv->analysed = true;
    int rc = open_store(inv, store, mode);
    if (rc == 0 && mode == STORE_READ && !store->history.runs.count)
        cli_notice("%s holds no runs; make one with hwceil baseline run, or see --state-dir",
                   store->folder);
    reference_mark_runs(&store->history, baseline_min_effect(inv->options));
    return rc;
}

static int list(struct invocation *inv)
{
    AUTO_STORE struct store store = STORE_INIT;
    int rc = open_to_view(inv, &store, STORE_READ);
    if (rc == 0)
        baseline_list(&store, inv->result);
    return rc;
}

static int show(struct invocation *inv)
{
    AUTO_STORE struct store store = STORE_INIT;
    int rc = open_to_view(inv, &store, STORE_READ);
    if (rc == 0)
        baseline_show(&store, inv->options, inv->result);
    return rc;
}

static int accept_present(struct invocation *inv)
{
    AUTO_STORE struct store store = STORE_INIT;
    int rc = open_to_view(inv, &store, STORE_CHANGE);
    if (rc == 0)
        rc = file_check_writable(metrics_path(inv), &inv->err);
    if (rc == 0)
        rc = baseline_accept(&store, inv->result, &inv->err);
    if (rc < 0)
        return rc;
    reference_mark_runs(&store.history, baseline_min_effect(inv->options));
    baseline_show(&store, inv->options, inv->result);
    /* So that an alert ends now, and not with the next run. */
    write_metrics(inv);
    return 0;
}

const struct command cmd_baseline_run = {
    .name = "baseline run",
    .usage = "PATH...",
    .summary = "measure within a small budget, and compare with earlier runs",
    .details = "Measures the drives together, stores the result, and fails if a part has become\n"
               "slower than its own history or has vanished. It is safe on a machine in service:\n"
               "it writes little, and stands back when the drives are busy.\n"
               "\n"
               "  hwceil baseline run '/mnt/drive{1...12}'\n"
               "  hwceil baseline run --reference signed.json '/mnt/drive{1...12}'\n"
               "  hwceil baseline run --hosts 'node{1...8}' --net-budget 4GiB '/mnt/drive{1...12}'",
    .groups = run_groups,
    .run = run,
};

const struct command cmd_baseline_list = {
    .name = "baseline list",
    .usage = "",
    .summary = "list the stored runs",
    .details = "Lists the stored runs. `hwceil report STATE-DIR/FILE` opens one.",
    .groups = view_groups,
    .run = list,
};

const struct command cmd_baseline_show = {
    .name = "baseline show",
    .usage = "",
    .summary = "show each part's trend against its reference",
    .details = "Shows each figure of the newest valid run, with its reference and its trend.\n"
               "\n"
               "  hwceil baseline show -o trends.html",
    .groups = view_groups,
    .run = show,
};

const struct command cmd_baseline_accept = {
    .name = "baseline accept",
    .usage = "",
    .summary = "make the newest valid run the new normal",
    .details =
        "Starts every reference afresh at the newest valid run, and forgets the drives that\n"
        "it did not measure. Earlier runs stay in the trends.",
    .groups = accept_groups,
    .run = accept_present,
};
