#include "netperf/mesh/round.h"

#include <stdlib.h>

#include "netperf/mesh/reach.h"
#include "netperf/record.h"

struct net_flow *net_round_add(const struct net_mesh *mesh, struct net_round *round, size_t from,
                               size_t to, unsigned streams)
{
    if (!net_mesh_joins(mesh, from, to))
        return NULL;
    if ((round->count & (round->count - 1)) == 0)
        round->flows = xreallocarray(round->flows, 2 * round->count + 1, sizeof *round->flows);
    round->flows[round->count] = (struct net_flow){.from = from, .to = to, .streams = streams};
    return &round->flows[round->count++];
}

static size_t add_leg(struct net_mesh *mesh, const struct net_round *round, struct step *step,
                      const char *op, const struct net_flow *flow, bool sending)
{
    size_t host = sending ? flow->from : flow->to, peer = sending ? flow->to : flow->from;
    json_t *plan = step->calls[host].sent;
    if (!plan) {
        plan = step_request_json(step, host, op);
        net_plan_fill(plan, mesh->job->options_json, mesh->rounds);
        if (round->settings)
            json_object_update(plan, round->settings);
    }
    json_t *leg = net_plan_leg(plan, peer, sending, flow->streams);
    if (sending != flow->pulled)
        net_mesh_aim(mesh, peer, leg);
    return json_array_size(doc_get(plan, "legs")) - 1;
}

static struct step start_flows(struct net_mesh *mesh, struct net_round *round, const char *op)
{
    const json_t *options = mesh->job->options_json;
    double seconds = doc_real(round->settings, "ramp_seconds", net_ramp_seconds(options)) +
                     doc_real(round->settings, "seconds", net_window_seconds(options));
    struct step step = step_new(mesh->job, "net", round->label, seconds);
    mesh->rounds++;
    for (struct net_flow *flow = round->flows; flow < round->flows + round->count; flow++) {
        json_decref(flow->link);
        flow->link = NULL;
        if (!net_mesh_joins(mesh, flow->from, flow->to))
            continue;
        flow->link = json_null();
        flow->from_leg = add_leg(mesh, round, &step, op, flow, true);
        flow->to_leg = add_leg(mesh, round, &step, op, flow, false);
    }
    net_mesh_run(mesh, &step);
    return step;
}

static double drift_of(const struct step *step)
{
    double halves[2] = {0};
    for (size_t i = 0; i < step->count; i++) {
        const json_t *rates =
            doc_get(doc_get(step->calls[i].received, "series"), "bytes_per_second");
        size_t count = json_array_size(rates);
        for (size_t k = 0; k < count / 2; k++) {
            halves[0] += json_number_value(json_array_get(rates, k));
            halves[1] += json_number_value(json_array_get(rates, count - 1 - k));
        }
    }
    return halves[0] > 0 ? halves[1] / halves[0] - 1 : 0;
}

/* Returns how many flows failed. */
static size_t run_once(struct net_mesh *mesh, struct net_round *round)
{
    AUTO_STEP struct step step = start_flows(mesh, round, "round");
    size_t failed = 0;
    for (struct net_flow *flow = round->flows; flow < round->flows + round->count; flow++) {
        if (!flow->link)
            continue;
        struct net_end sender = {job_host_name(mesh->job, flow->from),
                                 step.calls[flow->from].received, flow->from_leg};
        struct net_end receiver = {job_host_name(mesh->job, flow->to),
                                   step.calls[flow->to].received, flow->to_leg};
        flow->link = net_record_link(sender, receiver, flow->streams);
        /* A sender that died just before the window ended has lowered it, unnoticed. */
        if (!sender.reply && !doc_get(flow->link, "error"))
            doc_set_str(flow->link, "error", "the sender gave no result");
        failed += doc_get(flow->link, "error") != NULL;
    }
    round->drift = drift_of(&step);
    return job_interrupted(mesh->job) ? 0 : failed;
}

/* The first flow that failed although its path is not known to be broken, or NULL. */
static struct net_flow *unexplained(const struct net_mesh *mesh, const struct net_round *round)
{
    for (struct net_flow *flow = round->flows; flow < round->flows + round->count; flow++)
        if (doc_get(flow->link, "error") && net_mesh_joins(mesh, flow->from, flow->to))
            return flow;
    return NULL;
}

static json_t *report_stall(struct net_mesh *mesh, const json_t *link, const char *outcome)
{
    return net_record_fault(mesh->job, "stalled", doc_str(link, "from", NULL),
                            mesh->count > 1 ? doc_str(link, "to", NULL) : NULL, net_remedy_stalled,
                            "a transfer to %s failed %s: %s", doc_str(link, "to", ""), outcome,
                            doc_str(link, "error", ""));
}

static bool is_whole(const struct net_mesh *mesh, const struct net_round *round)
{
    for (const struct net_flow *flow = round->flows; flow < round->flows + round->count; flow++)
        if (!net_mesh_joins(mesh, flow->from, flow->to))
            return false;
    return true;
}

static void recover(struct net_mesh *mesh, struct net_round *round)
{
    if (unexplained(mesh, round) && mesh->count > 1)
        net_reach_again(mesh);
    const struct net_flow *first = unexplained(mesh, round);
    /* In a joint round one broken path stalls all flows of its hosts, who are not to blame. */
    if (!first || round->rivals || (round->joint && !is_whole(mesh, round)) ||
        job_interrupted(mesh->job))
        return;
    json_auto_t *first_link = json_incref(first->link);
    if (run_once(mesh, round) == 0 && !job_interrupted(mesh->job))
        doc_set_str(report_stall(mesh, first_link, "once, then worked"), "severity", "warn");
    for (struct net_flow *flow; !job_interrupted(mesh->job) && (flow = unexplained(mesh, round));) {
        report_stall(mesh, flow->link, "twice");
        net_mesh_cut(mesh, flow->from, flow->to);
        if (round->joint)
            return;
    }
}

void net_round_run(struct net_mesh *mesh, struct net_round *round)
{
    if (!round->count || job_interrupted(mesh->job))
        return;
    if (run_once(mesh, round) > 0)
        recover(mesh, round);
    bool spoilt = round->joint && !is_whole(mesh, round);
    for (struct net_flow *flow = round->flows; flow < round->flows + round->count; flow++) {
        if (spoilt || doc_get(flow->link, "error")) {
            json_decref(flow->link);
            flow->link = NULL;
        }
    }
}

void net_round_hold(struct net_mesh *mesh, struct net_round *round)
{
    struct step step = start_flows(mesh, round, "hold");
    step_free(&step);
}

json_t *net_round_total(const struct net_round *round, size_t host, enum net_direction direction)
{
    double rate = 0, seconds = 0;
    const char *cpu_bound_host = NULL;
    for (const struct net_flow *flow = round->flows; flow < round->flows + round->count; flow++) {
        if ((direction == NET_TX ? flow->from : flow->to) != host || !flow->link)
            continue;
        rate += doc_real(flow->link, "bytes_per_second", 0);
        seconds = doc_real(flow->link, "seconds", 0);
        cpu_bound_host = doc_str(flow->link, "cpu_bound_host", cpu_bound_host);
    }
    if (rate <= 0)
        return NULL;
    json_t *total = doc_rate(rate * seconds, seconds);
    doc_set_str(total, "cpu_bound_host", cpu_bound_host);
    return total;
}

void net_round_free(struct net_round *round)
{
    for (size_t i = 0; i < round->count; i++)
        json_decref(round->flows[i].link);
    free(round->flows);
    json_decref(round->settings);
    *round = (struct net_round){0};
}
