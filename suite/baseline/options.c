#include "suite/baseline/baseline.h"

#include "suite/baseline/settings.h"

const struct opt_row baseline_state_options[] = {
    {.name = "state-dir",
     .type = OPT_TEXT,
     .value = "DIR",
     .flags = OPT_LOCAL,
     .help = "where the runs are kept (default the timer's, or " BASELINE_STATE_DIR ")"},
    {.name = "min-effect",
     .type = OPT_PERCENT,
     .fallback = "10",
     .min = 1,
     .max = 90,
     .help = "a smaller drop is never a regression"},
    {0},
};

const struct opt_row baseline_store_options[] = {
    {.name = "metrics-file",
     .type = OPT_TEXT,
     .value = "FILE",
     .flags = OPT_LOCAL,
     .help = "for node_exporter's textfile collector (default hwceil.prom in --state-dir)"},
    {0},
};

const struct opt_row baseline_run_options[] = {
    {.name = "paths",
     .type = OPT_TEXT,
     .value = "LIST",
     .flags = OPT_LOCAL,
     .help = "the PATH arguments, between spaces, for a settings file"},
    {.name = "write-budget",
     .type = OPT_SIZE,
     .fallback = "2GiB",
     .min = 16 << 20,
     .help = "the most that a run writes to each drive; a quarter unless it looks slow"},
    {.name = "net-budget",
     .type = OPT_SIZE,
     .min = 4 << 20,
     .help = "also test the network, one pair at a time: the most that each host sends in a run"},
    {.name = "max-busy",
     .type = OPT_PERCENT,
     .fallback = "10",
     .max = 100,
     .help = "put a run off when other work uses more of a drive than this"},
    {.name = "max-skipped",
     .type = OPT_COUNT,
     .fallback = "5",
     .min = 1,
     .help = "fail once this many runs in a row were not valid"},
    {.name = "keep",
     .type = OPT_COUNT,
     .fallback = "3660",
     .min = 1,
     .flags = OPT_LOCAL,
     .help = "the most runs to keep, besides the reference"},
    {.name = "keep-size",
     .type = OPT_SIZE,
     .fallback = "1GiB",
     .min = 1,
     .flags = OPT_LOCAL,
     .help = "the most space for them"},
    {0},
};

double baseline_min_effect(const struct options *options)
{
    return options->baseline.min_effect / 100;
}
