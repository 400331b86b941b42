/* The agent's half of a trial. */
#pragma once

#include "measure/probe.h"

/* In the order of a run. All but the first are repeated for each parity and size. */
enum trial_op {
    TRIAL_INSPECT = 1, /* reads only */
    TRIAL_OPEN,        /* makes the scratch folders */
    TRIAL_START,
    TRIAL_GREET,   /* one look at whether every server reaches this host's drives */
    TRIAL_UNCACHE, /* drops the objects from the page cache */
    TRIAL_STOP,
    TRIAL_REMOVE,
};

#define RECORDS "suite/trial/messages.def"
#include "result/record_declare.h"

int trial_agent_step(struct agent *agent, void **state, const void *request, void *reply,
                     struct error *err);
void trial_agent_finish(void *state);
