/* The agent half of drive and jbod: the `step` and `finish` of their probes. */
#pragma once

#include "drive/messages.h"
#include "drive/settings.h"

int drive_agent_step(const struct drive_style *style, struct agent *agent, void **state,
                     const struct drive_request *request, struct drive_reply *reply,
                     struct error *err);
void drive_agent_finish(void *state);
