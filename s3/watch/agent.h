/* The agent half of the watch probe. */
#pragma once

#include "measure/probe.h"

enum watch_step {
    WATCH_FIND,  /* the parts, which may hang on a dead drive */
    WATCH_START, /* answers at once, so that every host's window is the load's */
    WATCH_END,   /* answers with the figures */
};

#define RECORDS "s3/watch/messages.def"
#include "result/record_declare.h"

int watch_agent_step(struct agent *agent, void **state, const void *request, void *reply,
                     struct error *err);
void watch_agent_finish(void *state);
