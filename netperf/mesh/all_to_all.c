#include "netperf/mesh/all_to_all.h"

#include <math.h>

#include "measure/confirm.h"
#include "netperf/mesh/reach.h"
#include "netperf/mesh/round.h"
#include "netperf/mesh/schedule.h"

#define KIB 1024.0
/* A held load's rate is not known beforehand, so it gets the lanes of this much: 100 Gbit/s. */
#define HELD_BYTES_PER_SECOND 12.5e9
/* Free-running streams may have this much in flight: enough to ride out a busy CPU. */
#define FREE_SLACK_SECONDS 0.1
#define LEAST_BUFFER_BYTES (12 * KIB)
#define SIZING_SECONDS 0.2
/* A little above the 90% of its slowest NIC under which the mesh binds the ceiling. */
#define SUSPECT_SHARE 0.93

/* A round in which each member sends to its peers. */
struct all_to_all {
    struct net_mesh *mesh;
    struct net_round round;
    size_t peers;            /* of each member; 0 if there are too few members */
    unsigned lanes;          /* to each peer: a stream each, or in lock-step a bundle of them */
    double rtt_seconds;      /* the longest among them */
    double slowest, fastest; /* the members' capacities, in bytes a second */
};

/* Flows that share a NIC take longer to find their shares than one does to fill it. */
static struct net_round slow_starting_round(const struct net_mesh *mesh, const char *label)
{
    struct net_round round = net_round_shared(mesh, label);
    round.plan.ramp_seconds *= 2;
    return round;
}

double net_all_to_all_seconds(const struct net_mesh *mesh)
{
    struct net_round round = slow_starting_round(mesh, NULL);
    return net_round_seconds(&round) * (mesh->job->options->net.bidir ? 2 : 1);
}

/* `out` says which hosts stay out, or is NULL. */
static struct all_to_all plan_all_to_all(struct net_mesh *mesh, const char *label, const bool *out)
{
    struct all_to_all all = {.mesh = mesh,
                             .round = slow_starting_round(mesh, label),
                             .rtt_seconds = net_mesh_rtt_seconds(mesh, out),
                             .slowest = INFINITY};
    AUTO_FREE size_t *members = xcalloc(mesh->count, sizeof *members);
    size_t count = 0;
    for (size_t i = 0; i < mesh->count; i++) {
        if ((out && out[i]) || !net_mesh_has(mesh, i))
            continue;
        members[count++] = i;
        double least = fmin(net_mesh_capacity(mesh, i, WAY_TX), net_mesh_capacity(mesh, i, WAY_RX));
        all.fastest = fmax(all.fastest, least);
        all.slowest = fmin(all.slowest, least > 0 ? least : HELD_BYTES_PER_SECOND);
    }
    for (size_t i = 0; count > 1 && i < count; i++) {
        size_t peers[NET_MOST_PEERS];
        all.peers = net_schedule_peers(count, i, peers);
        all.lanes = net_mesh_lanes(mesh, all.peers, all.slowest);
        for (size_t k = 0; k < all.peers; k++)
            net_round_add(mesh, &all.round, members[i], members[peers[k]], all.lanes);
    }
    return all;
}

/*
 * The send buffer bounds how far one stream can lead another. It must cover the round trip. Much
 * more fills deep queues, where each direction's acknowledgements wait behind the other's data and
 * the path is no longer kept full.
 */
