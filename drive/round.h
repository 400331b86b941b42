/* The controller half that drive and jbod share: one round is some drives, opened to closed. */
#pragma once

#include "drive/messages.h"
#include "drive/settings.h"

#define ROUND_ALL_PATHS SIZE_MAX

/* A probe's `check`. */
int round_check(struct job *job, const struct drive_style *style, struct error *err);

/* Adds the findings about where the paths are. */
void round_locate(struct job *job, const struct drive_style *style);

/*
 * Opens each host's path at `path_index`, or all of them; writes, reads, sweeps if that was asked
 * for, and closes. Returns, by host, the latest that its agent reported, or NULL.
 */
struct jbod_node **round_measure(struct job *job, const struct drive_style *style,
                                 size_t path_index);
