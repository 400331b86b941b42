#include "drive/drive.h"

#include "drive/agent/steps.h"
#include "drive/round.h"

/* As dd with bs=16M count=64. */
static const struct drive_style style = {.name = "drive", .block_bytes = 16 << 20, .count = 64};

static int check(struct job *job, struct error *err)
{
    return round_check(job, &style, err);
}

/* An agent describes a node of one drive, which becomes one flat record. */
static void add_record(struct result *result, const struct jbod_node *node)
{
    EACH(drive, node->drives)
        *APPEND(result->drive) = (struct drive_record){.host = node->host,
                                                       .path = drive->path,
                                                       .method = node->method,
                                                       .identity = drive->identity,
                                                       .write = drive->write,
                                                       .read = drive->read,
                                                       .conditions = drive->conditions,
                                                       .depths = drive->depths};
}

/* Hosts work side by side, each on one drive at a time, but the records go host by host. */
static void measure(struct job *job)
{
    struct LIST_OF(struct jbod_node *) rounds = {0};
    round_locate(job, &style);
    for (size_t index = 0; index < targets_most_paths(job->targets); index++)
        PUSH(rounds, round_measure(job, &style, index));
    for (size_t host = 0; host < job->targets->count; host++)
        EACH(nodes, rounds)
            if (nodes[host])
                add_record(job->result, nodes[host]);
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