static void bound_buffers(struct all_to_all *all, double host_rate, double slack_seconds)
{
    if (!all->peers)
        return;
    struct net_plan *plan = &all->round.plan;
    double mtu = (double)all->mesh->nodes[0].nic.mtu;
    double lane_rate = host_rate / (double)(all->peers * all->lanes);
    double covering = lane_rate * (slack_seconds + 4 * all->rtt_seconds);
    /* Two offloaded packets, unless they would take a tenth of a second; a few frames at least. */
    double least = fmax(fmin(128 * KIB, lane_rate / 10), 10 * mtu);
    double bytes = fmax(covering, fmin(fmax(least, LEAST_BUFFER_BYTES), 128 * KIB));
    plan->buffer_bytes = (uint64_t)round(bytes);
    if (!all->round.joint)
        return;

    /* A bundle shares its lane's buffer. Each stream needs enough frames to notice a lost one. */
    double room = floor(net_mesh_most_to_peer(all->peers) / (double)all->lanes);
    double affordable = floor(bytes / fmax(LEAST_BUFFER_BYTES, 5 * mtu));
    plan->bundle = (uint64_t)fmax(1, fmin(NET_MOST_IN_BUNDLE, fmin(room, affordable)));
    plan->buffer_bytes /= plan->bundle;
    EACH(flow, all->round.flows)
        flow->streams = all->lanes * (unsigned)plan->bundle;
    /* Bundles take turns of a millisecond, in writes that are large enough to be cheap. */
    double step = fmin(fmax(lane_rate / 1000, 64 * KIB), 1024 * KIB);
    plan->step_bytes = (uint64_t)round(fmin(step, (double)plan->buffer_bytes / 2));
}

static void leave_out(const struct net_mesh *mesh, bool *out, size_t host, const char *why)
{
    out[host] = true;
    /* A host that was lost has been named already. */
    if (net_mesh_has(mesh, host) && !job_interrupted(mesh->job))
        net_report(mesh->job, FINDING_NOT_MEASURED, mesh->nodes[host].name, NULL,
                   "it was left out of the lock-step mesh, since %s", why)
            ->remedy = "Mend that, then run the network test again.";
}

static void leave_out_slow(struct net_mesh *mesh, bool *out)
{
    net_mesh_find_slow(mesh, net_mesh_slow_share(mesh));
    for (size_t i = 0; i < mesh->count; i++) {
        double tx = net_mesh_capacity(mesh, i, WAY_TX), rx = net_mesh_capacity(mesh, i, WAY_RX);
        /* Loss explains a failed transfer, but a host that moved nothing was not measured. */
        mesh->job->result->incomplete |= tx <= 0 && rx <= 0;
        if (tx <= 0 || rx <= 0)
            leave_out(mesh, out, i, "its NIC could not be measured");
        else if (mesh->nodes[i].lossy || mesh->nodes[i].delayed || mesh->nodes[i].flapping)
            leave_out(mesh, out, i, "its link is at fault and would set the pace for all");
        else if (mesh->nodes[i].way[WAY_TX].slow || mesh->nodes[i].way[WAY_RX].slow)
            leave_out(mesh, out, i, "it is slower than its peers and would set the pace for all");
    }
}

static bool is_broken(const struct net_mesh *mesh, size_t a, size_t b)
{
    return mesh->cut[a * mesh->count + b] || net_mesh_is_lossy(mesh, a, b);
}

/* A mesh with holes reads low. Leaves out the hosts with most broken paths until it has none. */
static void leave_out_cut(const struct net_mesh *mesh, bool *out)
{
    size_t count = mesh->count;
    AUTO_FREE size_t *cuts = xcalloc(count, sizeof *cuts);
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b < count; b++)
            cuts[a] += is_broken(mesh, a, b) && !out[a] && !out[b];
    for (;;) {
        size_t worst = 0;
        for (size_t a = 0; a < count; a++)
            worst = cuts[a] > cuts[worst] ? a : worst;
        if (!cuts[worst])
            return;
        for (size_t b = 0; b < count; b++)
            cuts[b] -= is_broken(mesh, worst, b) && !out[b];
        cuts[worst] = 0;
        leave_out(mesh, out, worst, "a path between it and another host is broken");
    }
}

