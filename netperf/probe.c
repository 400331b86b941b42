/* Picks the test that the options and the hosts call for, and says what it will do. */
#include "core/units.h"
#include "measure/confirm.h"
#include "netperf/agent/steps.h"
#include "netperf/mesh/all_to_all.h"
#include "netperf/mesh/capacity.h"
#include "netperf/mesh/loss.h"
#include "netperf/mesh/path_faults.h"
#include "netperf/mesh/reach.h"
#include "netperf/netperf.h"
#include "netperf/pair.h"

static bool is_pair(const struct job *job)
{
    return job->options->net.listen || job->options->net.connect;
}

static int check_options(const struct job *job, struct error *err)
{
    const struct net_options *given = &job->options->net;
    const struct {
        bool both;
        const char *first, *second;
    } clashes[] = {
        {given->listen && given->connect, "listen", "connect"},
        {given->listen && given->reverse, "listen", "reverse"},
        {given->listen && given->bidir, "listen", "bidir"},
        {given->listen && given->pairs, "listen", "pairs"},
        {given->connect && given->pairs, "connect", "pairs"},
        {given->listen && given->data_net, "listen", "data-net"},
        {given->connect && given->data_net, "connect", "data-net"},
        {given->listen && given->client_net, "listen", "client-net"},
        {given->connect && given->client_net, "connect", "client-net"},
        {given->net_budget && given->pairs, "net-budget", "pairs"},
        {given->net_budget && given->bidir, "net-budget", "bidir"},
        {given->reverse && given->bidir, "reverse", "bidir"},
    };
    for (size_t i = 0; i < COUNT_OF(clashes); i++)
        if (clashes[i].both)
            return error_set(err, EINVAL, "--%s does not go with --%s; leave one out",
                             clashes[i].first, clashes[i].second);
    if (is_pair(job) && job->targets->remote)
        return error_set(err, EINVAL,
                         "--hosts starts both ends itself; leave out --listen and --connect");
    if (given->reverse && job->targets->count > 1)
        return error_set(err, EINVAL, "--hosts measures both directions; leave out --reverse");
    if (!given->listen && (given->once || given->idle_timeout > 0))
        return error_set(err, EINVAL, "--once and --idle-timeout need --listen");
    return 0;
}

/* A host by itself has nobody to measure either network against. */
static bool has_two_networks(const struct job *job)
{
    return job->options->net.client_net && job->targets->count > 1;
}

static void announce(const struct net_mesh *mesh)
{
    struct job *job = mesh->job;
    if (has_two_networks(job) && job->spared[mesh->network])
        return;
    struct net_plan plan = net_plan_of(job->options);
    const char *probe = mesh->network == NETWORK_CLIENT ? "client-net" : "net";
    for (const struct mesh_node *node = mesh->nodes; node < mesh->nodes + mesh->count; node++) {
        struct plan_item *item = job_plan_item(job, probe, node->name, NULL);
        item->action = "send TCP to itself over loopback";
        if (mesh->count > 1)
            item->action = arena_printf("load %s (%s, TCP port %u)", node->nic.interface,
                                        node->nic.address, mesh->port);
        if (plan.budget_bytes)
            item->action = arena_printf(
                "%s, up to %s%s", item->action, units_binary((double)plan.budget_bytes).text,
                mesh->count > 1 ? " each way, and as much again if it looks slow" : "");
    }
    double seconds = plan.ramp_seconds + plan.seconds;
    if (mesh->count > 1)
        seconds = net_capacity_seconds(mesh);
    if (mesh->count > 1 && !plan.budget_bytes)
        seconds += net_loss_seconds(mesh) + net_all_to_all_seconds(mesh);
    job_plan_seconds(job, seconds);
}

static int check_client_network(const struct net_mesh *data, struct error *err)
{
    struct job *job = data->job;
    struct net_mesh client = net_mesh_of(job);
    client.network = NETWORK_CLIENT;
    int rc = net_mesh_check(&client, err);
    if (rc < 0)
        return rc;
    if (!has_two_networks(job)) {
        job_notice(job, "one host cannot measure --client-net, so it is passed over; give --hosts");
        return 0;
    }
    for (size_t i = 0; i < client.count; i++) {
        const struct mesh_node *node = &client.nodes[i];
        if (text_equal(node->nic.address, data->nodes[i].nic.address))
            return error_set(err, EINVAL,
                             "%s: --client-net %s is the data network too (%.50s on %.15s); name "
                             "the one between the nodes with --data-net, or leave out --client-net "
                             "if one network carries both",
                             node->name, job->options->net.client_net, node->nic.address,
                             node->nic.interface);
    }
    announce(&client);
    return 0;
}

static int check(struct job *job, struct error *err)
{
    int rc = check_options(job, err);
    if (rc < 0)
        return rc;
    if (is_pair(job))
        return net_pair_check(job, err);
    if (job->options->net.data_net_repeated)
        job_notice(job,
                   "warning: --data-net was given more than once, and only the last, %s, counts; "
                   "`qualify` and `net` measure a second network with --client-net",
                   job->options->net.data_net);
    struct net_mesh mesh = net_mesh_of(job);
    rc = net_mesh_check(&mesh, err);
    if (rc < 0)
        return rc;
    announce(&mesh);
    return job->options->net.client_net ? check_client_network(&mesh, err) : 0;
}

static void measure_mesh(struct job *job, enum network network)
{
    struct net_mesh mesh = net_mesh_of(job);
    mesh.network = network;
    if (!net_mesh_open(&mesh))
        return;
    if (mesh.count == 1) {
        net_measure_loopback(&mesh);
    } else {
        net_reach_all(&mesh);
        /* A cluster in service loses and delays packets by its own load. */
        if (!job->options->net.net_budget) {
            net_loss_measure(&mesh);
            net_find_path_faults(&mesh);
        }
        net_capacity_measure(&mesh);
        if (!job->options->net.net_budget)
            net_measure_all_to_all(&mesh);
    }
    net_mesh_close(&mesh);
}

static bool was_lost(const struct job *job, const char *host)
{
    for (size_t i = 0; i < job->targets->count; i++)
        if (text_equal(job_host_name(job, i), host))
            return !job_host_alive(job, i);
    return false;
}

/* The mesh fills in `net`, so each network is measured into a result of its own. */
static void measure_one_of_two(struct job *job, enum network network)
{
    if (job->spared[network])
        return;
    struct job side = side_job_begin(job);
    side.known_net = NULL;
    side.purpose = arena_printf("%s network", network_names[network]);
    measure_mesh(&side, network);
    job->result->networks[network] = side.result->net;
    job->result->incomplete |= side.result->incomplete;
    EACH(finding, side.result->findings) {
        if (finding->peer || !was_lost(job, finding->host))
            finding_set_network(finding, network);
        PUSH(job->result->findings, finding);
    }
}

static void measure(struct job *job)
{
    if (is_pair(job))
        net_pair_measure(job);
    else if (!has_two_networks(job))
        measure_mesh(job, NETWORK_DATA);
    else
        for (enum network each = 0; each < NETWORK_COUNT && !job_interrupted(job); each++)
            measure_one_of_two(job, each);
}

const struct probe net_probe = {
    .name = "net",
    .request = net_request_type,
    .reply = net_reply_type,
    .check = check,
    .measure = measure,
    .hold = net_hold,
    .release = net_release,
    .step = net_agent_step,
    .finish = net_agent_finish,
};
