#include "netperf/mesh/reach.h"

#include <math.h>

#include "core/map.h"
#include "netperf/mesh/blame.h"
#include "netperf/mesh/schedule.h"

/* The worst first. */
enum fault { FAULT_NONE, FAULT_UNREACHABLE, FAULT_BLACK_HOLE, FAULT_NARROW };

struct path {
    size_t from, to;
    struct net_path_outcome *outcome;
    enum fault fault;
    enum net_culprit culprit;
    size_t alike; /* in the first path that is put down to a part: how many are */
};

struct paths LIST_OF(struct path);

static uint64_t lesser_mtu(const struct net_mesh *mesh, const struct path *path)
{
    uint64_t from = mesh->nodes[path->from].nic.mtu, to = mesh->nodes[path->to].nic.mtu;
    return from < to ? from : to;
}

static enum fault fault_of(const struct net_mesh *mesh, const struct path *path)
{
    if (path->outcome->path.error)
        return FAULT_UNREACHABLE;
    if (path->outcome->path.lost_mtu)
        return FAULT_BLACK_HOLE;
    /* TCP rounds a segment down a little, and keeps it under half of the first window. */
    double expected = fmin((double)lesser_mtu(mesh, path), 9216) - 16;
    return (double)path->outcome->path.path_mtu < expected ? FAULT_NARROW : FAULT_NONE;
}

/* Also cuts the broken ones out of the mesh. */
static struct paths probe_paths(struct net_mesh *mesh)
{
    AUTO_STEP struct step step = step_new(mesh->job, "net", "net paths", 0.5);
    for (size_t from = 0; from < mesh->count; from++) {
        if (!net_mesh_has(mesh, from))
            continue;
        size_t peers[NET_MOST_PEERS], count = net_schedule_peers(mesh->count, from, peers);
        struct net_request *request = net_ask(&step, from, NET_OP_REACH);
        for (size_t i = 0; i < count; i++)
            if (net_mesh_joins(mesh, from, peers[i]))
                net_mesh_aim(mesh, peers[i], &request->plan);
    }
    net_mesh_run(mesh, &step);
    struct paths paths = {0};
    for (size_t from = 0; from < mesh->count && !job_interrupted(mesh->job); from++) {
        const struct net_request *request = step.calls[from].request;
        const struct net_reply *reply = net_reply_of(&step, from);
        for (size_t i = 0; i < reply->paths.count && i < request->plan.legs.count; i++) {
            struct path path = {.from = from,
                                .to = request->plan.legs.items[i]->peer,
                                .outcome = reply->paths.items[i]};
            /* A host that was lost meanwhile has been named already. */
            if (!net_mesh_joins(mesh, from, path.to))
                continue;
            path.outcome->path.from = mesh->nodes[from].name;
            path.outcome->path.to = mesh->nodes[path.to].name;
            path.fault = fault_of(mesh, &path);
            *APPEND(paths) = path;
        }
    }
    EACH(path, paths)
        if (path->fault == FAULT_UNREACHABLE || path->fault == FAULT_BLACK_HOLE)
            net_mesh_cut(mesh, path->from, path->to);
    return paths;
}

/* The part that a faulty path is put down to, as a key that all its paths share. */
static char *part_of(const struct path *path)
{
    size_t low = path->from < path->to ? path->from : path->to;
    if (path->culprit == NET_PAIR)
        return xasprintf("%zu %zu", low, path->from + path->to - low);
    if (path->culprit == NET_WHOLE_NETWORK)
        return xstrdup("all");
    return xasprintf("%zu", path->culprit == NET_HOST_TO ? path->to : path->from);
}

static const char *words_for(const struct net_mesh *mesh, const struct path *path)
{
    const struct net_path *seen = &path->outcome->path;
    if (path->fault == FAULT_UNREACHABLE)
        return arena_printf("from %s to %s (%s, port %u), %.200s", seen->from, seen->to,
                            mesh->nodes[path->to].nic.address, mesh->port, seen->error);
    if (path->fault == FAULT_BLACK_HOLE)
        return arena_printf("from %s to %s, packets of %ju bytes vanish and those of %ju arrive",
                            seen->from, seen->to, (uintmax_t)seen->lost_mtu,
                            (uintmax_t)seen->path_mtu);
    return arena_printf("from %s to %s, the interfaces allow packets of %ju bytes and the path %ju",
                        seen->from, seen->to, (uintmax_t)lesser_mtu(mesh, path),
                        (uintmax_t)seen->path_mtu);
}

