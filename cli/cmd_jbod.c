#include "cli/command.h"
#include "cluster/cluster.h"
#include "drive/drive.h"
#include "jbod/jbod.h"
#include "jbod/repeat.h"
#include "report/report.h"

static const struct opt_group groups[] = {
    {"Run", probe_options},
    {"Drives", drive_io_options},
    {"All drives at once", jbod_options},
    {"Raw devices", drive_destroy_options},
    {"Hosts", cluster_options},
    {"Output", cli_output_options},
    {0},
};

static int check(struct job *job, struct error *err)
{
    return jbod_check_with_repeats(job, &jbod_probe, err);
}

static void measure(struct job *job)
{
    jbod_measure_and_repeat(job, &jbod_probe, report_standings);
}

static int run(struct invocation *inv)
{
    struct probe confirming = jbod_probe;
    confirming.check = check;
    confirming.measure = measure;
    return cli_run_probe(inv, &confirming, PATHS_REQUIRED);
}

const struct command cmd_jbod = {
    .name = "jbod",
    .usage = "PATH...",
    .summary = "measure all the drives of a node at once, as dperf does",
    .details =
        "Gives each drive's rate and the node's total, counted in one window in which every\n"
        "drive is busy. A PATH is a directory on a drive, or a block device, which is only\n"
        "read unless --destroy-data is given.\n"
        "\n"
        "  hwceil jbod '/mnt/drive{1...12}'\n"
        "  hwceil jbod --hosts 'node{1...8}' '/mnt/drive{1...12}' --duration 1m",
    .groups = groups,
    .run = run,
};
