/* The far end of the conversation. */
#pragma once

#include "measure/probe.h"

/*
 * Carries out steps on standard input and output until the input closes or a signal comes, then
 * stops the load and cleans up. The caller ends the process with _exit and the status returned,
 * since a thread may be stuck on a dead drive.
 */
int agent_serve(const struct probe *const *probes);
