#include "drive/round.h"

#include <math.h>
#include <string.h>

#define SWEEP_MOST_DEPTH 256 /* the deepest queue that SAS and most HBAs give a drive */

/* These only shape the estimate that --dry-run gives. */
#define EDGE_SECONDS 1.5 /* a typical ramp, drain and flush */
#define TYPICAL_SWEEP_POINTS 5
#define MOST_SWEEP_POINTS 9
#define SLOW_NVME_BYTES_PER_SECOND 500e6
#define SLOW_NVME_LATENCY_SECONDS 200e-6

struct round {
    struct job *job;
    const struct drive_style *style;
    struct drive_settings settings;
    const char *turn;
    struct jbod_node **nodes; /* by host */
    size_t *room;             /* by host: see round_locate */
    bool *active;             /* by host: whether it takes part in the next step */
};

static struct round round_new(struct job *job, const struct drive_style *style)
{
    size_t hosts = job->targets->count;
    struct round round = {.job = job, .style = style, .turn = ""};
    round.nodes = arena_alloc(hosts * sizeof(struct jbod_node *));
    round.room = arena_alloc(hosts * sizeof(size_t));
    round.active = arena_alloc(hosts * sizeof(bool));
    struct error ignored; /* `check` has refused them already, and each agent would again */
    drive_settings_read(style, job->options, &round.settings, &ignored);
    for (size_t i = 0; i < hosts; i++)
        round.active[i] = job->targets->hosts[i].paths.count > 0;
    return round;
}

/* Asks the same of every active host, about its own paths. */
static struct step prepare_step(const struct round *round, struct drive_request asked,
                                const char *label, double seconds)
{
    struct step step = step_new(round->job, round->style->name, label, seconds);
    /* A drive may take nearly the stall timeout at the ramp, each edge, the drain and the flush. */
    step.deadline_seconds =
        90 + 6 * round->settings.stall_seconds + round->settings.longest_seconds;
    for (size_t host = 0; host < step.count; host++) {
        if (!round->active[host] || !job_host_alive(round->job, host))
            continue;
        struct drive_request *request = step_request(&step, host);
        *request = asked;
        const struct strlist *paths = &round->job->targets->hosts[host].paths;
        for (size_t i = 0; i < paths->count && asked.op <= DRIVE_OPEN; i++)
            PUSH(request->paths, paths->items[i]);
    }
    return step;
}

static void run_step(struct round *round, struct drive_request asked, const char *label,
                     double seconds)
{
    AUTO_STEP struct step step = prepare_step(round, asked, label, seconds);
    step.cleanup = asked.op == DRIVE_CLOSE;
    job_run(round->job, &step);
    job_collect(round->job, &step, FINDING_IO_ERROR);
    for (size_t host = 0; host < step.count; host++) {
        const struct drive_reply *reply = step.calls[host].reply;
        if (reply && reply->node) {
            round->nodes[host] = reply->node;
            reply->node->host = arena_text(job_host_name(round->job, host));
        }
        if (reply)
            round->room[host] = reply->room;
        if (asked.op == DRIVE_OPEN)
            round->active[host] = reply != NULL;
        else if (asked.depth)
            round->active[host] = reply && reply->gaining;
    }
}

/* What one round takes. A drive that is not NVMe may well need the whole --duration for its count.
 */
static struct time_range planned_time(const struct drive_settings *settings, bool writes,
                                      bool all_nvme)
{
    double edges = fmin(EDGE_SECONDS, 0.5 + settings->seconds / 2);
    struct time_range time = {.least = settings->seconds,
                              .most = settings->longest_seconds + 2 * edges};
    time.usual = fmin(settings->longest_seconds, 2 * settings->seconds) + edges;
    if (settings->shortest_seconds > 0) {
        time.least = settings->shortest_seconds;
        time.usual = settings->shortest_seconds + edges;
    }
    /* A fast drive is through its count or its limit in no time. */
    if (settings->count || settings->write_limit_bytes)
        time.least = 0;
    if (settings->count && all_nvme)
        time.usual = fmin(time.usual, (double)settings->count *
                                          (settings->block_bytes / SLOW_NVME_BYTES_PER_SECOND +
                                           SLOW_NVME_LATENCY_SECONDS));
    double point = settings->sweep ? settings->sweep_seconds + 0.5 : 0;
    time = time_range_add(
        time, (struct time_range){point, TYPICAL_SWEEP_POINTS * point, MOST_SWEEP_POINTS * point},
        1);
    return time_range_add((struct time_range){0}, time, writes ? 2 : 1);
}

