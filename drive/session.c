#include "drive/session.h"

#include <stdlib.h>

#include "core/units.h"
#include "drive/budget.h"
#include "drive/target/deadline.h"

#define MOST_THREADS 16384
#define CLOSE_SECONDS 10.0

static void guard_members(struct session *session, int (*work)(struct volume *), bool failed_too,
                          double seconds, struct agent *agent)
{
    AUTO_FREE struct volume **volumes = xcalloc(session->count + 1, sizeof(struct volume *));
    AUTO_FREE size_t *indexes = xcalloc(session->count + 1, sizeof *indexes);
    AUTO_FREE int *results = xcalloc(session->count + 1, sizeof *results);
    size_t count = 0;
    for (size_t i = 0; i < session->count; i++) {
        if (session->members[i].stuck || (session->members[i].failed && !failed_too))
            continue;
        indexes[count] = i;
        volumes[count++] = session->members[i].volume;
    }
    deadline_run(work, volumes, count, seconds, agent, results);
    for (size_t i = 0; i < count; i++) {
        struct member *member = &session->members[indexes[i]];
        member->rc = results[i];
        member->failed |= results[i] != 0;
        member->stuck = results[i] == DEADLINE_MISSED;
    }
}

struct session *session_new(const struct drive_settings *settings, const json_t *paths,
                            struct agent *agent)
{
    struct session *session = xcalloc(1, sizeof *session);
    session->settings = *settings;
    session->members = xcalloc(json_array_size(paths) + 1, sizeof *session->members);
    DOC_EACH(path, paths) {
        struct member *member = &session->members[session->count++];
        member->volume = volume_new(json_is_string(path) ? json_string_value(path) : "", settings);
        member->record = json_object();
        doc_set_str(member->record, "path", member->volume->path);
    }
    guard_members(session, volume_inspect, false, settings->stall_seconds, agent);
    for (size_t i = 0; i < session->count; i++) {
        const struct member *member = &session->members[i];
        if (member->failed)
            continue;
        struct drive_identity identity = blockdev_identify(&member->volume->device);
        json_object_update_new(member->record, drive_identity_to_json(&identity)); /* LEGACY */
        if (member->volume->kind == VOLUME_FILES)
            doc_set_uint(member->record, "free_bytes", member->volume->room_bytes);
    }
    return session;
}

static size_t drives_at_once(const struct session *session)
{
    return session->settings.together && session->count ? session->count : 1;
}

/* The same for every drive, or those with one more would seek more and look slow. */
static unsigned streams_for_each(const struct session *session)
{
    const struct drive_settings *settings = &session->settings;
    uint64_t streams = (settings->threads - 1) / drives_at_once(session) + 1;
    const uint64_t limits[] = {settings->size_bytes,
                               settings->read_only ? 0 : settings->write_limit_bytes};
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (limits[i] && limits[i] / settings->block_bytes < streams)
            streams = limits[i] / settings->block_bytes;
    return (unsigned)streams;
}

static unsigned count_sharers(const struct session *session, const struct volume *volume)
{
    unsigned sharers = 0;
    for (size_t i = 0; i < session->count && session->settings.together; i++)
        sharers +=
            !session->members[i].stuck && volume_shares_space(session->members[i].volume, volume);
    return sharers ? sharers : 1;
}

struct load_plan session_load_plan(const struct session *session, bool write)
{
    return (struct load_plan){.settings = session->settings,
                              .engine = session->engine.ops,
                              .write = write,
                              .streams = session->streams,
                              .depth = session->settings.depth};
}

int session_budget(const struct session *session, struct load_plan *plan, struct error *err)
{
    size_t drives = drives_at_once(session);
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

int session_plan(struct session *session, struct error *err)
{
    const struct drive_settings *settings = &session->settings;
    session->streams = streams_for_each(session);
    for (size_t i = 0; i < session->count; i++) {
        struct member *member = &session->members[i];
        if (member->failed)
            continue;
        member->rc =
            volume_fit(member->volume, session->streams, count_sharers(session, member->volume));
        member->failed = member->rc != 0;
    }

    /* A file for each stream, and a ring for each unless another engine was asked for. */
    unsigned streams = session->streams * (unsigned)drives_at_once(session);
    bool rings = !text_equal(settings->engine, "libaio") && !text_equal(settings->engine, "sync");
    int rc = budget_descriptors((uint64_t)streams * (rings ? 2 : 1), err);
    budget_can_pin(0); /* raises the limit that rings count against */
    if (!rc)
        rc = engine_choose(settings->engine, settings->poll, streams, settings->depth,
                           &session->engine, err);
    if (rc)
        return rc;
    struct load_plan plan = session_load_plan(session, !settings->read_only);
    return session_budget(session, &plan, err);
}

void session_open(struct session *session, struct agent *agent)
{
    guard_members(session, volume_open, false, session->settings.stall_seconds, agent);
}

void session_explain(const struct session *session, const struct member *member, struct error *err)
{
    if (member->stuck)
        error_format(err, 0, "%s: no answer in %s; the drive is dead or its filesystem is frozen",
                     member->volume->path, units_duration(session->settings.stall_seconds).text);
    else
        *err = member->volume->error;
}

void session_free(struct session *session)
{
    if (!session)
        return;
    double seconds = session->settings.stall_seconds;
    guard_members(session, volume_close, true, seconds < CLOSE_SECONDS ? seconds : CLOSE_SECONDS,
                  NULL);
    for (size_t i = 0; i < session->count; i++) {
        volume_release(session->members[i].volume);
        json_decref(session->members[i].record);
    }
    free(session->members);
    free(session);
}
