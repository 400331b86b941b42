/* What each slot does next, and where. A slot is one operation in flight, and has one lane. */
#pragma once

#include <stdatomic.h>

#include "s3/client/dataset.h"

#include "s3/messages.h"

struct s3_schedule {
    struct s3_dataset *dataset;
    enum s3_task task;
    enum s3_op op; /* unless the workload is mixed */
    size_t slots;
    const size_t *endpoints; /* the ones that this generator uses */
    size_t endpoint_count;
    bool bounded; /* a timed PUT ends at --objects, and a timed GET reads each object once */

    uint64_t *before; /* for each lane and one more: how many objects the earlier lanes hold */
    _Atomic uint64_t next_object;
    _Atomic uint64_t next_endpoint[S3_OPS];
};

/* A slot's own state. */
struct s3_turn {
    size_t slot;
    uint64_t random;
    double credit[S3_OPS];
};

struct s3_choice {
    enum s3_op op;
    size_t endpoint;
    struct s3_object object;
};

/* Completes a schedule whose first seven fields are set. */
void s3_schedule_open(struct s3_schedule *schedule, size_t generator);

struct s3_turn s3_schedule_turn(const struct s3_schedule *schedule, size_t slot);

/* False when the slot has nothing more to do. Threads may call it at once for different slots. */
bool s3_schedule_next(struct s3_schedule *schedule, struct s3_turn *turn, struct s3_choice *choice);
