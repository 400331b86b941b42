/* The controller half of objects. */
#include <string.h>

#include "core/map.h"
#include "core/units.h"
#include "drive/objects/agent.h"
#include "drive/objects/objects.h"
#include "measure/confirm.h"

#define READ_ONLY "the run may write nothing (--read-only)"
/* A step ends by itself unless a drive stalls. This is for a host that stops answering. */
#define DEADLINE_SECONDS 600

const struct opt_row objects_options[] = {
    {"size", OPT_SIZE, "most bytes used on each drive (default 16GiB, within half the free space)",
     .min = 512},
    {"write-limit", OPT_SIZE, "most bytes written to each drive", .min = 512},
    {"read-only", OPT_FLAG, "write nothing", .flags = OPT_HIDDEN},
    {"stall-timeout", OPT_DURATION, "give up on a drive that completes nothing for this long",
     .fallback = "30s", .min = 0.5, .max = 3600},
    {0},
};

static bool is_read_only(const struct job *job)
{
    return job->options->drive.read_only || text_equal(job->options->drive.engine, "nvme");
}

static struct step run_step(struct job *job, struct objects_request asked, const char *label,
                            double seconds)
{
    struct step step = step_new(job, "objects", label, seconds);
    step.deadline_seconds = DEADLINE_SECONDS + 4 * (seconds + objects_stall_seconds(job->options));
    step.cleanup = asked.op == OBJECTS_CLOSE;
    for (size_t host = 0; host < step.count; host++) {
        const struct strlist *paths = &job->targets->hosts[host].paths;
        if (!paths->count || !job_host_alive(job, host))
            continue;
        struct objects_request *request = step_request(&step, host);
        *request = asked;
        for (size_t i = 0; i < paths->count && asked.op <= OBJECTS_OPEN; i++)
            PUSH(request->paths, paths->items[i]);
    }
    job_run(job, &step);
    return step;
}

static int check_hosts(struct job *job, bool strictly, struct error *err)
{
    if (is_read_only(job))
        return strictly ? error_set(err, EINVAL, "objects have to be written, but " READ_ONLY) : 0;
    AUTO_STEP struct step step =
        run_step(job, (struct objects_request){.op = OBJECTS_CHECK}, "checking the drives", 0);
    int rc = job_require(job, &step, err);
    bool writes = false;
    for (size_t host = 0; host < step.count && !rc; host++) {
        const struct objects_reply *reply = step.calls[host].reply;
        const char *name = job_host_name(job, host);
        if (!reply || !reply->node)
            continue;
        EACH(item, reply->items) {
            record_overlay(plan_item_type(), job_plan_item(job, "objects", name, NULL), item);
            writes |= item->space_bytes > 0;
        }
        EACH(drive, reply->node->drives) {
            if (!strictly || !drive->skipped || rc)
                continue;
            rc = error_set(err, EINVAL, "%s", drive->skipped);
            if (!text_starts(drive->skipped, drive->path))
                error_prefix(err, "%s", drive->path);
            if (job->targets->remote)
                error_prefix(err, "%s", name);
        }
    }
    for (size_t size = 0; writes && size < OBJECT_SIZES; size++)
        job_plan_seconds(job, objects_step_seconds(job->options, size));
    return rc;
}

static int check(struct job *job, struct error *err)
{
    return check_hosts(job, false, err);
}

int objects_check_strictly(struct job *job, struct error *err)
{
    return check_hosts(job, true, err);
}

/* `nodes` keeps, by host, the latest that each agent reported. */
static void take_step(struct job *job, struct objects_node **nodes, struct objects_request asked,
                      const char *label, double seconds)
{
    AUTO_STEP struct step step = run_step(job, asked, label, seconds);
    job_collect(job, &step, FINDING_IO_ERROR);
    for (size_t host = 0; host < step.count; host++) {
        const struct objects_reply *reply = step.calls[host].reply;
        if (reply && reply->node) {
            nodes[host] = reply->node;
            reply->node->host = arena_text(job_host_name(job, host));
        }
    }
}

/* `streams` is for a confirming round, by size, with 0 for a size that it leaves out; or NULL. */
static void measure_sizes(struct job *job, const uint64_t *streams)
{
    struct objects_node **nodes = arena_alloc(job->targets->count * sizeof(struct objects_node *));
    struct objects_request asked = {.op = OBJECTS_OPEN, .again = streams != NULL};
    take_step(job, nodes, asked, "making scratch folders", 0);
    asked.op = OBJECTS_LOAD;
    for (size_t size = 0; size < OBJECT_SIZES; size++)
        asked.sizes_left += !streams || streams[size];
    for (size_t size = 0; size < OBJECT_SIZES && !job_interrupted(job); size++) {
        if (streams && !streams[size])
            continue;
        asked.size = size;
        asked.streams = streams ? streams[size] : 0;
        take_step(job, nodes, asked,
                  arena_printf("objects, shards of %s", units_binary(object_sizes[size]).text),
                  objects_step_seconds(job->options, size));
        asked.sizes_left--;
    }
    asked.op = OBJECTS_CLOSE;
    take_step(job, nodes, asked, "removing scratch folders", 0);
    for (size_t host = 0; host < job->targets->count; host++)
        if (nodes[host])
            PUSH(job->result->objects, nodes[host]);
}

