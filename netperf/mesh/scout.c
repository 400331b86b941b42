#include "netperf/mesh/scout.h"

#include "netperf/mesh/round.h"

/* A host, and the two after it in the list. */
#define PARTY 3
/* Each for the ramp and the window: long enough to use up a shaper's burst. */
#define GLIMPSE_SECONDS 0.15

/* Every third host has its turn at once. Those that are left over have one each. */
static size_t turn_count(const struct net_mesh *mesh)
{
    return mesh->count < PARTY ? 0 : PARTY + mesh->count % PARTY;
}

static size_t turn_of(const struct net_mesh *mesh, size_t host)
{
    size_t in_parties = mesh->count - mesh->count % PARTY;
    return host < in_parties ? host % PARTY : PARTY + host - in_parties;
}

double net_scout_seconds(const struct net_mesh *mesh)
{
    return (double)turn_count(mesh) * (2 * GLIMPSE_SECONDS + NET_ROUND_OVERHEAD_SECONDS);
}

void net_scout(struct net_mesh *mesh)
{
    for (size_t turn = 0; turn < turn_count(mesh); turn++) {
        struct net_round round = net_round_brief(mesh, "net scouting", GLIMPSE_SECONDS);
        for (size_t host = 0; host < mesh->count; host++) {
            for (size_t step = 1; step < PARTY && turn_of(mesh, host) == turn; step++) {
                size_t peer = (host + step) % mesh->count;
                if (!net_mesh_is_lossy(mesh, host, peer))
                    net_round_add(mesh, &round, host, peer, mesh->streams);
            }
        }
        net_round_run(mesh, &round);
        EACH(flow, round.flows) {
            double total = net_round_total(&round, flow->from, WAY_TX).bytes_per_second;
            mesh->nodes[flow->from].way[WAY_TX].due |=
                total > NET_BEYOND_PAIRS * net_mesh_capacity(mesh, flow->from, WAY_TX);
        }
    }
}
