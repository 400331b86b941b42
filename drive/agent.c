#include "drive/agent.h"

#include <stdlib.h>
#include <string.h>

#include "core/units.h"
#include "drive/figures.h"
#include "drive/findings.h"
#include "drive/survey.h"
#include "drive/sweep.h"

#define SWEEP_MOST_BYTES (UINT64_C(512) << 20) /* in flight on one drive */

struct state {
    struct session *session;
    json_t *node;
};

static json_t *plan_item(const struct session *session, const struct member *member)
{
    const struct volume *volume = member->volume;
    struct units_text bytes = units_binary((double)volume_bytes(volume));
    json_t *item = json_copy(member->record);
    if (volume->kind == VOLUME_EXISTING) {
        doc_set_format(item, "action", "read up to %s of %s, and write nothing", bytes.text,
                       volume->source);
        return item;
    }
    doc_set_uint(item, "space_bytes", volume_bytes(volume));
    if (volume->kind == VOLUME_RAW) {
        doc_set_bool(item, "destroys", true);
        doc_set_format(item, "action", "overwrite up to %s of the device, and read it back",
                       bytes.text);
    } else {
        doc_set_format(item, "action", "write up to %s in %u unnamed file%s, and read it back",
                       bytes.text, session->streams, session->streams == 1 ? "" : "s");
    }
    return item;
}

static int first_failure(const struct session *session, struct error *err)
{
    for (size_t i = 0; i < session->count; i++) {
        if (session->members[i].failed) {
            session_explain(session, &session->members[i], err);
            return session->members[i].stuck ? -ETIMEDOUT : session->members[i].rc;
        }
    }
    return 0;
}

static int check(struct session *session, struct agent *agent, json_t *reply, struct error *err)
{
    int rc = first_failure(session, err);
    if (!rc)
        rc = survey_overlap(session, err);
    if (!rc)
        rc = session_plan(session, err);
    if (!rc)
        rc = first_failure(session, err);
    if (rc)
        return rc;
    double watch_seconds = doc_real(agent->options_json, "busy_sample", 0);
    if (watch_seconds > 0)
        survey_activity(session, watch_seconds, agent);
    for (size_t i = 0; i < session->count; i++)
        json_array_append_new(doc_array(reply, "items"), plan_item(session, &session->members[i]));
    return 0;
}

static json_t *describe(const struct session *session)
{
    const struct drive_settings *settings = &session->settings;
    json_t *node = json_object();
    doc_set_str(node, "engine", session->engine.ops ? session->engine.ops->name : NULL);
    doc_set_str(node, "engine_fallback", *session->engine.reason ? session->engine.reason : NULL);
    doc_set_uint(node, "block_size", settings->block_bytes);
    doc_set_uint(node, "depth", settings->depth);
    doc_set_str(node, "pattern", settings->random ? "random" : "sequential");
    if (settings->together)
        doc_set_uint(node, "threads", session->streams * session->count);
    for (size_t i = 0; i < session->count; i++) {
        if (settings->together)
            doc_set_uint(session->members[i].record, "streams", session->streams);
        json_array_append(doc_array(node, "drives"), session->members[i].record);
    }
    return node;
}

static void fail_before_load(struct member *member, enum load_fault fault, const char *why,
                             bool read_only, json_t *reply)
{
    const char *path = member->volume->path;
    if (text_starts(why, path) && text_starts(why + strlen(path), ": "))
        why += strlen(path) + 2;
    if (fault == LOAD_INTERRUPTED)
        why = "interrupted";
    member->failed = true;
    doc_set_str(doc_object(member->record, read_only ? "read" : "write"), "error", why);
    findings_fault(reply, path, fault, why);
}

static void open_drives(struct state *state, struct agent *agent, json_t *reply)
{
    struct session *session = state->session;
    struct error limit, own;
    bool limited = session_plan(session, &limit) != 0;
    if (!limited && !agent_stopping(agent))
        session_open(session, agent);
    state->node = describe(session);
    bool stopping = agent_stopping(agent), read_only = session->settings.read_only;
    for (size_t i = 0; i < session->count; i++) {
        struct member *member = &session->members[i];
        if (stopping) {
            fail_before_load(member, LOAD_INTERRUPTED, "", read_only, reply);
        } else if (member->failed) {
            session_explain(session, member, &own);
            fail_before_load(member, member->stuck ? LOAD_STALLED : LOAD_IO_ERROR, own.text,
                             read_only, reply);
        } else if (limited) {
            fail_before_load(member, LOAD_NO_RESOURCES, limit.text, read_only, reply);
        }
    }
}

