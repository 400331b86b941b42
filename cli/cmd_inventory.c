#include "cli/command.h"
#include "cluster/cluster.h"
#include "host/inventory.h"

static const struct opt_group groups[] = {
    {"Inventory", inventory_options},
    {"Hosts", cluster_options},
    {"Output", cli_output_options},
    {0},
};

static int run(struct invocation *inv)
{
    return cli_run_probe(inv, &inventory_probe, PATHS_OPTIONAL);
}

const struct command cmd_inventory = {
    .name = "inventory",
    .usage = "[PATH...]",
    .summary = "what the hardware is, and configuration checks; no load",
    .details =
        "Follows each PATH to its disk, controller, links and NUMA node, and checks them and\n"
        "the network interfaces against what they can do and against their peers. With no\n"
        "PATH it lists every disk. It writes nothing, and needs root only for NVMe health\n"
        "and the chassis serial number.\n"
        "\n"
        "  hwceil inventory '/mnt/drive{1...24}'\n"
        "  hwceil inventory --hosts 'node{1...8}' --sudo\n"
        "  hwceil inventory --sysroot ./sosreport-node3",
    .groups = groups,
    .run = run,
};
