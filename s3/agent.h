/* The agent half of the probe, which carries out the steps of messages.h. */
#pragma once

#include "measure/probe.h"

int s3_agent_step(struct agent *agent, void **state, const void *request, void *reply,
                  struct error *err);
void s3_agent_finish(void *state);
