#include "suite/qualify.h"

#include <math.h>

#include "report/report.h"
#include "suite/alone.h"

/* A retest can clear the binding drive and so make another bind; this bounds that chase. */
#define MOST_CONFIRMING_PASSES 4
/* For the estimate: a sample of each node's drives, and the ones that bind PUT and GET. */
#define USUAL_CONFIRMING_ROUNDS 4

const struct opt_row qualify_options[] = {
    {.name = "profile",
     .type = OPT_CHOICE,
     .choices = "quick acceptance",
     .fallback = "quick",
     .help = "acceptance is for sign-off: steady rates, then drives and network together"},
    {0},
};

static bool is_acceptance(const struct job *job)
{
    return text_equal(doc_str(job->options_json, "profile", NULL), "acceptance");
}

/* The JBOD window sets the ceiling, so that is the one to run until it is steady. */
static json_t *jbod_options_of(const struct job *job)
{
    json_t *options = json_copy(job->options_json);
    if (is_acceptance(job))
        doc_set_bool(options, "steady", true);
    json_object_del(options, "sweep");
    return options;
}

static double planned_seconds(const struct job *job)
{
    return doc_real(doc_get(job->doc, "plan"), "seconds", 0);
}

static size_t most_paths(const struct targets *targets)
{
    size_t most = 0;
    for (size_t i = 0; i < targets->count; i++)
        if (targets->hosts[i].paths.count > most)
            most = targets->hosts[i].paths.count;
    return most;
}

static int check_probe(struct job *job, const char *name, struct error *err)
{
    const struct probe *probe = job_probe(job, name);
    return probe_check(probe, job, err);
}

static int check(struct job *job, struct error *err)
{
    json_auto_t *options = jbod_options_of(job);
    struct job jbod = *job;
    jbod.options_json = options;

    /* LEGACY */
    int rc = report_check_layout(result_of_doc(job->doc), options_of_json(job->options_json), err);
    if (rc == 0)
        rc = check_probe(job, "drive", err);
    double before = planned_seconds(job);
    if (rc == 0)
        rc = check_probe(&jbod, "jbod", err);
    double jbod_seconds = planned_seconds(job) - before;
    if (rc == 0)
        rc = check_probe(job, "net", err);
    if (rc == 0)
        rc = check_probe(job, "inventory", err);

    double rounds = fmin((double)most_paths(job->targets), USUAL_CONFIRMING_ROUNDS);
    job_plan_seconds(job, rounds * jbod_seconds);
    if (is_acceptance(job))
        job_plan_seconds(job, jbod_seconds + doc_real(job->options_json, "duration", 0));
    return rc;
}

static void take_alone(json_t *drive, const json_t *request, const json_t *fresh, void *context)
{
    (void)context;
    /* Set even when empty, so that a drive that failed is not asked for again. */
    json_t *alone = json_object();
    doc_set(alone, "write", json_incref(doc_get(fresh, "write")));
    doc_set(alone, "read", json_incref(doc_get(fresh, "read")));
    doc_set(drive, "alone", alone);
    if (doc_bool(request, "retest"))
        doc_set_bool(drive, "retested", true);
}

static void confirm_drives(struct job *job)
{
    for (int pass = 0; pass < MOST_CONFIRMING_PASSES && !job_interrupted(job); pass++) {
        json_auto_t *requests = report_drives_to_confirm(job->doc, job->options_json);
        if (!json_array_size(requests))
            break;
        alone_measure(job, requests, take_alone, NULL);
    }
}

/* The same network load twice, with the drives idle and then busy, so the two can be compared. */
static void measure_together(struct job *job)
{
    const struct probe *net = job_probe(job, "net");
    json_t *together = doc_object(job->doc, "together");

    struct job idle = alone_begin_aside(job);
    probe_hold(net, &idle);
    job_pause(job, "net load (with the drives idle)", doc_real(job->options_json, "duration", 0));
    probe_release(net, &idle);
    doc_set(together, "net_alone", json_incref(doc_get(idle.doc, "net")));
    alone_end_aside(job, &idle);

    struct job busy = alone_begin_aside(job);
    busy.purpose = "with the network loaded";
    probe_hold(net, &busy);
    probe_measure(job_probe(job, "jbod"), &busy);
    probe_release(net, &busy);
    doc_set(together, "jbod", json_incref(doc_get(busy.doc, "jbod")));
    doc_set(together, "net", json_incref(doc_get(busy.doc, "net")));
    alone_end_aside(job, &busy);
}

static void measure_probe(struct job *job, const char *name)
{
    if (!job_interrupted(job))
        probe_measure(job_probe(job, name), job);
}

static void measure(struct job *job)
{
    json_auto_t *options = jbod_options_of(job);
    struct job jbod = *job;
    jbod.options_json = options;

    const struct probe *inventory = job_probe(job, "inventory");
    probe_measure(inventory, job);
    probe_hold(inventory, job);
    measure_probe(job, "drive");
    measure_probe(&jbod, "jbod");
    confirm_drives(&jbod);
    measure_probe(job, "net");
    if (is_acceptance(job) && !job_interrupted(job))
        measure_together(&jbod);
    probe_release(inventory, job);
}

const struct probe qualify_probe = {.name = "qualify", .check = check, .measure = measure};