/* A window's edges are not timed, but they write: the ramp, and then what was in flight. */
static void plan_writes(struct plan_item *item, const struct drive_settings *settings)
{
    item->measurements = item->most_measurements = 1;
    item->write_seconds = settings->longest_seconds + 2 * EDGE_SECONDS;
    if (settings->sweep)
        item->write_seconds += MOST_SWEEP_POINTS * (settings->sweep_seconds + 2 * EDGE_SECONDS);
    double counted = settings->sweep ? 0 : (double)settings->count * settings->block_bytes;
    double limit = (double)settings->write_limit_bytes;
    item->write_bytes = counted > 0 && limit > 0 ? fmin(counted, limit) : fmax(counted, limit);
}

int round_check(struct job *job, const struct drive_style *style, struct time_range *time,
                struct error *err)
{
    struct round round = round_new(job, style);
    int rc = drive_settings_read(style, job->options, &round.settings, err);
    if (rc)
        return rc;
    AUTO_STEP struct step step =
        prepare_step(&round, (struct drive_request){.op = DRIVE_CHECK}, "checking the drives", 0);
    step.deadline_seconds = 60 + round.settings.stall_seconds + job->options->drive.busy_sample;
    job_run(job, &step);
    rc = job_require(job, &step, err);
    if (rc)
        return rc;
    bool writes = false, all_nvme = true;
    for (size_t host = 0; host < step.count; host++) {
        const struct drive_reply *reply = step.calls[host].reply;
        if (!reply)
            continue;
        EACH(item, reply->items) {
            if (item->space_bytes > 0)
                plan_writes(item, &round.settings);
            record_overlay(plan_item_type(),
                           job_plan_item(job, style->name, job_host_name(job, host), NULL), item);
            writes |= item->space_bytes > 0;
            all_nvme &= item->identity.device && text_starts(item->identity.device, "/dev/nvme");
        }
    }
    *time = planned_time(&round.settings, writes, all_nvme);
    return 0;
}

size_t *round_locate(struct job *job, const struct drive_style *style)
{
    struct round round = round_new(job, style);
    run_step(&round, (struct drive_request){.op = DRIVE_LOCATE}, "checking the drives", 0);
    return round.room;
}

/* With a depth it is a point of a sweep, and leaves active the hosts that are still gaining. */
static void run_load(struct round *round, enum io io, unsigned depth)
{
    const struct drive_settings *settings = &round->settings;
    if (job_interrupted(round->job) || (io == IO_WRITE && settings->read_only))
        return;
    AUTO_TEXT struct text label = {0};
    text_printf(&label, "%s %s%s", round->style->name, io_keys[io], round->turn);
    if (depth)
        text_printf(&label, ", depth %u", depth);
    struct drive_request asked = {.op = DRIVE_LOAD, .write = io == IO_WRITE, .depth = depth};
    run_step(round, asked, label.data, depth ? settings->sweep_seconds : settings->seconds);
}

/* On a copy of the round, since hosts drop out of a sweep as their drives saturate. */
static void sweep(struct round round, enum io io)
{
    size_t bytes = round.job->targets->count * sizeof(bool);
    round.active = memcpy(arena_alloc(bytes), round.active, bytes);
    for (unsigned depth = 1; depth <= SWEEP_MOST_DEPTH && memchr(round.active, true, bytes);
         depth *= 2)
        run_load(&round, io, depth);
}

struct jbod_node **round_measure(struct job *job, const struct drive_style *style, const char *turn)
{
    struct round round = round_new(job, style);
    round.turn = turn;
    if (job_interrupted(job))
        return round.nodes;
    run_step(&round, (struct drive_request){.op = DRIVE_OPEN}, "opening the drives", 0);
    for (enum io io = 0; io < IO_COUNT; io++)
        run_load(&round, io, 0);
    for (enum io io = 0; io < IO_COUNT && round.settings.sweep; io++)
        sweep(round, io);
    run_step(&round, (struct drive_request){.op = DRIVE_CLOSE}, "closing the drives", 0);
    return round.nodes;
}

struct jbod_node_list round_step(struct job *job, const struct drive_style *style,
                                 struct drive_request asked, const char *label, double seconds)
{
    struct round round = round_new(job, style);
    struct jbod_node_list nodes = {0};
    run_step(&round, asked, label, seconds);
    for (size_t host = 0; host < job->targets->count; host++)
        if (round.nodes[host])
            PUSH(nodes, round.nodes[host]);
    return nodes;
}
