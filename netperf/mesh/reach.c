#include "netperf/mesh/reach.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "netperf/mesh/blame.h"
#include "netperf/mesh/schedule.h"
#include "netperf/record.h"

/* A split between two racks breaks thousands of pairs. net.paths has them all. */
#define MOST_FINDINGS 50

enum fault { FAULT_NONE, FAULT_UNREACHABLE, FAULT_BLACK_HOLE, FAULT_NARROW, FAULTS };

struct survey {
    struct net_mesh *mesh;
    struct net_verdict *paths;
    json_t *results; /* one for each of `paths` */
    size_t count;
    bool mid_run;
};

static void survey_free(struct survey *survey)
{
    free(survey->paths);
    json_decref(survey->results);
}

#define AUTO_SURVEY __attribute__((cleanup(survey_free)))

static struct survey probe_paths(struct net_mesh *mesh)
{
    AUTO_STEP struct step step = step_new(mesh->job, "net", "net paths", 0.5);
    for (size_t from = 0; from < mesh->count; from++) {
        size_t peers[NET_MOST_PEERS], count = net_schedule_peers(mesh->count, from, peers);
        json_t *request = net_mesh_has(mesh, from) ? step_request_json(&step, from, "reach") : NULL;
        for (size_t i = 0; i < count; i++) {
            if (!net_mesh_joins(mesh, from, peers[i]))
                continue;
            json_t *peer = json_object();
            net_mesh_aim(mesh, peers[i], peer);
            json_array_append_new(doc_array(request, "peers"), peer);
        }
    }
    net_mesh_run(mesh, &step);
    struct survey survey = {.mesh = mesh,
                            .paths = xcalloc(mesh->count * NET_MOST_PEERS, sizeof *survey.paths),
                            .results = json_array()};
    for (size_t from = 0; from < mesh->count && !job_interrupted(mesh->job); from++) {
        DOC_EACH(peer, doc_get(step.calls[from].sent, "peers")) {
            size_t to = doc_uint(peer, "peer", 0);
            json_t *result =
                json_array_get(doc_get(step.calls[from].received, "paths"), peer_index);
            /* A host that was lost meanwhile has been named already. */
            if (!result || !net_mesh_joins(mesh, from, to))
                continue;
            survey.paths[survey.count++] = (struct net_verdict){.from = from, .to = to};
            json_array_append(survey.results, result);
            if (doc_uint(result, "rtt_ns", 0) > mesh->rtt_ns)
                mesh->rtt_ns = doc_uint(result, "rtt_ns", 0);
        }
    }
    return survey;
}

static unsigned lesser_mtu(const struct survey *survey, size_t index)
{
    unsigned from = survey->mesh->nodes[survey->paths[index].from].mtu;
    unsigned to = survey->mesh->nodes[survey->paths[index].to].mtu;
    return from < to ? from : to;
}

static enum fault fault_of(const struct survey *survey, size_t index)
{
    const json_t *result = json_array_get(survey->results, index);
    if (doc_get(result, "error"))
        return FAULT_UNREACHABLE;
    if (doc_get(result, "lost_mtu"))
        return FAULT_BLACK_HOLE;
    /* TCP rounds a segment down a little, and keeps it under half of the first window. */
    double expected = fmin(lesser_mtu(survey, index), 9216) - 16;
    return !survey->mid_run && doc_real(result, "path_mtu", 0) < expected ? FAULT_NARROW
                                                                          : FAULT_NONE;
}

/* The part that a faulty path is put down to, as a key that all its paths share. */
static char *part_of(const struct net_verdict *path)
{
    size_t low = path->from < path->to ? path->from : path->to;
    if (path->culprit == NET_PAIR)
        return xasprintf("%zu %zu", low, path->from + path->to - low);
    if (path->culprit == NET_WHOLE_NETWORK)
        return xstrdup("all");
    return xasprintf("%zu", path->culprit == NET_HOST_TO ? path->to : path->from);
}

