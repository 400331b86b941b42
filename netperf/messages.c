#include "netperf/messages.h"

#include <math.h>

static const char *const net_operation_names[] = {NULL,    "describe", "check", "open", "close",
                                                  "reach", "pace",     "round", "hold", "release",
                                                  "find",  "connect",  "serve", NULL};

#define RECORDS "netperf/messages.def"
#include "result/record_define.h"

struct net_plan net_plan_of(const struct options *options)
{
    double seconds = options->run.duration > 0 ? options->run.duration : 10;
    /* In the ramp TCP finds the path's rate: slow start, and a first loss or two. */
    return (struct net_plan){.seconds = seconds,
                             .ramp_seconds = fmin(fmax(seconds / 4, 0.2), 1.5),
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
