#include "jbod/jbod.h"

#include "drive/agent/steps.h"
#include "drive/round.h"
#include "jbod/total.h"

static const struct drive_style style = {
    .name = "jbod", .block_bytes = 4 << 20, .threads = 64, .total = jbod_total};

const struct opt_row jbod_options[] = {
    {"threads", OPT_COUNT,
     "streams that jbod runs on each node, rounded up to the same number for every drive",
     .fallback = "64", .min = 1, .max = 4096},
    {0},
};

static int check(struct job *job, struct error *err)
{
    struct time_range time = {0};
    int rc = round_check(job, &style, &time, err);
    job_plan_time(job, time);
    return rc;
}

static void measure(struct job *job)
{
    round_locate(job, &style);
    struct jbod_node **nodes = round_measure(job, &style, "");
    for (size_t host = 0; host < job->targets->count; host++)
        if (nodes[host])
            PUSH(job->result->jbod, nodes[host]);
}

struct jbod_node_list jbod_open(struct job *job)
{
    struct drive_request asked = {.op = DRIVE_OPEN};
    return round_step(job, &style, asked, "opening the drives", 0);
}

struct jbod_node_list jbod_lap(struct job *job, uint64_t write_bytes)
{
    struct drive_request asked = {.op = DRIVE_LAP, .lap_write_bytes = write_bytes};
    return round_step(job, &style, asked, write_bytes ? "jbod write" : "jbod read",
                      job->options->run.duration);
}

void jbod_close(struct job *job)
{
    round_step(job, &style, (struct drive_request){.op = DRIVE_CLOSE}, "closing the drives", 0);
}

static int step(struct agent *agent, void **state, const void *request, void *reply,
                struct error *err)
{
    return drive_agent_step(&style, agent, state, request, reply, err);
}

const struct probe jbod_probe = {
    .name = "jbod",
    .request = drive_request_type,
    .reply = drive_reply_type,
    .check = check,
    .measure = measure,
    .step = step,
    .finish = drive_agent_finish,
};
