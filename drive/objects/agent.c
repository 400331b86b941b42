#include "drive/objects/agent.h"

#include <inttypes.h>
#include <math.h>

#include "core/clock.h"
#include "core/units.h"
#include "drive/load/order.h"
#include "drive/objects/site.h"
#include "host/cpu_ticks.h"
#include "measure/busy.h"

static const char *const objects_op_names[] = {NULL, "check", "open", "load", "close", NULL};

#define RECORDS "drive/objects/messages.def"
#include "result/record_define.h"

const uint32_t object_sizes[OBJECT_SIZES] = {4 << 10, OBJECT_INLINE_BYTES, 256 << 10, 2 << 20,
                                             8 << 20};

/* Shares of --duration. Reads do not come in bursts, so they settle sooner. */
#define PUT_SHARE 0.25
#define GET_SHARE 0.12
#define SYNC_SHARE 0.06
#define DRAIN_FACTOR 1.4 /* for the estimate: what a disk that seeks takes to finish a window */
/* Of a drive's allowance, for each confirming round, so that all told it is never exceeded. */
#define ROUND_SHARE 0.05
#define SYNC_OBJECTS 200 /* plenty for a median */
/* From one size to the next, in time. The first step is wider, but there bytes count for little. */
#define MOST_GROWTH 8

/* One drive's objects of one size. */
struct batch {
    struct site *site;
    struct object_point *point;
    uint64_t first, count; /* their numbers; for a PUT, the most that it may make */
    bool time_syncs;       /* its latency is that of the durable write alone */
    _Atomic uint64_t taken, corrupt;
};

static double duration_of(const struct options *options)
{
    return HAS(&options->run, duration) ? options->run.duration : 10;
}

double objects_step_seconds(const struct options *options, size_t size)
{
    double share = PUT_SHARE + GET_SHARE + (size == 0 ? SYNC_SHARE : 0);
    return share * DRAIN_FACTOR * duration_of(options);
}

double objects_stall_seconds(const struct options *options)
{
    return HAS(&options->drive, stall_timeout) ? options->drive.stall_timeout : 30;
}

static struct object object_for(struct crew_stream *stream, uint64_t index)
{
    const struct batch *batch = stream->crew->task;
    return (struct object){.shelf = &batch->site->shelf,
                           .number = batch->first + index,
                           .shard_bytes = (uint32_t)batch->point->shard_bytes,
                           .buffer = stream->buffer,
                           .moved = &stream->moved};
}

static int put_turn(struct crew_stream *stream)
{
    struct batch *batch = stream->crew->task;
    uint64_t index = batch->taken++;
    if (index >= batch->count)
        return CREW_FINISHED;
    struct object object = object_for(stream, index);
    uint64_t start_ns = clock_now_ns();
    int rc = object_put(&object, &stream->error);
    uint64_t end_ns = clock_now_ns();
    if (batch->time_syncs)
        start_ns = end_ns - object.sync_ns;
    if (!rc)
        meter_complete(&stream->meter, object.shard_bytes, start_ns, end_ns);
    return rc;
}

/* Round and round, each time in another order. */
static int get_turn(struct crew_stream *stream)
{
    struct batch *batch = stream->crew->task;
    uint64_t turn = batch->taken++, key = batch->site->shelf.key + turn / batch->count;
    struct object object =
        object_for(stream, order_shuffle(turn % batch->count, batch->count, key));
    uint64_t start_ns = clock_now_ns();
    int rc = object_get(&object, &stream->error);
    if (!rc)
        meter_complete(&stream->meter, object.shard_bytes, start_ns, clock_now_ns());
    if (object.corrupt)
        batch->corrupt++;
    return rc;
}

static struct crew *crew_for(struct batch batch, enum io io, uint64_t streams)
{
    struct batch *kept = ARENA_NEW(struct batch);
    *kept = batch;
    struct crew *crew = site_crew(batch.site, io == IO_WRITE ? put_turn : get_turn, kept);
    crew->streams = (unsigned)streams;
    crew->buffer_bytes = object_buffer_bytes((uint32_t)batch.point->shard_bytes);
    return crew;
}

