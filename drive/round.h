/* The controller half that drive and jbod share: one round is some drives, opened to closed. */
#pragma once

#include "drive/settings.h"
#include "measure/probe.h"

#define ROUND_ALL_PATHS SIZE_MAX

struct round {
    struct job *job;
    const struct drive_style *style;
    struct drive_settings settings;
    size_t path_index; /* which of each host's paths, or ROUND_ALL_PATHS */
    json_t **nodes;    /* for each host, the latest that its agent reported, or NULL */
    bool *active;      /* for each host, whether it takes part in the next step */
};

#define AUTO_ROUND __attribute__((cleanup(round_free)))

/* A probe's `check`. */
int round_check(struct job *job, const struct drive_style *style, struct error *err);

/* Adds the findings about where the paths are. */
void round_survey(struct job *job, const struct drive_style *style);

struct round round_new(struct job *job, const struct drive_style *style, size_t path_index);
void round_free(struct round *round);

/* Opens, writes, reads, sweeps if that was asked for, and closes. */
void round_measure(struct round *round);

size_t round_most_paths(const struct targets *targets);
