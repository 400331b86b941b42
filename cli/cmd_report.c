/* `report`: the ceiling and the findings of results that are already in files. */
#include "cli/command.h"
#include "cli/minio_config.h"
#include "report/import/import.h"
#include "report/load.h"
#include "report/report.h"
#include "result/merge.h"

static int load_argument(struct invocation *inv, const char *argument, struct result **result)
{
    struct import_options labels = inv->options->import;
    const char *file = argument;
    labels.only_file = inv->words.count == 1 || inv->options->files.compare;
    int rc = import_split_argument(argument, &labels, &file, &inv->err);
    return rc < 0 ? rc : load_file(file, &labels, result, &inv->err);
}

/* Makes a saved result this command's own. */
static void adopt(const struct invocation *inv, struct result *result)
{
    result_adopt_options(result, inv->result->options);
    UNSET(result, exit_status);
    if (!result->version)
        result->version = hwceil_version();
    if (!result->command)
        result->command = "report";
}

static int merge_files(struct invocation *inv)
{
    struct result_list results = {0};
    bool read_input = false;
    for (size_t i = 0; i < inv->words.count; i++) {
        bool is_input = text_equal(inv->words.items[i], "-");
        if (is_input && read_input)
            continue;
        read_input |= is_input;
        struct result *result = NULL;
        int rc = load_argument(inv, inv->words.items[i], &result);
        if (rc < 0)
            return rc;
        PUSH(results, result);
    }
    struct result *merged = NULL;
    int rc = result_merge(results, report_analyse, inv->options, &merged, &inv->err);
    if (rc < 0)
        return rc;
    adopt(inv, merged);
    /* The exit status follows an inherited --fail-on, as the run's own did. */
    inv->options->report.fail_on = result_options(merged).report.fail_on;
    inv->result = merged;
    return 0;
}

static int compare_files(struct invocation *inv)
{
    struct comparison *compare = &inv->result->compare;
    struct result **sides[] = {&compare->a, &compare->b};
    if (inv->words.count != COUNT_OF(sides))
        return error_set(&inv->err, EINVAL,
                         "--compare takes two files, not %zu; merge each side first with `hwceil "
                         "report FILE... -o SIDE.json`",
                         inv->words.count);
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        int rc = load_argument(inv, inv->words.items[i], sides[i]);
        if (rc < 0)
            return rc;
        adopt(inv, *sides[i]);
        rc = report_analyse(*sides[i], inv->options, &inv->err);
        if (rc < 0) {
            error_prefix(&inv->err, "%s", inv->words.items[i]);
            return rc;
        }
        PUSH(compare->names, inv->words.items[i]);
    }
    inv->analysed = true;
    return 0;
}

static int take_minio_config(struct invocation *inv)
{
    AUTO_TARGETS struct targets targets = {0};
    int rc = cli_minio_targets(inv, &targets);
    if (rc < 0)
        return rc;
    const struct deployment deployment = {targets.topology, .local = !targets.remote};
    const char *notice = NULL;
    rc = report_take_pools(inv->result, &deployment, inv->options, &notice, &inv->err);
    if (notice && !inv->options->files.redact)
        cli_notice("%s", notice);
    return rc;
}

static int run(struct invocation *inv)
{
    const struct file_options *files = &inv->options->files;
    if (!inv->words.count)
        return error_set(&inv->err, EINVAL,
                         "report needs a FILE, or - for standard input; save one with `hwceil "
                         "qualify -o FILE.json`");
    if (files->compare && files->minio_config)
        return error_set(&inv->err, EINVAL,
                         "--compare takes no --minio-config; first save each side with `hwceil "
                         "report FILE... --minio-config FILE -o SIDE.json`");
    if (files->compare)
        return compare_files(inv);
    int rc = merge_files(inv);
    return rc == 0 && files->minio_config ? take_minio_config(inv) : rc;
}

static const struct opt_row own_options[] = {
    {"compare", OPT_FLAG, "show two files side by side, each judged by itself",
     .flags = OPT_NO_ENV},
    {0},
};

static const struct opt_group groups[] = {
    {"Files", own_options},
    {"Other tools' output", import_options},
    {"Cluster", cli_minio_options},
    {"Cluster", report_layout_options},
    {"Store", report_store_options},
    {"Workload", report_object_size_options},
    {"Workload", report_workload_options},
    {"Drives", report_size_options},
    {"Verdict", report_capacity_options},
    {"Verdict", report_verdict_options},
    {"Output", cli_output_options},
    {0},
};

const struct command cmd_report = {
    .name = "report",
    .usage = "FILE...",
    .summary = "merge saved results, and other tools' output, into a ceiling and findings",
    .details =
        "Reads hwceil's JSON documents and the output of dd, dperf, elbencho, fio, iozone, iperf,\n"
        "mc support perf and warp, in any order. Nothing is measured. An option that is left out\n"
        "keeps the value it had in the saved run.\n"
        "\n"
        "  hwceil report node*.json net.json -o report.html\n"
        "  hwceil report server.json --nodes 16 --nic 100Gbit --parity 4\n"
        "  hwceil report hardware.json s3.json\n"
        "  hwceil report --compare before.json after.json\n",
    .groups = groups,
    .run = run,
};
