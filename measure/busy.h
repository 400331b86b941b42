/*
 * Whether our own CPU ran out, so that a figure says more about the tester than about the part.
 * A thread is busy while it runs or waits for a CPU, which also shows a quota and greedy
 * neighbours.
 *
 *   struct busy_mark opening = busy_mark_self();
 *   ... the window ...
 *   double share = busy_share(opening, busy_mark_self());
 *   if (busy_is_cpu_bound(share)) ...         for a load, give it its busiest thread's share
 *
 * A mark reads a file in /proc: take it at the edges of a window, not in a measured loop.
 */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct busy_mark {
    uint64_t at_ns, busy_ns;
    uint64_t waited_ns; /* the part of that in the run queue */
};

struct busy_mark busy_mark_self(void);

/* For another thread of this process, whose gettid() is `id`. */
struct busy_mark busy_mark_thread(pthread_t thread, pid_t id);

/* From 0 to 1. It is 0 between marks that are too close together to say anything. */
double busy_share(struct busy_mark from, struct busy_mark to);

/* The same for the time in which it only waited for a CPU. */
double busy_waiting_share(struct busy_mark from, struct busy_mark to);

/*
 * Whether a thread that should mostly sleep, on I/O, lost enough time to the CPU to lower a rate.
 * `short_of_cpu` says that the process met its quota, or used all of its cores.
 */
bool busy_is_held_back(double share, double waiting_share, bool short_of_cpu);

/* Takes a thread's share, or the process's CPU time as a share of all that its cores had. */
bool busy_is_cpu_bound(double share);
