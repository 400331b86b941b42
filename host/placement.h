/*
 * Keeps threads and buffers near a device. A `node` of -1, a machine with one node and a
 * container that forbids binding are all harmless: things then go wherever the kernel puts them.
 * Every call is safe from any thread.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "core/error.h"

#define PLACEMENT_HUGE_PAGE_BYTES ((size_t)2 << 20)

/* The logical CPUs that this process may run on; at least 1. */
unsigned placement_core_count(void);

/* Confines the calling thread to the node's CPUs that the process may use. False if it did not. */
bool placement_bind_thread(int node);

/* Confines it to one of the CPUs that the process may use, counted from 0. */
void placement_pin_thread(unsigned place);

/* Zero-initialised, it is not mapped. */
struct placement_buffer {
    void *data;
    size_t bytes; /* as asked for, rounded up to whole pages */
    bool huge;    /* the kernel was willing to back it with transparent huge pages */
};

/*
 * Maps zeroed memory that prefers `node`. From 2 MiB up it is aligned to huge pages and asks for
 * them; the reserved pool is left to the programs it was reserved for. Nothing is resident until
 * it is touched, so write to it before a measured loop.
 */
int placement_map(size_t bytes, int node, struct placement_buffer *buffer, struct error *err);
void placement_unmap(struct placement_buffer *buffer);

/* Where the calling thread is running, and where a touched page is; -1 when unknown. */
int placement_thread_node(void);
int placement_memory_node(const void *address);
