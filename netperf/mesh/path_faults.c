#include "netperf/mesh/path_faults.h"

#include <math.h>

#include "result/peers.h"

/*
 * A sound link loses one large packet in 10^8 (IEEE 802.3 allows one bit in 10^12), and an idle
 * queue none. This is the least share that a second's packets can tell from one stray loss.
 */
#define LOSSY_SHARE 0.0025
#define LEAST_LOST 3
/* A path that should have lost this many, and lost none, had one chance in a thousand. */
#define TELLING_LOSSES 7
/* Hosts in one room differ by some switch hops and sleep states: a few tenths of a millisecond. */
#define DELAYED_SECONDS 0.001
#define DELAYED_TIMES 4

/* Paths that one fault could explain: a pair's, a host's in one direction, or all. */
struct suspect {
    struct mesh_path_list paths;
    size_t
        lossy; /* that no finding covers yet; the rest are sums over the retested ones of those */
    uint64_t packets, lost, ports, lossy_ports;
};

static double share_lost(uint64_t lost, uint64_t packets)
{
    return packets ? (double)lost / (double)packets : 0;
}

bool net_path_loses(const struct net_path *path)
{
    return share_lost(path->lost_packets, path->packets) >= LOSSY_SHARE;
}

static void add_up(struct suspect *suspect)
{
    *suspect = (struct suspect){.paths = suspect->paths};
    EACH(path, suspect->paths) {
        const struct net_path *record = path->record;
        if (path->explained || !record->retested)
            continue;
        suspect->lossy += record->lost_packets > 0;
        suspect->packets += record->packets;
        suspect->lost += record->lost_packets;
        suspect->ports += record->ports;
        suspect->lossy_ports += record->lossy_ports;
    }
}

/* Most of its paths lost packets a second time, and none is clean beyond chance. */
static bool is_guilty(struct suspect *suspect)
{
    add_up(suspect);
    double share = share_lost(suspect->lost, suspect->packets);
    if (suspect->lost < LEAST_LOST || share < LOSSY_SHARE ||
        2 * suspect->lossy <= suspect->paths.count)
        return false;
    EACH(path, suspect->paths)
        if (!path->record->lost_packets && share * (double)path->record->packets >= TELLING_LOSSES)
            return false;
    return true;
}

/* A host at an end of each of the paths whose link others were using, or NULL. */
static const struct mesh_node *busy_end(const struct net_mesh *mesh, const struct suspect *suspect)
{
    const struct mesh_node *busy = NULL;
    EACH(path, suspect->paths) {
        busy = &mesh->nodes[mesh->nodes[path->from].busy ? path->from : path->to];
        if (!busy->busy)
            return NULL;
    }
    return busy;
}

/* `which` completes "the packets ...". Gives NULL if other traffic may be the cause. */
static struct finding *report_loss(struct net_mesh *mesh, const struct suspect *suspect,
                                   const char *host, const char *peer, const char *which)
{
    EACH(path, suspect->paths)
        path->explained = true;
    double percent = 100 * share_lost(suspect->lost, suspect->packets);
    const struct mesh_node *busy = busy_end(mesh, suspect);
    if (busy) {
        net_report(mesh->job, FINDING_UNSTEADY, busy->name, NULL,
                   "%.1f%% of the packets %s were lost, but other traffic was using %s", percent,
                   which, busy->nic.interface)
            ->remedy = "Stop the other traffic, which `ss -ti` or iftop can find, and run again.";
        return NULL;
    }
    struct finding *finding = net_report(
        mesh->job, FINDING_PACKET_LOSS, host, peer,
        "%.1f%% of the packets %s are lost, far below the link's capacity", percent, which);
    finding_add_evidence(finding,
                         "%ju of %ju were lost when it was measured again, on %ju of %ju "
                         "connections",
                         (uintmax_t)suspect->lost, (uintmax_t)suspect->packets,
                         (uintmax_t)suspect->lossy_ports, (uintmax_t)suspect->ports);
    return finding;
}

