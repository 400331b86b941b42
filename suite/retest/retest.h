/* `retest`: what a saved run leaves in doubt, how to measure it again, and what that changed. */
#pragma once

#include "core/map.h"
#include "suite/qualify.h"

/* What is to be measured again. */
struct retest {
    struct qualify_scope scope; /* first, so that the job's context is both */
    const struct result *before;
    struct finding_list doubts;
    struct map drives;  /* by host and path */
    struct map windows; /* hosts whose drives are in doubt as a whole */
    struct map hosts;   /* that any doubt is about */
    bool nics;          /* some were slow, which a short test may find again */
    bool network, cpu, everything;
    double soak_seconds;      /* of the saved soak, if it is to be repeated */
    struct map probes;        /* that the saved runs had */
    struct map still_failing; /* drives, by host and path, that the new window has failed again */
    struct targets chosen;    /* for the stage in hand */
};

/* `before` has been analysed. Warnings are retested too if `strict`. False if nothing is in doubt.
 */
bool retest_plan(struct retest *retest, const struct result *before, bool strict);
void retest_free(struct retest *retest);

/* The parts of its `scope`. */
const struct targets *retest_targets_for(struct qualify_scope *scope, const struct job *job,
                                         const char *section);
void retest_confirm_drives(struct qualify_scope *scope, struct job *job);
void retest_recheck_nics(struct qualify_scope *scope, struct job *job);

/* The run of `before` whose load must be repeated, or NULL if none was hwceil's own. */
const struct result *retest_model_run(const struct retest *retest);

/* That run's load, as a command line would give it. Nothing else of a saved run is acted on. */
int retest_load_arguments(const struct result *run, const struct opt_group *groups,
                          struct strlist *arguments, struct error *err);

int retest_targets(const struct result *before, const struct result *run, struct targets *targets,
                   struct error *err);

/* Keeps the inventories of the hosts in doubt, and of others only where they have news. */
void retest_sift_inventories(const struct retest *retest, struct result *fresh);

/* `after` is the analysed whole. */
struct retest_section retest_compare(const struct retest *retest, const struct result *after);
