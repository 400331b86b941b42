/*
 * Made-up drives in made-up time, put through what `qualify` does with real ones: the window, the
 * figures, the repeats, the samples alone and the judge. Only the I/O is left out.
 */
#pragma once

#include "result/result.h"

struct sim_drive {
    double rate;        /* bytes a second, in both directions */
    double beside_rate; /* while its neighbours work, if that differs */
    double noise;       /* the standard deviation of each quarter of a second, as a share */
    double drift, drift_seconds, drift_phase; /* a sine: its height as a share, and its period */
    double chance_pauses;                     /* in a second; each lasts 0.5 to 3 s */
    double pause_at, pause_seconds;           /* from the start of the run... */
    double pause_every;                       /* ...and again after this, or never */
    double cliff_after, cliff_rate;           /* in each write load */
    double tail_seconds;                      /* that one request in fifty takes, and not 10 ms */
    bool cpu_bound, contended;                /* what the agent finds */
};

struct simulation {
    size_t nodes, drives_per_node;
    struct sim_drive *drives; /* node by node; they are n1, n2... and /d1, /d2... */
    double controller_rate;   /* of each node, or 0 */
    double duration;          /* as --duration, or 0 */
    uint64_t seed;

    /* Found. */
    double seconds;
    size_t figures;   /* of single drives */
    size_t held;      /* intervals that hold the drive's rate, without noise, in that window */
    size_t held_mean; /* those that hold its `rate` */
};

/* With like drives of this rate, in the arena. */
struct simulation simulation_new(size_t nodes, size_t drives_per_node, double rate);

/* Gives the analysed result. */
struct result *simulation_run(struct simulation *sim);