/* Empty if a flow gave no figure. A host's flows stand together in the round. */
static struct net_lockstep lockstep_of(const struct net_round *round)
{
    struct net_lockstep lockstep = {0};
    EACH(flow, round->flows) {
        if (!flow->link)
            return (struct net_lockstep){0};
        if (!flow_index || flow->from != round->flows.items[flow_index - 1]->from)
            PUSH(lockstep.hosts, flow->link->from);
    }
    struct figure *rate = &lockstep.rate;
    *rate = net_round_sum(round);
    if (rate->bytes <= 0)
        return (struct net_lockstep){0};
    double hosts = (double)lockstep.hosts.count;
    rate->bytes /= hosts;
    rate->bytes_per_second /= hosts;
    rate->low_bytes_per_second /= hosts;
    rate->high_bytes_per_second /= hosts;
    SET(&lockstep.rate, steady, round->steady);
    return lockstep;
}

/* A rate that would bind the ceiling is measured again: for longer, with a lead to suit it. */
static bool choose_again(struct confirmation *retest)
{
    struct all_to_all *all = retest->context;
    double rate = all->mesh->job->result->net.lockstep.rate.bytes_per_second;
    bound_buffers(all, rate, 0.04);
    all->round.plan.ramp_seconds *= 2;
    all->round.plan.seconds *= 1.5;
    all->round.label = "net lock-step mesh, again";
    return rate > 0 && rate < SUSPECT_SHARE * all->slowest;
}

static void run_again(struct confirmation *retest)
{
    struct all_to_all *all = retest->context;
    net_round_run(all->mesh, &all->round);
}

/* Whatever goes wrong can only lower the rate, so the better of two runs is kept. */
static bool take_better(struct confirmation *retest)
{
    struct all_to_all *all = retest->context;
    struct net_lockstep *first = &all->mesh->job->result->net.lockstep;
    struct net_lockstep second = lockstep_of(&all->round);
    if (second.rate.bytes_per_second > first->rate.bytes_per_second)
        *first = second;
    return second.hosts.count > 0;
}

/*
 * Erasure coding needs the same rate between every pair. Free-running flows inside a rack would
 * take up whatever a thin uplink leaves, and hide it.
 */
static void measure_lockstep(struct net_mesh *mesh)
{
    AUTO_FREE bool *out = xcalloc(mesh->count, sizeof *out);
    leave_out_slow(mesh, out);
    leave_out_cut(mesh, out);
    struct all_to_all all = plan_all_to_all(mesh, "net lock-step mesh", out);
    all.round.joint = true;
    bound_buffers(&all, all.slowest * mesh->contended_share, 0.02);
    net_round_run(mesh, &all.round);
    struct net_lockstep *lockstep = &mesh->job->result->net.lockstep;
    *lockstep = lockstep_of(&all.round);
    struct confirmation retest = {.rounds_left = 1,
                                  .context = &all,
                                  .choose = choose_again,
                                  .measure = run_again,
                                  .take = take_better};
    /* Whatever broke or interrupted the second run may have lowered the first. */
    if (!confirm_suspects(mesh->job, &retest))
        *lockstep = (struct net_lockstep){0};
    net_report_cpu_bound(mesh->job, &lockstep->rate);
}

static void measure_duplex(struct net_mesh *mesh)
{
    struct all_to_all all = plan_all_to_all(mesh, "net duplex mesh", NULL);
    all.round.rivals = true;
    bound_buffers(&all, all.fastest, FREE_SLACK_SECONDS);
    net_round_run(mesh, &all.round);
    for (size_t i = 0; i < mesh->count; i++) {
        struct net_node node = {.host = mesh->nodes[i].name,
                                .tx = net_round_total(&all.round, i, WAY_TX),
                                .rx = net_round_total(&all.round, i, WAY_RX)};
        if (figure_present(&node.tx) || figure_present(&node.rx))
            *APPEND(mesh->job->result->net.duplex) = node;
    }
}

void net_measure_all_to_all(struct net_mesh *mesh)
{
    measure_lockstep(mesh);
    if (mesh->job->options->net.bidir)
        measure_duplex(mesh);
}

