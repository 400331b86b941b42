/*
 * Measuring suspects again before anything is blamed. Each round runs in a side job, so the first
 * figures stay as they are until `take` has looked at the fresh ones.
 *
 *   static bool choose(struct confirmation *round)
 *   {
 *       strlist_add(&round->targets.hosts[host].paths, path);    for each suspect that fits
 *       round->side.options->drive.threads = streams;            only this round sees it
 *       return whether there is any;
 *   }
 *   static bool take(struct confirmation *round) { ... round->side.result->jbod ... }
 *
 *   confirm_suspects(job, &(struct confirmation){.purpose = "alone", .rounds_left = 4,
 *                    .probe = "jbod", .context = self, .choose = choose, .take = take});
 */
#pragma once

#include "measure/probe.h"

struct confirmation {
    const char *purpose; /* shown beside each step's label, or NULL */
    size_t rounds_left;  /* with the present one; `choose` may change it */
    void *context;

    /* Picks this round's suspects. False if none is left, which ends the loop. */
    bool (*choose)(struct confirmation *round);
    /* The probe that measures `side`; or, for a round that is not one whole probe, a function. */
    const char *probe;
    void (*measure)(struct confirmation *round);
    /* Gets the fresh figures, unless the round was interrupted. False gives up. */
    bool (*take)(struct confirmation *round);

    /* Made anew for each round. */
    struct job side;        /* its targets are the next field */
    struct targets targets; /* the job's hosts, with no paths until `choose` adds some */
};

/* False if it was interrupted or `take` gave up. */
bool confirm_suspects(struct job *job, struct confirmation *round);

/* A job like `job`, with an empty result and its own copy of the options. */
struct job side_job_begin(const struct job *job);

/* Keeps a side job's failures. Its warnings would only repeat the main measurement's. */
void side_job_end(struct job *job, const struct job *side);
