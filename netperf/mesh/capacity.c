#include "netperf/mesh/capacity.h"

#include <math.h>
#include <stdlib.h>

#include "netperf/mesh/round.h"
#include "netperf/mesh/schedule.h"
#include "netperf/record.h"

/* Limits on measuring again, so that the time does not grow with the cluster. */
#define MOST_NODE_ROUNDS 6
/* When every host needs a turn in each direction. Seven hosts take the most: one at a time. */
#define MOST_NODE_ROUNDS_FOR_ALL 16
#define MOST_LINK_ROUNDS 4
#define MOST_GENTLE_LINKS 2
/* A part this close to being called slow is measured again too. */
#define SUSPECT_MARGIN 0.03
/* A host that beats every pair by this much shows that pairs do not fill the NICs. */
#define BEYOND_PAIRS 1.25

struct trial {
    struct net_mesh *mesh;
    json_t *pairs; /* by "FROM TO": {from, to, link, ...}, with the best link so far */
};

static void keep_capacity(struct net_mesh *mesh, size_t host, enum net_direction direction,
                          json_t *rate)
{
    json_t **best = &mesh->nodes[host].capacity[direction];
    bool better = doc_real(rate, "bytes_per_second", 0) > net_mesh_capacity(mesh, host, direction);
    json_decref(better ? *best : rate);
    *best = better ? rate : *best;
}

/* For a flow that had both NICs to itself. `alone` says that it had the switches too. */
static void keep_link(struct trial *trial, const struct net_flow *flow, bool alone)
{
    if (!flow->link)
        return;
    keep_capacity(trial->mesh, flow->from, NET_TX, net_record_rate(flow->link));
    keep_capacity(trial->mesh, flow->to, NET_RX, net_record_rate(flow->link));
    AUTO_FREE char *key = xasprintf("%zu %zu", flow->from, flow->to);
    json_t *pair = doc_object(trial->pairs, key);
    doc_set_uint(pair, "from", flow->from);
    doc_set_uint(pair, "to", flow->to);
    bool again = doc_get(pair, "link");
    if (!again)
        doc_set_real(pair, "first_rate", doc_real(flow->link, "bytes_per_second", 0));
    if (doc_real(flow->link, "bytes_per_second", 0) >= doc_rate_of(pair, "link"))
        json_object_set(pair, "link", flow->link);
    if (again && alone)
        doc_set_bool(pair, "confirmed", true);
}

static void run_pairs(struct trial *trial, struct net_round *round)
{
    net_round_run(trial->mesh, round);
    for (size_t i = 0; i < round->count; i++)
        keep_link(trial, &round->flows[i], round->count == 1);
}

static void run_alone(struct trial *trial, const char *label, size_t from, size_t to)
{
    AUTO_ROUND struct net_round round = {.label = label};
    net_round_add(trial->mesh, &round, from, to, trial->mesh->streams);
    run_pairs(trial, &round);
}

static struct net_schedule schedule_for(const struct net_mesh *mesh)
{
    return doc_bool(mesh->job->options_json, "pairs") ? net_schedule_all(mesh->count)
                                                      : net_schedule_few(mesh->count);
}

static void run_schedule(struct trial *trial)
{
    struct net_mesh *mesh = trial->mesh;
    struct net_schedule schedule = schedule_for(mesh);
    for (size_t number = 0; number < 2 * schedule.turns; number++) {
        AUTO_FREE char *label = xasprintf("net round %zu of %zu", number + 1, 2 * schedule.turns);
        AUTO_ROUND struct net_round round = {.label = label};
        for (size_t i = 0; i < schedule.count; i++) {
            const struct net_match *match = &schedule.matches[i];
            if (match->turn == number / 2)
                net_round_add(mesh, &round, number % 2 ? match->b : match->a,
                              number % 2 ? match->a : match->b, mesh->streams);
        }
        run_pairs(trial, &round);
    }
    free(schedule.matches);
}

