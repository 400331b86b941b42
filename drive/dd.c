#include "drive/drive.h"

#include <math.h>

#include "drive/agent/steps.h"
#include "drive/round.h"
#include "drive/turns.h"

/* One for all the drives, or two behind a limit of half their sum, and one for a suspect. */
#define PLANNED_TURNS 3

/* As dd with bs=16M count=64. */
static const struct drive_style style = {.name = "drive", .block_bytes = 16 << 20, .count = 64};

static int check(struct job *job, struct error *err)
{
    struct time_range round = {0};
    int rc = round_check(job, &style, &round, err);
    double drives = (double)targets_most_paths(job->targets);
    /* How many turns the drives need is known only from their window. */
    if (job->options->drive.side_by_side)
        round.most *= fmin(drives, PLANNED_TURNS);
    else
        round = time_range_add((struct time_range){0}, round, drives);
    job_plan_time(job, round);
    return rc;
}

/* An agent describes a node, each of whose drives becomes one flat record. */
static void add_records(struct result *result, const struct jbod_node *node)
{
    EACH(drive, node->drives)
        *APPEND(result->drive) = (struct drive_record){.host = node->host,
                                                       .path = drive->path,
                                                       .method = node->method,
                                                       .drives_at_once = node->drives.count,
                                                       .identity = drive->identity,
                                                       .write = drive->write,
                                                       .read = drive->read,
                                                       .conditions = drive->conditions,
                                                       .depths = drive->depths};
}

static struct turns turns_of(const struct job *job, size_t host, size_t room)
{
    const struct jbod_node *window = NULL;
    EACH(node, job->result->jbod)
        if (job->options->drive.side_by_side && text_equal(node->host, job_host_name(job, host)))
            window = node;
    return turns_plan(&job->targets->hosts[host].paths, window, room);
}

/* Hosts work side by side, each on its own turn of drives. */
static void measure(struct job *job)
{
    size_t hosts = job->targets->count, most = 0;
    const size_t *room = round_locate(job, &style);
    struct turns *turns = arena_alloc(hosts * sizeof *turns);
    for (size_t host = 0; host < hosts; host++) {
        turns[host] = turns_of(job, host, room[host]);
        if (turns[host].count > most)
            most = turns[host].count;
    }
    struct LIST_OF(struct jbod_node *) rounds = {0};
    for (size_t turn = 0; turn < most; turn++) {
        AUTO_TARGETS struct targets targets = {0};
        targets_copy_hosts(job->targets, &targets);
        for (size_t host = 0; host < hosts; host++)
            if (turn < turns[host].count)
                EACH(path, *turns[host].items[turn])
                    strlist_add(&targets.hosts[host].paths, path);
        struct job part = *job;
        part.targets = &targets;
        PUSH(rounds, round_measure(&part, &style,
                                   most > 1 ? arena_printf(" %zu/%zu", turn + 1, most) : ""));
    }
    for (size_t host = 0; host < hosts; host++)
        EACH(nodes, rounds)
            if (nodes[host])
                add_records(job->result, nodes[host]);
}

static int step(struct agent *agent, void **state, const void *request, void *reply,
                struct error *err)
{
    return drive_agent_step(&style, agent, state, request, reply, err);
}

const struct probe drive_probe = {
    .name = "drive",
    .request = drive_request_type,
    .reply = drive_reply_type,
    .check = check,
    .measure = measure,
    .step = step,
    .finish = drive_agent_finish,
};