/* A total that lacks a drive is not the node's. */
static void mark_if_partial(json_t *total, const struct session *session)
{
    for (size_t i = 0; i < session->count; i++) {
        if (session->members[i].failed) {
            doc_set_format(total, "error", "%s did not finish", session->members[i].volume->path);
            return;
        }
    }
}

/* `sweep_depth` is 0 for the main figures. */
static void file_rate(json_t *record, const char *direction, unsigned sweep_depth, json_t *rate)
{
    if (sweep_depth)
        sweep_add(record, sweep_depth, direction, rate);
    else
        doc_set(record, direction, rate);
}

static void report_trial(struct state *state, const struct trial *trial, unsigned sweep_depth,
                         json_t *reply)
{
    const char *direction = trial->plan.write ? "write" : "read";
    json_auto_t *rates = json_array();
    for (size_t i = 0; i < trial->count; i++) {
        json_t *record = trial->members[i]->record, *rate = figures_drive(trial, i);
        json_array_append(rates, rate);
        file_rate(record, direction, sweep_depth, rate);
        findings_failures(reply, trial, i);
        if (trial->results[i].fault)
            continue;
        if (sweep_depth) {
            if (sweep_is_gaining(record, direction))
                doc_set_bool(reply, "gaining", true);
        } else {
            figures_conditions(trial, i);
            findings_doubts(reply, trial, i, rate);
        }
    }
    if (!sweep_depth)
        findings_cpu(reply, trial);
    if (trial->count && trial->plan.settings.together) {
        json_t *total = figures_total(trial, rates);
        mark_if_partial(total, state->session);
        file_rate(state->node, direction, sweep_depth, total);
    }
}

/* `depth` is for the whole drive: first more streams, then more on each. False if too deep. */
static bool plan_sweep_point(const struct session *session, unsigned depth, struct load_plan *plan)
{
    struct drive_settings *settings = &plan->settings;
    struct error ignored;
    settings->count = 0;
    settings->steady = false;
    settings->seconds = settings->longest_seconds = settings->sweep_seconds;
    plan->streams = 1;
    while (plan->streams * 2 <= session->streams && plan->streams < depth)
        plan->streams *= 2;
    plan->depth = depth / plan->streams;
    return (depth == 1 || (uint64_t)depth * settings->block_bytes <= SWEEP_MOST_BYTES) &&
           session_budget(session, plan, &ignored) == 0;
}

static void load(struct state *state, struct agent *agent, const json_t *request, json_t *reply)
{
    struct load_plan plan = session_load_plan(state->session, doc_bool(request, "write"));
    unsigned sweep_depth = (unsigned)doc_uint(request, "depth", 0);
    struct error ignored; /* it fitted at `open`, and a stream will say so if it no longer does */
    if (!plan.engine)
        return;
    if (!sweep_depth)
        session_budget(state->session, &plan, &ignored);
    else if (!plan_sweep_point(state->session, sweep_depth, &plan))
        return;
    AUTO_TRIAL struct trial trial = trial_run(state->session, &plan, agent);
    report_trial(state, &trial, sweep_depth, reply);
}

static void close_drives(struct state *state)
{
    session_free(state->session);
    json_decref(state->node);
    state->session = NULL;
    state->node = NULL;
}

/* The steps that begin with paths, and so depend on no earlier one. */
static int begin(const struct drive_style *style, struct agent *agent, struct state *state,
                 const json_t *request, json_t *reply, struct error *err)
{
    const char *op = doc_str(request, "op", "");
    struct drive_settings settings;
    int rc = drive_settings_read(style, agent->options_json, &settings, err);
    if (rc)
        return rc;
    close_drives(state);
    state->session = session_new(&settings, doc_get(request, "paths"), agent);
    if (text_equal(op, "open")) {
        open_drives(state, agent, reply);
        return 0;
    }
    if (text_equal(op, "check"))
        rc = check(state->session, agent, reply, err);
    else
        survey_placement(state->session, reply);
    close_drives(state);
    return rc;
}

int drive_agent_step(const struct drive_style *style, struct agent *agent, void **opaque,
                     const json_t *request, json_t *reply, struct error *err)
{
    if (!*opaque)
        *opaque = xcalloc(1, sizeof(struct state));
    struct state *state = *opaque;
    const char *op = doc_str(request, "op", "");
    int rc = 0;
    if (doc_get(request, "paths"))
        rc = begin(style, agent, state, request, reply, err);
    else if (text_equal(op, "close"))
        close_drives(state);
    else if (text_equal(op, "load") && state->session)
        load(state, agent, request, reply);
    else
        rc = error_set(err, EPROTO, "the drives are not ready for the step '%s'", op);
    if (state->node)
        json_object_set(reply, "node", state->node);
    return rc;
}

void drive_agent_finish(void *state)
{
    if (state)
        close_drives(state);
    free(state);
}
