/* Picks the test that the options and the hosts call for, and says what it will do. */
#include "core/units.h"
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

static void announce(const struct net_mesh *mesh)
{
    struct job *job = mesh->job;
    struct net_plan plan = net_plan_of(job->options);
    for (const struct mesh_node *node = mesh->nodes; node < mesh->nodes + mesh->count; node++) {
        struct plan_item *item = job_plan_item(job, "net", node->name, NULL);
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

static int check(struct job *job, struct error *err)
{
    int rc = check_options(job, err);
    if (rc < 0)
        return rc;
    if (is_pair(job))
        return net_pair_check(job, err);
    struct net_mesh mesh = net_mesh_of(job);
    rc = net_mesh_check(&mesh, err);
    if (rc == 0)
        announce(&mesh);
    return rc;
}

static void measure(struct job *job)
{
    if (is_pair(job)) {
        net_pair_measure(job);
        return;
    }
    struct net_mesh mesh = net_mesh_of(job);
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
