/*
 * The agent half of the probe. Its steps, in order:
 *
 *     survey   {run, generator}  reads only; answers {exists, region, local[], most_slots}
 *     make                       one host makes the bucket; answers {made}
 *     try      {made}            the first PUT, GET and DELETE
 *     load     {task, workload, slots, own_endpoints, warmup, seconds, slice, epoch_ns}
 *     drain    {seconds}
 *     stop                       answers what load.h says, and {held_bytes}
 *     purge                      removes this generator's objects; answers {objects}
 *     close    {count_only}      one host removes the rest of the run, or of all runs for cleanup
 */
#pragma once

#include "measure/probe.h"

int s3_agent_step(struct agent *agent, void **state, const json_t *request, json_t *reply,
                  struct error *err);
void s3_agent_finish(void *state);
