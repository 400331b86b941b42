#include "drive/agent/steps.h"

#include <string.h>

#include "drive/agent/depth_sweep.h"
#include "drive/agent/figures.h"
#include "drive/agent/findings.h"
#include "drive/agent/preflight.h"
#include "drive/budget.h"

static const char *const drive_op_names[] = {NULL,   "check", "locate", "open",
                                             "load", "lap",   "close",  NULL};

#define RECORDS "drive/messages.def"
#include "result/record_define.h"

/* In flight on one drive. Far past where any drive saturates, and it bounds the buffers. */
#define SWEEP_MOST_BYTES (UINT64_C(512) << 20)

static void fail_before_load(struct member *member, enum io first, enum load_fault fault,
                             const struct error *why, struct notes *notes)
{
    /* The record and the finding name the path already. */
    const char *path = member->record->path, *words = why->text;
    if (text_starts(words, path) && text_starts(words + strlen(path), ": "))
        words += strlen(path) + 2;
    member->failed = true;
    member->record->io[first].error = arena_text(words);
    findings_fault(notes, path, fault, words, why->errnum);
}

static void open_drives(struct drive_set *set, struct agent *agent)
{
    static const struct error interrupted = {.text = FIGURE_INTERRUPTED};
    struct error limit;
    bool limited = drive_set_plan(set, &limit) != 0;
    if (!limited && !agent_stopping(agent))
        drive_set_open(set, agent);
    figures_method(set);

    bool stopping = agent_stopping(agent);
    enum io first = set->settings.read_only ? IO_READ : IO_WRITE;
    EACH(member, set->members) {
        if (stopping)
            fail_before_load(member, first, LOAD_INTERRUPTED, &interrupted, &agent->notes);
        else if (member->stuck)
            fail_before_load(member, first, LOAD_STALLED, &member->error, &agent->notes);
        else if (member->failed)
            fail_before_load(member, first, LOAD_IO_ERROR, &member->error, &agent->notes);
        else if (limited)
            fail_before_load(member, first, LOAD_NO_RESOURCES, &limit, &agent->notes);
    }
}

static void load(const struct drive_style *style, struct drive_set *set, enum io io,
                 struct agent *agent)
{
    struct load_plan plan = drive_set_load_plan(set, io == IO_WRITE);
    struct error ignored; /* it fitted at the opening, and a stream will say if it no longer does */
    drive_set_budget(set, &plan, &ignored);
    AUTO_PASS struct pass pass = pass_run(set, &plan, agent);
    EACH(drive, pass.drives) {
        drive->record->io[io] = drive->figure = figures_drive(&pass, drive);
        findings_failures(&agent->notes, drive);
        if (drive->result->fault)
            continue;
        figures_conditions(drive);
        findings_doubts(&agent->notes, &pass, drive);
    }
    findings_cpu(&agent->notes, &pass);
    if (style->total && pass.drives.count)
        set->node.io[io] = style->total(&pass);
}

/* `depth` is for the whole drive: first more streams, then more on each. False if too deep. */
static bool plan_sweep_point(const struct drive_set *set, unsigned depth, struct load_plan *plan)
{
    struct drive_settings *settings = &plan->settings;
    struct error ignored;
    settings->count = 0;
    settings->steady = false;
    settings->seconds = settings->longest_seconds = settings->sweep_seconds;
    plan->streams = 1;
    while (plan->streams * 2 <= set->streams && plan->streams < depth)
        plan->streams *= 2;
    plan->depth = depth / plan->streams;
    return (depth == 1 || (uint64_t)depth * settings->block_bytes <= SWEEP_MOST_BYTES) &&
           drive_set_budget(set, plan, &ignored) == 0;
}

