#include "drive/objects/site.h"

#include <math.h>
#include <string.h>

#include "core/units.h"
#include "drive/agent/drive_set.h"
#include "drive/agent/findings.h"
#include "drive/budget.h"
#include "drive/objects/agent.h"

/* Syncs share commits: a disk that seeks gains a third from 4 streams to 16, and 7% more at 64. */
#define MOST_STREAMS 32
#define MOST_THREADS 4096           /* on a node: more would measure the scheduler */
#define LARGE_SHARD_BYTES (1 << 20) /* from here on, half as many streams fill a drive */

static void skip(struct site *site, const char *why)
{
    site->out = true;
    site->record->skipped = arena_text(why);
}

unsigned sites_streams_for(const struct sites *sites, uint32_t shard_bytes)
{
    return shard_bytes < LARGE_SHARD_BYTES ? sites->streams : (sites->streams + 1) / 2;
}

static int check_limits(const struct sites *sites, struct error *err)
{
    uint64_t drives = sites->all.count, threads = drives * sites->streams;
    int rc = budget_threads(threads + drives, err); /* with the janitors */
    if (!rc)
        rc = budget_descriptors(threads * OBJECT_DESCRIPTORS + drives * (SCRATCH_DESCRIPTORS + 2),
                                err);
    if (!rc)
        rc = budget_memory(drives * sites_streams_for(sites, LARGE_SHARD_BYTES) *
                               object_buffer_bytes(LARGE_SHARD_BYTES),
                           err);
    return rc;
}

/* Where the process's limits are tight, fewer streams are better than no figures. */
static void choose_streams(struct sites *sites)
{
    struct error why;
    for (sites->streams = MOST_STREAMS; sites->streams > 1; sites->streams /= 2)
        if (sites->streams * sites->all.count <= MOST_THREADS && !check_limits(sites, &why))
            return;
    if (check_limits(sites, &why))
        EACH(site, sites->all)
            skip(site, why.text);
}

struct sites *sites_inspect(const struct texts *paths, struct agent *agent)
{
    struct sites *sites = ARENA_NEW(struct sites);
    sites->node.host = arena_text(agent->host);
    sites->stall_seconds = objects_stall_seconds(agent->options);
    struct drive_settings settings = {.together = true,
                                      .block_bytes = object_sizes[0],
                                      .size_bytes = agent->options->drive.size,
                                      .write_limit_bytes = agent->options->drive.write_limit,
                                      .stall_seconds = sites->stall_seconds};
    struct drive_set *set = drive_set_new(&settings, paths, agent);
    EACH(member, set->members) {
        struct site *site = APPEND(sites->all);
        site->record = APPEND(sites->node.drives);
        site->record->path = member->record->path;
        site->record->identity = member->record->identity;
        site->shelf = (struct object_shelf){.temporary_fd = -1, .kept_fd = -1};
        if (member->failed) {
            skip(site, member->error.text);
        } else if (member->volume->kind != VOLUME_FILES) {
            skip(site, "it is a raw device, and objects need a filesystem");
        } else {
            site->numa_node = member->volume->device.numa_node;
            site->allowance = allowance_of(member->volume, drive_set_sharers(set, member->volume));
        }
    }
    drive_set_close(set);
    choose_streams(sites);
    return sites;
}

struct crew *site_crew(const struct site *site, int (*turn)(struct crew_stream *), void *task)
{
    struct crew *crew = ARENA_NEW(struct crew);
    *crew = (struct crew){.turn = turn,
                          .task = task,
                          .streams = 1,
                          .numa_node = site->numa_node,
                          .moved = &site->folder.removed};
    return crew;
}

/* A drive that is full, or a filesystem or a limit that does not allow this, is not at fault. */
static bool is_drive_fault(int errnum)
{
    return errnum == EIO || errnum == EROFS || errnum == EUCLEAN || errnum == EBADMSG ||
           errnum == ENODATA || errnum == ENODEV || errnum == ENXIO || errnum == ETIMEDOUT;
}

/* The other probes' figures stand, so this does not make the run incomplete. */
static void note_fault(struct site *site, enum load_fault fault, const char *why, int errnum,
                       struct agent *agent)
{
    bool incomplete = agent->notes.incomplete;
    findings_fault(&agent->notes, site->record->path, fault, why, errnum);
    agent->notes.incomplete = incomplete;
}

const char *site_take_outcome(struct site *site, const struct crew *crew, struct agent *agent)
{
    const char *why = NULL;
    site->abandoned |= crew->abandoned;
    if (crew->stalled) {
        why = arena_printf("nothing completed for %s in the test of objects",
                           units_duration(objects_stall_seconds(agent->options)).text);
        note_fault(site, LOAD_STALLED, why, ETIMEDOUT, agent);
    } else if (crew->error.errnum) {
        why = arena_text(crew->error.text);
        if (is_drive_fault(crew->error.errnum))
            note_fault(site, LOAD_IO_ERROR, why, crew->error.errnum, agent);
    } else if (agent_stopping(agent)) {
        why = "interrupted";
    }
    if (why)
        skip(site, why);
    return why;
}

static void note_leftover(const struct site *site, const char *why, struct agent *agent)
{
    finding_add(&agent->notes.findings, FINDING_SCRATCH_LEFTOVER, NULL, site->record->path, "%s",
                why);
}

struct opening {
    struct site *site;
    int swept; /* from scratch_folder_sweep */
    struct error sweep_error;
};

static int open_site(struct crew_stream *stream)
{
    struct opening *opening = stream->crew->task;
    struct site *site = opening->site;
    const char *path = site->record->path;
    opening->swept = scratch_folder_sweep(path, &site->folder.removed, &opening->sweep_error);
    int rc = scratch_folder_create(&site->folder, path, &stream->error);
    if (!rc)
        rc = object_shelf_open(&site->shelf, site->folder.fd, &stream->error);
    return rc ? rc : CREW_FINISHED;
}

void sites_open(struct sites *sites, struct agent *agent)
{
    struct crews crews = {0};
    EACH(site, sites->all) {
        if (site->out)
            continue;
        struct opening *opening = ARENA_NEW(struct opening);
        opening->site = site;
        PUSH(crews, site_crew(site, open_site, opening));
    }
    crews_run(crews, INFINITY, sites->stall_seconds, agent);
    EACH(crew, crews) {
        const struct opening *opening = crew->task;
        site_take_outcome(opening->site, crew, agent);
        if (crew->abandoned)
            continue;
        if (opening->swept < 0)
            note_leftover(opening->site, opening->sweep_error.text, agent);
        else if (opening->swept)
            agent_notice(agent, "%s: removed the scratch folder that an earlier run left",
                         opening->site->record->path);
    }
}

static int close_site(struct crew_stream *stream)
{
    struct site *site = stream->crew->task;
    object_shelf_close(&site->shelf);
    int rc = scratch_folder_remove(&site->folder, &stream->error);
    return rc ? rc : CREW_FINISHED;
}

void sites_close(struct sites *sites, struct agent *agent)
{
    struct crews crews = {0};
    EACH(site, sites->all)
        if (!site->abandoned && site->folder.name[0])
            PUSH(crews, site_crew(site, close_site, site));
    crews_run(crews, INFINITY, sites->stall_seconds, agent);
    EACH(crew, crews) {
        if (crew->stalled)
            note_leftover(crew->task, "it stopped answering as its scratch folder was removed",
                          agent);
        else if (crew->error.errnum)
            note_leftover(crew->task, crew->error.text, agent);
    }
}
