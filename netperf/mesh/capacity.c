#include "netperf/mesh/capacity.h"

#include <math.h>
#include <stdlib.h>

#include "core/map.h"
#include "measure/confirm.h"
#include "netperf/mesh/round.h"
#include "netperf/mesh/schedule.h"
#include "netperf/mesh/scout.h"
#include "result/peers.h"

/* Limits on measuring again, so that the time does not grow with the cluster. */
#define MOST_NODE_ROUNDS 6
/* When every host needs a turn in each direction. Seven hosts take the most: one at a time. */
#define MOST_NODE_ROUNDS_FOR_ALL 16
#define MOST_TRIES_OF_NODE 2
#define MOST_LINK_ROUNDS 4
#define MOST_GENTLE_LINKS 2
/* A part this close to being called slow is measured again too. */
#define SUSPECT_MARGIN 0.03
/* A retest that gains this much has not just met noise: another host may now be the lowest. */
#define CLEAR_GAIN 1.1
/* Within the margin that even a steady figure has at both ends. */
#define KNOWN_SHARE 0.98

/* One direction of a pair of hosts. */
struct pair {
    size_t from, to;
    struct net_link *link; /* the best so far */
    double first_rate;
    bool tried, confirmed; /* it was given a retest; it has run again with the network to itself */
};

struct capacities {
    struct net_mesh *mesh;
    struct LIST_OF(struct pair) pairs;
    struct map pairs_by_names;
    struct net_round round; /* the present one */
    double best_pair;       /* the highest capacity before any retest */
    bool rose, everyone;    /* in the retests of nodes */
    size_t ring_place;      /* in those of a ring: two for each host */
};

/* For a round whose flows each had both NICs to themselves. A lone one had the switches too. */
static void keep_links(struct capacities *self)
{
    EACH(flow, self->round.flows) {
        struct net_link *link = flow->link;
        if (!link)
            continue;
        net_mesh_keep(&self->mesh->nodes[flow->from].way[WAY_TX], &link->rate, false);
        net_mesh_keep(&self->mesh->nodes[flow->to].way[WAY_RX], &link->rate, false);
        struct pair *pair = map_get(&self->pairs_by_names, link->from, link->to);
        if (pair) {
            pair->confirmed |= self->round.flows.count == 1;
            if (link->rate.bytes_per_second >= pair->link->rate.bytes_per_second)
                pair->link = link;
            continue;
        }
        map_put(&self->pairs_by_names, link->from, link->to, pair = APPEND(self->pairs));
        *pair =
            (struct pair){flow->from, flow->to, link, .first_rate = link->rate.bytes_per_second};
    }
}

static void plan_alone(struct capacities *self, const char *label, size_t from, size_t to)
{
    self->round = net_round_new(self->mesh, label);
    net_round_add(self->mesh, &self->round, from, to, self->mesh->streams);
}

static struct net_schedule schedule_for(const struct net_mesh *mesh)
{
    return mesh->job->options->net.pairs ? net_schedule_all(mesh->count)
                                         : net_schedule_few(mesh->count);
}

static void run_schedule(struct capacities *self)
{
    struct net_mesh *mesh = self->mesh;
    struct net_schedule schedule = schedule_for(mesh);
    for (size_t number = 0; number < 2 * schedule.turns; number++) {
        self->round = net_round_new(
            mesh, arena_printf("net round %zu of %zu", number + 1, 2 * schedule.turns));
        for (size_t i = 0; i < schedule.count; i++) {
            size_t ends[] = {schedule.matches[i].a, schedule.matches[i].b}, back = number % 2;
            if (schedule.matches[i].turn == number / 2)
                net_round_add(mesh, &self->round, ends[back], ends[!back], mesh->streams);
        }
        net_round_run(mesh, &self->round);
        keep_links(self);
    }
    free(schedule.matches);
}

static size_t lowest(const struct net_mesh *mesh, enum way way)
{
    size_t found = 0;
    double least = INFINITY;
    for (size_t i = 0; i < mesh->count; i++) {
        double rate = net_mesh_capacity(mesh, i, way);
        if (net_mesh_has(mesh, i) && rate > 0 && rate < least) {
            least = rate;
            found = i;
        }
    }
    return found;
}

