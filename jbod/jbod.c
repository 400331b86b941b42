#include "jbod/jbod.h"

#include "drive/agent.h"
#include "drive/round.h"

static const struct drive_style style = {
    .name = "jbod", .together = true, .block_bytes = 4 << 20, .threads = 64};

const struct opt_row jbod_options[] = {
    {.name = "threads",
     .type = OPT_COUNT,
     .fallback = "64",
     .min = 1,
     .max = 4096,
     .help = "streams that jbod runs on each node, rounded up to the same number for every drive"},
    {0},
};

static int check(struct job *job, struct error *err)
{
    return round_check(job, &style, err);
}

static void append_nodes(const struct round *round)
{
    struct job *job = round->job;
    for (size_t host = 0; host < job->targets->count; host++) {
        if (!round->nodes[host])
            continue;
        json_t *record = json_object();
        doc_set_str(record, "host", job_host_name(job, host));
        json_object_update_missing(record, round->nodes[host]);
        json_array_append_new(doc_array(job->doc, "jbod"), record);
    }
}

static void measure(struct job *job)
{
    AUTO_ROUND struct round round = round_new(job, &style, ROUND_ALL_PATHS);
    round_survey(job, &style);
    round_measure(&round);
    append_nodes(&round);
}

static int step(struct agent *agent, void **state, const json_t *request, json_t *reply,
                struct error *err)
{
    return drive_agent_step(&style, agent, state, request, reply, err);
}

const struct probe jbod_probe = {
    .name = "jbod",
    .check = check,
    .measure = measure,
    .step_json = step,
    .finish = drive_agent_finish,
};