/* One round of measuring nodes again. Arrays are by direction, then host. */
struct retest {
    struct net_mesh *mesh;
    struct net_round round;
    bool *slow, *due, *chosen;
    bool *busy; /* by host */
};

static size_t lowest(const struct net_mesh *mesh, enum net_direction direction)
{
    size_t found = 0;
    double least = INFINITY;
    for (size_t i = 0; i < mesh->count; i++) {
        double rate = net_mesh_capacity(mesh, i, direction);
        if (net_mesh_has(mesh, i) && rate > 0 && rate < least) {
            least = rate;
            found = i;
        }
    }
    return found;
}

/* Near neighbours in the list are likeliest to share a switch, so that no uplink is in the way. */
static size_t enlist_helpers(struct retest *retest, size_t host, enum net_direction direction,
                             size_t wanted, bool even_slow)
{
    struct net_mesh *mesh = retest->mesh;
    const bool *slow = retest->slow + (direction == NET_TX ? NET_RX : NET_TX) * mesh->count;
    size_t found = 0;
    for (size_t i = 0; i + 1 < mesh->count && found < wanted; i++) {
        size_t distance = i / 2 + 1;
        size_t peer = (host + (i % 2 ? mesh->count - distance : distance)) % mesh->count;
        if (retest->busy[peer] || (slow[peer] && !even_slow))
            continue;
        if (net_round_add(mesh, &retest->round, direction == NET_TX ? host : peer,
                          direction == NET_TX ? peer : host, mesh->streams)) {
            retest->busy[peer] = true;
            found++;
        }
    }
    return found;
}

static void enlist(struct retest *retest, size_t rounds_left)
{
    struct net_mesh *mesh = retest->mesh;
    size_t due = 0;
    for (size_t i = 0; i < NET_DIRECTIONS * mesh->count; i++)
        due += retest->due[i];
    /* With many suspects, each gets fewer helpers so that all have a turn. */
    size_t helpers = NET_HELPERS;
    while (helpers > 1 && due > rounds_left * (mesh->count / (helpers + 1)) && mesh->count > 4)
        helpers--;
    for (size_t i = 0; i < NET_DIRECTIONS * mesh->count; i++) {
        enum net_direction direction = i < mesh->count ? NET_TX : NET_RX;
        size_t host = i - direction * mesh->count, before = retest->round.count;
        if (!retest->due[i] || retest->busy[host])
            continue;
        size_t found = enlist_helpers(retest, host, direction, helpers, false);
        if (before == 0)
            found += enlist_helpers(retest, host, direction, helpers - found, true);
        /* Short of helpers, it waits for a round of its own. */
        for (; before > 0 && found < helpers && retest->round.count > before;
             retest->round.count--) {
            const struct net_flow *flow = &retest->round.flows[retest->round.count - 1];
            retest->busy[flow->from] = retest->busy[flow->to] = false;
        }
        retest->busy[host] = retest->chosen[i] = retest->round.count > before;
    }
}

/* Returns whether any capacity rose by so much that another host may now be the lowest. */
static bool keep_retests(struct trial *trial, const struct retest *retest)
{
    struct net_mesh *mesh = trial->mesh;
    bool rose = false;
    for (size_t i = 0; i < NET_DIRECTIONS * mesh->count; i++) {
        enum net_direction direction = i < mesh->count ? NET_TX : NET_RX;
        size_t host = i - direction * mesh->count;
        json_t *total = retest->chosen[i] ? net_round_total(&retest->round, host, direction) : NULL;
        if (!total)
            continue;
        rose |=
            doc_real(total, "bytes_per_second", 0) > 1.1 * net_mesh_capacity(mesh, host, direction);
        mesh->nodes[host].retested[direction] = true;
        keep_capacity(mesh, host, direction, total);
    }
    if (retest->round.count == 1)
        keep_link(trial, &retest->round.flows[0], true);
    return rose;
}

