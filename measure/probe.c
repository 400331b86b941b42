#include "measure/probe.h"

#include <assert.h>
#include <stdlib.h>

#include "measure/window.h"

#define RECORDS "measure/probe.def"
#include "result/record_define.h"

const struct opt_row probe_options[] = {
    {.name = "duration",
     .type = OPT_DURATION,
     .fallback = "10s",
     .fallback_key = "early_stop",
     .min = 0.1,
     .max = 86400,
     .help = "length of each timed window; if not given, a window may end sooner"},
    PROBE_DRY_RUN_ROW,
    {0},
};

struct step step_new(const struct job *job, const char *probe, const char *label, double seconds)
{
    return (struct step){
        .probe = job_probe(job, probe),
        .label = label,
        .seconds = seconds,
        .deadline_seconds = 60 + 3 * seconds,
        .calls = xcalloc(job->targets->count, sizeof(struct call)),
        .count = job->targets->count,
    };
}

void *step_request(struct step *step, size_t host)
{
    assert(host < step->count);
    return step->calls[host].request = arena_alloc(step->probe->request()->bytes);
}

bool step_take_event(struct step *step, size_t host, const json_t *event)
{
    if (!step->on_event)
        return false;
    const struct record_type *type = step->probe->event();
    struct error ignored; /* an event is only a hint: the reply has the figures */
    AUTO_SCRATCH struct scratch scratch = {0}; /* events come for as long as a run lasts */
    arena_divert(&scratch);
    void *record = arena_alloc(type->bytes);
    int rc = record_from_json(type, event, record, &ignored);
    arena_divert(NULL);
    return rc == 0 && step->on_event(step->context, host, record);
}

void step_free(struct step *step)
{
    for (size_t i = 0; i < step->count; i++) {
        json_decref(step->calls[i].sent);
        json_decref(step->calls[i].received);
        free(step->calls[i].error);
    }
    free(step->calls);
    *step = (struct step){0};
}

static void decode_reply(const struct probe *probe, struct call *call)
{
    struct error why;
    call->reply = arena_alloc(probe->reply()->bytes);
    int rc = notes_from_json(call->received, &call->notes, &why);
    if (rc == 0)
        rc = record_from_json(probe->reply(), json_object_get(call->received, "reply"), call->reply,
                              &why);
    if (rc < 0) {
        call->error = xasprintf("its reply makes no sense: %s", why.text);
        call->errnum = EPROTO;
        call->reply = NULL;
        call->notes = (struct notes){0};
    }
}

/* A `host` of NULL leaves the findings' own. */
static void take_notes(struct job *job, struct notes *notes, const char *host)
{
    EACH(finding, notes->findings) {
        if (host)
            finding->host = arena_text(host);
        PUSH(job->result->findings, finding);
    }
    job->result->incomplete |= notes->incomplete;
    *notes = (struct notes){0};
}

void job_run(struct job *job, struct step *step)
{
    const char *label = step->label;
    AUTO_FREE char *explained = job->purpose ? xasprintf("%s (%s)", label, job->purpose) : NULL;
    step->label = explained ? explained : label;
    for (struct call *call = step->calls; call < step->calls + step->count; call++)
        if (step->probe && call->request) /* a pause has no probe */
            call->sent = record_to_json(step->probe->request(), call->request);
    json_auto_t *options = options_to_json(job->options);
    job->fleet->run(job->fleet, step, options);
    step->label = label;
    for (struct call *call = step->calls; call < step->calls + step->count; call++)
        if (step->probe && call->received)
            decode_reply(step->probe, call);
    take_notes(job, &step->losses, NULL);
}

void job_pause(struct job *job, const char *label, double seconds)
{
    AUTO_STEP struct step step = step_new(job, NULL, label, seconds);
    step.lingers = true;
    job_run(job, &step);
}

int job_require(const struct job *job, const struct step *step, struct error *err)
{
    size_t first = 0, failures = 0;
    for (size_t i = 0; i < step->count; i++)
        if (step->calls[i].error && failures++ == 0)
            first = i;
    if (!failures)
        return 0;
    error_format(err, 0, "%s", step->calls[first].error);
    if (job->targets->remote)
        error_prefix(err, "%s", job_host_name(job, first));
    if (failures > 1) {
        AUTO_TEXT struct text others = {0};
        for (size_t i = first + 1, named = 0; i < step->count && named < 8; i++)
            if (step->calls[i].error)
                text_printf(&others, "%s%s", named++ ? ", " : "", job_host_name(job, i));
        error_format(err, 0, "%s (%zu more refused too: %s%s)", err->text, failures - 1,
                     text_string(&others), failures > 9 ? ", ..." : "");
    }
    return error_code(step->calls[first].errnum);
}