/* The host that explains most goes first, or the peers of two lossy hosts would be blamed. */
static void blame_hosts(struct net_mesh *mesh)
{
    size_t count = WAY_COUNT * mesh->count;
    struct suspect *ends = arena_alloc(count * sizeof *ends);
    EACH(path, mesh->paths) {
        if (!path->record->packets || path->explained)
            continue;
        PUSH(ends[path->from * WAY_COUNT + WAY_TX].paths, path);
        PUSH(ends[path->to * WAY_COUNT + WAY_RX].paths, path);
    }
    for (;;) {
        struct suspect *worst = NULL;
        for (struct suspect *end = ends; end < ends + count; end++)
            if (is_guilty(end) && end->lossy > (worst ? worst->lossy : 1))
                worst = end;
        if (!worst)
            return;
        struct mesh_node *node = &mesh->nodes[(size_t)(worst - ends) / WAY_COUNT];
        enum way way = (size_t)(worst - ends) % WAY_COUNT;
        struct finding *finding = report_loss(mesh, worst, node->name, NULL,
                                              way == WAY_TX ? "that it sends" : "sent to it");
        if (!finding)
            continue;
        finding->direction = way_keys[way];
        finding->interface = node->nic.interface;
        node->lossy = true;
    }
}

static int by_loss(const void *a, const void *b)
{
    const struct net_path *first = ((const struct mesh_path *)a)->record;
    const struct net_path *second = ((const struct mesh_path *)b)->record;
    double more = share_lost(second->lost_packets, second->packets) -
                  share_lost(first->lost_packets, first->packets);
    return (more > 0) - (more < 0);
}

/* Lost acknowledgements make the way back look a little lossy, so only the worse way is named. */
static void blame_pairs(struct net_mesh *mesh)
{
    struct mesh_path_list paths = mesh->paths;
    list_sort(&paths, by_loss);
    size_t named = 0;
    EACH(path, paths) {
        struct suspect pair = {0};
        PUSH(pair.paths, path);
        if (net_mesh_is_lossy(mesh, path->from, path->to) || !is_guilty(&pair))
            continue;
        mesh->lossy[path->from * mesh->count + path->to] = true;
        if (named++ < NET_MOST_FINDINGS)
            report_loss(mesh, &pair, path->record->from, path->record->to,
                        arena_printf("that it sends to %s", path->record->to));
    }
    if (named > NET_MOST_FINDINGS)
        job_notice(mesh->job, "%zu more pairs lose packets", named - NET_MOST_FINDINGS);
}

static void blame_loss(struct net_mesh *mesh)
{
    struct suspect all = {0};
    EACH(path, mesh->paths) {
        /* What a link lost while it was down has a finding of its own. */
        path->explained = mesh->nodes[path->from].flapping || mesh->nodes[path->to].flapping;
        if (path->record->packets && !path->explained)
            PUSH(all.paths, path);
    }
    if (all.paths.count > 2 && is_guilty(&all))
        report_loss(mesh, &all, NULL, NULL, "between the hosts");
    blame_hosts(mesh);
    blame_pairs(mesh);
}

/* A host is as near as its nearest peer, so two racks or sites far apart are nobody's fault. */
static void blame_delay(struct net_mesh *mesh)
{
    AUTO_FREE double *nearness = xcalloc(mesh->count, sizeof *nearness); /* round trips a second */
    AUTO_FREE struct peer_view *views = xcalloc(mesh->count, sizeof *views);
    EACH(path, mesh->paths)
        if (path->record->rtt_ns > 0 && !mesh->nodes[path->to].busy)
            nearness[path->from] = fmax(nearness[path->from], 1e9 / path->record->rtt_ns);
    struct peers peers = {0};
    for (size_t i = 0; i < mesh->count; i++)
        if (nearness[i] > 0 && !mesh->nodes[i].busy)
            peers_add(&peers, xstrdup(""), nearness[i], &views[i]);
    peers_compare(&peers);
    for (size_t i = 0; i < mesh->count; i++) {
        if (!peers_lags(&views[i], 1.0 / DELAYED_TIMES) ||
            1 / views[i].rate < 1 / views[i].median + DELAYED_SECONDS)
            continue;
        mesh->nodes[i].delayed = true;
        net_report(mesh->job, FINDING_DELAYED, mesh->nodes[i].name, NULL,
                   "a round trip to its nearest peer takes %.1f ms, against %.2f ms for the others",
                   1e3 / views[i].rate, 1e3 / views[i].median)
            ->interface = mesh->nodes[i].nic.interface;
    }
}

void net_find_path_faults(struct net_mesh *mesh)
{
    blame_loss(mesh);
    blame_delay(mesh);
}
