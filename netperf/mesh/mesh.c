#include "netperf/mesh/mesh.h"

#include <math.h>

#include "core/random.h"
#include "netperf/mesh/choose.h"
#include "netperf/mesh/loss.h"
#include "netperf/mesh/schedule.h"
#include "netperf/netperf.h"
#include "netperf/tcp/pump.h"
#include "result/peers.h"

/* A rate that one thread sends with ease, even when it copies. */
#define LANE_BYTES_PER_SECOND 5e8
/* In each direction, which keeps a host near the usual limit of 1,024 open files. */
#define MOST_MESH_STREAMS 512

bool net_mesh_has(const struct net_mesh *mesh, size_t host)
{
    return !mesh->nodes[host].failed && job_host_alive(mesh->job, host);
}

bool net_mesh_joins(const struct net_mesh *mesh, size_t a, size_t b)
{
    return net_mesh_has(mesh, a) && net_mesh_has(mesh, b) && !mesh->cut[a * mesh->count + b];
}

void net_mesh_cut(struct net_mesh *mesh, size_t a, size_t b)
{
    mesh->cut[a * mesh->count + b] = mesh->cut[b * mesh->count + a] = true;
    mesh->job->result->incomplete = true;
}

bool net_mesh_is_lossy(const struct net_mesh *mesh, size_t a, size_t b)
{
    const struct mesh_node *first = &mesh->nodes[a], *second = &mesh->nodes[b];
    return first->lossy || first->flapping || second->lossy || second->flapping ||
           mesh->lossy[a * mesh->count + b] || mesh->lossy[b * mesh->count + a];
}

double net_mesh_rtt_seconds(const struct net_mesh *mesh, const bool *out)
{
    double longest = 0;
    EACH(path, mesh->paths)
        if (!out || (!out[path->from] && !out[path->to]))
            longest = fmax(longest, path->record->rtt_ns / 1e9);
    return longest;
}

double net_mesh_capacity(const struct net_mesh *mesh, size_t host, enum way way)
{
    return mesh->nodes[host].way[way].capacity.bytes_per_second;
}

double net_mesh_slow_share(const struct net_mesh *mesh)
{
    const struct report_options *options = &mesh->job->options->report;
    return 1 - (HAS(options, tolerance) ? options->tolerance : 20) / 100;
}

/*
 * A pool is bought at one time, and a slower link in another is no fault. But a host that is alone
 * at its speed has likelier negotiated badly, so it is held against the commonest kind in its pool.
 */
void net_mesh_group(struct net_mesh *mesh)
{
    const struct target_host *hosts = mesh->job->targets->hosts;
    AUTO_FREE size_t *alike = xcalloc(mesh->count, sizeof *alike);
    for (size_t i = 0; i < mesh->count; i++)
        for (size_t k = 0; k < mesh->count; k++)
            alike[i] += hosts[k].pool == hosts[i].pool &&
                        mesh->nodes[k].nic.speed == mesh->nodes[i].nic.speed;
    for (size_t i = 0; i < mesh->count; i++) {
        size_t model = i;
        for (size_t k = 0; alike[i] == 1 && k < mesh->count; k++)
            if (hosts[k].pool == hosts[i].pool && alike[k] > alike[model])
                model = k;
        mesh->nodes[i].group =
            arena_printf("%zu/%.0f", hosts[i].pool, mesh->nodes[model].nic.speed);
    }
}

void net_mesh_keep(struct mesh_way *way, const struct figure *rate, bool retest)
{
    struct figure *best = &way->capacity;
    double low = fmax(best->low_bytes_per_second, rate->low_bytes_per_second);
    if (rate->bytes_per_second > best->bytes_per_second)
        *best = *rate;
    if (rate->bytes_per_second <= 0)
        return;
    best->low_bytes_per_second = low;
    if (!retest)
        return;
    way->retested = true;
    best->high_bytes_per_second = fmax(rate->high_bytes_per_second, ceil(best->bytes_per_second));
    best->contended = rate->contended;
    best->cpu_bound = rate->cpu_bound;
    if (rate->cpu_bound)
        best->cpu_bound_host = rate->cpu_bound_host;
}

