/* The agent's half: every kind of work in turn, on the CPUs that this process may use. */
#pragma once

#include "measure/probe.h"

/* Takes --duration in all. A kind of work that cannot be done here gets an `error`. */
struct cpu_node *cpu_agent_measure(struct agent *agent);
