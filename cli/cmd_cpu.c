#include "cli/command.h"
#include "cluster/cluster.h"
#include "cpu/cpu.h"
#include "report/report.h"

static const struct opt_group groups[] = {
    {"Run", cpu_options},
    {"Hosts", cluster_options},
    {"Verdict", report_verdict_options},
    {"Output", cli_output_options},
    {0},
};

static int run(struct invocation *inv)
{
    return cli_run_probe(inv, &cpu_probe, PATHS_NONE);
}

const struct command cmd_cpu = {
    .name = "cpu",
    .usage = "[--hosts LIST]",
    .summary = "hashing, erasure coding and memory bandwidth, on all CPUs at once",
    .details =
        "Times MD5, Reed-Solomon, AES-GCM, loopback TCP and the memory of each NUMA node on every\n"
        "CPU that hwceil may use, and one MD5 stream, which limits one upload. A node that lags\n"
        "the others with the same CPUs is measured again, and then named. Nothing is written.\n"
        "\n"
        "  hwceil cpu\n"
        "  hwceil cpu --hosts 'node{1...8}' --duration 1m",
    .groups = groups,
    .run = run,
};
