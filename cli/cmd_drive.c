#include "cli/command.h"
#include "cluster/cluster.h"
#include "drive/drive.h"
#include "jbod/repeat.h"
#include "report/report.h"

static const struct opt_group groups[] = {
    {"Run", probe_options},
    {"Drives", drive_io_options},
    {"One drive at a time", drive_options},
    {"Raw devices", drive_destroy_options},
    {"Hosts", cluster_options},
    {"Output", cli_output_options},
    {0},
};

static int check(struct job *job, struct error *err)
{
    return jbod_check_with_repeats(job, &drive_probe, err);
}

static void measure(struct job *job)
{
    jbod_measure_and_repeat(job, &drive_probe, report_standings);
}

static int run(struct invocation *inv)
{
    struct probe confirming = drive_probe;
    confirming.check = check;
    confirming.measure = measure;
    return cli_run_probe(inv, &confirming, PATHS_REQUIRED);
}

const struct command cmd_drive = {
    .name = "drive",
    .usage = "PATH...",
    .summary = "measure each drive alone, as dd does: write, flush, read",
    .details =
        "A PATH is a directory on the drive, where hwceil uses files that have no name, or a\n"
        "block device, which is only read unless --destroy-data is given.\n"
        "\n"
        "  hwceil drive '/mnt/drive{1...12}'\n"
        "  hwceil drive /mnt/drive1 --block-size 4KiB --pattern random --depth 128 --count 0\n"
        "  hwceil drive /mnt/drive1 --steady --duration 1m",
    .groups = groups,
    .run = run,
};
