/* Rates and deadlines use the monotonic clock alone. The calendar only labels things. */
#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

static inline uint64_t clock_read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_now_ns(void)
{
    return clock_read_ns(CLOCK_MONOTONIC);
}

static inline double clock_seconds(uint64_t ns)
{
    return (double)ns / 1e9;
}

static inline uint64_t clock_ns(double seconds)
{
    return seconds > 0 ? (uint64_t)(seconds * 1e9) : 0;
}

struct timespec clock_timespec(uint64_t ns);
void clock_sleep_until(uint64_t deadline_ns);

/* Milliseconds to the deadline, rounded up, for poll(): 0 once it has passed. */
int clock_ms_until(uint64_t deadline_ns);

/* CPU time used so far by this process, with io_uring's workers, or by the calling thread. */
double clock_process_cpu_seconds(void);
double clock_thread_cpu_seconds(void);

struct clock_date {
    char text[32];
};

/* RFC 3339 in UTC: 2026-01-31T08:00:00Z. */
struct clock_date clock_format_date(time_t when);
