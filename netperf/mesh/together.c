#include "netperf/mesh/together.h"

#include <math.h>
#include <stdlib.h>

#include "core/clock.h"
#include "netperf/mesh/reach.h"
#include "netperf/mesh/round.h"
#include "netperf/mesh/schedule.h"
#include "netperf/record.h"

#define KIB 1024.0
/* A window whose halves differ by more than this has not settled. */
#define SETTLED_DRIFT 0.05
/* A held load's rate is not known beforehand, so it gets the lanes of this much: 100 Gbit/s. */
#define HELD_BYTES_PER_SECOND 12.5e9
/* Free-running streams may have this much in flight: enough to ride out a busy CPU. */
#define FREE_SLACK_SECONDS 0.1
#define GLIMPSE_SECONDS 0.2

static double mesh_ramp_seconds(const json_t *options)
{
    return 2 * net_ramp_seconds(options);
}

double net_together_seconds(const json_t *options)
{
    return (mesh_ramp_seconds(options) + net_window_seconds(options) + 0.1) *
           (doc_bool(options, "bidir") ? 2 : 1);
}

/* The hosts that take part, and the least and the greatest rate among them. */
struct members {
    size_t *hosts;
    size_t count;
    double bytes_per_second, fastest_bytes_per_second;
};

/* A mesh with holes reads low. Leaves out the hosts with most broken paths until it has none. */
static void leave_out_cut(const struct net_mesh *mesh, bool *out)
{
    size_t count = mesh->count;
    AUTO_FREE size_t *cuts = xcalloc(count, sizeof *cuts);
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b < count; b++)
            cuts[a] += mesh->cut[a * count + b] && !out[a] && !out[b];
    for (;;) {
        size_t worst = 0;
        for (size_t a = 0; a < count; a++)
            worst = cuts[a] > cuts[worst] ? a : worst;
        if (!cuts[worst])
            return;
        for (size_t b = 0; b < count; b++)
            cuts[b] -= mesh->cut[worst * count + b] && !out[b];
        cuts[worst] = 0;
        out[worst] = true;
    }
}

static struct members find_members(const struct net_mesh *mesh, bool everyone)
{
    struct members members = {.hosts = xcalloc(mesh->count, sizeof(size_t)),
                              .bytes_per_second = INFINITY};
    AUTO_FREE bool *out = xcalloc(mesh->count, sizeof *out);
    for (enum net_direction way = NET_TX; !everyone && way < NET_DIRECTIONS; way++)
        net_mesh_find_slow(mesh, way, net_mesh_slow_share(mesh), out);
    if (!everyone)
        leave_out_cut(mesh, out);
    for (size_t i = 0; i < mesh->count; i++) {
        if (out[i] || !net_mesh_has(mesh, i))
            continue;
        members.hosts[members.count++] = i;
        double least = fmin(net_mesh_capacity(mesh, i, NET_TX), net_mesh_capacity(mesh, i, NET_RX));
        members.fastest_bytes_per_second = fmax(members.fastest_bytes_per_second, least);
        members.bytes_per_second =
            fmin(members.bytes_per_second, least > 0 ? least : HELD_BYTES_PER_SECOND);
    }
    return members;
}

/* Returns how many streams each host sends. */
static size_t add_mesh(const struct net_mesh *mesh, const struct members *members,
                       struct net_round *round)
{
    size_t streams = 0;
    for (size_t i = 0; members->count > 1 && i < members->count; i++) {
        size_t peers[NET_MOST_PEERS], count = net_schedule_peers(members->count, i, peers);
        unsigned lanes = net_mesh_lanes(mesh, count, members->bytes_per_second);
        for (size_t k = 0; k < count; k++)
            net_round_add(mesh, round, members->hosts[i], members->hosts[peers[k]], lanes);
        streams = count * lanes;
    }
    round->settings = json_object();
    doc_set_real(round->settings, "ramp_seconds", mesh_ramp_seconds(mesh->job->options_json));
    return streams;
}

/*
 * The send buffer bounds how far one stream can lead another. It must cover the round trip. Much
 * more fills deep queues, where each direction's acknowledgements wait behind the other's data and
 * the path is no longer kept full. Returns the size of one.
 */
static double bound_buffers(const struct net_mesh *mesh, double stream_bytes_per_second,
                            double slack_seconds, json_t *settings)
{
    double covering = stream_bytes_per_second * (slack_seconds + 4 * clock_seconds(mesh->rtt_ns));
    /* Two offloaded packets, unless they would take a tenth of a second; a few frames at least. */
    double least = fmax(fmin(128 * KIB, stream_bytes_per_second / 10), 10.0 * mesh->nodes[0].mtu);
    double bytes = fmax(covering, fmin(fmax(least, 12 * KIB), 128 * KIB));
    doc_set_whole(settings, "buffer_bytes", bytes);
    return bytes;
}

