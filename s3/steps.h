/* On the controller: which hosts get each order, and how long they may take. */
#pragma once

#include "measure/probe.h"
#include "s3/messages.h"

/* As a step's `seconds`: shows its progress, with no estimate. */
#define S3_UNKNOWN_TIME 0.001

/* A step, ready to run, with `order` for the hosts that it concerns. */
struct step s3_step(const struct job *job, struct s3_order order, const char *label,
                    double seconds);

/* Runs an S3_CLOSE order. If the host gives no reply, the one returned has a `failure`. */
struct s3_reply s3_close_run(struct job *job, struct s3_order order);
