/* `plan`: the report for hardware that is known only by its figures. */
#include "cli/command.h"
#include "cli/minio_config.h"
#include "report/report.h"

static int run(struct invocation *inv)
{
    const struct report_options *given = &inv->options->report;
    if (inv->words.count)
        return error_set(&inv->err, EINVAL,
                         "plan takes only options, not '%s'; for measured results, use report",
                         inv->words.items[0]);
    bool configured = inv->options->files.minio_config != NULL;
    if (configured) {
        AUTO_TARGETS struct targets targets = {0};
        if (cli_minio_targets(inv, &targets) < 0)
            return -EINVAL;
        inv->result->topology = targets.topology;
        inv->result->topology.planned = true;
    }
    const char *lacking = NULL;
    bool rate_required = given->require_put > 0 || given->require_get > 0;
    if (!configured && !given->nodes && !rate_required && given->require_usable <= 0)
        lacking = "--nodes N, or a --require-usable, --require-put or --require-get to find it by";
    else if (!configured && !given->drives)
        lacking = "--drives N, the drives in each node";
    else if (given->drive_read <= 0 && given->drive_write <= 0)
        lacking = "--drive-read RATE and --drive-write RATE";
    else if (!configured && !given->nodes && rate_required && given->nic <= 0)
        lacking = "--nic RATE to find the nodes for a required rate";
    else if (given->require_usable > 0 && given->drive_capacity <= 0)
        lacking = "--drive-capacity SIZE for --require-usable";
    else if (inv->options->s3.obj_size.count && given->drive_iops <= 0)
        lacking = "--drive-iops N for --obj.size, since objects cost operations as well as bytes";
    if (lacking)
        return error_set(&inv->err, EINVAL, "plan needs %s; hwceil plan --help has an example",
                         lacking);
    return 0;
}

static const struct opt_group groups[] = {
    {"Figures", report_plan_options},
    {"Drives", report_size_options},
    {"Cluster", cli_minio_options},
    {"Cluster", report_layout_options},
    {"Store", report_store_options},
    {"Workload", report_object_size_options},
    {"Workload", report_workload_options},
    {"Verdict", report_capacity_options},
    {"Verdict", report_verdict_options},
    {"Output", cli_output_options},
    {0},
};

const struct command cmd_plan = {
    .name = "plan",
    .usage = "[--nodes N] --drives N --drive-read RATE --drive-write RATE --nic RATE",
    .summary = "work out the ceiling from figures, before there is hardware",
    .details =
        "Gives the PUT and GET throughput that such a cluster allows, and the part that sets the\n"
        "limit. Nothing is measured. --nic is taken as given; TCP and Ethernet headers cost about\n"
        "6% of a link at MTU 1500. Without --nodes, it finds the fewest that meet the "
        "requirements.\n"
        "\n"
        "  hwceil plan --nodes 32 --drives 8 --drive-read 2.3GB/s --drive-write 1.1GB/s \\\n"
        "      --nic 100Gbit --parity 4\n"
        "  hwceil plan --drives 12 --drive-read 250MB/s --drive-write 250MB/s --drive-iops 200 \\\n"
        "      --drive-capacity 20TB --nic 2x25Gbit --obj.size 4MiB --down 1node \\\n"
        "      --require-usable 1PB --require-get 20GB/s\n",
    .groups = groups,
    .run = run,
};
