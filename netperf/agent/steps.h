/* The probe's agent half. */
#pragma once

#include "measure/probe.h"

int net_agent_step(struct agent *agent, void **state, const void *request, void *reply,
                   struct error *err);
void net_agent_finish(void *state);
