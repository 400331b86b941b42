#include "suite/baseline/baseline.h"

#include "suite/baseline/settings.h"

const struct opt_row baseline_state_options[] = {
    {"state-dir", OPT_TEXT,
     "where the runs are kept (default the timer's, or " BASELINE_STATE_DIR ")", .value = "DIR",
     .flags = OPT_LOCAL},
    {"min-effect", OPT_PERCENT, "a smaller drop is never a regression", .fallback = "10", .min = 1,
     .max = 90},
    {0},
};

const struct opt_row baseline_store_options[] = {
    {"metrics-file", OPT_TEXT,
     "for node_exporter's textfile collector (default hwceil.prom in --state-dir)", .value = "FILE",
     .flags = OPT_LOCAL},
    {0},
};

const struct opt_row baseline_run_options[] = {
    {"paths", OPT_TEXT, "the PATH arguments, between spaces, for a settings file", .value = "LIST",
     .flags = OPT_LOCAL},
    {"reference", OPT_TEXT,
     "hold this run and later ones to a qualification's figures, under the same load",
     .value = "FILE", .flags = OPT_LOCAL},
    {"write-budget", OPT_SIZE,
     "the most that a run writes to each drive; a quarter unless it looks slow", .fallback = "2GiB",
     .min = 16 << 20},
    {"net-budget", OPT_SIZE,
     "also test the network, one pair at a time: the most that each host sends in a run",
     .min = 4 << 20},
    {"max-busy", OPT_PERCENT, "put a run off when other work uses more of a drive than this",
     .fallback = "10", .max = 100},
    {"max-skipped", OPT_COUNT, "fail once this many runs in a row were not valid", .fallback = "5",
     .min = 1},
    {"keep", OPT_COUNT, "the most runs to keep, besides the reference", .fallback = "3660",
     .min = 1, .flags = OPT_LOCAL},
    {"keep-size", OPT_SIZE, "the most space for them", .fallback = "1GiB", .min = 1,
     .flags = OPT_LOCAL},
    {0},
};

double baseline_min_effect(const struct options *options)
{
    return options->baseline.min_effect / 100;
}
