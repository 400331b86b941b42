/* A thread samples between the steps, since the same agent may be making the load meanwhile. */
#include "s3/watch/agent.h"

#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "core/clock.h"
#include "host/sysfs.h"
#include "s3/watch/counters.h"
#include "s3/watch/routes.h"
#include "s3/watch/server.h"

#define RECORDS "s3/watch/messages.def"
#include "result/record_define.h"

/* Counters are read at the window's edges only. Connections have no history, so they are polled. */
#define POLLS 16
#define LEAST_POLL_SECONDS 0.25
#define MOST_POLL_SECONDS 1.0
/* A poll costs more the more sockets a host has. This keeps it well under 1% of a core. */
#define POLL_CPU_SHARE 0.003

struct sampler {
    struct watch_parts parts;
    struct watch_routes routes;
    struct watch_mark *opening, *closing; /* NULL if it was stopped before the window */
    uint64_t open_ns;
    double seconds, cpu_seconds;
    int stop_fd;
    pthread_t thread;
};

/* False if it was told to stop first. */
static bool wait_until(const struct sampler *self, uint64_t deadline_ns)
{
    struct pollfd stop = {.fd = self->stop_fd, .events = POLLIN};
    return poll(&stop, 1, clock_ms_until(deadline_ns)) == 0;
}

static void *sample(void *argument)
{
    struct sampler *self = argument;
    if (!wait_until(self, self->open_ns))
        return NULL;
    self->opening = watch_mark(&self->parts);
    uint64_t close_ns = self->open_ns + clock_ns(self->seconds);
    double usual_gap = fmin(fmax(self->seconds / POLLS, LEAST_POLL_SECONDS), MOST_POLL_SECONDS);
    uint64_t next_ns = self->open_ns + clock_ns(usual_gap);
    while (next_ns < close_ns && wait_until(self, next_ns)) {
        double before = clock_thread_cpu_seconds();
        watch_routes_poll(&self->routes);
        double cost = clock_thread_cpu_seconds() - before;
        next_ns = clock_now_ns() + clock_ns(fmax(usual_gap, cost / POLL_CPU_SHARE));
    }
    wait_until(self, close_ns);
    self->closing = watch_mark(&self->parts);
    self->cpu_seconds += clock_thread_cpu_seconds();
    return NULL;
}

static int begin(struct agent *agent, void **state, const struct watch_order *order,
                 struct error *err)
{
    struct watch_parts parts =
        watch_parts_find(&order->paths, order->server ? watch_find_server() : getpid());
    if (!agent_sync(agent))
        return error_set(err, EINTR, "stopped before the load began");
    struct sampler *self = xcalloc(1, sizeof *self);
    self->parts = parts;
    self->open_ns = clock_now_ns() + clock_ns(order->delay_seconds);
    self->seconds = order->seconds;
    self->cpu_seconds = clock_thread_cpu_seconds(); /* each step has a new thread */
    self->stop_fd = eventfd(0, EFD_CLOEXEC);
    int errnum = self->stop_fd < 0 ? errno : pthread_create(&self->thread, NULL, sample, self);
    if (errnum) {
        close(self->stop_fd);
        free(self);
        return error_system(err, errnum, "cannot start sampling");
    }
    *state = self;
    return 0;
}

/* `reply` may be NULL. */
static void end(struct sampler *self, struct watch_reply *reply)
{
    eventfd_write(self->stop_fd, 1);
    pthread_join(self->thread, NULL);
    close(self->stop_fd);
    if (reply && self->closing) {
        reply->seen = watch_between(&self->parts, self->opening, self->closing);
        reply->routes = watch_routes_list(&self->routes);
        reply->identity =
            arena_printf("%s %ju", sysfs_line(NULL, "/proc/sys/kernel/random", "boot_id"),
                         (uintmax_t)watch_network_of(getpid()));
        reply->seen.cpu_seconds = self->cpu_seconds + clock_thread_cpu_seconds();
    }
    free(self);
}

int watch_agent_step(struct agent *agent, void **state, const void *request, void *reply,
                     struct error *err)
{
    const struct watch_order *order = request;
    struct watch_reply *figures = reply;
    bool begins = order->seconds > 0;
    if (*state)
        end(*state, begins ? NULL : figures);
    *state = NULL;
    figures->seen.host = agent->host;
    if (begins)
        return begin(agent, state, order, err);
    return figures->seen.seconds > 0 ? 0 : error_set(err, ENODATA, "its window never opened");
}

void watch_agent_finish(void *state)
{
    end(state, NULL);
}
