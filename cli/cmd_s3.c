#include <string.h>

#include "cli/command.h"
#include "cli/minio_config.h"
#include "cluster/cluster.h"
#include "core/expand.h"
#include "core/limits.h"
#include "report/report.h"
#include "s3/client/credentials.h"
#include "s3/s3.h"

/* warp's clients are reached by ssh here, so the port of its own agent means nothing. */
static int adopt_warp_clients(struct invocation *inv)
{
    const char *given = inv->options->s3.warp_client;
    if (!given)
        return 0;
    if (inv->options->cluster.hosts)
        return error_set(&inv->err, EINVAL, "give either --hosts or --warp-client, not both");
    AUTO_STRLIST struct strlist clients = {0};
    if (expand_list(s3_warp_list(given), LIMIT_HOSTS, &clients, &inv->err) < 0)
        return -EINVAL;
    AUTO_TEXT struct text hosts = {0};
    for (size_t i = 0; i < clients.count; i++) {
        char *name = clients.items[i];
        if (*name == '[')
            name[strcspn(name, "]")] = '\0';
        else if (strchr(name, ':') == strrchr(name, ':'))
            name[strcspn(name, ":")] = '\0';
        text_printf(&hosts, "%s%s", i ? "," : "", name + (*name == '['));
    }
    if (!hosts.length)
        return error_set(&inv->err, EINVAL, "--warp-client names no host");
    inv->options->cluster.hosts = arena_text(hosts.data);
    return 0;
}

/* The servers get agents of their own, since they need not be the generators. */
static int run_watched(struct invocation *inv)
{
    AUTO_TARGETS struct targets servers = {0};
    AUTO_STRLIST struct strlist volumes = {0};
    strlist_add(&volumes, inv->options->s3.watch);
    if (targets_parse(NULL, &volumes, &servers, &inv->err) < 0) {
        error_prefix(&inv->err, "--watch");
        return -EINVAL;
    }
    /* --sudo is for whichever of the two are on other hosts. */
    struct cluster_options launching = inv->options->cluster;
    launching.sudo &= servers.remote;
    inv->options->cluster.sudo &= !servers.remote || inv->options->cluster.hosts;
    struct cluster_setup setup = cli_cluster_setup(inv, &servers);
    setup.options = &launching;
    struct finding_list unreachable = {0};
    setup.unreachable = &unreachable;
    /* They need no keys, and the loss of one must not make the load's result incomplete. */
    struct job watched = {.options = ARENA_NEW(struct options),
                          .targets = &servers,
                          .result = ARENA_NEW(struct result),
                          .probes = cli_probes};
    int rc = cluster_open(&setup, &watched.fleet, &inv->err);
    if (rc < 0)
        return rc;
    EACH(finding, unreachable)
        cli_notice("%s: no agent would start, so it is not watched: %s", finding->host,
                   finding->message);
    inv->watched = &watched;
    rc = cli_run_probe(inv, &s3_probe, PATHS_NONE);
    inv->watched = NULL;
    cluster_close(watched.fleet);
    return rc;
}

static int run(struct invocation *inv)
{
    struct texts notices = {0};
    if (inv->options->files.minio_config && cli_minio_servers(inv) < 0)
        return -EINVAL;
    if (s3_complete_options(inv->options, &inv->words, &notices, &inv->err) < 0 ||
        adopt_warp_clients(inv) < 0)
        return -EINVAL;
    EACH(notice, notices)
        cli_notice("%s", notice);
    if (inv->options->s3.analyze_out)
        cli_notice("--analyze.* has no effect; --json holds the percentiles, series and endpoints");
    cli_echo_options(inv);
    strlist_free(&inv->words);
    bool watching = inv->options->s3.watch && !text_equal(inv->options->s3.workload, "cleanup");
    return watching ? run_watched(inv) : cli_run_probe(inv, &s3_probe, PATHS_NONE);
}

static const struct opt_row watch_options[] = {
    {"watch", OPT_TEXT,
     "sample these servers and drives, given as in MINIO_VOLUMES, and say what was full",
     .value = "VOLUMES", .flags = OPT_LOCAL},
    {0},
};

static const struct opt_group groups[] = {
    {"Server", s3_connection_options},
    {"Server", cli_minio_options},
    {"Load", s3_load_options},
    {"Load", probe_options},
    {"Objects", s3_object_options},
    {"Load generators", cluster_options},
    {"Watching the servers", watch_options},
    {"Watching the servers", report_watch_options},
    {"Output", cli_output_options},
    {"warp", s3_warp_options},
    {0},
};

const struct command cmd_s3 = {
    .name = "s3",
    .usage = "WORKLOAD [ALIAS[/BUCKET]] [OPTION...]",
    .summary = "measure a live S3 service",
    .details =
        "WORKLOAD is put, get, delete, list, stat, retention or mixed; speedtest, which raises "
        "the\n"
        "concurrency until PUT and GET have peaked; or cleanup, which removes what a killed run\n"
        "left. A run works under a prefix of its own and removes its objects at the end. warp's\n"
        "flags and WARP_* variables are understood, with --warp-client as --hosts.\n"
        "\n"
        "  export AWS_ACCESS_KEY_ID=... AWS_SECRET_ACCESS_KEY=...\n"
        "  hwceil s3 speedtest --endpoint 'node{1...4}:9000' --hosts 'node{1...4}' -o s3.json\n"
        "  hwceil report hardware.json s3.json\n"
        "  hwceil s3 put myalias --watch 'http://node{1...4}:9000/mnt/drive{1...8}'\n"
        "  hwceil s3 mixed myalias --obj.size 1MiB --concurrent 64 --duration 1m",
    .groups = groups,
    .run = run,
};
