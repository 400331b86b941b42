/* The controller half that drive and jbod share: one round is some drives, opened to closed. */
#pragma once

#include "drive/messages.h"
#include "drive/settings.h"

/* For a probe's `check`. Plans its items, and sets `*time` to what one round would take. */
int round_check(struct job *job, const struct drive_style *style, struct time_range *time,
                struct error *err);

/* Adds the findings about where the paths are. Returns, by host, for how many drives at once it has
 * the memory. */
size_t *round_locate(struct job *job, const struct drive_style *style);

/*
 * Opens all the job's paths; writes, reads, sweeps if that was asked for, and closes. `turn`
 * follows the steps' labels. Returns, by host, the latest that its agent reported, or NULL.
 */
struct jbod_node **round_measure(struct job *job, const struct drive_style *style,
                                 const char *turn);

/* One step by itself, for a caller that holds the drives open. Gives the nodes that answered. */
struct jbod_node_list round_step(struct job *job, const struct drive_style *style,
                                 struct drive_request asked, const char *label, double seconds);