/* Returns whether any drive is still gaining from depth. */
static bool load_at_depth(const struct drive_style *style, struct drive_set *set, enum io io,
                          unsigned depth, struct agent *agent)
{
    struct load_plan plan = drive_set_load_plan(set, io == IO_WRITE);
    if (!plan_sweep_point(set, depth, &plan))
        return false;
    AUTO_PASS struct pass pass = pass_run(set, &plan, agent);
    bool gaining = false;
    EACH(drive, pass.drives) {
        drive->figure = figures_drive(&pass, drive);
        depth_sweep_add(&drive->record->depths, depth, io, drive->figure);
        findings_failures(&agent->notes, drive);
        gaining |= !drive->result->fault && depth_sweep_is_gaining(&drive->record->depths, io);
    }
    if (style->total && pass.drives.count)
        depth_sweep_add(&set->node.depths, depth, io, style->total(&pass));
    return gaining;
}

static void ration(struct member *member, uint64_t blocks)
{
    uint64_t left = member->later_blocks + member->volume->writable_blocks;
    member->volume->writable_blocks = blocks < left ? blocks : left;
    member->later_blocks = left - member->volume->writable_blocks;
}

/* The records are new ones: the set outlasts the lap, and must not point into its memory. */
static struct jbod_node *load_lap(struct drive_set *set, uint64_t write_bytes, struct agent *agent)
{
    enum io io = write_bytes ? IO_WRITE : IO_READ;
    struct load_plan plan = drive_set_load_plan(set, io == IO_WRITE);
    struct error ignored; /* as in load() */
    plan.settings.seconds = plan.settings.longest_seconds = agent->options->run.duration;
    drive_set_budget(set, &plan, &ignored);
    EACH(member, set->members)
        if (!member->failed && write_bytes)
            ration(member, write_bytes / set->settings.block_bytes);
    AUTO_PASS struct pass pass = pass_run(set, &plan, agent);
    struct jbod_node *node = ARENA_NEW(struct jbod_node);
    node->host = set->node.host;
    EACH(drive, pass.drives) {
        struct jbod_drive *record = APPEND(node->drives);
        record->path = drive->record->path;
        record->io[io] = figures_drive(&pass, drive);
        findings_failures(&agent->notes, drive);
    }
    return node;
}

static int begin(const struct drive_style *style, struct agent *agent, void **state,
                 const struct drive_request *request, struct drive_reply *reply, struct error *err)
{
    struct drive_settings settings;
    int rc = drive_settings_read(style, agent->options, &settings, err);
    if (rc)
        return rc;
    /* A check sees all the paths, even if they are to take turns. */
    settings.side_by_side = request->op == DRIVE_OPEN;
    reply->room = budget_memory_bytes() / 2 / ((uint64_t)settings.block_bytes * settings.depth);
    struct drive_set *set = drive_set_new(&settings, &request->paths, agent);
    if (request->op == DRIVE_OPEN) {
        *state = set;
        open_drives(set, agent);
        reply->node = &set->node;
        return 0;
    }
    if (request->op == DRIVE_CHECK)
        rc = preflight_check(set, agent, &reply->items, err);
    else
        preflight_locate(set, &agent->notes.findings);
    drive_set_close(set);
    return rc;
}

/* The state is the set of drives that is open, if any. */
int drive_agent_step(const struct drive_style *style, struct agent *agent, void **state,
                     const struct drive_request *request, struct drive_reply *reply,
                     struct error *err)
{
    struct drive_set *set = *state;
    if (request->op != DRIVE_LOAD && request->op != DRIVE_LAP) {
        drive_agent_finish(set);
        *state = NULL;
        return request->op == DRIVE_CLOSE ? 0 : begin(style, agent, state, request, reply, err);
    }
    if (!set)
        return error_set(err, EPROTO, "the drives are not ready for the step 'load'");
    reply->node = &set->node;
    if (!set->engine.ops) /* a limit was hit before one could be chosen */
        return 0;
    enum io io = request->write ? IO_WRITE : IO_READ;
    if (request->op == DRIVE_LAP)
        reply->node = load_lap(set, request->lap_write_bytes, agent);
    else if (request->depth)
        reply->gaining = load_at_depth(style, set, io, (unsigned)request->depth, agent);
    else
        load(style, set, io, agent);
    return 0;
}

void drive_agent_finish(void *state)
{
    if (state)
        drive_set_close(state);
}