static double highest(const struct net_mesh *mesh)
{
    double most = 0;
    for (size_t i = 0; i < WAY_COUNT * mesh->count; i++)
        most = fmax(most, net_mesh_capacity(mesh, i / WAY_COUNT, i % WAY_COUNT));
    return most;
}

/* A helper could hold a suspect back if it is slow itself, or is of a slower kind. */
static bool is_weak(const struct net_mesh *mesh, size_t helper, size_t host, enum way way)
{
    const struct mesh_node *node = &mesh->nodes[helper], *suspect = &mesh->nodes[host];
    double needed = net_mesh_slow_share(mesh) * suspect->way[way].peers.median;
    return node->way[!way].slow || (!text_equal(node->group, suspect->group) &&
                                    net_mesh_capacity(mesh, helper, !way) < needed);
}

/*
 * Near neighbours in the list are likeliest to share a switch, so that no uplink is in the way.
 * A round's first suspect makes do with weak helpers, or too few. Later ones wait for their own.
 */
static void enlist_helpers(struct capacities *self, size_t host, enum way way, size_t wanted)
{
    struct net_mesh *mesh = self->mesh;
    bool first = !self->round.flows.count;
    size_t helpers[NET_HELPERS], found = 0;
    for (int weak = 0; weak <= first; weak++) {
        for (size_t i = 0; i + 1 < mesh->count && found < wanted; i++) {
            size_t distance = i / 2 + 1;
            size_t peer = (host + (i % 2 ? mesh->count - distance : distance)) % mesh->count;
            if (!mesh->nodes[peer].engaged && net_mesh_joins(mesh, host, peer) &&
                is_weak(mesh, peer, host, way) == weak)
                helpers[found++] = peer;
        }
    }
    for (size_t i = 0; i < found && (first || found == wanted); i++) {
        size_t ends[] = {host, helpers[i]};
        net_round_add(mesh, &self->round, ends[way], ends[!way], mesh->streams);
        mesh->nodes[host].engaged = mesh->nodes[helpers[i]].engaged = true;
        mesh->nodes[host].way[way].chosen = true;
    }
}

static bool has_two_groups(const struct net_mesh *mesh)
{
    for (size_t i = 0; i < WAY_COUNT * mesh->count; i++)
        if (mesh->nodes[i / WAY_COUNT].way[i % WAY_COUNT].peers.outpaced)
            return true;
    return false;
}

static bool is_due(const struct capacities *self, const struct mesh_way *own)
{
    if (peers_side(&own->peers, net_mesh_slow_share(self->mesh)) == SIDE_DOUBTFUL)
        return own->tries < MOST_TRIES_OF_NODE;
    return !own->tries && (own->due || own->slow || self->everyone);
}

/*
 * The suspects, and in each direction the lowest node, which would bind the ceiling. Where a pair
 * cannot fill a NIC, as on a bond that hashes addresses, it is every node: any that was left out
 * would look slow beside the others, and bind the ceiling at a pair's rate. So it
 * is where the nodes fall into two groups, each of which has to be confirmed.
 */
static bool choose_nodes(struct confirmation *retest)
{
    struct capacities *self = retest->context;
    struct net_mesh *mesh = self->mesh;
    net_mesh_find_slow(mesh, net_mesh_slow_share(mesh) + SUSPECT_MARGIN);
    bool beyond_pairs = highest(mesh) > NET_BEYOND_PAIRS * self->best_pair;
    if (!self->everyone && (beyond_pairs || has_two_groups(mesh))) {
        self->everyone = true;
        retest->rounds_left = MOST_NODE_ROUNDS_FOR_ALL;
    }
    size_t due = 0, helpers = NET_HELPERS;
    for (enum way way = 0; way < WAY_COUNT; way++) {
        mesh->nodes[lowest(mesh, way)].way[way].due |= self->rose;
        for (struct mesh_node *node = mesh->nodes; node < mesh->nodes + mesh->count; node++) {
            struct mesh_way *own = &node->way[way];
            own->due = is_due(self, own);
            own->chosen = node->engaged = false;
            due += own->due;
        }
    }
    /* With many suspects, each gets fewer helpers so that all have a turn. */
    while (helpers > 1 && due > retest->rounds_left * (mesh->count / (helpers + 1)) &&
           mesh->count > 4)
        helpers--;
    self->round = net_round_shared(mesh, "net retest");
    for (enum way way = 0; way < WAY_COUNT; way++)
        for (size_t i = 0; i < mesh->count; i++)
            if (mesh->nodes[i].way[way].due && !mesh->nodes[i].engaged)
                enlist_helpers(self, i, way, helpers);
    self->round.rivals = self->round.flows.count > 1;
    return self->round.flows.count > 0;
}

