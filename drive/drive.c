#include "drive/drive.h"

#include "drive/agent.h"
#include "drive/round.h"

static const struct drive_style style = {.name = "drive", .block_bytes = 16 << 20, .count = 64};

static int check(struct job *job, struct error *err)
{
    return round_check(job, &style, err);
}

/* An agent describes a node of one drive, which becomes one flat record. */
static json_t *flatten(const char *host, json_t *node)
{
    json_t *record = json_object();
    doc_set_str(record, "host", host);
    json_object_update_missing(record, json_array_get(doc_get(node, "drives"), 0));
    json_object_update_missing(record, node);
    json_object_del(record, "drives");
    return record;
}

static void measure(struct job *job)
{
    json_auto_t *by_host = json_array();
    for (size_t host = 0; host < job->targets->count; host++)
        json_array_append_new(by_host, json_array());
    round_survey(job, &style);
    for (size_t index = 0; index < round_most_paths(job->targets); index++) {
        AUTO_ROUND struct round round = round_new(job, &style, index);
        round_measure(&round);
        for (size_t host = 0; host < job->targets->count; host++)
            if (round.nodes[host])
                json_array_append_new(json_array_get(by_host, host),
                                      flatten(job_host_name(job, host), round.nodes[host]));
    }
    DOC_EACH(records, by_host)
        if (json_array_size(records))
            json_array_extend(doc_array(job->doc, "drive"), records);
}

static int step(struct agent *agent, void **state, const json_t *request, json_t *reply,
                struct error *err)
{
    return drive_agent_step(&style, agent, state, request, reply, err);
}

const struct probe drive_probe = {
    .name = "drive",
    .check = check,
    .measure = measure,
    .step_json = step,
    .finish = drive_agent_finish,
};
