#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/minio_config.h"
#include "cluster/cluster.h"
#include "report/load.h"
#include "report/report.h"
#include "result/merge.h"
#include "suite/trial/trial.h"

static int read_targets(struct invocation *inv, struct targets *targets)
{
    if (inv->options->files.minio_config && (inv->words.count || inv->options->cluster.hosts))
        return error_set(&inv->err, EINVAL,
                         "--minio-config names the hosts and paths, so give no PATH or --hosts");
    if (inv->options->files.minio_config)
        return cli_minio_targets(inv, targets);
    if (!inv->words.count)
        return error_set(&inv->err, EINVAL,
                         "trial needs a PATH on each drive, such as "
                         "'http://node{1...4}:9000/mnt/drive{1...8}'");
    return targets_parse(inv->options->cluster.hosts, &inv->words, targets, &inv->err);
}

/* The 9000 of http://node{1...4}:9000/mnt, or 0. */
static unsigned port_in(const char *volumes)
{
    const char *scheme = strstr(volumes, "://");
    if (!scheme)
        return 0;
    AUTO_FREE char *authority = xstrndup(scheme + 3, strcspn(scheme + 3, "/"));
    char *colon = strrchr(authority, ':'), *end = NULL;
    unsigned long port = colon ? strtoul(colon + 1, &end, 10) : 0;
    return port && !*end && port <= UINT16_MAX ? (unsigned)port : 0;
}

/* The generators get agents of their own, and no copy of the server. */
static int run_with_generators(struct invocation *inv, struct targets *servers)
{
    AUTO_TARGETS struct targets targets = {0};
    if (targets_parse(inv->options->trial.generators, &(struct strlist){0}, &targets, &inv->err)) {
        error_prefix(&inv->err, "--generators");
        return -EINVAL;
    }
    struct cluster_options launching = inv->options->cluster;
    launching.deploy_also = NULL;
    launching.sudo = false;
    struct cluster_setup setup = cli_cluster_setup(inv, &targets);
    setup.options = &launching;
    struct job generators = {.targets = &targets, .probes = cli_probes};
    int rc = cluster_open(&setup, &generators.fleet, &inv->err);
    if (rc < 0)
        return rc;
    struct trial_setup *trial = inv->context;
    trial->generators = &generators;
    rc = cli_run_targets(inv, &trial_probe, servers);
    trial->generators = NULL;
    cluster_close(generators.fleet);
    return rc;
}

/* What `hwceil report HARDWARE TRIAL` would give. The trial's figures outlive any trouble here. */
static void merge_with(struct invocation *inv, struct result *hardware)
{
    struct result_list results = {0};
    struct result *merged = NULL;
    PUSH(results, hardware);
    PUSH(results, inv->result);
    if (result_merge(results, report_analyse, NULL, &merged, &inv->err) < 0 ||
        report_analyse(merged, NULL, &inv->err) < 0) {
        cli_notice("--hardware is left out: %s", inv->err.text);
        return;
    }
    merged->command = inv->result->command;
    inv->result = merged;
    inv->analysed = true;
}

static int run(struct invocation *inv)
{
    struct options *options = inv->options;
    AUTO_TARGETS struct targets servers = {0};
    struct result *hardware = NULL;
    if (read_targets(inv, &servers) < 0 ||
        trial_find_server(options, servers.remote, &inv->err) < 0)
        return -EINVAL;
    if (options->trial.hardware &&
        load_file(options->trial.hardware, &options->import, &hardware, &inv->err) < 0)
        return -EINVAL;
    struct trial_setup *setup = inv->context = ARENA_NEW(struct trial_setup);
    setup->named_port = port_in(inv->words.items[0]);
    int rc = options->trial.generators ? run_with_generators(inv, &servers)
                                       : cli_run_targets(inv, &trial_probe, &servers);
    if (rc == 0 && hardware && !options->run.dry_run)
        merge_with(inv, hardware);
    return rc;
}

static const struct opt_group groups[] = {
    {"Server", trial_server_options}, //
    {"Server", cli_minio_options},    //
    {"Load", trial_load_options},     //
    {"Hosts", cluster_options},       //
    {"Output", cli_output_options},   //
    {0},
};

const struct command cmd_trial = {
    .name = "trial",
    .usage = "PATH...",
    .summary = "start your MinIO on bare drives, load it at each parity, and remove it",
    .details =
        "For each parity and object size, starts your own server binary on a scratch folder of\n"
        "each drive, measures PUT and GET, says what was full, and removes everything. Nothing is\n"
        "downloaded, and no server or file outlasts the run, even if it is killed. A PATH is a\n"
        "directory on a drive that no store uses, or a whole MINIO_VOLUMES value.\n"
        "\n"
        "  hwceil trial 'http://node{1...4}:9000/mnt/drive{1...8}' --parity 2,3,4 -o trial.json\n"
        "  hwceil report hardware.json trial.json\n"
        "  hwceil trial --minio-config /etc/default/minio --deploy --server ./minio",
    .groups = groups,
    .run = run,
};
