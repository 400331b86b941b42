#include "cli/command.h"
#include "cluster/cluster.h"
#include "netperf/netperf.h"
#include "report/report.h"

static int run(struct invocation *inv)
{
    return cli_run_probe(inv, &net_probe, PATHS_NONE);
}

static const struct opt_group groups[] = {
    {"Network", net_options},
    {"Network", net_client_options},
    {"Two hosts without ssh", net_pair_options},
    {"Run", probe_options},
    {"Hosts", cluster_options},
    {"Verdict", report_verdict_options},
    {"Output", cli_output_options},
    {0},
};

const struct command cmd_net = {
    .name = "net",
    .usage = "[--hosts LIST | --listen [ADDR:]PORT | --connect HOST:PORT] [OPTION...]",
    .summary = "TCP throughput: a whole cluster, a pair of hosts, or loopback",
    .details = "With --hosts it checks every pair's path and MTU, measures each host's sending\n"
               "and receiving by itself, and then loads all hosts in lock-step, which shows a\n"
               "thin uplink. With no other host it measures loopback, which shows only what the\n"
               "CPUs can drive.\n"
               "\n"
               "  hwceil net --hosts 'node{1...8}' --data-net 10.1.0.0/16\n"
               "  hwceil net --listen 7771\n"
               "  HWCEIL_TOKEN=... hwceil net --connect node1:7771 --reverse\n",
    .groups = groups,
    .run = run,
};
