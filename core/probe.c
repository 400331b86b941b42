#include "core/probe.h"

#include <stdlib.h>

const struct opt_row probe_options[] = {
    {.name = "duration",
     .type = OPT_DURATION,
     .fallback = "10s",
     .min = 0.1,
     .max = 86400,
     .help = "length of each timed window"},
    {.name = "dry-run",
     .type = OPT_FLAG,
     .flags = OPT_LOCAL,
     .help = "say what would be written where, and about how long it would take"},
    {0},
};

struct step step_new(const struct job *job, const char *probe, const char *label, double seconds)
{
    return (struct step){
        .probe = probe,
        .label = label,
        .seconds = seconds,
        .deadline_seconds = 60 + 3 * seconds,
        .calls = xcalloc(job->targets->count, sizeof(struct call)),
        .count = job->targets->count,
    };
}

json_t *step_request(struct step *step, size_t host, const char *op)
{
    json_decref(step->calls[host].request);
    step->calls[host].request = json_pack("{ss}", "op", op);
    return step->calls[host].request;
}

void step_free(struct step *step)
{
    for (size_t i = 0; i < step->count; i++) {
        json_decref(step->calls[i].request);
        json_decref(step->calls[i].reply);
        free(step->calls[i].error);
    }
    free(step->calls);
    *step = (struct step){0};
}

void job_run(struct job *job, struct step *step)
{
    const char *label = step->label;
    AUTO_FREE char *explained = job->purpose ? xasprintf("%s (%s)", label, job->purpose) : NULL;
    step->label = explained ? explained : label;
    job->fleet->run(job->fleet, step, job->options);
    step->label = label;
}

void job_pause(struct job *job, const char *label, double seconds)
{
    AUTO_STEP struct step step = step_new(job, "", label, seconds);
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
    return -EINVAL;
}

void job_collect(struct job *job, const struct step *step, const char *failure_code)
{
    for (size_t i = 0; i < step->count; i++) {
        const struct call *call = &step->calls[i];
        const char *host = job_host_name(job, i);
        if (call->error || doc_bool(call->reply, "incomplete"))
            doc_mark_incomplete(job->doc);
        if (call->error && !call->lost && !job_interrupted(job))
            doc_add_finding(job->doc, SEVERITY_FAIL, failure_code, host, NULL, "%s failed: %s",
                            step->label, call->error);
        DOC_EACH(finding, doc_get(call->reply, "findings")) {
            if (!doc_str(finding, "code", NULL) || !doc_str(finding, "message", NULL))
                continue;
            doc_set_str(finding, "host", host);
            json_array_append(doc_array(job->doc, "findings"), finding);
        }
        json_object_del(call->reply, "findings");
        json_object_del(call->reply, "incomplete");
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

json_t *job_plan_item(struct job *job, const char *probe, const char *host, const char *path)
{
    json_t *item = json_object();
    doc_set_str(item, "probe", probe);
    doc_set_str(item, "host", host);
    doc_set_str(item, "path", path);
    json_array_append_new(doc_array(doc_object(job->doc, "plan"), "items"), item);
    return item;
}

void job_plan_seconds(struct job *job, double seconds)
{
    json_t *plan = doc_object(job->doc, "plan");
    doc_set_real(plan, "seconds", doc_real(plan, "seconds", 0) + seconds);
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

void agent_emit(struct agent *agent, json_t *event)
{
    agent->send(agent, "event", event);
}
