#include "netperf/mesh/mesh.h"

#include <math.h>
#include <stdlib.h>

#include "core/random.h"
#include "core/stats.h"
#include "netperf/mesh/choose.h"
#include "netperf/mesh/schedule.h"
#include "netperf/netperf.h"
#include "netperf/record.h"
#include "netperf/tcp/pump.h"

/* A rate that one thread sends with ease, even when it copies. */
#define LANE_BYTES_PER_SECOND 5e8
#define MOST_MESH_STREAMS 512

bool net_mesh_has(const struct net_mesh *mesh, size_t host)
{
    return mesh->nodes[host].open && job_host_alive(mesh->job, host);
}

bool net_mesh_joins(const struct net_mesh *mesh, size_t a, size_t b)
{
    return net_mesh_has(mesh, a) && net_mesh_has(mesh, b) && !mesh->cut[a * mesh->count + b];
}

void net_mesh_cut(struct net_mesh *mesh, size_t a, size_t b)
{
    mesh->cut[a * mesh->count + b] = mesh->cut[b * mesh->count + a] = true;
    doc_mark_incomplete(mesh->job->doc);
}

double net_mesh_capacity(const struct net_mesh *mesh, size_t host, enum net_direction direction)
{
    return doc_real(mesh->nodes[host].capacity[direction], "bytes_per_second", 0);
}

double net_mesh_slow_share(const struct net_mesh *mesh)
{
    return 1 - doc_real(mesh->job->options_json, "tolerance", 20) / 100;
}

void net_mesh_find_slow(const struct net_mesh *mesh, enum net_direction direction, double share,
                        bool *slow)
{
    AUTO_FREE double *rates = xcalloc(mesh->count, sizeof *rates);
    size_t known = 0;
    for (size_t i = 0; i < mesh->count; i++)
        if (net_mesh_capacity(mesh, i, direction) > 0)
            rates[known++] = net_mesh_capacity(mesh, i, direction);
    stats_sort(rates, known);
    for (size_t i = 0; i < mesh->count; i++) {
        double rate = net_mesh_capacity(mesh, i, direction);
        slow[i] |=
            rate <= 0 || (known > 1 && rate < share * stats_median_without(rates, known, rate));
    }
}

unsigned net_mesh_lanes(const struct net_mesh *mesh, size_t peers, double bytes_per_second)
{
    double for_the_rate = fmin(ceil(bytes_per_second / LANE_BYTES_PER_SECOND), mesh->threads);
    double lanes = fmax(ceil(mesh->streams / (double)peers), for_the_rate);
    return (unsigned)fmax(1, fmin(lanes, floor(MOST_MESH_STREAMS / (double)peers)));
}

/* The most connections that a host has in one direction, in any round. */
static size_t most_streams(const struct net_mesh *mesh)
{
    size_t list[NET_MOST_PEERS], peers = net_schedule_peers(mesh->count, 0, list);
    size_t most = mesh->streams * (peers < NET_HELPERS ? peers : NET_HELPERS);
    for (size_t some = 1; some <= peers; some++)
        if (some * net_mesh_lanes(mesh, some, INFINITY) > most)
            most = some * net_mesh_lanes(mesh, some, INFINITY);
    return peers ? most : mesh->streams * (doc_bool(mesh->job->options_json, "bidir") ? 2U : 1U);
}

void net_mesh_resume(struct job *job, struct net_mesh *mesh)
{
    size_t count = job->targets->count;
    *mesh = (struct net_mesh){.job = job,
                              .count = count,
                              .nodes = xcalloc(count, sizeof *mesh->nodes),
                              .cut = xcalloc(count * count, sizeof *mesh->cut),
                              .contended_share = 1,
                              .threads = NET_MOST_THREADS};
    for (size_t i = 0; i < count; i++)
        mesh->nodes[i].open = true;
}

static void take_survey(struct net_mesh *mesh, size_t host, const json_t *survey)
{
    struct mesh_node *node = &mesh->nodes[host];
    const json_t *chosen = doc_get(survey, "chosen");
    node->address = xstrdup(doc_str(chosen, "address", "127.0.0.1"));
    node->interface = xstrndup(doc_str(chosen, "interface", "lo"), 15);
    node->subnet = xstrdup(doc_str(chosen, "subnet", ""));
    node->mtu = (unsigned)doc_uint(chosen, "mtu", 0);
    /* Loopback passes no firewall, so it takes any free port and never meets another run. */
    node->port =
        (unsigned)doc_uint(mesh->job->options_json, "port", mesh->count > 1 ? NET_DEFAULT_PORT : 0);
    uint64_t threads = doc_uint(survey, "threads", NET_MOST_THREADS);
    if (threads && threads < mesh->threads)
        mesh->threads = (unsigned)threads;
}