static void record_read_only(struct job *job)
{
    for (size_t host = 0; host < job->targets->count; host++) {
        const struct strlist *paths = &job->targets->hosts[host].paths;
        if (!paths->count)
            continue;
        struct objects_node *node = APPEND(job->result->objects);
        node->host = arena_text(job_host_name(job, host));
        for (size_t i = 0; i < paths->count; i++)
            *APPEND(node->drives) =
                (struct objects_drive){.path = arena_text(paths->items[i]), .skipped = READ_ONLY};
    }
}

static void measure(struct job *job)
{
    /* There will be no ceiling, and a drive that has stalled would be waited for once more. */
    if (job->result->incomplete)
        return;
    if (is_read_only(job))
        record_read_only(job);
    else
        measure_sizes(job, NULL);
}

const struct probe objects_probe = {
    .name = "objects",
    .request = objects_request_type,
    .reply = objects_reply_type,
    .check = check,
    .measure = measure,
    .step = objects_agent_step,
};

struct doubt {
    struct job *job;
    objects_judge *judge;
    uint64_t streams[OBJECT_SIZES]; /* for measure_sizes */
};

static void choose_sizes(struct doubt *doubt, const struct objects_drive *drive)
{
    EACH(point, drive->sizes)
        if (point->suspect && point_index < OBJECT_SIZES &&
            point->streams > doubt->streams[point_index])
            doubt->streams[point_index] = point->streams;
}

/* A drive can be slow only beside its neighbours, so all of them are loaded again. */
static bool choose_round(struct confirmation *round)
{
    struct doubt *doubt = round->context;
    memset(doubt->streams, 0, sizeof doubt->streams);
    struct texts hosts = doubt->judge(doubt->job->result, doubt->job->options);
    EACH(node, doubt->job->result->objects) {
        if (!texts_have(&hosts, node->host))
            continue;
        size_t host = targets_find(&round->targets, node->host);
        EACH(drive, node->drives) {
            choose_sizes(doubt, drive);
            if (drive->sizes.count && !drive->skipped)
                strlist_add(&round->targets.hosts[host].paths, drive->path);
        }
    }
    return targets_most_paths(&round->targets) > 0;
}

static void measure_round(struct confirmation *round)
{
    const struct doubt *doubt = round->context;
    measure_sizes(&round->side, doubt->streams);
}

static void keep_best(struct object_point *best, const struct object_point *fresh)
{
    if (!object_point_present(best))
        *best = *fresh;
    for (enum io io = 0; io < IO_COUNT; io++)
        if (fresh->io[io].operations_per_second > best->io[io].operations_per_second)
            best->io[io] = fresh->io[io];
    if (fresh->sync_ns.p50 < best->sync_ns.p50)
        best->sync_ns = fresh->sync_ns;
    best->sync_cpu_bound &= fresh->sync_cpu_bound;
}

static struct object_point *place_for(struct objects_drive *drive, double shard_bytes)
{
    if (shard_bytes == object_sizes[0])
        return &drive->again;
    EACH(point, drive->larger_again)
        if (point->shard_bytes == shard_bytes)
            return point;
    return APPEND(drive->larger_again);
}

static bool take_round(struct confirmation *round)
{
    const struct doubt *doubt = round->context;
    AUTO_MAP struct map fresh = {0};
    EACH(node, round->side.result->objects)
        EACH(drive, node->drives)
            if (drive->sizes.count && !drive->skipped)
                map_put(&fresh, node->host, drive->path, drive);
    EACH(node, doubt->job->result->objects) {
        EACH(drive, node->drives) {
            const struct objects_drive *repeated = map_get(&fresh, node->host, drive->path);
            if (!repeated)
                continue;
            EACH(point, repeated->sizes)
                keep_best(place_for(drive, point->shard_bytes), point);
        }
    }
    return true;
}

void objects_confirm(struct job *job, objects_judge *judge)
{
    struct doubt doubt = {.job = job, .judge = judge};
    confirm_suspects(job, &(struct confirmation){.purpose = "again",
                                                 .rounds_left = OBJECTS_MOST_ROUNDS,
                                                 .context = &doubt,
                                                 .choose = choose_round,
                                                 .measure = measure_round,
                                                 .take = take_round});
}
