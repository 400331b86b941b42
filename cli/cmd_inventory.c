#include "cli/command.h"
#include "cluster/cluster.h"
#include "host/inventory/inventory.h"
#include "host/sysfs.h"

static const struct opt_group groups[] = {
    {"Inventory", inventory_options},
    {"Hosts", cluster_options},
    {"Output", cli_output_options},
    {0},
};

/* A copy goes by its own machine's name, so that copies of several can be merged and compared. */
static void name_after_copy(struct result *result, const char *root)
{
    AUTO_FREE char *name = sysfs_text(root, "/proc/sys/kernel", "hostname");
    if (!name)
        name = sysfs_text(root, "/etc", "hostname");
    if (!name)
        return;
    result->inventory.items[0]->host = arena_text(name);
    EACH(pool, result->topology.pools)
        pool->hosts.items[0] = arena_text(name);
}

static int run(struct invocation *inv)
{
    int rc = cli_run_probe(inv, &inventory_probe, PATHS_OPTIONAL);
    const char *root = inv->options->inventory.sysroot;
    if (rc == 0 && !sysfs_is_live(root) && !inv->options->cluster.hosts &&
        inv->result->inventory.count == 1)
        name_after_copy(inv->result, root);
    return rc;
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
