/* A thread samples between the steps, since the same agent may be making the load meanwhile. */
#include "s3/watch/agent.h"

#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "core/clock.h"
#include "host/sysfs.h"
#include "s3/watch/counters.h"
#include "s3/watch/routes.h"
#include "s3/watch/server.h"

static const char *const watch_step_names[] = {"find", "start", "end", NULL};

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
    bool running;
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

static int start(struct sampler *self, const struct watch_order *order, struct error *err)
{
    self->open_ns = clock_now_ns() + clock_ns(order->delay_seconds);
    self->seconds = order->seconds;
    self->stop_fd = eventfd(0, EFD_CLOEXEC);
    int errnum = self->stop_fd < 0 ? errno : pthread_create(&self->thread, NULL, sample, self);
    self->running = errnum == 0;
    return errnum ? error_system(err, errnum, "cannot start sampling") : 0;
}

void watch_agent_finish(void *state)
{
    struct sampler *self = state;
    if (!self)
        return;
    if (self->running) {
        eventfd_write(self->stop_fd, 1);
        pthread_join(self->thread, NULL);
    }
    self->running = false;
    if (self->stop_fd >= 0)
        close(self->stop_fd);
    self->stop_fd = -1;
}

static int end(struct sampler *self, const char *host, struct watch_reply *reply, struct error *err)
{
    watch_agent_finish(self);
    if (!self->closing)
        return error_set(err, ENODATA, "its window never opened");
    reply->seen = watch_between(&self->parts, self->opening, self->closing);
    reply->seen.host = host;
    reply->routes = watch_routes_list(&self->routes);
    reply->identity = arena_printf("%s %ju", sysfs_line(NULL, "/proc/sys/kernel/random", "boot_id"),
                                   (uintmax_t)watch_network_of(getpid()));
    reply->seen.cpu_seconds = self->cpu_seconds + clock_thread_cpu_seconds();
    return 0;
}

int watch_agent_step(struct agent *agent, void **state, const void *request, void *reply,
                     struct error *err)
{
    const struct watch_order *order = request;
    struct sampler *self = *state;
    ((struct watch_reply *)reply)->seen.host = agent->host;
    if (order->step == WATCH_FIND) {
        watch_agent_finish(self);
        *state = self = ARENA_NEW(struct sampler);
        self->stop_fd = -1;
        self->parts =
            watch_parts_find(&order->paths, order->server ? watch_find_server() : getpid());
        self->cpu_seconds = clock_thread_cpu_seconds(); /* each step has a new thread */
        return 0;
    }
    if (!self || (order->step == WATCH_START && self->running))
        return error_set(err, EINVAL, "this step of the watch is out of turn");
    return order->step == WATCH_START ? start(self, order, err)
                                      : end(self, agent->host, reply, err);
}