static void set_lead(const struct net_mesh *mesh, double stream_bytes_per_second,
                     double slack_seconds, json_t *settings)
{
    double buffer = bound_buffers(mesh, stream_bytes_per_second, slack_seconds, settings);
    double step = fmin(fmax(stream_bytes_per_second / 1000, 64 * KIB), 1024 * KIB);
    doc_set_whole(settings, "step_bytes", fmin(step, buffer / 2));
}

/* Whatever goes wrong can only lower the rate, so the better of two runs is kept. */
static void record_lockstep(struct net_mesh *mesh, const struct net_round *round)
{
    AUTO_FREE bool *took_part = xcalloc(mesh->count, sizeof *took_part);
    double rate = 0, seconds = 0;
    const json_t *cpu_bound = NULL;
    for (const struct net_flow *flow = round->flows; flow < round->flows + round->count; flow++) {
        if (!flow->link)
            return;
        rate += doc_real(flow->link, "bytes_per_second", 0);
        seconds = fmax(seconds, doc_real(flow->link, "seconds", 0));
        took_part[flow->to] = true;
        cpu_bound = doc_get(flow->link, "cpu_bound_host") ? flow->link : cpu_bound;
    }
    json_auto_t *hosts = json_array();
    for (size_t i = 0; i < mesh->count; i++)
        if (took_part[i])
            json_array_append_new(hosts, doc_string(job_host_name(mesh->job, i)));
    const json_t *net = doc_get(mesh->job->doc, "net");
    rate /= fmax(1, (double)json_array_size(hosts));
    if (rate <= doc_rate_of(net, "lockstep") || job_interrupted(mesh->job))
        return;
    json_t *lockstep = doc_rate(rate * seconds, seconds);
    json_object_set(lockstep, "hosts", hosts);
    doc_set_bool(lockstep, "steady", fabs(round->drift) <= SETTLED_DRIFT);
    doc_set_str(lockstep, "cpu_bound_host", doc_str(cpu_bound, "cpu_bound_host", NULL));
    doc_set(doc_object(mesh->job->doc, "net"), "lockstep", lockstep);
}

/*
 * Erasure coding needs the same rate between every pair. Free-running flows inside a rack would
 * take up whatever a thin uplink leaves, and hide it. A slow NIC would set the pace for all, so
 * such hosts stay out.
 */
static void measure_lockstep(struct net_mesh *mesh)
{
    struct members members = find_members(mesh, false);
    AUTO_ROUND struct net_round round = {.label = "net lock-step mesh", .joint = true};
    size_t streams = add_mesh(mesh, &members, &round);
    if (streams)
        set_lead(mesh, members.bytes_per_second * mesh->contended_share / (double)streams, 0.02,
                 round.settings);
    free(members.hosts);
    net_round_run(mesh, &round);
    record_lockstep(mesh, &round);
    /* A rate that would bind the ceiling is measured again: for longer, with a lead to suit it. */
    double rate = doc_rate_of(doc_get(mesh->job->doc, "net"), "lockstep");
    if (!round.count || rate <= 0 || rate >= 0.93 * members.bytes_per_second)
        return;
    set_lead(mesh, rate / (double)streams, 0.04, round.settings);
    doc_set_real(round.settings, "ramp_seconds", 2 * mesh_ramp_seconds(mesh->job->options_json));
    doc_set_real(round.settings, "seconds", 1.5 * net_window_seconds(mesh->job->options_json));
    round.label = "net lock-step mesh, again";
    net_round_run(mesh, &round);
    record_lockstep(mesh, &round);
    /* Whatever broke this run may have lowered the first. */
    if (!round.flows[0].link || job_interrupted(mesh->job))
        json_object_del(doc_get(mesh->job->doc, "net"), "lockstep");
}

static void measure_duplex(struct net_mesh *mesh)
{
    struct members members = find_members(mesh, true);
    AUTO_ROUND struct net_round round = {.label = "net duplex mesh", .rivals = true};
    size_t streams = add_mesh(mesh, &members, &round);
    if (streams)
        bound_buffers(mesh, members.fastest_bytes_per_second / (double)streams, FREE_SLACK_SECONDS,
                      round.settings);
    free(members.hosts);
    net_round_run(mesh, &round);
    for (size_t i = 0; i < mesh->count; i++) {
        json_auto_t *node = json_object();
        doc_set_str(node, "host", job_host_name(mesh->job, i));
        doc_set(node, "tx", net_round_total(&round, i, NET_TX));
        doc_set(node, "rx", net_round_total(&round, i, NET_RX));
        if (json_object_size(node) > 1)
            json_array_append(doc_array(doc_object(mesh->job->doc, "net"), "duplex"), node);
    }
}

void net_together_measure(struct net_mesh *mesh)
{
    measure_lockstep(mesh);
    const json_t *lockstep = doc_get(doc_get(mesh->job->doc, "net"), "lockstep");
    if (doc_get(lockstep, "cpu_bound_host"))
        net_record_cpu_bound(mesh->job, doc_str(lockstep, "cpu_bound_host", NULL), lockstep);
    if (doc_bool(mesh->job->options_json, "bidir"))
        measure_duplex(mesh);
}