/* Before the run every host must answer. During it, the test goes on with those that do. */
static int survey(struct job *job, struct net_mesh *mesh, bool strict, struct error *err)
{
    net_mesh_resume(job, mesh);
    const char *data_net = doc_str(job->options_json, "data_net", NULL);
    AUTO_STEP struct step step = step_new(job, "net", "listing addresses", 0);
    for (size_t i = 0; i < mesh->count; i++) {
        json_t *request = step_request_json(&step, i, "survey");
        if (mesh->count > 1 && !data_net)
            doc_set_str(request, "next_host", job_host_name(job, (i + 1) % mesh->count));
    }
    if (strict)
        job_run(job, &step);
    else
        net_mesh_run(mesh, &step);
    int rc = strict ? job_require(job, &step, err) : 0;
    json_auto_t *surveys = json_array();
    for (size_t i = 0; i < mesh->count; i++) {
        json_t *reply = step.calls[i].received;
        if (reply) {
            json_object_del(reply, "chosen");
            doc_set_str(reply, "host", job_host_name(job, i));
        }
        json_array_append(surveys, reply ? reply : json_null());
    }
    if (rc == 0 && (mesh->count > 1 || data_net))
        rc = net_choose_addresses(surveys, data_net, err);
    DOC_EACH(each, surveys)
        take_survey(mesh, each_index, each);
    /* On loopback the sender and the receiver share the CPUs. */
    mesh->streams =
        net_streams(job->options_json, mesh->count > 1 ? mesh->threads : mesh->threads / 2);
    return rc;
}

static void request_ports(const struct net_mesh *mesh, struct step *step, const char *op,
                          const char *token)
{
    size_t incoming = most_streams(mesh);
    for (size_t i = 0; i < mesh->count; i++) {
        if (!net_mesh_has(mesh, i))
            continue;
        json_t *request = step_request_json(step, i, op);
        net_mesh_aim(mesh, i, request);
        doc_set_str(request, "token", token);
        doc_set_str(request, "congestion", doc_str(mesh->job->options_json, "congestion", NULL));
        doc_set_uint(request, "self", i);
        doc_set_uint(request, "incoming", incoming);
        doc_set_uint(request, "connections", 2 * incoming);
    }
}

int net_mesh_check(struct job *job, struct net_mesh *mesh, struct error *err)
{
    int rc = survey(job, mesh, true, err);
    if (rc < 0)
        return rc;
    AUTO_STEP struct step step = step_new(job, "net", "checking the data port", 0);
    request_ports(mesh, &step, "check", NULL);
    job_run(job, &step);
    return job_require(job, &step, err);
}

bool net_mesh_open(struct job *job, struct net_mesh *mesh)
{
    struct error err;
    if (survey(job, mesh, false, &err) < 0) {
        doc_mark_incomplete(job->doc);
        net_record_fault(job, "unreachable", NULL, NULL,
                         "The hosts' addresses changed during the run; run again.", "%s", err.text);
        return false;
    }
    char token[33];
    random_token(token, sizeof token);
    AUTO_STEP struct step step = step_new(job, "net", "opening the data port", 0);
    request_ports(mesh, &step, "open", token);
    net_mesh_run(mesh, &step);
    if (mesh->count == 1)
        mesh->nodes[0].port = (uint16_t)doc_uint(step.calls[0].received, "port", 0);
    return true;
}

static void record_node(struct net_mesh *mesh, size_t host, const json_t *traffic)
{
    static const char *const names[] = {[NET_TX] = "tx", [NET_RX] = "rx"};
    const struct mesh_node *node = &mesh->nodes[host];
    if (!node->capacity[NET_TX] && !node->capacity[NET_RX])
        return;
    json_t *record = net_record_node(mesh->job, job_host_name(mesh->job, host), traffic);
    if (!doc_get(record, "interface"))
        doc_set_str(record, "interface", node->interface);
    if (node->mtu)
        doc_set_uint(record, "mtu", node->mtu);
    for (enum net_direction way = NET_TX; way < NET_DIRECTIONS; way++) {
        json_t *rate = node->capacity[way];
        if (!rate)
            continue;
        if (node->retested[way])
            doc_set_bool(rate, "retested", true);
        if (doc_get(rate, "cpu_bound_host"))
            net_record_cpu_bound(mesh->job, doc_str(rate, "cpu_bound_host", NULL), rate);
        json_object_set(record, names[way], rate);
    }
}

void net_mesh_close(struct net_mesh *mesh)
{
    AUTO_STEP struct step step = step_new(mesh->job, "net", "closing the data port", 0);
    step.cleanup = true;
    for (size_t i = 0; i < mesh->count; i++)
        if (job_host_alive(mesh->job, i))
            step_request_json(&step, i, "close");
    net_mesh_run(mesh, &step);
    for (size_t i = 0; i < mesh->count; i++)
        record_node(mesh, i, doc_get(step.calls[i].received, "traffic"));
}

void net_mesh_free(struct net_mesh *mesh)
{
    for (struct mesh_node *node = mesh->nodes; node && node < mesh->nodes + mesh->count; node++) {
        free(node->address);
        free(node->interface);
        free(node->subnet);
        json_decref(node->capacity[NET_TX]);
        json_decref(node->capacity[NET_RX]);
    }
    free(mesh->nodes);
    free(mesh->cut);
    *mesh = (struct net_mesh){0};
}

void net_mesh_run(struct net_mesh *mesh, struct step *step)
{
    job_run(mesh->job, step);
    job_collect_json(mesh->job, step, "unreachable");
    for (size_t i = 0; i < mesh->count; i++)
        if (step->calls[i].error)
            mesh->nodes[i].open = false;
}

void net_mesh_aim(const struct net_mesh *mesh, size_t host, json_t *leg)
{
    doc_set_uint(leg, "peer", host);
    doc_set_str(leg, "address", mesh->nodes[host].address);
    doc_set_uint(leg, "port", mesh->nodes[host].port);
}
