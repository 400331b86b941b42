#include "suite/qualify.h"

#include <math.h>
#include <string.h>

#include "drive/objects/objects.h"
#include "jbod/alone.h"
#include "measure/confirm.h"
#include "measure/window.h"
#include "report/report.h"
#include "suite/soak/soak.h"

/* For the estimate: each node's drives that are measured alone, when none is in doubt. */
#define SAMPLED_DRIVES 3
#define MOST_TIMES_ALONE 2 /* for a suspect */
#define SAMPLE_SHARE 0.5   /* of a window that may end early: a sample has no stalls to wait for */

const struct opt_row qualify_options[] = {
    {"profile", OPT_CHOICE,
     "acceptance is for sign-off: steady rates, then drives and network together",
     .choices = "quick acceptance", .fallback = "quick"},
    {"soak", OPT_DURATION,
     "then load drives and network together for this long, and fail what slows; it writes at most "
     "--write-limit, or 1TiB, to each drive",
     .min = 1, .max = SOAK_MOST_SECONDS},
    {0},
};

static bool is_acceptance(const struct job *job)
{
    return text_equal(job->options->run.profile, "acceptance");
}

static void confirm_drives(struct job *job)
{
    struct qualify_scope *scope = job->context;
    if (scope)
        scope->confirm_drives(scope, job);
    else
        jbod_confirm(job, report_standings);
}

static void recheck_nics(struct job *job)
{
    struct qualify_scope *scope = job->context;
    if (job->known_net)
        scope->recheck_nics(scope, job);
}

static void confirm_objects(struct job *job)
{
    objects_confirm(job, report_object_suspects);
}

/* The same network load twice, with the drives idle and then busy, so the two can be compared. */
static void combine_loads(struct job *job)
{
    if (!is_acceptance(job))
        return;
    const struct probe *net = job_probe(job, "net");
    struct job idle = side_job_begin(job);
    net->hold(&idle);
    job_pause(job, "net load (with the drives idle)", job->options->run.duration);
    net->release(&idle);
    side_job_end(job, &idle);

    struct job busy = side_job_begin(job);
    busy.purpose = "with the network loaded";
    net->hold(&busy);
    job_probe(job, "jbod")->measure(&busy);
    net->release(&busy);
    side_job_end(job, &busy);
    job->result->together = (struct combined_load){.base.present = true,
                                                   .net_alone = idle.result->net,
                                                   .jbod = busy.result->jbod,
                                                   .net = busy.result->net};
}

/* What qualify does, in order, while the inventory watches for errors and throttling. */
static const struct stage {
    const char *probe;
    void (*follow_up)(struct job *job); /* in place of a probe: it measures some of them again */
    const char *of;                     /* the section that it adds to */
    bool window;                        /* it loads the drives as the JBOD window does */
    double most_seconds;                /* of --duration, or 0 */
    bool soak;                          /* it is left out without --soak */
} stages[] = {
    {.probe = "jbod", .window = true},
    {.follow_up = confirm_drives, .of = "jbod", .window = true},
    {.probe = "drive"},                  /* after the window, which shows how many can go at once */
    {.probe = "cpu", .most_seconds = 5}, /* its rates settle in a fraction of a second */
    {.follow_up = recheck_nics, .of = "net"},
    {.probe = "net"},
    {.follow_up = combine_loads, .of = "together", .window = true},
    /* Last, since a filesystem goes on freeing what was removed, and would slow any next test. */
    {.probe = "objects"},
    {.follow_up = confirm_objects, .of = "objects"},
    {.follow_up = soak_measure, .of = "soak", .soak = true},
};

/* The JBOD window sets the ceiling, so that is the one to run until it is steady. A stage that is
 * left out gets no targets. */
static struct job job_for(const struct stage *stage, const struct job *job)
{
    struct job part = *job;
    part.options = ARENA_NEW(struct options);
    *part.options = *job->options;
    struct qualify_scope *scope = job->context;
    if (scope) {
        part.targets = scope->targets_for(scope, job, stage->probe ? stage->probe : stage->of);
        part.known_net = scope->known_net;
        memcpy(part.spared, scope->spared, sizeof part.spared);
    }
    if (stage->soak && job->options->run.soak <= 0)
        part.targets = NULL;
    if (stage->most_seconds > 0)
        part.options->run.duration = fmin(job->options->run.duration, stage->most_seconds);
    part.options->drive.side_by_side = !is_acceptance(job) && !job->options->drive.sweep;
    if (stage->window) {
        part.options->drive.steady |= is_acceptance(job);
        part.options->drive.sweep = false;
    }
    return part;
}

/* Doubt repeats the window once and measures a suspect alone; more than that is rare. */
static void plan_follow_ups(struct job *job, struct time_range window)
{
    double samples = fmin((double)targets_most_paths(job->targets), SAMPLED_DRIVES);
    double share = window_shortest_seconds(job->options, 1) > 0 ? SAMPLE_SHARE : 1;
    double due = job->context ? 0 : samples; /* a retest keeps the samples that still hold */
    job_plan_time(job,
                  (struct time_range){due * share * window.least / 2, due * share * window.usual,
                                      (samples * share + 2) * window.usual});
    uint64_t together = is_acceptance(job); /* beside the window, and a sample alone */
    job_plan_measurements(job, "jbod", 2 + together,
                          MOST_DRIVE_MEASUREMENTS + MOST_TIMES_ALONE + together);
    if (is_acceptance(job)) {
        job_plan_time(job, (struct time_range){0, 0, samples * (window.most - window.usual)});
        job_plan_time(job, window);
        job_plan_seconds(job, job->options->run.duration);
    }
}

static int check(struct job *job, struct error *err)
{
    struct time_range window = {0};
    int rc = report_check_layout(job->result, job->options, err);
    for (const struct stage *stage = stages; stage < stages + COUNT_OF(stages) && !rc; stage++) {
        struct job part = job_for(stage, job);
        struct time_range before = job_planned_time(job);
        if (stage->probe && part.targets)
            rc = job_probe(job, stage->probe)->check(&part, err);
        if (stage->soak && part.targets)
            rc = soak_check(&part, err);
        if (stage->probe && stage->window)
            window = time_range_add(job_planned_time(job), before, -1);
    }
    plan_follow_ups(job, window);
    return rc ? rc : job_probe(job, "inventory")->check(job, err);
}

static void measure(struct job *job)
{
    const struct probe *inventory = job_probe(job, "inventory");
    inventory->measure(job);
    inventory->hold(job);
    for (size_t i = 0; i < COUNT_OF(stages) && !job_interrupted(job); i++) {
        struct job part = job_for(&stages[i], job);
        if (!part.targets)
            continue;
        if (stages[i].probe)
            job_probe(job, stages[i].probe)->measure(&part);
        else
            stages[i].follow_up(&part);
    }
    inventory->release(job);
}

const struct probe qualify_probe = {.name = "qualify", .check = check, .measure = measure};