static bool take_nodes(struct confirmation *retest)
{
    struct capacities *self = retest->context;
    self->rose = false;
    for (size_t i = 0; i < WAY_COUNT * self->mesh->count; i++) {
        struct mesh_way *own = &self->mesh->nodes[i / WAY_COUNT].way[i % WAY_COUNT];
        if (!own->chosen)
            continue;
        struct figure total = net_round_total(&self->round, i / WAY_COUNT, i % WAY_COUNT);
        self->rose |= total.bytes_per_second > CLEAR_GAIN * own->capacity.bytes_per_second;
        own->tries++;
        net_mesh_keep(own, &total, true);
    }
    if (self->round.flows.count == 1)
        keep_links(self);
    return true;
}

/* A rate as a share of what the pair's two NICs allow. */
static double share_of(const struct net_mesh *mesh, const struct pair *pair, double rate)
{
    return rate / fmin(net_mesh_capacity(mesh, pair->from, WAY_TX),
                       net_mesh_capacity(mesh, pair->to, WAY_RX));
}

/* Pairs that ran side by side may have shared an uplink, so the worst gets the network alone. */
static bool choose_link(struct confirmation *retest)
{
    struct capacities *self = retest->context;
    double least = net_mesh_slow_share(self->mesh) + SUSPECT_MARGIN;
    struct pair *worst = NULL;
    EACH(pair, self->pairs) {
        double share = share_of(self->mesh, pair, pair->link->rate.bytes_per_second);
        bool explained = net_mesh_is_lossy(self->mesh, pair->from, pair->to);
        if (!pair->tried && !pair->confirmed && !explained && share < least) {
            least = share;
            worst = pair;
        }
    }
    if (!worst)
        return false;
    worst->tried = true;
    plan_alone(self, "net link retest", worst->from, worst->to);
    return true;
}

/* In a ring a slow transfer could be either host's fault, so each then tries another partner. */
static bool choose_in_ring(struct confirmation *retest)
{
    struct capacities *self = retest->context;
    size_t count = self->mesh->count;
    while (self->ring_place < 2 * count &&
           !self->mesh->nodes[self->ring_place / 2].way[WAY_TX].slow)
        self->ring_place++;
    size_t sender = self->ring_place / 2;
    if (sender == count || count <= 2)
        return false;
    if (self->ring_place++ % 2 == 0)
        plan_alone(self, "net retest", sender, (sender + count - 1) % count);
    else
        plan_alone(self, "net retest", (sender + 2) % count, (sender + 1) % count);
    return true;
}

static bool take_link(struct confirmation *retest)
{
    keep_links(retest->context);
    return true;
}

/* On the ports that are open, and so in the mesh's own job. */
static void run_retest(struct confirmation *retest)
{
    struct capacities *self = retest->context;
    net_round_run(self->mesh, &self->round);
}

static void confirm(struct capacities *self, size_t rounds, bool (*choose)(struct confirmation *),
                    bool (*take)(struct confirmation *))
{
    struct confirmation retest = {.rounds_left = rounds,
                                  .context = self,
                                  .choose = choose,
                                  .measure = run_retest,
                                  .take = take};
    confirm_suspects(self->mesh->job, &retest);
}

