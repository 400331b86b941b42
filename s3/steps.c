#include "s3/steps.h"

/* For steps whose length depends on the number of objects. Each request has its own deadline. */
#define LONG_STEP_SECONDS (7 * 86400.0)

/* The first that is still there. With none, the last, whose call then fails with the reason. */
static size_t leader(const struct job *job)
{
    size_t host = 0;
    while (host + 1 < job->targets->count && !job_host_alive(job, host))
        host++;
    return host;
}

struct step s3_step(const struct job *job, struct s3_order order, const char *label, double seconds)
{
    struct step step = step_new(job, "s3", label, seconds);
    bool for_one =
        order.step == S3_SURVEY || order.step == S3_MAKE_BUCKET || order.step == S3_CLOSE;
    for (order.generator = 0; order.generator < step.count; order.generator++) {
        size_t host = order.generator;
        if (for_one ? host == leader(job) : order.step == S3_CONNECT || job_host_alive(job, host))
            *(struct s3_order *)step_request(&step, host) = order;
    }
    if (order.step == S3_DRAIN)
        step.deadline_seconds += order.seconds;
    else if (order.step != S3_STOP && seconds <= S3_UNKNOWN_TIME)
        step.deadline_seconds = LONG_STEP_SECONDS;
    /* An interrupted load still clears up. An interrupted `s3 cleanup` just ends. */
    step.cleanup =
        order.step >= S3_STOP && s3_workload_find(job->options->s3.workload) != S3_CLEANUP;
    return step;
}

struct s3_reply s3_close_run(struct job *job, struct s3_order order)
{
    const size_t host = leader(job);
    AUTO_STEP struct step step = s3_step(job, order, "s3 removing objects", S3_UNKNOWN_TIME);
    job_run(job, &step);
    const struct s3_reply *reply = step.calls[host].reply;
    return reply ? *reply : (struct s3_reply){.failure = arena_text(step.calls[host].error)};
}
