/* What every command shares. A command fills in a result; main analyses it and prints it. */
#pragma once

#include "cluster/cluster.h"

struct invocation {
    const struct command *command;
    struct options *options;
    struct strlist words; /* the arguments that are not options */
    struct result *result;
    struct error err;
    void *context;       /* becomes the job's */
    struct job *watched; /* likewise */
    /* Set by a command that has called cli_analyse itself, or whose result must stay as it is. */
    bool analysed;
    bool spares_hosts; /* one that cannot be reached is a finding, and not a refusal */
    bool unsaved;      /* a result could not be written, which is exit status 3 */
};

struct command {
    const char *name;    /* one word, or two: "baseline run" */
    const char *usage;   /* what follows the name */
    const char *summary; /* one line, for the list of commands */
    const char *details; /* a paragraph and examples, for its --help */
    const struct opt_group *groups;
    /* A negative result refuses the command with `err`: exit status 2, and no file is written. */
    int (*run)(struct invocation *inv);
};

/* Every command and every probe. Both end with NULL. */
extern const struct command *const cli_commands[];
extern const struct probe *const cli_probes[];

/* --json and -o, which every command takes. */
extern const struct opt_row cli_output_options[];

enum cli_paths {
    PATHS_NONE,
    PATHS_OPTIONAL,
    PATHS_REQUIRED,
    PATHS_IN_USE, /* required, and a missing one is a fault: its parent never stands in */
};

/* Reads --hosts and inv->words, and runs the probe on those targets. */
int cli_run_probe(struct invocation *inv, const struct probe *probe, enum cli_paths paths);

/*
 * Starts the agents, checks, stops there for --dry-run, asks before destroying data, says how long
 * it will take, measures, and ends the agents.
 */
int cli_run_targets(struct invocation *inv, const struct probe *probe, struct targets *targets);

/* For a command that starts more agents of its own. */
struct cluster_setup cli_cluster_setup(const struct invocation *inv, const struct targets *targets);

/* Derives the ceiling, the findings and the verdict, once. */
int cli_analyse(struct invocation *inv);

/* Works out the exit status, and records it in the result. */
int cli_conclude(struct invocation *inv);

/* Records and returns `status`, or 128 + N after signal N. */
int cli_record_status(struct result *result, int status);

/* Records the options in the result again, after the command has changed them. */
void cli_echo_options(struct invocation *inv);

/* One line on standard error, clear of the progress line. */
void cli_notice(const char *format, ...) PRINTF_LIKE(1);
