/* The agent half of objects, and what the controller half asks of it. */
#pragma once

#include "measure/probe.h"

enum objects_op {
    OBJECTS_CHECK = 1, /* gives items for the plan, and writes nothing */
    OBJECTS_OPEN,      /* makes the scratch folders */
    OBJECTS_LOAD,      /* PUT and then GET, at one size */
    OBJECTS_CLOSE,
};

#define RECORDS "drive/objects/messages.def"
#include "result/record_declare.h"

/* Two on each side of the inline limit give a line there. The third is for streaming rates. */
#define OBJECT_SIZES 5
extern const uint32_t object_sizes[OBJECT_SIZES];

#define OBJECTS_MOST_ROUNDS 2 /* of confirming */

/* About how long the step for this size takes. */
double objects_step_seconds(const struct options *options, size_t size);
double objects_stall_seconds(const struct options *options);

int objects_agent_step(struct agent *agent, void **state, const void *request, void *reply,
                       struct error *err);