void net_mesh_find_slow(struct net_mesh *mesh, double share)
{
    for (enum way way = 0; way < WAY_COUNT; way++) {
        struct peers peers = {.floor = net_mesh_slow_share(mesh)};
        for (struct mesh_node *node = mesh->nodes; node < mesh->nodes + mesh->count; node++)
            if (node->way[way].capacity.bytes_per_second > 0)
                peers_add_interval(&peers, xstrdup(node->group),
                                   figure_interval(&node->way[way].capacity),
                                   &node->way[way].peers);
        peers_compare(&peers);
        for (size_t i = 0; i < mesh->count; i++) {
            struct mesh_way *own = &mesh->nodes[i].way[way];
            own->slow = own->capacity.bytes_per_second <= 0 ||
                        (peers_lags(&own->peers, share) && !own->peers.outpaced);
        }
    }
}

unsigned net_mesh_most_to_peer(size_t peers)
{
    return (unsigned)fmin(NET_MOST_STREAMS, floor(MOST_MESH_STREAMS / (double)peers));
}

unsigned net_mesh_lanes(const struct net_mesh *mesh, size_t peers, double bytes_per_second)
{
    double for_the_rate = fmin(ceil(bytes_per_second / LANE_BYTES_PER_SECOND), mesh->threads);
    double lanes = fmax(ceil(mesh->streams / (double)peers), for_the_rate);
    return (unsigned)fmax(1, fmin(lanes, net_mesh_most_to_peer(peers)));
}

/* The most connections that a host has in one direction, in any round. */
static size_t most_streams(const struct net_mesh *mesh)
{
    size_t list[NET_MOST_PEERS], peers = net_schedule_peers(mesh->count, 0, list);
    size_t most = mesh->streams * (peers < NET_HELPERS ? peers : NET_HELPERS);
    for (size_t some = 1; some <= peers; some++) {
        double bundled = NET_MOST_IN_BUNDLE * net_mesh_lanes(mesh, some, INFINITY);
        size_t each =
            (size_t)fmax(fmin(bundled, net_mesh_most_to_peer(some)), net_loss_ports(some));
        if (some * each > most)
            most = some * each;
    }
    return peers ? most : mesh->streams * (mesh->job->options->net.bidir ? 2U : 1U);
}

struct net_mesh net_mesh_of(struct job *job)
{
    size_t count = job->targets->count;
    struct net_mesh mesh = {.job = job,
                            .count = count,
                            .nodes = arena_alloc(count * sizeof *mesh.nodes),
                            .cut = arena_alloc(count * count * sizeof *mesh.cut),
                            .lossy = arena_alloc(count * count * sizeof *mesh.lossy),
                            .port = (unsigned)job->options->net.port,
                            .contended_share = 1,
                            .threads = NET_MOST_THREADS};
    /* Loopback passes no firewall, so it takes any free port and never meets another run. */
    if (!mesh.port && count > 1)
        mesh.port = NET_DEFAULT_PORT;
    for (size_t i = 0; i < count; i++)
        mesh.nodes[i].name = arena_text(job_host_name(job, i));
    return mesh;
}

/* Before the run every host must answer. During it, the test goes on with those that do. */
static int choose_addresses(struct net_mesh *mesh, bool strict, struct error *err)
{
    struct job *job = mesh->job;
    const char *wanted = net_option_for(&job->options->net, mesh->network);
    AUTO_STEP struct step step = step_new(job, "net", "listing addresses", 0);
    for (size_t i = 0; i < mesh->count; i++) {
        if (!job_host_alive(job, i))
            continue;
        struct net_request *request = net_ask(&step, i, NET_OP_DESCRIBE);
        if (mesh->count > 1 && !wanted)
            request->address = mesh->nodes[(i + 1) % mesh->count].name;
    }
    if (strict)
        job_run(job, &step);
    else
        net_mesh_run(mesh, &step);
    int rc = strict ? job_require(job, &step, err) : 0;
    struct net_host_list hosts = {0};
    for (size_t i = 0; i < mesh->count; i++) {
        PUSH(hosts, &net_reply_of(&step, i)->host);
        hosts.items[i]->name = step.calls[i].reply ? mesh->nodes[i].name : NULL;
    }
    if (rc == 0 && (mesh->count > 1 || wanted))
        rc = net_choose_addresses(&hosts, mesh->network, wanted, err);
    static const struct net_host_address loopback = {.address = "127.0.0.1", .interface = "lo"};
    EACH(host, hosts) {
        mesh->nodes[host_index].nic = host->chosen ? *host->chosen : loopback;
        if (host->threads && host->threads < mesh->threads)
            mesh->threads = (unsigned)host->threads;
    }
    net_mesh_group(mesh);
    /* On loopback the sender and the receiver share the CPUs. */
    mesh->streams = net_streams(job->options, mesh->count > 1 ? mesh->threads : mesh->threads / 2);
    return rc;
}

