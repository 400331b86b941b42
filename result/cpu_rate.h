/* What the figures of a `cpu` record amount to. The probe and the report must agree on this. */
#pragma once

#include "result/result.h"

/* The code that `reed_solomon` measures: MinIO's default for a full set. */
#define CPU_DATA_SHARDS 12
#define CPU_PARITY_SHARDS 4

/*
 * The rate of one of the node's figures with its usable CPUs to itself: the work done in each CPU
 * second, times those CPUs. Whatever else ran meanwhile does not lower it. 0 is unknown.
 */
double cpu_rate(const struct cpu_node *node, const struct figure *figure);
double cpu_numa_rate(const struct cpu_node *node, const struct numa_bandwidth *numa);

/* Whether something else took a good part of its CPUs while they were measured. */
bool cpu_was_shared(const struct cpu_node *node);

/* What memory is compared by: its rate if every NUMA node were like the slowest. */
double cpu_even_memory_rate(const struct cpu_node *node);

/* Fills in each node's views of its peers, the nodes with as many CPUs of the same model. */
void cpu_compare_peers(const struct cpu_node_list *nodes, double floor);
