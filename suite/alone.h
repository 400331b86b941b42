/* LEGACY: measure/confirm.h has these for typed jobs. */
#pragma once

#include "measure/probe.h"

/* A job that is `job` with a new, empty document. End it with alone_end_aside. */
struct job alone_begin_aside(const struct job *job);

/* Keeps the failures of a side measurement, since its warnings only repeat the main one's. */
void alone_end_aside(struct job *job, struct job *aside);
