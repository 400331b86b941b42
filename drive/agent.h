/*
 * The agent half of drive and jbod. A request's `op` is one of:
 *
 *   check    `paths`: refuses what cannot or must not be tested, and gives `items` for the plan
 *   survey   `paths`: findings about where they are
 *   open     `paths`: makes the files
 *   load     `write`, and `depth` for a point of a sweep; `gaining` says if a deeper one is due
 *   close
 *
 * From `open` on, each reply has all that is known so far: `node`, whose `drives` are the records.
 */
#pragma once

#include "drive/settings.h"
#include "measure/probe.h"

int drive_agent_step(const struct drive_style *style, struct agent *agent, void **state,
                     const json_t *request, json_t *reply, struct error *err);
void drive_agent_finish(void *state);
