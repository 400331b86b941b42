/* The right answer on noisy and faulty networks, from recorded counts and figures. */
#include <string.h>

#include "netperf/mesh/path_faults.h"
#include "netperf/mesh/round.h"
#include "result/peers.h"
#include "tests/unit/report_support.h"

static struct net_mesh mesh_of(size_t count)
{
    struct job *job = ARENA_NEW(struct job);
    *job = (struct job){.options = ARENA_NEW(struct options), .result = ARENA_NEW(struct result)};
    struct net_mesh mesh = {.job = job,
                            .count = count,
                            .nodes = arena_alloc(count * sizeof *mesh.nodes),
                            .lossy = arena_alloc(count * count * sizeof *mesh.lossy)};
    for (size_t i = 0; i < count; i++)
        mesh.nodes[i] = (struct mesh_node){
            .name = arena_printf("n%zu", i + 1), .nic.interface = "eth0", .group = ""};
    for (size_t i = 0; i < count * count; i++) {
        if (i / count == i % count)
            continue;
        struct net_path *record = ARENA_NEW(struct net_path);
        *record = (struct net_path){.from = mesh.nodes[i / count].name,
                                    .to = mesh.nodes[i % count].name,
                                    .rtt_ns = 50e3,
                                    .packets = 1000};
        *APPEND(mesh.paths) = (struct mesh_path){i / count, i % count, .record = record};
    }
    return mesh;
}

/* A row for each sender, of the percent lost twice; x is 40%, and ? is 2% in the first run only. */
static struct net_mesh losing(const char *rows)
{
    struct net_mesh mesh = mesh_of(strcspn(rows, " "));
    EACH(path, mesh.paths) {
        char mark = rows[path->from * (mesh.count + 1) + path->to];
        path->record->retested = mark != '.' && mark != '?';
        if (mark == 'x' || mark == '?')
            path->record->lost_packets = mark == 'x' ? 400 : 20;
        else if (mark != '.')
            path->record->lost_packets = 10 * (uint64_t)(mark - '0');
    }
    return mesh;
}

static void assert_found(struct net_mesh mesh, const char *blame)
{
    net_find_path_faults(&mesh);
    json_auto_t *doc = result_to_json(mesh.job->result);
    ASSERT_TEXT(sample_blame(doc), blame);
}

static void loss_is_put_down_to_the_fewest_parts(void)
{
    assert_found(losing(".... .... .... ...."), "");
    assert_found(losing(".2.. .... .2.. .2.."), "packet-loss n2 rx");
    assert_found(losing(".2. 2.2 .2."), "packet-loss n2 tx; packet-loss n2 rx");
    assert_found(losing(".222 2.22 .... ...."), "packet-loss n1 tx; packet-loss n2 tx");
    assert_found(losing(".11 1.1 11."), "packet-loss");
    assert_found(losing(".2 .."), "packet-loss n1 n2");
    /* The way back loses its acknowledgements. */
    assert_found(losing("..x. .... 1... ...."), "packet-loss n1 n3");
    /* A host that one peer reaches cleanly is not at fault. */
    assert_found(losing(".2.. .... .3.. .0.."), "packet-loss n3 n2; packet-loss n1 n2");
}

static void loss_must_repeat_and_have_no_other_cause(void)
{
    assert_found(losing(".?. ... .?."), "");
    assert_found(losing(".0. ... .0."), "");
    struct net_mesh mesh = losing(".2. ... .2.");
    mesh.nodes[1].busy = true;
    assert_found(mesh, "unsteady n2");

    mesh = losing(".x. x.x .x.");
    mesh.nodes[1].flapping = true;
    struct net_carrier_list flaps = {0};
    *APPEND(flaps) = (struct net_carrier){.interface = "eth0", .changes = 4};
    net_report_flaps(mesh.job, "n2", &flaps);
    assert_found(mesh, "flapping n2");
}

static void a_large_cluster_shows_a_lossy_host_on_most_of_its_paths(void)
{
    struct net_mesh mesh = mesh_of(40);
    EACH(path, mesh.paths) {
        path->record->packets = 80;
        path->record->retested = path->to == 6;
        path->record->lost_packets = path->to == 6 ? path->from % 4 : 0;
    }
    assert_found(mesh, "packet-loss n7 rx");
}

/* Paths between the first `near` of four hosts and the others take this long. */
static struct net_mesh divided(size_t near, double rtt_ns)
{
    struct net_mesh mesh = mesh_of(4);
    EACH(path, mesh.paths)
        if ((path->from < near) != (path->to < near))
            path->record->rtt_ns = rtt_ns;
    return mesh;
}

static void a_host_is_delayed_when_all_its_peers_are_far(void)
{
    assert_found(divided(3, 20e6), "delayed n4");
    assert_found(divided(3, 0.6e6), "");
    assert_found(divided(2, 20e6), "");
    struct net_mesh queueing = divided(3, 20e6);
    queueing.nodes[3].busy = true;
    assert_found(queueing, "");
}

