#include "netperf/mesh/loss.h"

#include <math.h>

#include "measure/confirm.h"
#include "netperf/mesh/path_faults.h"

/* Consecutive ports reach every member of a bond or an equal-cost route of up to this many. */
#define MOST_PORTS 32
#define MOST_PORTS_OF_HOST 256
/* In a second, 16 of them show a loss of 2%. */
#define PATH_PACKETS_PER_SECOND 800
/* A host's load: far below what an uplink that is oversubscribed ten times allows it. */
#define LINK_SHARE 0.05
/* As small packets, the least is 2 Mbit/s. The most takes a fifth of one thread. */
#define LEAST_HOST_PACKETS_PER_SECOND 1500
#define MOST_HOST_PACKETS_PER_SECOND 20000
/* A bad cable spoils large packets most, so they are as large as the load allows. */
#define FRAME_BYTES 1500
#define LEAST_PAYLOAD_BYTES 16
#define MOST_PAYLOAD_BYTES 1400
/* A packet's headers, its answer, an acknowledgement, and its share of the greetings. */
#define OVERHEAD_BYTES 400
#define AGAIN_SECONDS 2
/* Other traffic that could fill a queue: a tenth of the link, where it has a speed. */
#define BUSY_LINK_SHARE 0.1

struct pacing {
    struct net_mesh *mesh;
    struct mesh_path_list paths; /* by sender */
    bool again;
};

unsigned net_loss_ports(size_t peers)
{
    return (unsigned)fmin(MOST_PORTS, floor(MOST_PORTS_OF_HOST / (double)peers));
}

double net_loss_seconds(const struct net_mesh *mesh)
{
    return fmin(1, mesh->job->options->run.duration > 0 ? mesh->job->options->run.duration : 1);
}

/* Virtual links have no speed, and no cable either: they get the least. */
static double slowest_link(const struct net_mesh *mesh)
{
    double least = INFINITY;
    for (size_t i = 0; i < mesh->count; i++)
        if (net_mesh_has(mesh, i))
            least = fmin(least, mesh->nodes[i].nic.speed);
    return least;
}

static void count_paths(struct net_mesh *mesh, const struct mesh_path_list *paths)
{
    for (size_t i = 0; i < WAY_COUNT * mesh->count; i++)
        mesh->nodes[i / WAY_COUNT].way[i % WAY_COUNT].paced = 0;
    EACH(path, *paths) {
        mesh->nodes[path->from].way[WAY_TX].paced++;
        mesh->nodes[path->to].way[WAY_RX].paced++;
    }
}

/* Returns the most bytes a second that it has any interface move. */
static double ask(const struct pacing *self, struct step *step, double seconds)
{
    struct net_mesh *mesh = self->mesh;
    double host_bytes = LINK_SHARE * slowest_link(mesh);
    double host_packets = fmin(fmax(host_bytes / FRAME_BYTES, LEAST_HOST_PACKETS_PER_SECOND),
                               MOST_HOST_PACKETS_PER_SECOND);
    double payload = fmin(fmax(host_bytes / host_packets, LEAST_PAYLOAD_BYTES), MOST_PAYLOAD_BYTES);
    count_paths(mesh, &self->paths);
    EACH(path, self->paths) {
        double sharing = fmax((double)mesh->nodes[path->from].way[WAY_TX].paced,
                              (double)mesh->nodes[path->to].way[WAY_RX].paced);
        if (!step->calls[path->from].request)
            net_ask(step, path->from, NET_OP_PACE)->plan =
                (struct net_plan){.seconds = seconds, .packet_bytes = (uint64_t)payload};
        struct net_request *request = step->calls[path->from].request;
        struct net_leg_plan *leg = net_mesh_aim(mesh, path->to, &request->plan);
        leg->streams = net_loss_ports((size_t)sharing);
        leg->packets_per_second = fmin(PATH_PACKETS_PER_SECOND, host_packets / sharing);
    }
    return WAY_COUNT * host_packets * (payload + OVERHEAD_BYTES);
}

static void take(struct net_path *record, const struct net_path *paced, bool again)
{
    record->packets = paced->packets;
    SET(record, lost_packets, paced->lost_packets);
    record->ports = paced->ports;
    record->lossy_ports = paced->lossy_ports;
    record->retested = again;
    if (paced->rtt_ns > 0)
        record->rtt_ns = fmin(record->rtt_ns, paced->rtt_ns);
}

static void pace(const struct pacing *self)
{
    struct net_mesh *mesh = self->mesh;
    double seconds = self->again ? AGAIN_SECONDS : net_loss_seconds(mesh);
    AUTO_STEP struct step step =
        step_new(mesh->job, "net", self->again ? "net loss, again" : "net loss", seconds);
    double own = ask(self, &step, seconds);
    net_mesh_run(mesh, &step);
    size_t leg = 0;
    EACH(path, self->paths) {
        leg = path_index && self->paths.items[path_index - 1]->from == path->from ? leg + 1 : 0;
        const struct net_reply *reply = net_reply_of(&step, path->from);
        if (leg < reply->paths.count && net_mesh_joins(mesh, path->from, path->to) &&
            !job_interrupted(mesh->job))
            take(path->record, &reply->paths.items[leg]->path, self->again);
    }
    for (size_t i = 0; i < mesh->count; i++) {
        double busy = BUSY_LINK_SHARE * mesh->nodes[i].nic.speed;
        mesh->nodes[i].busy |= net_reply_of(&step, i)->interface_bytes_per_second > own + busy;
    }
}

/* In a large cluster a path gets few packets, so two that lost some bring their host's others. */
static bool choose_suspects(struct confirmation *retest)
{
    struct pacing *self = retest->context;
    struct net_mesh *mesh = self->mesh;
    struct mesh_path_list tried = self->paths, lossy = {0};
    EACH(path, tried)
        if (net_path_loses(path->record))
            PUSH(lossy, path);
    count_paths(mesh, &lossy);
    *self = (struct pacing){mesh, .again = true};
    EACH(path, tried) {
        bool suspect = net_path_loses(path->record) ||
                       mesh->nodes[path->from].way[WAY_TX].paced > 1 ||
                       mesh->nodes[path->to].way[WAY_RX].paced > 1;
        if (suspect && net_mesh_joins(mesh, path->from, path->to))
            PUSH(self->paths, path);
    }
    return self->paths.count > 0;
}

static void pace_again(struct confirmation *retest)
{
    pace(retest->context);
}

static bool take_nothing(struct confirmation *retest)
{
    (void)retest; /* the records have the counts already */
    return true;
}

void net_loss_measure(struct net_mesh *mesh)
{
    struct pacing self = {.mesh = mesh};
    EACH(path, mesh->paths)
        if (net_mesh_joins(mesh, path->from, path->to))
            PUSH(self.paths, path);
    if (!self.paths.count || job_interrupted(mesh->job))
        return;
    pace(&self);
    struct confirmation retest = {.rounds_left = 1,
                                  .context = &self,
                                  .choose = choose_suspects,
                                  .measure = pace_again,
                                  .take = take_nothing};
    confirm_suspects(mesh->job, &retest);
}
