#include "netperf/mesh/round.h"

#include "netperf/mesh/reach.h"
#include "result/interval.h"
#include "result/trend.h"

/* Without --duration. A pair that has not settled by then is left to the retests. */
#define LONGEST_SECONDS 4
#define SHARED_SECONDS 2

struct net_round net_round_new(const struct net_mesh *mesh, const char *label)
{
    struct net_round round = {.label = label, .plan = net_plan_of(mesh->job->options)};
    if (round.plan.shortest_seconds > 0 && mesh->count > 1 && !round.plan.budget_bytes)
        round.plan.seconds = LONGEST_SECONDS;
    return round;
}

struct net_round net_round_shared(const struct net_mesh *mesh, const char *label)
{
    struct net_round round = net_round_new(mesh, label);
    if (round.plan.shortest_seconds > 0)
        round.plan.seconds = SHARED_SECONDS;
    round.plan.shortest_seconds = 0;
    return round;
}

struct net_round net_round_brief(const struct net_mesh *mesh, const char *label, double seconds)
{
    struct net_round round = net_round_shared(mesh, label);
    round.rivals = true;
    /* Slow start takes some round trips. */
    round.plan.ramp_seconds = seconds + 20 * net_mesh_rtt_seconds(mesh, NULL);
    round.plan.seconds = seconds;
    round.plan.budget_bytes = 0;
    return round;
}

double net_round_seconds(const struct net_round *round)
{
    const struct net_plan *plan = &round->plan;
    bool early = plan->shortest_seconds > 0 && !plan->budget_bytes;
    return plan->ramp_seconds + (early ? plan->shortest_seconds : plan->seconds) +
           NET_ROUND_OVERHEAD_SECONDS;
}

struct net_flow *net_round_add(const struct net_mesh *mesh, struct net_round *round, size_t from,
                               size_t to, unsigned streams)
{
    if (!net_mesh_joins(mesh, from, to))
        return NULL;
    struct net_flow *flow = APPEND(round->flows);
    *flow = (struct net_flow){.from = from, .to = to, .streams = streams};
    return flow;
}

static size_t add_leg(struct net_mesh *mesh, const struct net_round *round, struct step *step,
                      enum net_operation op, const struct net_flow *flow, bool sending)
{
    size_t host = sending ? flow->from : flow->to, peer = sending ? flow->to : flow->from;
    if (!step->calls[host].request)
        net_ask(step, host, op)->plan = round->plan;
    struct net_request *request = step->calls[host].request;
    struct net_leg_plan *leg = net_mesh_aim(mesh, peer, &request->plan);
    leg->sending = sending;
    leg->streams = flow->streams;
    if (sending == flow->pulled)
        leg->address = NULL; /* the peer dials */
    return request->plan.legs.count - 1;
}

static struct step start_flows(struct net_mesh *mesh, struct net_round *round,
                               enum net_operation op)
{
    struct step step =
        step_new(mesh->job, "net", round->label, round->plan.ramp_seconds + round->plan.seconds);
    round->plan.round = ++mesh->rounds;
    EACH(flow, round->flows) {
        flow->link = NULL;
        flow->started = net_mesh_joins(mesh, flow->from, flow->to);
        if (flow->started) {
            flow->from_leg = add_leg(mesh, round, &step, op, flow, true);
            flow->to_leg = add_leg(mesh, round, &step, op, flow, false);
        }
    }
    net_mesh_run(mesh, &step);
    return step;
}

/* A window too short to have two halves shows no drift. */
static bool is_steady(const struct step *step)
{
    double halves[2] = {0};
    for (size_t i = 0; i < step->count; i++) {
        const struct numbers *rates = &net_reply_of(step, i)->outcome.series.bytes_per_second;
        for (size_t k = 0; k < rates->count / 2; k++) {
            halves[0] += rates->items[k];
            halves[1] += rates->items[rates->count - 1 - k];
        }
    }
    return halves[0] <= 0 || trend_parts_are_steady(&steady_mesh, halves);
}

static bool has_failed(const struct net_flow *flow)
{
    return flow->link && flow->link->rate.error;
}

/* False if a flow failed, or the run was interrupted. */
static bool run_once(struct net_mesh *mesh, struct net_round *round)
{
    AUTO_STEP struct step step = start_flows(mesh, round, NET_OP_ROUND);
    bool sound = !job_interrupted(mesh->job);
    EACH(flow, round->flows) {
        if (!flow->started)
            continue;
        struct net_end sender = {mesh->nodes[flow->from].name,
                                 &net_reply_of(&step, flow->from)->outcome, flow->from_leg};
        struct net_end receiver = {mesh->nodes[flow->to].name,
                                   &net_reply_of(&step, flow->to)->outcome, flow->to_leg};
        flow->link = net_link_of(sender, receiver, flow->streams);
        flow->series = &receiver.outcome->series;
        /* A sender that died just before the window ended has lowered it, unnoticed. */
        if (!step.calls[flow->from].reply && !has_failed(flow))
            flow->link->rate.error = "the sender gave no result";
        sound &= !has_failed(flow);
    }
    round->steady = is_steady(&step);
    return sound;
}