/* Runs the crews, and puts what each reached on its batch's point. */
static void run_batches(const struct sites *sites, struct crews crews, enum io io, double share,
                        struct agent *agent)
{
    bool cpu_bound =
        crews_run(crews, share * duration_of(agent->options), sites->stall_seconds, agent);
    EACH(crew, crews) {
        const struct batch *batch = crew->task;
        struct site *site = batch->site;
        struct figure *figure = &batch->point->io[io];
        const char *error = site_take_outcome(site, crew, agent);
        if (error) {
            *figure = (struct figure){.error = error};
            continue;
        }
        if (batch->time_syncs) {
            batch->point->sync_ns = crew->figure.latency_ns;
        } else {
            *figure = crew->figure;
            figure->cpu_bound = cpu_bound;
            figure->corrupt_blocks = batch->corrupt;
        }
        if (batch->corrupt)
            finding_add(&agent->notes.findings, FINDING_CORRUPTION, NULL, site->record->path,
                        "%" PRIu64 " of %.0f objects read were not what was written",
                        figure->corrupt_blocks, figure->operations);
        if (io == IO_WRITE) {
            uint64_t made = (uint64_t)crew->figure.operations;
            allowance_spend(&site->allowance, (uint32_t)batch->point->shard_bytes, made);
            site->objects += made;
        }
    }
}

/*
 * A window lasts until all that it began has ended. So a slow drive gets only as many streams as it
 * would finish objects in two windows, going by the size before.
 */
static unsigned streams_for(const struct sites *sites, const struct site *site,
                            const struct objects_request *request, double seconds)
{
    size_t size = request->size;
    double most = sites_streams_for(sites, object_sizes[size]);
    if (size == 0)
        return (unsigned)most;
    if (request->again)
        return (unsigned)fmin(most, (double)request->streams);
    const struct object_point *before = site->record->sizes.items[size - 1];
    double growth = fmin(object_sizes[size] / before->shard_bytes, MOST_GROWTH);
    double objects = 2 * seconds * before->put.operations_per_second / growth;
    /* The last size only refines a line that is known already. */
    return (unsigned)fmin(most, fmax(objects, size == OBJECT_SIZES - 1 ? 0 : 1));
}

/* NULL if this drive leaves the size out. */
static struct crew *plan_puts(const struct sites *sites, struct site *site,
                              const struct objects_request *request, double seconds)
{
    uint32_t shard_bytes = object_sizes[request->size];
    unsigned streams = streams_for(sites, site, request, seconds);
    /* An even share of what is left, and of two at the first size, for the syncs after it. */
    size_t shares = request->sizes_left ? request->sizes_left : 1;
    struct allowance share =
        allowance_share(site->allowance, 1.0 / (double)(shares + (request->size == 0)));
    uint64_t count = allowance_objects(share, shard_bytes, streams);
    if (!count && request->size < OBJECT_SIZES - 1)
        site->record->skipped = arena_printf(
            "there is no room for shards of %s: see its free space and inodes, --size and "
            "--write-limit",
            units_binary(shard_bytes).text);
    site->out = !count || !streams;
    if (site->out)
        return NULL;
    struct object_point *point = APPEND(site->record->sizes);
    point->shard_bytes = shard_bytes;
    point->inlined = shard_bytes <= OBJECT_INLINE_BYTES;
    point->streams = streams < count ? streams : count;
    return crew_for((struct batch){site, point, .first = site->objects, .count = count}, IO_WRITE,
                    point->streams);
}

