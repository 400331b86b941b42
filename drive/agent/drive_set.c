#include "drive/agent/drive_set.h"

#include <assert.h>
#include <math.h>

#include "core/units.h"
#include "drive/budget.h"
#include "drive/target/deadline.h"

/* Half of the kernel's default pid_max, which every other process has to share. */
#define MOST_THREADS 16384
/* Closing only gives space back, which the kernel does anyway when the process ends. */
#define CLOSE_SECONDS 10.0

static void note_outcome(struct member *member, int rc, double seconds)
{
    if (rc == 0)
        return;
    member->failed = true;
    member->stuck = rc == DEADLINE_MISSED;
    if (member->stuck)
        error_format(&member->error, 0,
                     "%s: no answer in %s; the drive is dead or its filesystem is frozen",
                     member->volume->path, units_duration(seconds).text);
    else
        member->error = member->volume->error;
    member->error.errnum = member->stuck ? ETIMEDOUT : -rc;
}

static void run_on_members(struct drive_set *set, int (*work)(struct volume *), bool failed_too,
                           double seconds, struct agent *agent)
{
    struct LIST_OF(struct member) chosen = {0};
    struct LIST_OF(struct volume) volumes = {0};
    EACH(member, set->members) {
        if (member->stuck || (member->failed && !failed_too))
            continue;
        PUSH(chosen, member);
        PUSH(volumes, member->volume);
    }
    AUTO_FREE int *results = xcalloc(chosen.count + 1, sizeof *results);
    deadline_run(work, volumes.items, volumes.count, seconds, agent, results);
    EACH(member, chosen)
        note_outcome(member, results[member_index], seconds);
}

struct drive_set *drive_set_new(const struct drive_settings *settings, const struct texts *paths,
                                struct agent *agent)
{
    struct drive_set *set = ARENA_NEW(struct drive_set);
    set->settings = *settings;
    set->node.host = arena_text(agent->host);
    EACH(path, *paths) {
        struct member *member = APPEND(set->members);
        member->volume = volume_new(path, settings);
        member->record = APPEND(set->node.drives);
        member->record->path = path;
    }
    run_on_members(set, volume_inspect, false, settings->stall_seconds, agent);
    EACH(member, set->members) {
        if (member->failed)
            continue;
        member->record->identity = blockdev_identify(&member->volume->device);
        if (member->volume->kind == VOLUME_FILES)
            SET(&member->record->identity, free_bytes, (double)member->volume->room_bytes);
    }
    return set;
}

static size_t drives_at_once(const struct drive_set *set)
{
    bool all = set->settings.together || set->settings.side_by_side;
    return all && set->members.count ? set->members.count : 1;
}

/* The same for every drive, or those with one more would seek more and look slow. */
static unsigned streams_for_each(const struct drive_set *set)
{
    const struct drive_settings *settings = &set->settings;
    uint64_t streams = (settings->threads - 1) / drives_at_once(set) + 1;
    const uint64_t limits[] = {settings->size_bytes,
                               settings->read_only ? 0 : settings->write_limit_bytes};
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (limits[i] && limits[i] / settings->block_bytes < streams)
            streams = limits[i] / settings->block_bytes;
    assert(streams > 0); /* a limit below one block is refused with the options */
    return (unsigned)streams;
}

unsigned drive_set_sharers(const struct drive_set *set, const struct volume *volume)
{
    unsigned sharers = 0;
    EACH(member, set->members)
        sharers += !member->stuck && volume_shares_space(member->volume, volume);
    assert(sharers > 0); /* it shares with itself */
    return drives_at_once(set) > 1 ? sharers : 1;
}

struct load_plan drive_set_load_plan(const struct drive_set *set, bool write)
{
    return (struct load_plan){.settings = set->settings,
                              .engine = set->engine.ops,
                              .write = write,
                              .streams = set->streams,
                              .depth = set->settings.depth};
}

int drive_set_budget(const struct drive_set *set, struct load_plan *plan, struct error *err)
{
    size_t drives = drives_at_once(set);
    uint64_t threads = (uint64_t)load_threads(plan) * drives;
    uint64_t bytes = load_memory_bytes(plan, drives);
    if (threads > MOST_THREADS)
        return error_set(err, E2BIG,
                         "this run needs over %d threads; lower --threads, or --depth, for which "
                         "the sync engine takes threads too",
                         MOST_THREADS);
    int rc = budget_threads(threads, err);
    if (!rc)
        rc = budget_memory(bytes, err);
    if (!rc && plan->engine == &engine_aio)
        rc = budget_aio_events(threads * plan->depth, err);
    plan->pin = budget_can_pin(bytes);
    return rc;
}

int drive_set_plan(struct drive_set *set, struct error *err)
{
    const struct drive_settings *settings = &set->settings;
    set->streams = streams_for_each(set);
    EACH(member, set->members) {
        if (member->failed)
            continue;
        unsigned sharers = drive_set_sharers(set, member->volume);
        note_outcome(member, volume_fit(member->volume, set->streams, sharers), 0);
    }

    /* A file for each stream, and a ring for each unless another engine was asked for. */
    unsigned streams = set->streams * (unsigned)drives_at_once(set);
    bool rings = !text_equal(settings->engine, "libaio") && !text_equal(settings->engine, "sync");
    int rc = budget_descriptors((uint64_t)streams * (rings ? 2 : 1), err);
    budget_can_pin(0); /* raises the limit that rings count against */
    if (!rc)
        rc = engine_choose(settings->engine, settings->poll, streams, settings->depth, &set->engine,
                           err);
    if (rc)
        return rc;
    struct load_plan plan = drive_set_load_plan(set, !settings->read_only);
    return drive_set_budget(set, &plan, err);
}

void drive_set_open(struct drive_set *set, struct agent *agent)
{
    run_on_members(set, volume_open, false, set->settings.stall_seconds, agent);
}

void drive_set_close(struct drive_set *set)
{
    run_on_members(set, volume_close, true, fmin(set->settings.stall_seconds, CLOSE_SECONDS), NULL);
    EACH(member, set->members)
        volume_release(member->volume);
}