static char *words_for(const struct survey *survey, size_t index, enum fault fault)
{
    const struct net_verdict *path = &survey->paths[index];
    const json_t *result = json_array_get(survey->results, index);
    const struct mesh_node *to = &survey->mesh->nodes[path->to];
    const char *from_name = job_host_name(survey->mesh->job, path->from);
    const char *to_name = job_host_name(survey->mesh->job, path->to);
    if (fault == FAULT_UNREACHABLE)
        return xasprintf("from %s to %s (%s, port %u), %.200s", from_name, to_name, to->address,
                         to->port, doc_str(result, "error", "it failed"));
    if (fault == FAULT_BLACK_HOLE)
        return xasprintf("from %s to %s, packets of %.0f bytes vanish and those of %.0f arrive",
                         from_name, to_name, doc_real(result, "lost_mtu", 0),
                         doc_real(result, "path_mtu", 0));
    return xasprintf("from %s to %s, the interfaces allow packets of %u bytes and the path %.0f",
                     from_name, to_name, lesser_mtu(survey, index),
                     doc_real(result, "path_mtu", 0));
}

/* `index` is the first of the part's `paths`, and stands for them all. */
static void report(const struct survey *survey, size_t index, enum fault fault, size_t paths)
{
    const struct net_verdict *path = &survey->paths[index];
    struct job *job = survey->mesh->job;
    const char *from = job_host_name(job, path->from), *to = job_host_name(job, path->to);
    const char *host = path->culprit == NET_WHOLE_NETWORK ? NULL
                       : path->culprit == NET_HOST_TO     ? to
                                                          : from;
    const char *extent = path->culprit == NET_WHOLE_NETWORK ? "between every pair of hosts"
                         : path->culprit != NET_PAIR        ? "with every peer, while they are fine"
                         : paths > 1                        ? "in both directions"
                                                            : "in one direction";
    const char *what = survey->mid_run              ? "traffic stopped in mid-run"
                       : fault == FAULT_UNREACHABLE ? "connections fail"
                                                    : "the MTU is too large for the path";
    int errnum = (int)doc_int(json_array_get(survey->results, index), "errno", 0);
    AUTO_FREE char *remedy = survey->mid_run ? xstrdup(net_remedy_stalled)
                             : fault == FAULT_UNREACHABLE
                                 ? net_remedy_for(errnum, survey->mesh->nodes[path->to].port)
                                 : xstrdup(net_remedy_mtu);
    AUTO_FREE char *example = words_for(survey, index, fault);
    const char *code = survey->mid_run              ? "stalled"
                       : fault == FAULT_UNREACHABLE ? "unreachable"
                                                    : "mtu";
    json_t *finding = net_record_fault(job, code, host, path->culprit == NET_PAIR ? to : NULL,
                                       remedy, "%s %s: %s", what, extent, example);
    /* TCP has found the smaller size by itself, so the test goes on. */
    if (fault == FAULT_NARROW)
        doc_set_str(finding, "severity", "warn");
}

static void report_all(struct survey *survey, enum fault fault)
{
    /* A path that has a worse fault says nothing about this one. */
    AUTO_FREE struct net_verdict *tried = xcalloc(survey->count + 1, sizeof *tried);
    AUTO_FREE size_t *place = xcalloc(survey->count + 1, sizeof *place);
    size_t count = 0;
    for (size_t i = 0; i < survey->count; i++) {
        enum fault own = fault_of(survey, i);
        if (own != FAULT_NONE && own < fault)
            continue;
        tried[count] = survey->paths[i];
        tried[count].faulty = own == fault;
        place[count++] = i;
    }
    net_blame(tried, count, survey->mesh->count);
    json_auto_t *parts = json_object();
    for (size_t i = 0; i < count; i++) {
        survey->paths[place[i]] = tried[i];
        if (!tried[i].faulty)
            continue;
        AUTO_FREE char *key = part_of(&tried[i]);
        json_t *part = doc_object(parts, key);
        doc_set_uint(part, "first", doc_uint(part, "first", place[i]));
        doc_set_uint(part, "paths", doc_uint(part, "paths", 0) + 1);
    }
    const char *key;
    json_t *part;
    size_t reported = 0;
    json_object_foreach(parts, key, part)
        if (reported++ < MOST_FINDINGS)
            report(survey, doc_uint(part, "first", 0), fault, doc_uint(part, "paths", 0));
    if (reported > MOST_FINDINGS)
        job_notice(survey->mesh->job, "%zu more pairs or hosts have the same network fault",
                   reported - MOST_FINDINGS);
}