/* A sync also waits for the kernel's own threads, so ours do not show that it lacked a CPU. */
static void run_syncs(const struct sites *sites, struct crews syncs, struct agent *agent)
{
    cpu_set_t allowed = {0};
    sched_getaffinity(0, sizeof allowed, &allowed);
    struct cpu_ticks before = cpu_ticks_read(&allowed);
    run_batches(sites, syncs, IO_WRITE, SYNC_SHARE, agent);
    bool full = busy_is_cpu_bound(cpu_ticks_busy_share(before, cpu_ticks_read(&allowed)));
    EACH(crew, syncs) {
        const struct batch *batch = crew->task;
        batch->point->sync_cpu_bound = full;
    }
}

static void load(struct sites *sites, const struct objects_request *request, struct agent *agent)
{
    struct crews puts = {0}, gets = {0}, syncs = {0};
    EACH(site, sites->all) {
        double seconds = PUT_SHARE * duration_of(agent->options);
        struct crew *crew = site->out ? NULL : plan_puts(sites, site, request, seconds);
        if (crew)
            PUSH(puts, crew);
    }
    run_batches(sites, puts, IO_WRITE, PUT_SHARE, agent);

    EACH(crew, puts) {
        const struct batch *put = crew->task;
        struct batch get = {put->site, put->point, .first = put->first,
                            .count = (uint64_t)crew->figure.operations};
        if (!put->site->out)
            PUSH(gets, crew_for(get, IO_READ, crew->streams));
    }
    run_batches(sites, gets, IO_READ, GET_SHARE, agent);

    EACH(crew, gets) {
        const struct batch *get = crew->task;
        struct site *site = get->site;
        /* The PUTs' count was a share of the allowance, and there is another like it. */
        struct batch sync = {site, get->point, .first = site->objects, .time_syncs = true,
                             .count = get->count < SYNC_OBJECTS ? get->count : SYNC_OBJECTS};
        if (!site->out && request->size == 0)
            PUSH(syncs, crew_for(sync, IO_WRITE, 1));
    }
    run_syncs(sites, syncs, agent);
}

static void describe_plan(const struct sites *sites, struct plan_item_list *items)
{
    EACH(site, sites->all) {
        struct plan_item *item = APPEND(*items);
        item->path = site->record->path;
        item->identity = site->record->identity;
        if (site->out) {
            item->action = arena_printf("nothing: %s", site->record->skipped);
            continue;
        }
        item->space_bytes = (double)site->allowance.bytes;
        item->inodes = site->allowance.inodes;
        item->write_bytes = item->space_bytes; /* nothing is overwritten, or removed early */
        item->measurements = item->most_measurements = 1;
        item->action = arena_printf("write up to %s in up to %" PRIu64
                                    " inodes, in a new folder " SCRATCH_PREFIX
                                    "*; read it back, and remove it",
                                    units_binary(item->space_bytes).text, item->inodes);
    }
}

/* The state is the sites that are open. If the agent ends first, their janitors clean up. */
int objects_agent_step(struct agent *agent, void **state, const void *asked, void *answer,
                       struct error *err)
{
    const struct objects_request *request = asked;
    struct objects_reply *reply = answer;
    struct sites *sites = *state;
    if (request->op == OBJECTS_CHECK || request->op == OBJECTS_OPEN)
        sites = sites_inspect(&request->paths, agent);
    if (!sites || request->size >= OBJECT_SIZES)
        return error_set(err, EPROTO, "the drives are not ready for this step");
    reply->node = &sites->node;

    if (request->op == OBJECTS_CHECK) {
        describe_plan(sites, &reply->items);
    } else if (request->op == OBJECTS_OPEN) {
        double share = request->again ? ROUND_SHARE : 1 - OBJECTS_MOST_ROUNDS * ROUND_SHARE;
        EACH(site, sites->all)
            site->allowance = allowance_share(site->allowance, share);
        *state = sites;
        sites_open(sites, agent);
    } else if (request->op == OBJECTS_LOAD) {
        load(sites, request, agent);
    } else {
        *state = NULL;
        sites_close(sites, agent);
    }
    return 0;
}
