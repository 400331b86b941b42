/* Picks the test that the options and the hosts call for, and says what it will do. */
#include <string.h>

#include "core/units.h"
#include "netperf/agent/steps.h"
#include "netperf/mesh/capacity.h"
#include "netperf/mesh/reach.h"
#include "netperf/mesh/together.h"
#include "netperf/netperf.h"
#include "netperf/pair.h"
#include "netperf/record.h"

static int check_options(const struct job *job, struct error *err)
{
    static const char *const clashes[][2] = {
        {"listen", "connect"},   {"listen", "reverse"},   {"listen", "bidir"},
        {"listen", "pairs"},     {"connect", "pairs"},    {"listen", "data-net"},
        {"connect", "data-net"}, {"net-budget", "pairs"}, {"net-budget", "bidir"},
        {"reverse", "bidir"},
    };
    const json_t *options = job->options_json;
    for (size_t i = 0; i < COUNT_OF(clashes); i++) {
        int given = 0;
        for (size_t k = 0; k < 2; k++) {
            AUTO_FREE char *key = xstrdup(clashes[i][k]);
            char *dash = strchr(key, '-');
            if (dash)
                *dash = '_';
            given += doc_get(options, key) && !json_is_false(doc_get(options, key));
        }
        if (given == 2)
            return error_set(err, EINVAL, "--%s does not go with --%s; leave one out",
                             clashes[i][0], clashes[i][1]);
    }
    if (net_pair_wanted(options) && job->targets->remote)
        return error_set(err, EINVAL,
                         "--hosts starts both ends itself; leave out --listen and --connect");
    if (doc_bool(options, "reverse") && job->targets->count > 1)
        return error_set(err, EINVAL, "--hosts measures both directions; leave out --reverse");
    if (!doc_get(options, "listen") &&
        (doc_bool(options, "once") || doc_get(options, "idle_timeout")))
        return error_set(err, EINVAL, "--once and --idle-timeout need --listen");
    return 0;
}

static void plan(const struct net_mesh *mesh)
{
    struct job *job = mesh->job;
    double window = net_ramp_seconds(job->options_json) + net_window_seconds(job->options_json);
    uint64_t budget = doc_uint(job->options_json, "net_budget", 0);
    for (size_t i = 0; i < mesh->count; i++) {
        const struct mesh_node *node = &mesh->nodes[i];
        AUTO_TEXT struct text action = {0};
        if (mesh->count == 1)
            text_add(&action, "send TCP to itself over loopback");
        else
            text_printf(&action, "load %s (%s, TCP port %u)", node->interface, node->address,
                        node->port);
        if (budget)
            text_printf(&action, ", up to %s%s", units_binary((double)budget).text,
                        mesh->count > 1 ? " each way, and as much again if it looks slow" : "");
        doc_set_str(job_plan_item_json(job, "net", job_host_name(job, i), NULL), "action",
                    text_string(&action));
    }
    if (mesh->count == 1)
        job_plan_seconds(job, window);
    else
        job_plan_seconds(job, (double)net_capacity_rounds(mesh) * (window + 0.1) +
                                  (budget ? 0 : net_together_seconds(job->options_json)));
}

static int check(struct job *job, struct error *err)
{
    int rc = check_options(job, err);
    if (rc < 0)
        return rc;
    if (net_pair_wanted(job->options_json))
        return net_pair_check(job, err);
    AUTO_MESH struct net_mesh mesh = {0};
    rc = net_mesh_check(job, &mesh, err);
    if (rc == 0)
        plan(&mesh);
    return rc;
}

static void measure(struct job *job)
{
    if (net_pair_wanted(job->options_json)) {
        net_pair_measure(job);
        return;
    }
    AUTO_MESH struct net_mesh mesh = {0};
    if (!net_mesh_open(job, &mesh))
        return;
    if (mesh.count == 1) {
        net_together_loopback(&mesh);
    } else {
        net_reach_all(&mesh);
        net_capacity_measure(&mesh);
        if (!doc_get(job->options_json, "net_budget"))
            net_together_measure(&mesh);
    }
    net_mesh_close(&mesh);
}

const struct probe net_probe = {
    .name = "net",
    .check = check,
    .measure = measure,
    .hold = net_together_hold,
    .release = net_together_release,
    .step_json = net_agent_step,
    .finish = net_agent_finish,
};