/* Loopback always runs out of CPU, as that is all it uses, so that is no finding. */
static void record_loopback(struct job *job, json_t *link, bool duplex)
{
    doc_set_bool(link, "loopback", true);
    if (duplex)
        doc_set_bool(link, "duplex", true);
    json_array_append(doc_array(doc_object(job->doc, "net"), "links"), link);
}

void net_together_loopback(struct net_mesh *mesh)
{
    const json_t *options = mesh->job->options_json;
    AUTO_ROUND struct net_round round = {.label = "net loopback"};
    for (int i = 0; i <= doc_bool(options, "bidir"); i++) {
        struct net_flow *flow = net_round_add(mesh, &round, 0, 0, mesh->streams);
        if (flow)
            flow->pulled = doc_bool(options, "reverse") != i;
    }
    net_round_run(mesh, &round);
    for (size_t i = 0; i < round.count; i++)
        if (round.flows[i].link)
            record_loopback(mesh->job, round.flows[i].link, round.count > 1);
}

/* A rough rate of the fastest pair of neighbours, or 0. It only sizes buffers. */
static double glimpse_rate(struct net_mesh *mesh)
{
    AUTO_ROUND struct net_round round = {
        .label = "net load, sizing", .rivals = true, .settings = json_object()};
    doc_set_real(round.settings, "ramp_seconds",
                 GLIMPSE_SECONDS + 20 * clock_seconds(mesh->rtt_ns));
    doc_set_real(round.settings, "seconds", GLIMPSE_SECONDS);
    doc_set_uint(round.settings, "budget_bytes", 0);
    for (size_t i = 0; i + 1 < mesh->count; i += 2)
        net_round_add(mesh, &round, i, i + 1, mesh->streams);
    net_round_run(mesh, &round);
    double fastest = 0;
    for (size_t i = 0; i < round.count; i++)
        fastest = fmax(fastest, doc_real(round.flows[i].link, "bytes_per_second", 0));
    return fastest;
}

void net_together_hold(struct job *job)
{
    AUTO_MESH struct net_mesh mesh = {0};
    if (!net_mesh_open(job, &mesh))
        return;
    if (mesh.count > 1)
        net_reach_quietly(&mesh);
    double rate = glimpse_rate(&mesh);
    struct members members = find_members(&mesh, true);
    AUTO_ROUND struct net_round round = {.label = "net load"};
    size_t streams = add_mesh(&mesh, &members, &round);
    if (streams && rate > 0)
        bound_buffers(&mesh, rate / (double)streams, FREE_SLACK_SECONDS, round.settings);
    free(members.hosts);
    if (mesh.count == 1)
        net_round_add(&mesh, &round, 0, 0, mesh.streams);
    doc_set_real(round.settings, "seconds", 0);
    doc_set_uint(round.settings, "budget_bytes", 0);
    net_round_hold(&mesh, &round);
}

static void add_rate(json_t **total, const json_t *leg)
{
    double seconds = doc_real(leg, "seconds", 0);
    double rate = doc_real(*total, "bytes_per_second", 0) + doc_real(leg, "bytes_per_second", 0);
    json_decref(*total);
    *total = doc_rate(rate * seconds, seconds);
}

static void take_held(struct net_mesh *mesh, size_t host, const json_t *reply)
{
    const char *name = job_host_name(mesh->job, host), *error = NULL;
    DOC_EACH(leg, doc_get(reply, "legs")) {
        size_t peer = doc_uint(leg, "peer", mesh->count);
        if (peer >= mesh->count || !net_mesh_has(mesh, peer) || !doc_get(leg, "bytes"))
            continue;
        error = doc_str(leg, "error", error);
        if (doc_get(leg, "error"))
            continue;
        if (mesh->count > 1) {
            add_rate(&mesh->nodes[host].capacity[NET_RX], leg);
            add_rate(&mesh->nodes[peer].capacity[NET_TX], leg);
            continue;
        }
        json_auto_t *link = net_record_link((struct net_end){name, reply, 0},
                                            (struct net_end){name, reply, leg_index},
                                            (unsigned)doc_uint(leg, "streams", 0));
        record_loopback(mesh->job, link, false);
    }
    if (!error || job_interrupted(mesh->job))
        return;
    doc_mark_incomplete(mesh->job->doc);
    net_record_fault(mesh->job, "stalled", name, NULL, net_remedy_stalled,
                     "the steady load on the network broke off: %.300s", error);
}

void net_together_release(struct job *job)
{
    AUTO_MESH struct net_mesh mesh = {0};
    net_mesh_resume(job, &mesh);
    AUTO_STEP struct step step = step_new(job, "net", "ending the network load", 0);
    step.cleanup = true;
    for (size_t i = 0; i < mesh.count; i++)
        if (net_mesh_has(&mesh, i))
            step_request_json(&step, i, "release");
    net_mesh_run(&mesh, &step);
    for (size_t i = 0; i < mesh.count; i++)
        take_held(&mesh, i, step.calls[i].received);
    net_mesh_close(&mesh);
}
