/* `cpu`: hashing, erasure coding, encryption, TCP and memory, on all of a node's CPUs at once. */
#pragma once

#include "measure/probe.h"

/* It measures every host, and once more those that lag their peers. */
extern const struct probe cpu_probe;

/* In place of probe_options, where it runs by itself. */
extern const struct opt_row cpu_options[];
