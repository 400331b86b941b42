#include "measure/busy.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/file.h"

/* A thread that never sleeps reads a little under 1, since interrupts take some of its time. */
#define CPU_BOUND_SHARE 0.9
/* An idle host wakes a thread within microseconds; this much waiting can pass for a slow part. */
#define RUN_QUEUE_SHARE 0.3
/* A rate falls by no more than its threads' busy share, so less cannot explain a finding. */
#define HARMLESS_SHARE 0.1
/* Two periods of a cgroup's CPU quota. In less, one wait for a CPU would decide. */
#define LEAST_NS (200 * NS_PER_MS)

/* The second number in schedstat, or 0 where the kernel does not count it. */
static uint64_t waited_ns(pid_t id)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/schedstat", id);
    AUTO_TEXT struct text counts = {0};
    struct error ignored;
    if (file_read(path, 256, &counts, &ignored) < 0)
        return 0;
    const char *second = strchr(text_string(&counts), ' ');
    return second ? strtoull(second, NULL, 10) : 0;
}

struct busy_mark busy_mark_thread(pthread_t thread, pid_t id)
{
    struct busy_mark mark = {.waited_ns = waited_ns(id)};
    mark.busy_ns = mark.waited_ns;
    clockid_t clock;
    if (pthread_getcpuclockid(thread, &clock) == 0)
        mark.busy_ns += clock_read_ns(clock);
    mark.at_ns = clock_now_ns();
    return mark;
}

struct busy_mark busy_mark_self(void)
{
    return busy_mark_thread(pthread_self(), gettid());
}

double busy_share(struct busy_mark from, struct busy_mark to)
{
    /* The count falls when the thread has ended. */
    if (to.at_ns < from.at_ns + LEAST_NS || to.busy_ns < from.busy_ns)
        return 0;
    return fmin(1, (double)(to.busy_ns - from.busy_ns) / (double)(to.at_ns - from.at_ns));
}

double busy_waiting_share(struct busy_mark from, struct busy_mark to)
{
    from.busy_ns = from.waited_ns;
    to.busy_ns = to.waited_ns;
    return busy_share(from, to);
}

bool busy_is_held_back(double share, double waiting_share, bool short_of_cpu)
{
    return busy_is_cpu_bound(share) || waiting_share >= RUN_QUEUE_SHARE ||
           (short_of_cpu && share >= HARMLESS_SHARE);
}

bool busy_is_cpu_bound(double share)
{
    return share >= CPU_BOUND_SHARE;
}