void job_collect(struct job *job, const struct step *step, enum finding_code failure)
{
    for (size_t i = 0; i < step->count; i++) {
        struct call *call = &step->calls[i];
        const char *host = job_host_name(job, i);
        job->result->incomplete |= call->error != NULL;
        if (call->error && !call->lost && !job_interrupted(job)) {
            struct finding *finding = finding_add(&job->result->findings, failure, host, NULL,
                                                  "%s failed: %s", step->label, call->error);
            finding->errnum = (uint64_t)call->errnum;
        }
        take_notes(job, &call->notes, host);
    }
}

bool job_interrupted(const struct job *job)
{
    return job->fleet->interrupted(job->fleet);
}

bool job_host_alive(const struct job *job, size_t host)
{
    return job->fleet->alive(job->fleet, host);
}

const char *job_host_name(const struct job *job, size_t host)
{
    return job->targets->hosts[host].name;
}

const struct probe *job_probe(const struct job *job, const char *name)
{
    for (const struct probe *const *probe = job->probes; *probe; probe++)
        if (text_equal((*probe)->name, name))
            return *probe;
    return NULL;
}

void job_notice(const struct job *job, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *line = xvasprintf(format, args);
    va_end(args);
    job->fleet->notice(job->fleet, line);
}

struct plan_item *job_plan_item(struct job *job, const char *probe, const char *host,
                                const char *path)
{
    struct plan_item *item = APPEND(job->result->plan.items);
    *item = (struct plan_item){.probe = probe, .host = arena_text(host), .path = arena_text(path)};
    return item;
}

void job_plan_measurements(struct job *job, const char *probe, uint64_t usual, uint64_t most)
{
    EACH(item, job->result->plan.items) {
        if (!text_equal(item->probe, probe) || !item->measurements)
            continue;
        item->measurements = usual;
        item->most_measurements = most;
    }
}

struct time_range time_range_add(struct time_range to, struct time_range more, double times)
{
    return (struct time_range){to.least + times * more.least, to.usual + times * more.usual,
                               to.most + times * more.most};
}

struct time_range job_planned_time(const struct job *job)
{
    const struct plan *plan = &job->result->plan;
    return (struct time_range){plan->low_seconds, plan->seconds, plan->high_seconds};
}

void job_plan_time(struct job *job, struct time_range time)
{
    time = time_range_add(job_planned_time(job), time, 1);
    job->result->plan.low_seconds = time.least;
    SET(&job->result->plan, seconds, time.usual);
    job->result->plan.high_seconds = time.most;
}

void job_plan_seconds(struct job *job, double seconds)
{
    /* A window that may end early needs a fifth of its time at least; a doubt takes one more. */
    bool early = window_shortest_seconds(job->options, 1) > 0 || job->options->s3.autoterm;
    job_plan_time(job, (struct time_range){seconds * (early ? 0.2 : 0.5), seconds, seconds * 2});
}

bool agent_stopping(struct agent *agent)
{
    return agent->stopping(agent);
}

bool agent_sync(struct agent *agent)
{
    return agent->sync(agent);
}

void agent_progress(struct agent *agent, double bytes_per_second)
{
    agent->progress(agent, bytes_per_second);
}

void agent_notice(struct agent *agent, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *line = xvasprintf(format, args);
    va_end(args);
    agent->send(agent, "notice", doc_string(line));
}

int agent_carry_out(struct agent *agent, void **state, const json_t *request, json_t *reply,
                    struct error *err)
{
    const struct probe *probe = agent->probe;
    void *asked = arena_alloc(probe->request()->bytes),
         *answer = arena_alloc(probe->reply()->bytes);
    agent->notes = (struct notes){0};
    int rc = record_from_json(probe->request(), request, asked, err);
    if (rc == 0)
        rc = probe->step(agent, state, asked, answer, err);
    json_object_update_new(reply, notes_to_json(&agent->notes));
    json_object_set_new(reply, "reply", record_to_json(probe->reply(), answer));
    return rc;
}

void agent_emit(struct agent *agent, const void *event)
{
    agent->send(agent, "event", record_to_json(agent->probe->event(), event));
}
