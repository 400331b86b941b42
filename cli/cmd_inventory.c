#include "cli/command.h"
#include "cluster/cluster.h"
#include "host/inventory.h"
#include "host/sysfs.h"

static const struct opt_group groups[] = {
    {"Inventory", inventory_options},
    {"Hosts", cluster_options},
    {"Output", cli_output_options},
    {0},
};

/* A copy goes by its own machine's name, so that copies of several can be merged and compared. */
static void name_after_copy(json_t *doc, const char *root)
{
    AUTO_FREE char *name = sysfs_text(root, "/proc/sys/kernel", "hostname");
    if (!name)
        name = sysfs_text(root, "/etc", "hostname");
    if (!name)
        return;
    doc_set_str(json_array_get(doc_get(doc, "inventory"), 0), "host", name);
    DOC_EACH(pool, doc_get(doc_get(doc, "topology"), "pools"))
        json_array_set_new(doc_get(pool, "hosts"), 0, doc_string(name));
}

static int run(struct invocation *inv)
{
    int rc = cli_run_probe(inv, &inventory_probe, PATHS_OPTIONAL);
    const char *root = doc_str(inv->options, "sysroot", NULL);
    if (rc == 0 && !sysfs_is_live(root) && !doc_get(inv->options, "hosts") &&
        json_array_size(doc_get(inv->doc, "inventory")) == 1)
        name_after_copy(inv->doc, root);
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
