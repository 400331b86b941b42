#include "netperf/messages.h"

#include <math.h>

#include "measure/window.h"

static const char *const net_operation_names[] = {NULL,    "describe", "check", "open", "close",
                                                  "reach", "pace",     "round", "hold", "release",
                                                  "find",  "connect",  "serve", NULL};

#define RECORDS "netperf/messages.def"
#include "result/record_define.h"

/* Six bins of a series, which is as many as its interval uses. */
#define SHORTEST_SECONDS 1.5

struct net_plan net_plan_of(const struct options *options)
{
    double seconds = options->run.duration > 0 ? options->run.duration : 10;
    double shortest = window_shortest_seconds(options, SHORTEST_SECONDS);
    /* In the ramp TCP finds the path's rate: slow start, and a first loss or two. */
    double ramp = shortest > 0 ? shortest / 2 : fmin(fmax(seconds / 4, 0.2), 1.5);
    return (struct net_plan){.seconds = seconds,
                             .shortest_seconds = shortest,
                             .ramp_seconds = ramp,
                             .budget_bytes = options->net.net_budget,
                             .copy = options->net.copy,
                             .congestion = options->net.congestion};
}

unsigned net_streams(const struct options *options, unsigned threads)
{
    return options->net.streams ? (unsigned)options->net.streams : (unsigned)fmax(threads, 2);
}

struct net_request *net_ask(struct step *step, size_t host, enum net_operation op)
{
    struct net_request *request = step_request(step, host);
    request->op = op;
    return request;
}

struct net_reply *net_reply_of(const struct step *step, size_t host)
{
    return step->calls[host].reply ? step->calls[host].reply : ARENA_NEW(struct net_reply);
}
