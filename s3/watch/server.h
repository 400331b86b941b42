/* Finds the object store's own process, whose CPUs and quota need not be the agent's. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* 0 if there is none, or /proc hides it. */
pid_t watch_find_server(void);

/* The CPU time that a process has used, or 0 if it is gone. */
double watch_process_seconds(pid_t pid);

/* The same number for processes in the same network namespace. */
uint64_t watch_network_of(pid_t pid);