static double highest(const struct net_mesh *mesh)
{
    double most = 0;
    for (size_t i = 0; i < NET_DIRECTIONS * mesh->count; i++)
        most = fmax(most, net_mesh_capacity(mesh, i / NET_DIRECTIONS, i % NET_DIRECTIONS));
    return most;
}

/*
 * The suspects, and in each direction the lowest node, which would bind the ceiling. Where a pair
 * cannot fill a NIC, as on a bond that hashes addresses, it is every node: any that was left out
 * would look slow beside the others, and bind the ceiling at a pair's rate.
 */
static void retest_nodes(struct trial *trial)
{
    struct net_mesh *mesh = trial->mesh;
    size_t cells = NET_DIRECTIONS * mesh->count;
    AUTO_FREE bool *tried = xcalloc(cells, sizeof *tried), *due = xcalloc(cells, sizeof *due);
    bool rose = true, everyone = false;
    double best_pair = highest(mesh);
    for (size_t left = MOST_NODE_ROUNDS; left > 0; left--) {
        AUTO_FREE bool *flags = xcalloc(3 * cells, sizeof *flags);
        struct retest retest = {mesh, {.label = "net retest"}, flags,
                                due,  flags + cells,           flags + 2 * cells};
        for (enum net_direction way = NET_TX; way < NET_DIRECTIONS; way++) {
            net_mesh_find_slow(mesh, way, net_mesh_slow_share(mesh) + SUSPECT_MARGIN,
                               retest.slow + way * mesh->count);
            due[way * mesh->count + lowest(mesh, way)] |= rose;
        }
        if (!everyone && highest(mesh) > BEYOND_PAIRS * best_pair) {
            everyone = true;
            left = MOST_NODE_ROUNDS_FOR_ALL;
        }
        for (size_t i = 0; i < cells; i++)
            due[i] = (due[i] || retest.slow[i] || everyone) && !tried[i];
        enlist(&retest, left);
        retest.round.rivals = retest.round.count > 1;
        net_round_run(mesh, &retest.round);
        rose = keep_retests(trial, &retest);
        for (size_t i = 0; i < cells; i++)
            tried[i] |= retest.chosen[i];
        bool idle = retest.round.count == 0;
        net_round_free(&retest.round);
        if (idle)
            return;
    }
}

/* A link's rate as a share of what its two NICs allow. */
static double share_of(const struct trial *trial, const json_t *pair)
{
    return doc_rate_of(pair, "link") /
           fmin(net_mesh_capacity(trial->mesh, doc_uint(pair, "from", 0), NET_TX),
                net_mesh_capacity(trial->mesh, doc_uint(pair, "to", 0), NET_RX));
}

static json_t *worst_untried(const struct trial *trial)
{
    double least = net_mesh_slow_share(trial->mesh) + SUSPECT_MARGIN;
    const char *key;
    json_t *pair, *worst = NULL;
    json_object_foreach(trial->pairs, key, pair) {
        if (!doc_bool(pair, "tried") && !doc_bool(pair, "confirmed") &&
            share_of(trial, pair) < least) {
            least = share_of(trial, pair);
            worst = pair;
        }
    }
    return worst;
}

/* Pairs that ran side by side may have shared an uplink, so a suspect gets the network to itself.
 */
static void retest_links(struct trial *trial)
{
    struct net_mesh *mesh = trial->mesh;
    size_t left =
        MOST_LINK_ROUNDS + (doc_bool(mesh->job->options_json, "pairs") ? NET_MOST_PEERS : 0);
    for (json_t *pair; left > 0 && (pair = worst_untried(trial)); left--) {
        doc_set_bool(pair, "tried", true);
        run_alone(trial, "net link retest", doc_uint(pair, "from", 0), doc_uint(pair, "to", 0));
    }
}