static struct figure between(double low_mb, double mb, double high_mb)
{
    struct figure figure = figure_of(mb * MB, 1);
    figure.low_bytes_per_second = low_mb * MB;
    figure.high_bytes_per_second = high_mb * MB;
    return figure;
}

static struct figure tight(double mb)
{
    return between(0.99 * mb, mb, 1.01 * mb);
}

/* Hosts whose NICs have these rates, each of which was retested. */
static struct result *cluster_of(const double *mb, size_t count)
{
    json_auto_t *doc = unit_json("{'format': 1}");
    struct result *result = sample_result(doc);
    for (size_t i = 0; i < count; i++) {
        struct net_node *node = APPEND(result->net.nodes);
        *node = (struct net_node){
            .host = arena_printf("n%zu", i + 1), .tx = tight(mb[i]), .rx = tight(100)};
        node->tx.retested = true;
    }
    return result;
}

static void assert_judged(const struct result *result, const char *blame, const char *verdict)
{
    json_auto_t *doc = result_to_json(result);
    json_auto_t *judged = result_to_json(sample_analyse(doc, "{}"));
    ASSERT_TEXT(sample_blame(doc), blame);
    ASSERT_TEXT(sample_text(judged, "verdict"), verdict);
}

static void assert_retest(struct figure first, struct figure again, const char *blame,
                          const char *verdict)
{
    struct mesh_way way = {0};
    net_mesh_keep(&way, &first, false);
    net_mesh_keep(&way, &again, true);
    struct result *result = cluster_of(RATES(100, 100, 100, 100));
    result->net.nodes.items[1]->tx = way.capacity;
    assert_judged(result, blame, verdict);
}

static void a_nic_fails_only_when_all_of_its_retest_is_past_the_line(void)
{
    assert_retest(tight(60), tight(59), "slow-nic n2 tx", "fail");
    assert_retest(between(30, 60, 90), tight(59), "slow-nic n2 tx", "fail");
    assert_retest(tight(60), between(20, 55, 90), "unsteady n2 tx", "warn");
    assert_retest(tight(60), tight(100), "", "pass");
    assert_retest(tight(100), between(20, 55, 90), "", "pass");
}

static void other_traffic_and_our_own_cpu_blame_no_part(void)
{
    struct figure shared = tight(50), starved = tight(50);
    shared.contended = starved.cpu_bound = true;
    assert_retest(shared, shared, "unsteady n2 tx", "warn");
    assert_retest(starved, starved, "", "pass");
    assert_retest(shared, tight(50), "slow-nic n2 tx", "fail");

    struct result *result = cluster_of(RATES(100, 100, 100, 100));
    result->net.lockstep.rate = tight(50);
    assert_judged(result, "fabric", "warn");
    result->net.lockstep.rate = shared;
    assert_judged(result, "unsteady", "warn");
    result->net.lockstep.rate = starved;
    assert_judged(result, "", "pass");
}

static void a_slow_majority_fails_against_two_fast_nics_and_warns_against_one(void)
{
    assert_judged(cluster_of(RATES(50, 50, 50, 100)),
                  "slow-nic n1 tx; slow-nic n2 tx; slow-nic n3 tx", "warn");
    assert_judged(cluster_of(RATES(50, 50, 50, 50, 100, 100)),
                  "slow-nic n1 tx; slow-nic n2 tx; slow-nic n3 tx; slow-nic n4 tx", "fail");
}

static void one_starved_helper_does_not_excuse_a_host(void)
{
    struct net_round round = {0};
    struct figure_series series = {0};
    for (size_t helper = 1; helper <= 2; helper++) {
        struct net_link *link = ARENA_NEW(struct net_link);
        link->rate = tight(10);
        link->rate.contended = helper == 1;
        link->rate.cpu_bound_host = helper == 1 ? "n2" : NULL;
        link->rate.cpu_bound = helper == 1;
        *APPEND(round.flows) = (struct net_flow){.to = helper, .link = link, .series = &series};
    }
    struct figure own = net_round_total(&round, 0, WAY_TX), all = net_round_sum(&round);
    CU_ASSERT(own.bytes_per_second == 20 * MB && !figure_interval(&own).held_back);
    CU_ASSERT(all.contended && all.cpu_bound);
}

UNIT_MAIN(CASE(loss_is_put_down_to_the_fewest_parts),
          CASE(loss_must_repeat_and_have_no_other_cause),
          CASE(a_large_cluster_shows_a_lossy_host_on_most_of_its_paths),
          CASE(a_host_is_delayed_when_all_its_peers_are_far),
          CASE(a_nic_fails_only_when_all_of_its_retest_is_past_the_line),
          CASE(other_traffic_and_our_own_cpu_blame_no_part),
          CASE(a_slow_majority_fails_against_two_fast_nics_and_warns_against_one),
          CASE(one_starved_helper_does_not_excuse_a_host))
