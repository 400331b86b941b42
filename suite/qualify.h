/* `qualify`: inventory, drive, jbod and net in turn, with suspects measured again. */
#pragma once

#include "measure/probe.h"

/* It has a controller half only, which runs the other probes. */
extern const struct probe qualify_probe;

/* --profile. */
extern const struct opt_row qualify_options[];

/* As the job's context, this narrows the run to some of its probes and paths. */
struct qualify_scope {
    /* What the stage that fills `section` is to measure, given what the job has so far; NULL leaves
     * it out. */
    const struct targets *(*targets_for)(struct qualify_scope *scope, const struct job *job,
                                         const char *section);
    /* In place of jbod_confirm. */
    void (*confirm_drives)(struct qualify_scope *scope, struct job *job);
    /* Before the network test, which it may show to be needless. */
    void (*recheck_nics)(struct qualify_scope *scope, struct job *job);
    const struct net_section *known_net; /* these two are for the stages' jobs */
    bool spared[NETWORK_COUNT];
};