static void request_ports(const struct net_mesh *mesh, struct step *step, enum net_operation op,
                          const char *token)
{
    size_t incoming = most_streams(mesh);
    for (size_t i = 0; i < mesh->count; i++)
        if (net_mesh_has(mesh, i))
            *net_ask(step, i, op) = (struct net_request){.op = op,
                                                         .address = mesh->nodes[i].nic.address,
                                                         .port = mesh->port,
                                                         .token = token,
                                                         .self = i,
                                                         .incoming = incoming,
                                                         .connections = 2 * incoming};
}

int net_mesh_check(struct net_mesh *mesh, struct error *err)
{
    int rc = choose_addresses(mesh, true, err);
    if (rc < 0)
        return rc;
    AUTO_STEP struct step step = step_new(mesh->job, "net", "checking the data port", 0);
    request_ports(mesh, &step, NET_OP_CHECK, NULL);
    job_run(mesh->job, &step);
    return job_require(mesh->job, &step, err);
}

bool net_mesh_open(struct net_mesh *mesh)
{
    struct error err;
    if (choose_addresses(mesh, false, &err) < 0) {
        mesh->job->result->incomplete = true;
        net_report(mesh->job, FINDING_UNREACHABLE, NULL, NULL, "%s", err.text)->remedy =
            "The hosts' addresses changed during the run; run again.";
        return false;
    }
    char token[33];
    random_token(token, sizeof token);
    AUTO_STEP struct step step = step_new(mesh->job, "net", "opening the data port", 0);
    request_ports(mesh, &step, NET_OP_OPEN, arena_text(token));
    net_mesh_run(mesh, &step);
    if (mesh->count == 1)
        mesh->port = (uint16_t)net_reply_of(&step, 0)->port;
    return true;
}

static void record_node(const struct net_mesh *mesh, const struct mesh_node *node,
                        const struct net_traffic *traffic)
{
    struct job *job = mesh->job;
    if (!figure_present(&node->way[WAY_TX].capacity) &&
        !figure_present(&node->way[WAY_RX].capacity))
        return;
    struct net_node *record = net_add_node(job, mesh->network, node->name, traffic);
    if (!record->interface)
        record->interface = node->nic.interface;
    record->mtu = node->nic.mtu;
    for (enum way way = 0; way < WAY_COUNT; way++) {
        record->way[way] = node->way[way].capacity;
        record->way[way].retested = node->way[way].retested;
        net_report_cpu_bound(job, &record->way[way]);
    }
}

void net_mesh_close(struct net_mesh *mesh)
{
    AUTO_STEP struct step step = step_new(mesh->job, "net", "closing the data port", 0);
    step.cleanup = true;
    for (size_t i = 0; i < mesh->count; i++)
        if (job_host_alive(mesh->job, i))
            net_ask(&step, i, NET_OP_CLOSE);
    net_mesh_run(mesh, &step);
    for (size_t i = 0; i < mesh->count; i++) {
        const struct net_reply *reply = net_reply_of(&step, i);
        record_node(mesh, &mesh->nodes[i], &reply->outcome.traffic);
        net_report_flaps(mesh->job, mesh->nodes[i].name, &reply->flaps);
    }
}

void net_mesh_run(struct net_mesh *mesh, struct step *step)
{
    job_run(mesh->job, step);
    job_collect(mesh->job, step, FINDING_UNREACHABLE);
    for (size_t i = 0; i < mesh->count; i++) {
        const struct net_reply *reply = step->calls[i].reply;
        mesh->nodes[i].failed |= step->calls[i].error != NULL;
        mesh->nodes[i].flapping |= reply && reply->flaps.count;
    }
}

struct net_leg_plan *net_mesh_aim(const struct net_mesh *mesh, size_t host, struct net_plan *plan)
{
    struct net_leg_plan *leg = APPEND(plan->legs);
    *leg = (struct net_leg_plan){
        .peer = host, .address = mesh->nodes[host].nic.address, .port = mesh->port};
    return leg;
}
