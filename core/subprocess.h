/* Work that the kernel may never return from, such as a write to a frozen filesystem. */
#pragma once

#include <unistd.h>
#ifndef HAVE_CLOSEFROM
#include <bsd/unistd.h> /* closefrom, for forked children */
#endif

#include "core/error.h"

/*
 * Runs `work` in a child process, so its changes to memory are lost, and returns its result. After
 * `seconds` the child is killed and the result is -ETIMEDOUT. A thread would not do: one that is
 * stuck in the kernel keeps its whole process from exiting. The caller must have no other threads.
 */
int subprocess_run(int (*work)(const void *context, struct error *err), const void *context,
                   double seconds, struct error *err);
