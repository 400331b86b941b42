/* The agent half of the watch probe. */
#pragma once

#include "measure/probe.h"

#define RECORDS "s3/watch/messages.def"
#include "result/record_declare.h"

int watch_agent_step(struct agent *agent, void **state, const void *request, void *reply,
                     struct error *err);
void watch_agent_finish(void *state);
