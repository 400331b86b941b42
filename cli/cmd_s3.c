#include <string.h>

#include "cli/command.h"
#include "cluster/cluster.h"
#include "core/expand.h"
#include "core/limits.h"
#include "s3/s3.h"

/* warp's clients are reached by ssh here, so the port of its own agent means nothing. */
static int adopt_warp_clients(struct invocation *inv)
{
    const char *given = doc_str(inv->options_json, "warp_client", NULL);
    if (!given)
        return 0;
    if (doc_get(inv->options_json, "hosts"))
        return error_set(&inv->err, EINVAL, "give either --hosts or --warp-client, not both");
    AUTO_FREE char *list =
        text_starts(given, "file:") ? xasprintf("@%s", given + 5) : xstrdup(given);
    AUTO_STRLIST struct strlist clients = {0};
    if (expand_list(list, LIMIT_HOSTS, &clients, &inv->err) < 0)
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
    doc_set_str(inv->options_json, "hosts", hosts.data);
    return 0;
}

static int run(struct invocation *inv)
{
    AUTO_STRLIST struct strlist notices = {0};
    if (s3_complete_options(inv->options_json, &inv->words, &notices, &inv->err) < 0 ||
        adopt_warp_clients(inv) < 0)
        return -EINVAL;
    for (size_t i = 0; i < notices.count; i++)
        cli_notice("%s", notices.items[i]);
    doc_set(inv->doc, "options",
            opt_without(inv->command->groups, inv->options_json, OPT_SECRET | OPT_LOCAL));
    strlist_free(&inv->words);
    return cli_run_probe(inv, &s3_probe, PATHS_NONE);
}

static const struct opt_group groups[] = {
    {"Server", s3_connection_options},
    {"Load", s3_load_options},
    {"Load", probe_options},
    {"Objects", s3_object_options},
    {"Load generators", cluster_options},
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
        "  hwceil s3 mixed myalias --obj.size 1MiB --concurrent 64 --duration 1m",
    .groups = groups,
    .run = run,
    .legacy = true, /* LEGACY */
};