/* The first flow that failed although its path is not known to be broken or lossy, or NULL. */
static struct net_flow *unexplained(const struct net_mesh *mesh, const struct net_round *round)
{
    EACH(flow, round->flows)
        if (has_failed(flow) && net_mesh_joins(mesh, flow->from, flow->to) &&
            !net_mesh_is_lossy(mesh, flow->from, flow->to))
            return job_interrupted(mesh->job) ? NULL : flow;
    return NULL;
}

static struct finding *report_stall(struct net_mesh *mesh, const struct net_link *link,
                                    const char *outcome)
{
    return net_report(mesh->job, FINDING_STALLED, link->from, mesh->count > 1 ? link->to : NULL,
                      "a transfer to %s failed %s: %s", link->to, outcome, link->rate.error);
}

/* In a joint round one broken path stalls all flows of its hosts, who are not to blame. */
static bool is_spoilt(const struct net_mesh *mesh, const struct net_round *round)
{
    EACH(flow, round->flows)
        if (round->joint && !net_mesh_joins(mesh, flow->from, flow->to))
            return true;
    return false;
}

static void recover(struct net_mesh *mesh, struct net_round *round)
{
    if (unexplained(mesh, round) && mesh->count > 1)
        net_reach_again(mesh);
    const struct net_flow *first = unexplained(mesh, round);
    if (!first || round->rivals || is_spoilt(mesh, round))
        return;
    const struct net_link *first_link = first->link;
    if (run_once(mesh, round))
        report_stall(mesh, first_link, "once, then worked")->severity = SEVERITY_WARN;
    for (struct net_flow *flow; (flow = unexplained(mesh, round));) {
        report_stall(mesh, flow->link, "twice");
        net_mesh_cut(mesh, flow->from, flow->to);
        if (round->joint)
            return;
    }
}

void net_round_run(struct net_mesh *mesh, struct net_round *round)
{
    if (!round->flows.count || job_interrupted(mesh->job))
        return;
    if (!run_once(mesh, round))
        recover(mesh, round);
    bool spoilt = is_spoilt(mesh, round);
    EACH(flow, round->flows)
        if (spoilt || has_failed(flow))
            flow->link = NULL;
}

void net_round_hold(struct net_mesh *mesh, struct net_round *round)
{
    struct step step = start_flows(mesh, round, NET_OP_HOLD);
    step_free(&step);
}

struct flows LIST_OF(const struct net_flow);

/* A flow has no series of its own, so it gets its share of its receiver's. */
static struct figure sum_of(const struct flows *flows)
{
    struct figure total = {0};
    struct figure_series series = {0};
    struct numbers *sums = &series.bytes_per_second;
    EACH(flow, *flows) {
        net_figure_add(&total, &flow->link->rate);
        const struct numbers *bins = &flow->series->bytes_per_second;
        double all = 0;
        for (size_t i = 0; i < bins->count; i++)
            all += bins->items[i];
        for (size_t i = 0; !flow_index && i < bins->count; i++)
            numbers_add(sums, 0);
        if (bins->count < sums->count)
            sums->count = bins->count;
        for (size_t i = 0; all > 0 && i < sums->count; i++)
            sums->items[i] += flow->link->rate.bytes * bins->items[i] / all;
    }
    figure_set_interval(&total, &series);
    return total.bytes_per_second > 0 ? total : (struct figure){0};
}

struct figure net_round_sum(const struct net_round *round)
{
    struct flows flows = {0};
    EACH(flow, round->flows)
        if (flow->link)
            PUSH(flows, flow);
    return sum_of(&flows);
}

struct figure net_round_total(const struct net_round *round, size_t host, enum way way)
{
    struct flows flows = {0};
    EACH(flow, round->flows)
        if ((way == WAY_TX ? flow->from : flow->to) == host && flow->link)
            PUSH(flows, flow);
    struct figure total = sum_of(&flows);
    /* What one helper could not carry, the others made up for. */
    EACH(flow, flows) {
        total.cpu_bound &= flow->link->rate.cpu_bound;
        total.contended &= flow->link->rate.contended;
    }
    return total;
}