/* In a ring a slow transfer could be either host's fault, so each then tries another partner. */
static void run_ring(struct trial *trial)
{
    struct net_mesh *mesh = trial->mesh;
    size_t count = mesh->count;
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *label = xasprintf("net pair %zu of %zu", i + 1, count);
        run_alone(trial, label, i, (i + 1) % count);
    }
    AUTO_FREE bool *slow = xcalloc(count, sizeof *slow);
    net_mesh_find_slow(mesh, NET_TX, net_mesh_slow_share(mesh), slow);
    for (size_t i = 0, left = MOST_GENTLE_LINKS; i < count && left > 0 && count > 2; i++) {
        if (!slow[i])
            continue;
        run_alone(trial, "net retest", i, (i + count - 1) % count);
        run_alone(trial, "net retest", (i + 2) % count, (i + 1) % count);
        left--;
    }
}

static void forget_capacity(struct net_mesh *mesh, size_t host, enum net_direction direction)
{
    json_decref(mesh->nodes[host].capacity[direction]);
    mesh->nodes[host].capacity[direction] = NULL;
}

static bool has_partner(const struct net_mesh *mesh, size_t host)
{
    for (size_t peer = 0; peer < mesh->count; peer++)
        if (peer != host && net_mesh_joins(mesh, host, peer))
            return true;
    return false;
}

/* A host that was lost near the end of a window reads low, and cannot be measured again. */
static void forget_lost_suspects(struct net_mesh *mesh)
{
    for (enum net_direction way = NET_TX; way < NET_DIRECTIONS; way++) {
        AUTO_FREE bool *slow = xcalloc(mesh->count, sizeof *slow);
        net_mesh_find_slow(mesh, way, net_mesh_slow_share(mesh), slow);
        for (size_t i = 0; i < mesh->count; i++)
            if (slow[i] && !mesh->nodes[i].retested[way] && !has_partner(mesh, i))
                forget_capacity(mesh, i, way);
    }
}

static void record_links(const struct trial *trial)
{
    const char *key;
    json_t *pair;
    json_object_foreach(trial->pairs, key, pair) {
        if (!trial->mesh->nodes[doc_uint(pair, "from", 0)].capacity[NET_TX] ||
            !trial->mesh->nodes[doc_uint(pair, "to", 0)].capacity[NET_RX])
            continue;
        json_t *link = doc_get(pair, "link");
        double first_share =
            share_of(trial, pair) * doc_real(pair, "first_rate", 0) / doc_rate_of(pair, "link");
        trial->mesh->contended_share = fmin(trial->mesh->contended_share, first_share);
        if (doc_bool(pair, "confirmed"))
            doc_set_bool(link, "retested", true);
        else if (share_of(trial, pair) < net_mesh_slow_share(trial->mesh))
            doc_set_bool(link, "unconfirmed", true);
        json_array_append(doc_array(doc_object(trial->mesh->job->doc, "net"), "links"), link);
    }
}

void net_capacity_measure(struct net_mesh *mesh)
{
    json_auto_t *pairs = json_object();
    struct trial trial = {mesh, pairs};
    if (doc_get(mesh->job->options_json, "net_budget")) {
        run_ring(&trial);
    } else {
        run_schedule(&trial);
        retest_nodes(&trial);
        retest_links(&trial);
    }
    forget_lost_suspects(mesh);
    record_links(&trial);
    /* Cut short, a host's best may be a slow partner's doing. */
    for (size_t i = 0; job_interrupted(mesh->job) && i < NET_DIRECTIONS * mesh->count; i++)
        forget_capacity(mesh, i / NET_DIRECTIONS, i % NET_DIRECTIONS);
}

size_t net_capacity_rounds(const struct net_mesh *mesh)
{
    if (doc_get(mesh->job->options_json, "net_budget"))
        return mesh->count;
    struct net_schedule schedule = schedule_for(mesh);
    free(schedule.matches);
    return 2 * schedule.turns + (mesh->count < 2 * (NET_HELPERS + 1) ? 2 : 1);
}