static void cut_broken(const struct survey *survey)
{
    for (size_t i = 0; i < survey->count; i++) {
        enum fault fault = fault_of(survey, i);
        if (fault == FAULT_UNREACHABLE || fault == FAULT_BLACK_HOLE)
            net_mesh_cut(survey->mesh, survey->paths[i].from, survey->paths[i].to);
    }
}

static void record_paths(const struct survey *survey)
{
    static const char *const counts[] = {"rtt_ns", "path_mtu", "lost_mtu"};
    struct net_mesh *mesh = survey->mesh;
    DOC_EACH(result, survey->results) {
        json_t *record = json_object();
        doc_set_str(record, "from", job_host_name(mesh->job, survey->paths[result_index].from));
        doc_set_str(record, "to", job_host_name(mesh->job, survey->paths[result_index].to));
        for (size_t i = 0; i < COUNT_OF(counts); i++)
            if (doc_get(result, counts[i]))
                doc_set_uint(record, counts[i], doc_uint(result, counts[i], 0));
        doc_set_str(record, "error", doc_str(result, "error", NULL));
        json_array_append_new(doc_array(doc_object(mesh->job->doc, "net"), "paths"), record);
    }
}

/* A host whose MTU is the commonest; of two as common, the larger, which is seldom an accident. */
static size_t typical_host(const struct net_mesh *mesh)
{
    size_t typical = 0, most = 0;
    for (size_t i = 0; i < mesh->count; i++) {
        size_t alike = 0;
        for (size_t k = 0; k < mesh->count; k++)
            alike += mesh->nodes[i].mtu && mesh->nodes[k].mtu == mesh->nodes[i].mtu;
        if (alike > most || (alike == most && mesh->nodes[i].mtu > mesh->nodes[typical].mtu)) {
            typical = i;
            most = alike;
        }
    }
    return typical;
}

/* TCP agrees on the smaller size, but within a subnet anything else that is large is lost. */
static void report_unlike_mtus(const struct net_mesh *mesh)
{
    size_t typical = typical_host(mesh);
    const struct mesh_node *usual = &mesh->nodes[typical];
    for (size_t i = 0; i < mesh->count; i++) {
        const struct mesh_node *node = &mesh->nodes[i];
        if (!node->mtu || node->mtu == usual->mtu)
            continue;
        const char *peer = job_host_name(mesh->job, typical);
        json_t *finding = net_record_fault(
            mesh->job, "mtu", job_host_name(mesh->job, i), mesh->count == 2 ? peer : NULL,
            net_remedy_mtu, "the MTU of %s is %u, but %s has %u on %s", node->interface, node->mtu,
            peer, usual->mtu, usual->interface);
        doc_set_str(finding, "interface", node->interface);
        if (!text_equal(node->subnet, usual->subnet))
            doc_set_str(finding, "severity", "warn");
    }
}

void net_reach_all(struct net_mesh *mesh)
{
    AUTO_SURVEY struct survey survey = probe_paths(mesh);
    record_paths(&survey);
    for (enum fault fault = FAULT_UNREACHABLE; fault < FAULTS; fault++)
        report_all(&survey, fault);
    report_unlike_mtus(mesh);
    cut_broken(&survey);
}

void net_reach_again(struct net_mesh *mesh)
{
    AUTO_SURVEY struct survey survey = probe_paths(mesh);
    survey.mid_run = true;
    report_all(&survey, FAULT_UNREACHABLE);
    report_all(&survey, FAULT_BLACK_HOLE);
    cut_broken(&survey);
}

void net_reach_quietly(struct net_mesh *mesh)
{
    AUTO_SURVEY struct survey survey = probe_paths(mesh);
    cut_broken(&survey);
}