/* `path` is the first of its part's, and stands for them all. */
static void report(const struct net_mesh *mesh, const struct path *path, enum finding_code code)
{
    const char *host = path->outcome->path.from, *peer = NULL;
    const char *extent = "with every peer, while they are fine";
    if (path->culprit == NET_WHOLE_NETWORK) {
        host = NULL;
        extent = "between every pair of hosts";
    } else if (path->culprit == NET_HOST_TO) {
        host = path->outcome->path.to;
    } else if (path->culprit == NET_PAIR) {
        peer = path->outcome->path.to;
        extent = path->alike > 1 ? "in both directions" : "in one direction";
    }
    static const char *const what[] = {[FINDING_STALLED] = "traffic stopped in mid-run",
                                       [FINDING_UNREACHABLE] = "connections fail",
                                       [FINDING_MTU] = "the MTU is too large for the path"};
    struct finding *finding = net_report(mesh->job, code, host, peer, "%s %s: %s", what[code],
                                         extent, words_for(mesh, path));
    if (code == FINDING_UNREACHABLE)
        finding->remedy = net_remedy_for(path->outcome->errnum, mesh->port);
    /* TCP has found the smaller size by itself, so the test goes on. */
    if (path->fault == FAULT_NARROW)
        finding->severity = SEVERITY_WARN;
}

static void report_all(const struct net_mesh *mesh, const struct paths *paths, enum fault fault,
                       enum finding_code code)
{
    /* A path that has a worse fault says nothing about this one. */
    AUTO_FREE struct net_verdict *verdicts = xcalloc(paths->count + 1, sizeof *verdicts);
    struct paths tried = {0};
    EACH(path, *paths) {
        if (path->fault != FAULT_NONE && path->fault < fault)
            continue;
        verdicts[tried.count] = (struct net_verdict){
            .from = path->from, .to = path->to, .faulty = path->fault == fault};
        PUSH(tried, path);
    }
    net_blame(verdicts, tried.count, mesh->count);
    AUTO_MAP struct map first_by_part = {0};
    struct paths firsts = {0};
    EACH(path, tried) {
        if (path->fault != fault)
            continue;
        path->culprit = verdicts[path_index].culprit;
        AUTO_FREE char *part = part_of(path);
        struct path *first = map_get(&first_by_part, part, NULL);
        if (!first)
            map_put(&first_by_part, part, NULL, first = PUSH(firsts, path));
        first->alike++;
    }
    for (size_t i = 0; i < firsts.count && i < NET_MOST_FINDINGS; i++)
        report(mesh, firsts.items[i], code);
    if (firsts.count > NET_MOST_FINDINGS)
        job_notice(mesh->job, "%zu more pairs or hosts have the same network fault",
                   firsts.count - NET_MOST_FINDINGS);
}

/* A host whose MTU is the commonest; of two as common, the larger, which is seldom an accident. */
static const struct mesh_node *typical_node(const struct net_mesh *mesh)
{
    const struct mesh_node *typical = mesh->nodes;
    size_t most = 0;
    for (const struct mesh_node *node = mesh->nodes; node < mesh->nodes + mesh->count; node++) {
        size_t alike = 0;
        for (size_t k = 0; k < mesh->count; k++)
            alike += node->nic.mtu && mesh->nodes[k].nic.mtu == node->nic.mtu;
        if (alike > most || (alike == most && node->nic.mtu > typical->nic.mtu)) {
            typical = node;
            most = alike;
        }
    }
    return typical;
}

/* TCP agrees on the smaller size, but within a subnet anything else that is large is lost. */
static void report_unlike_mtus(const struct net_mesh *mesh)
{
    const struct mesh_node *usual = typical_node(mesh);
    for (const struct mesh_node *node = mesh->nodes; node < mesh->nodes + mesh->count; node++) {
        if (!node->nic.mtu || node->nic.mtu == usual->nic.mtu)
            continue;
        struct finding *finding = net_report(
            mesh->job, FINDING_MTU, node->name, mesh->count == 2 ? usual->name : NULL,
            "the MTU of %s is %ju, but %s has %ju on %s", node->nic.interface,
            (uintmax_t)node->nic.mtu, usual->name, (uintmax_t)usual->nic.mtu, usual->nic.interface);
        finding->interface = node->nic.interface;
        if (!text_equal(node->nic.subnet, usual->nic.subnet))
            finding->severity = SEVERITY_WARN;
    }
}

static struct paths probe_and_keep_paths(struct net_mesh *mesh)
{
    struct paths paths = probe_paths(mesh);
    EACH(path, paths)
        *APPEND(mesh->paths) =
            (struct mesh_path){path->from, path->to, .record = &path->outcome->path};
    return paths;
}

void net_reach_all(struct net_mesh *mesh)
{
    struct paths paths = probe_and_keep_paths(mesh);
    EACH(path, paths)
        PUSH(mesh->job->result->net.paths, &path->outcome->path);
    report_all(mesh, &paths, FAULT_UNREACHABLE, FINDING_UNREACHABLE);
    report_all(mesh, &paths, FAULT_BLACK_HOLE, FINDING_MTU);
    report_all(mesh, &paths, FAULT_NARROW, FINDING_MTU);
    report_unlike_mtus(mesh);
}

void net_reach_again(struct net_mesh *mesh)
{
    struct paths paths = probe_paths(mesh);
    report_all(mesh, &paths, FAULT_UNREACHABLE, FINDING_STALLED);
    report_all(mesh, &paths, FAULT_BLACK_HOLE, FINDING_STALLED);
}

void net_reach_quietly(struct net_mesh *mesh)
{
    probe_and_keep_paths(mesh);
}
