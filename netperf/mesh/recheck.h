/* A short look at NICs that an earlier run found slow, to see whether the mesh is worth running. */
#pragma once

#include "measure/probe.h"

/*
 * True if each NIC that lags its peers in the job's `known_net` still does so.
 * Their new figures are then in the job's net.nodes. Otherwise the whole test is due.
 */
bool net_recheck(struct job *job);
