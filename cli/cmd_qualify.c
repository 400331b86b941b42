#include "cli/command.h"
#include "cli/minio_config.h"
#include "cluster/cluster.h"
#include "drive/drive.h"
#include "host/inventory/inventory.h"
#include "jbod/jbod.h"
#include "netperf/netperf.h"
#include "report/report.h"
#include "suite/qualify.h"

static const struct opt_group groups[] = {
    {"Run", qualify_options},
    {"Run", probe_options},
    {"Cluster", cli_minio_options},
    {"Cluster", report_layout_options},
    {"Store", report_store_options},
    {"Workload", report_object_size_options},
    {"Workload", report_workload_options},
    {"Verdict", report_capacity_options},
    {"Verdict", report_verdict_options},
    {"Drives", drive_io_options},
    {"Drives", drive_options},
    {"Drives", jbod_options},
    {"Raw devices", drive_destroy_options},
    {"Network", net_options},
    {"Network", net_client_options},
    {"Inventory", inventory_options},
    {"Hosts", cluster_options},
    {"Output", cli_output_options},
    {0},
};

static int run(struct invocation *inv)
{
    if (!inv->options->files.minio_config)
        return cli_run_probe(inv, &qualify_probe, PATHS_REQUIRED);
    if (inv->words.count || inv->options->cluster.hosts)
        return error_set(&inv->err, EINVAL,
                         "--minio-config names the hosts and paths, so give no PATH or --hosts");
    AUTO_TARGETS struct targets targets = {0};
    int rc = cli_minio_targets(inv, &targets);
    return rc < 0 ? rc : cli_run_targets(inv, &qualify_probe, &targets);
}

const struct command cmd_qualify = {
    .name = "qualify",
    .usage = "PATH...",
    .summary = "measure drives and network, and give the PUT and GET they allow",
    .details =
        "Runs each probe in turn, measures suspects again, and says what PUT\n"
        "and GET throughput the hardware allows, which part sets that limit, and what to fix.\n"
        "A PATH is a directory on a drive, or a whole MINIO_VOLUMES value, which names the hosts\n"
        "too. Nothing that it writes is left there, and no device is written to unless\n"
        "--destroy-data is given.\n"
        "\n"
        "  hwceil qualify '/mnt/drive{1...12}' --nodes 8 --nic 100Gbit\n"
        "  hwceil qualify 'http://node{1...8}:9000/mnt/drive{1...12}' -o report.html\n"
        "  hwceil qualify --profile acceptance --require-put 50GB/s --hosts @hosts '/mnt/d{1...8}'",
    .groups = groups,
    .run = run,
};
