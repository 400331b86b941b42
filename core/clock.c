#include "core/clock.h"

#include <errno.h>
#include <limits.h>

struct timespec clock_timespec(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

void clock_sleep_until(uint64_t deadline_ns)
{
    struct timespec until = clock_timespec(deadline_ns);
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
        continue;
}

int clock_ms_until(uint64_t deadline_ns)
{
    uint64_t now = clock_now_ns();
    if (deadline_ns <= now)
        return 0;
    uint64_t ms = (deadline_ns - now - 1) / NS_PER_MS + 1;
    return ms > INT_MAX ? INT_MAX : (int)ms;
}

double clock_process_cpu_seconds(void)
{
    return clock_seconds(clock_read_ns(CLOCK_PROCESS_CPUTIME_ID));
}

double clock_thread_cpu_seconds(void)
{
    return clock_seconds(clock_read_ns(CLOCK_THREAD_CPUTIME_ID));
}

struct clock_date clock_format_date(time_t when)
{
    struct clock_date date = {""};
    struct tm parts;
    if (gmtime_r(&when, &parts))
        strftime(date.text, sizeof date.text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return date;
}