/* Loopback always runs out of CPU, as that is all it uses, so that is no finding. */
static void record_loopback(struct job *job, struct net_link *link, bool duplex)
{
    link->rate.loopback = true;
    link->rate.duplex = duplex;
    PUSH(job->result->net.links, link);
}

void net_measure_loopback(struct net_mesh *mesh)
{
    const struct net_options *options = &mesh->job->options->net;
    struct net_round round = net_round_new(mesh, "net loopback");
    for (int i = 0; i <= options->bidir; i++)
        if (net_round_add(mesh, &round, 0, 0, mesh->streams))
            round.flows.items[i]->pulled = options->reverse != i;
    net_round_run(mesh, &round);
    EACH(flow, round.flows)
        if (flow->link)
            record_loopback(mesh->job, flow->link, options->bidir);
}

/* A rough rate of the fastest pair of neighbours, or 0. It only sizes buffers. */
static double rough_rate(struct net_mesh *mesh)
{
    struct net_round round = net_round_brief(mesh, "net load, sizing", SIZING_SECONDS);
    for (size_t i = 0; i + 1 < mesh->count; i += 2)
        net_round_add(mesh, &round, i, i + 1, mesh->streams);
    net_round_run(mesh, &round);
    double fastest = 0;
    EACH(flow, round.flows)
        if (flow->link)
            fastest = fmax(fastest, flow->link->rate.bytes_per_second);
    return fastest;
}

void net_hold(struct job *job)
{
    struct net_mesh mesh = net_mesh_of(job);
    if (!net_mesh_open(&mesh))
        return;
    if (mesh.count > 1)
        net_reach_quietly(&mesh);
    double rate = rough_rate(&mesh);
    struct all_to_all all = plan_all_to_all(&mesh, "net load", NULL);
    if (rate > 0)
        bound_buffers(&all, rate, FREE_SLACK_SECONDS);
    if (mesh.count == 1)
        net_round_add(&mesh, &all.round, 0, 0, mesh.streams);
    all.round.plan.seconds = 0; /* the window ends as soon as it is released */
    all.round.plan.budget_bytes = 0;
    net_round_hold(&mesh, &all.round);
}

static void take_held(struct net_mesh *mesh, size_t host, const struct net_outcome *outcome)
{
    const char *name = mesh->nodes[host].name, *error = NULL;
    EACH(leg, outcome->legs) {
        if (leg->peer >= mesh->count || !net_mesh_has(mesh, leg->peer) || !HAS(leg, bytes))
            continue;
        struct figure rate = figure_of((double)leg->bytes, leg->seconds);
        rate.cpu_bound_host = outcome->cpu_bound ? name : NULL;
        rate.contended = outcome->contended;
        if (leg->error) {
            error = leg->error;
        } else if (mesh->count > 1) {
            net_figure_add(&mesh->nodes[host].way[WAY_RX].capacity, &rate);
            net_figure_add(&mesh->nodes[leg->peer].way[WAY_TX].capacity, &rate);
        } else {
            struct net_end sender = {name, outcome, 0}, receiver = {name, outcome, leg_index};
            record_loopback(mesh->job, net_link_of(sender, receiver, leg->streams), false);
        }
    }
    if (!error || job_interrupted(mesh->job))
        return;
    mesh->job->result->incomplete = true;
    net_report(mesh->job, FINDING_STALLED, name, NULL,
               "the steady load on the network broke off: %.300s", error);
}

void net_release(struct job *job)
{
    struct net_mesh mesh = net_mesh_of(job);
    AUTO_STEP struct step step = step_new(job, "net", "ending the network load", 0);
    step.cleanup = true;
    for (size_t i = 0; i < mesh.count; i++)
        if (net_mesh_has(&mesh, i))
            net_ask(&step, i, NET_OP_RELEASE);
    net_mesh_run(&mesh, &step);
    for (size_t i = 0; i < mesh.count; i++)
        take_held(&mesh, i, &net_reply_of(&step, i)->outcome);
    net_mesh_close(&mesh);
}
