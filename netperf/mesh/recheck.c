#include "netperf/mesh/recheck.h"

#include "measure/confirm.h"
#include "netperf/mesh/reach.h"
#include "netperf/mesh/round.h"
#include "result/peers.h"

/* Both directions of two hosts. More rounds than that would save little over the whole test. */
#define MOST_SUSPECTS 4
/* With one partner, a slow figure could be the partner's. */
#define LEAST_HELPERS 2
/* Each for the ramp and the window, as in scouting. */
#define GLIMPSE_SECONDS 0.15

/* One direction of a host. */
struct suspect {
    size_t host;
    enum way way;
    const struct figure *was;
};

struct suspects LIST_OF(struct suspect);

/* Marks them as `slow`, with the hosts that have no figure. None if the mesh must decide. */
static struct suspects find_suspects(struct net_mesh *mesh)
{
    struct suspects suspects = {0}, none = {0};
    for (size_t i = 0; i < WAY_COUNT * mesh->count; i++)
        mesh->nodes[i / WAY_COUNT].way[i % WAY_COUNT].slow = true;
    EACH(node, mesh->job->known_net->nodes) {
        size_t host = targets_find(mesh->job->targets, node->host);
        for (enum way way = 0; host < mesh->count && way < WAY_COUNT; way++) {
            const struct figure *was = &node->way[way];
            bool lags = peers_lags(&was->peers, net_mesh_slow_share(mesh));
            if (lags && was->peers.outpaced)
                return none;
            if (lags)
                *APPEND(suspects) = (struct suspect){host, way, was};
            mesh->nodes[host].way[way].slow = lags || figure_rate(was) <= 0;
        }
    }
    return suspects.count <= MOST_SUSPECTS ? suspects : none;
}

/* Its rate with several sound hosts at once, as the mesh confirms a suspect; or empty. */
static struct figure measure(struct net_mesh *mesh, struct net_round round,
                             const struct suspect *suspect)
{
    for (size_t i = 1; i < mesh->count && round.flows.count < NET_HELPERS; i++) {
        size_t helper = (suspect->host + i) % mesh->count, ends[] = {suspect->host, helper};
        if (!mesh->nodes[helper].way[!suspect->way].slow)
            net_round_add(mesh, &round, ends[suspect->way], ends[!suspect->way], mesh->streams);
    }
    if (round.flows.count < LEAST_HELPERS)
        return (struct figure){0};
    round.rivals = true;
    net_round_run(mesh, &round);
    return net_round_total(&round, suspect->host, suspect->way);
}

static double line_of(const struct net_mesh *mesh, const struct suspect *suspect)
{
    return net_mesh_slow_share(mesh) * suspect->was->peers.median;
}

static bool are_still_slow(struct net_mesh *mesh, const struct suspects *suspects)
{
    /* A glimpse is enough to see a repair, after which the time is better spent on the mesh. */
    EACH(suspect, *suspects) {
        struct net_round glimpse = net_round_brief(mesh, "net scouting", GLIMPSE_SECONDS);
        double rate = measure(mesh, glimpse, suspect).bytes_per_second;
        if (rate <= 0 || rate >= line_of(mesh, suspect))
            return false;
    }
    EACH(suspect, *suspects) {
        struct figure now = measure(mesh, net_round_shared(mesh, "net retest"), suspect);
        if (interval_side(figure_interval(&now), line_of(mesh, suspect)) != SIDE_PAST)
            return false;
        net_mesh_keep(&mesh->nodes[suspect->host].way[suspect->way], &now, true);
    }
    return true;
}

bool net_recheck(struct job *job)
{
    struct job side = side_job_begin(job);
    struct net_mesh mesh = net_mesh_of(&side);
    struct suspects suspects = find_suspects(&mesh);
    bool still_slow = false;
    if (suspects.count && net_mesh_open(&mesh)) {
        net_reach_quietly(&mesh);
        still_slow = are_still_slow(&mesh, &suspects);
        net_mesh_close(&mesh);
    }
    /* The whole test will meet any other fault itself, but not a host that has been lost. */
    bool lost = false;
    for (size_t host = 0; host < mesh.count; host++)
        lost |= !job_host_alive(job, host);
    if (lost)
        side_job_end(job, &side);
    if (!still_slow || side.result->incomplete || side.result->findings.count ||
        job_interrupted(job))
        return false;
    job->result->net.nodes = side.result->net.nodes;
    return true;
}