static void run_ring(struct capacities *self)
{
    struct net_mesh *mesh = self->mesh;
    for (size_t i = 0; i < mesh->count; i++) {
        plan_alone(self, arena_printf("net pair %zu of %zu", i + 1, mesh->count), i,
                   (i + 1) % mesh->count);
        net_round_run(mesh, &self->round);
        keep_links(self);
    }
    net_mesh_find_slow(mesh, net_mesh_slow_share(mesh));
    confirm(self, (size_t)2 * MOST_GENTLE_LINKS, choose_in_ring, take_link);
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
    net_mesh_find_slow(mesh, net_mesh_slow_share(mesh));
    for (size_t i = 0; i < WAY_COUNT * mesh->count; i++) {
        struct mesh_way *own = &mesh->nodes[i / WAY_COUNT].way[i % WAY_COUNT];
        if (own->slow && !own->retested && !has_partner(mesh, i / WAY_COUNT))
            *own = (struct mesh_way){0};
    }
}

static void record_links(const struct capacities *self)
{
    struct net_mesh *mesh = self->mesh;
    EACH(pair, self->pairs) {
        if (net_mesh_capacity(mesh, pair->from, WAY_TX) <= 0 ||
            net_mesh_capacity(mesh, pair->to, WAY_RX) <= 0)
            continue;
        struct net_link *link = PUSH(mesh->job->result->net.links, pair->link);
        mesh->contended_share = fmin(mesh->contended_share, share_of(mesh, pair, pair->first_rate));
        link->rate.retested = pair->confirmed;
        link->unconfirmed = !pair->confirmed && share_of(mesh, pair, link->rate.bytes_per_second) <
                                                    net_mesh_slow_share(mesh);
    }
}

/*
 * Whether the pairs have shown every NIC to be as fast as an earlier run found it and its peers.
 * That run has then done the search for more than a pair can carry.
 */
static bool reached_known_rates(const struct net_mesh *mesh)
{
    size_t reached = 0;
    if (!mesh->job->known_net)
        return false;
    EACH(node, mesh->job->known_net->nodes) {
        size_t host = targets_find(mesh->job->targets, node->host);
        for (enum way way = 0; host < mesh->count && way < WAY_COUNT; way++) {
            const struct figure *was = &node->way[way];
            double known = fmax(figure_rate(was), was->peers.median);
            reached += known > 0 && net_mesh_capacity(mesh, host, way) >= KNOWN_SHARE * known;
        }
    }
    return reached == WAY_COUNT * mesh->count;
}

void net_capacity_measure(struct net_mesh *mesh)
{
    const struct net_options *options = &mesh->job->options->net;
    struct capacities self = {.mesh = mesh};
    if (options->net_budget) {
        run_ring(&self);
    } else {
        run_schedule(&self);
        self.best_pair = highest(mesh);
        if (!reached_known_rates(mesh)) {
            net_scout(mesh);
            self.rose = true; /* so that the lowest get their turn */
        }
        confirm(&self, MOST_NODE_ROUNDS, choose_nodes, take_nodes);
        confirm(&self, MOST_LINK_ROUNDS + (options->pairs ? NET_MOST_PEERS : 0), choose_link,
                take_link);
    }
    map_free(&self.pairs_by_names);
    forget_lost_suspects(mesh);
    record_links(&self);
    /* Cut short, a host's best may be a slow partner's doing. */
    for (size_t i = 0; job_interrupted(mesh->job) && i < WAY_COUNT * mesh->count; i++)
        mesh->nodes[i / WAY_COUNT].way[i % WAY_COUNT] = (struct mesh_way){0};
}

double net_capacity_seconds(const struct net_mesh *mesh)
{
    struct net_round pair = net_round_new(mesh, NULL), retest = net_round_shared(mesh, NULL);
    if (mesh->job->options->net.net_budget)
        return (double)mesh->count * net_round_seconds(&pair);
    struct net_schedule schedule = schedule_for(mesh);
    free(schedule.matches);
    /* The lowest sender and the lowest receiver share a retest, if both can have their helpers. */
    double retests = mesh->count < 2 * (NET_HELPERS + 1) ? 2 : 1;
    return 2 * (double)schedule.turns * net_round_seconds(&pair) + net_scout_seconds(mesh) +
           retests * net_round_seconds(&retest);
}
