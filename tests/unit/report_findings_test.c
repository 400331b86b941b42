/* Who is blamed, and who is not. */
#include <stdlib.h>

#include "core/random.h"
#include "jbod/choose.h"
#include "report/report.h"
#include "tests/unit/report_support.h"

#define GET(doc) (sample_number(doc, "ceiling.get.bytes_per_second") / MB)
#define BOUND(doc) sample_text(doc, "ceiling.get.bound_by.resource")
#define CLOSE 0.001

static void one_node_of_four_drives(void)
{
    static const struct {
        double window[4], alone[4]; /* a rate alone that is negative was a retest; 0 is none */
        const char *blame, *bound;
        double get;
    } rows[] = {
        {{100, 100, 100, 81}, {0}, "", "drive", 324},
        {{100, 100, 100, 50}, {0}, "slow-drive n1 /d4", "drive", 200},
        /* One slow drive is no controller limit, whether or not it was measured alone. */
        {{100, 100, 100, 10}, {100, 100, 100, -10}, "slow-drive n1 /d4", "drive", 40},
        {{100, 100, 100, 10}, {100, 100, 100, 0}, "slow-drive n1 /d4", "drive", 40},
        {{100, 100, 100, 50}, {100, 100, 100, -99}, "", "drive", 396},
        {{100, 100, 100, 75}, {108, 108, 108, -81}, "slow-drive n1 /d4", "drive", 324},
        {{50, 50, 50, 50}, {100, 100, 100, 0}, "controller n1", "controller", 200},
        {{100, 60, 30, 10}, {100, 100, -100, -100}, "controller n1", "controller", 200},
        {{100, 60, 30, 10}, {100, 100, 0, 0}, "controller n1", "controller", 200},
        {{100, 100, 100, 10}, {100, 100, 100, -100}, "controller n1", "controller", 310},
        {{60, 60, 60, 20}, {100, 100, 100, -20}, "slow-drive n1 /d4; controller n1", "drive", 80},
        {{92, 92, 92, 92}, {100, 100, 100, 0}, "", "drive", 368},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        json_auto_t *doc = json_object();
        json_t *window = sample_window(doc, "n1", rows[i].window, 4);
        for (size_t drive = 0; drive < 4; drive++) {
            double alone = rows[i].alone[drive];
            if (alone != 0)
                sample_alone(window, drive + 1, alone < 0 ? -alone : alone, alone < 0);
        }
        sample_analyse(doc, "{}");
        ASSERT_TEXT(sample_blame(doc), rows[i].blame);
        ASSERT_TEXT(BOUND(doc), rows[i].bound);
        ASSERT_NEAR(GET(doc), rows[i].get, CLOSE);
    }
}

static void a_controller_slower_than_one_drive_blames_no_drive(void)
{
    json_auto_t *doc = sample_cluster(3, 2, 100, 0);
    json_t *window = sample_window(doc, "n4", RATES(20, 10));
    sample_alone(window, 1, 30, true);
    sample_alone(window, 2, 30, true);
    sample_analyse(doc, "{}");
    ASSERT_TEXT(sample_blame(doc), "controller n4");
    ASSERT_NEAR(GET(doc), 4 * 30, CLOSE);
}

static void a_few_drives_held_back_are_not_noise(void)
{
    json_auto_t *doc = sample_cluster(1, 16, 100, 0);
    for (size_t drive = 1; drive <= 2; drive++) {
        doc_set(sample_drive(sample_node(doc, 1), drive), "read", sample_rate(50));
        sample_alone(sample_node(doc, 1), drive, 100, true);
    }
    sample_alone(sample_node(doc, 1), 3, 100, false);
    sample_analyse(doc, "{}");
    ASSERT_TEXT(sample_blame(doc), "controller n1");
}

static void dd_figures_stand_in_for_rates_alone(void)
{
    json_auto_t *doc = sample_cluster(1, 4, 50, 0);
    sample_singles(doc, "n1", RATES(100, 100, 100, 100));
    sample_analyse(doc, "{}");
    ASSERT_TEXT(sample_blame(doc), "controller n1");
    /* Disks that seek: alone with the window's own streams they are no faster. */
    sample_alone(sample_node(doc, 1), 1, 50, false);
    sample_analyse(doc, "{}");
    ASSERT_TEXT(sample_blame(doc), "");

    json_auto_t *one = json_object();
    sample_singles(one, "n1", RATES(100, 30, 100, 100));
    sample_analyse(one, "{}");
    ASSERT_TEXT(sample_blame(one), "slow-drive n1 /d2");
    sample_window(one, "n1", RATES(100, 100, 100, 10));
    sample_analyse(one, "{}");
    ASSERT_TEXT(sample_blame(one), "slow-drive n1 /d4");
}

static void a_write_cache_clears_nothing(void)
{
    json_auto_t *doc = sample_cluster(1, 4, 100, 0);
    DOC_EACH(drive, sample_at(doc, "jbod.0.drives")) {
        doc_set(drive, "write",
                unit_json("{'bytes_per_second': 60e6, 'burst_bytes_per_second': "
                          "100e6, 'sustained_bytes_per_second': 30e6}"));
        sample_alone(sample_node(doc, 1), drive_index + 1, 100, true);
    }
    sample_analyse(doc, "{}");
    ASSERT_TEXT(sample_blame(doc), "");
    ASSERT_NEAR(sample_number(doc, "ceiling.put.bytes_per_second"), 60 * MB, CLOSE);
}

static void only_like_models_are_peers(void)
{
    json_auto_t *doc = json_object();
    json_t *window = sample_window(doc, "n1", RATES(100, 100, 100, 100, 40, 37));
    sample_analyse(doc, "{}");
    ASSERT_TEXT(sample_blame(doc), "slow-drive n1 /d5; slow-drive n1 /d6");
    ASSERT_CONTAINS(sample_text(doc, "findings.1.message"),
                    "writes 63% below its 5 peers: 37.0 MB/s against 100.0 MB/s; reads 63%");
    sample_analyse(doc, "{'tolerance': 62}");
    ASSERT_TEXT(sample_blame(doc), "slow-drive n1 /d6");
    doc_set_str(sample_drive(window, 5), "model", "disk");
    doc_set_str(sample_drive(window, 6), "model", "disk");
    sample_analyse(doc, "{}");
    ASSERT_TEXT(sample_blame(doc), "");
    ASSERT_TEXT(sample_text(doc, "verdict"), "pass");
}

static const char *reproduce_for(json_t *doc, const char *path)
{
    doc_set_str(sample_at(doc, "jbod.0.drives.1"), "path", path);
    sample_analyse(doc, "{}");
    return sample_text(doc, "findings.0.reproduce");
}

static void commands_to_reproduce_are_safe(void)
{
    json_auto_t *doc = json_object();
    sample_window(doc, "n1", RATES(100, 10));
    ASSERT_CONTAINS(reproduce_for(doc, "/mnt/d2"), "fio --rw=write ");
    ASSERT_CONTAINS(reproduce_for(doc, "/mnt/d2"), " --directory=/mnt/d2");
    ASSERT_CONTAINS(reproduce_for(doc, "/dev/sdb"), "fio --readonly --rw=read ");
    ASSERT_CONTAINS(reproduce_for(doc, "/mnt/a b;c:d"), "--directory='/mnt/a b;c\\:d'");
    ASSERT_TEXT(reproduce_for(doc, "/mnt/${HOME}"), "(absent)");
    ASSERT_TEXT(reproduce_for(doc, "/mnt/a\nb"), "(absent)");
}

static void assert_blame(json_t *doc, const char *blame)
{
    sample_analyse(doc, "{}");
    ASSERT_TEXT(sample_blame(doc), blame);
    json_decref(doc);
}

static void a_slow_nic_is_named_with_its_direction(void)
{
    json_t *doc = sample_cluster(3, 0, 0, 100);
    sample_nic(doc, "n4", 100, 40);
    sample_link(doc, "n1", "n4", 40);
    assert_blame(doc, "slow-nic n4 rx");

    doc = json_object();
    sample_nic(doc, "a", 100, 40);
    sample_nic(doc, "b", 40, 100);
    sample_analyse(doc, "{}");
    ASSERT_CONTAINS(sample_text(doc, "findings.0.message"), "either");
    assert_blame(doc, "slow-nic b tx a");

    /* In a ring, the neighbours of a slow node have no better link to show. */
    doc = json_object();
    const char *ring[] = {"n1", "n2", "n3", "n4", "n5", "n6", "n1"};
    for (size_t i = 0; i < 6; i++)
        sample_link(doc, ring[i], ring[i + 1], i == 1 || i == 2 ? 30 : 100);
    assert_blame(doc, "slow-nic n3 tx; slow-nic n3 rx");

    doc = sample_cluster(3, 0, 0, 100);
    sample_nic(doc, "n4", 25, 25);
    DOC_EACH(node, sample_at(doc, "net.nodes")) {
        doc_set_bool(doc_get(node, "tx"), "duplex", true);
        doc_set_bool(doc_get(node, "rx"), "duplex", true);
    }
    sample_analyse(doc, "{}");
    ASSERT_TEXT(sample_text(doc, "verdict"), "fail");
    /* A free-running mesh is too rough to fail a node that lags only a little. */
    doc_set_real(sample_at(doc, "net.nodes.3.tx"), "bytes_per_second", 70 * MB);
    doc_set_real(sample_at(doc, "net.nodes.3.rx"), "bytes_per_second", 70 * MB);
    sample_analyse(doc, "{}");
    ASSERT_TEXT(sample_text(doc, "verdict"), "warn");
    assert_blame(doc, "slow-nic n4 tx; slow-nic n4 rx");
}

static void only_like_link_speeds_are_peers(void)
{
    json_t *doc = sample_cluster(3, 0, 0, 100);
    sample_nic(doc, "n4", 25, 25);
    sample_nic(doc, "n5", 25, 25);
    DOC_EACH(node, sample_at(doc, "net.nodes")) {
        doc_set_str(node, "interface", "eth0");
        json_array_append_new(doc_array(doc, "inventory"),
                              json_pack("{s:O, s:[{s:s, s:f}]}", "host", doc_get(node, "host"),
                                        "nics", "name", "eth0", "speed_bytes_per_second",
                                        doc_rate_of(node, "tx")));
    }
    sample_analyse(doc, "{}");
    CU_ASSERT(!sample_finding(doc, "slow-nic"));
    json_decref(doc);
}

static void a_slow_pair_is_told_from_a_thin_uplink(void)
{
    json_t *doc = sample_cluster(4, 0, 0, 100);
    sample_link(doc, "n1", "n2", 98);
    sample_link(doc, "n1", "n3", 20);
    sample_lockstep(doc, 58);
    assert_blame(json_incref(doc), "slow-link n1 n3");
    sample_link(doc, "n2", "n4", 20);
    sample_lockstep(doc, 15);
    assert_blame(json_incref(doc), "fabric");
    /* A pair that read low once and was fine the next time. */
    sample_link(doc, "n1", "n3", 97);
    sample_lockstep(doc, 97);
    assert_blame(doc, "slow-link n2 n4");
}

static void drives_and_network_loaded_together(void)
{
    json_t *doc = sample_cluster(2, 2, 100, 100);
    doc_set(sample_node(doc, 1), "read", sample_rate(200));
    doc_set(sample_node(doc, 2), "read", sample_rate(200));
    doc_set(
        doc, "together",
        unit_json("{'jbod': [{'host': 'n1', 'read': {'bytes_per_second': 190e6}},"
                  "          {'host': 'n2', 'read': {'bytes_per_second': 120e6}}],"
                  " 'net': {'nodes': [{'host': 'n2', 'tx': {'bytes_per_second': 50e6}}]},"
                  " 'net_alone': {'nodes': [{'host': 'n2', 'tx': {'bytes_per_second': 9e7}}]}}"));
    sample_analyse(doc, "{}");
    ASSERT_CONTAINS(sample_text(doc, "findings.0.message"),
                    "from 200.0 MB/s to 120.0 MB/s, sending falls from 90.0 MB/s to 50.0 MB/s");
    assert_blame(doc, "controller n2");
}

static void neither_loopback_nor_a_burst_is_a_shared_limit(void)
{
    static const char *const loads[] = {
        "{'jbod': [{'host': 'n2', 'read': {'bytes_per_second': 120e6}}],"
        " 'net': {'links': [{'from': 'n2', 'to': 'n2', 'loopback': true}]}}",
        "{'net': {'nodes': [{'host': 'n2', 'tx': {'bytes_per_second': 98e6}}]},"
        " 'net_alone': {'nodes': [{'host': 'n2', 'tx': {'bytes_per_second': 115e6}}]}}",
    };
    for (size_t i = 0; i < COUNT_OF(loads); i++) {
        json_t *doc = sample_cluster(2, 2, 100, 100);
        doc_set(sample_node(doc, 1), "read", sample_rate(200));
        doc_set(sample_node(doc, 2), "read", sample_rate(200));
        doc_set(doc, "together", unit_json(loads[i]));
        sample_analyse(doc, "{}");
        ASSERT_TEXT(doc_str(doc, "verdict", NULL), "pass");
        json_decref(doc);
    }
}

static void requirements_need_a_measurement(void)
{
    static const struct {
        double nic;
        const char *options, *blame;
    } rows[] = {
        {100, "{'require_put': 90e6, 'require_drive_read': 100e6, 'require_nic': 100e6}", ""},
        {100, "{'require_put': 101e6}", "requirement"},
        {100, "{'require_get': 134e6}", "requirement"},
        {100, "{'require_drive_write': 101e6}", "requirement n1 /d1; requirement n2 /d1"},
        {100, "{'require_nic': 101e6, 'nic': 1e9}",
         "requirement n1 tx; requirement n1 rx; requirement n2 tx; requirement n2 rx"},
        {0, "{'require_put': 1}", "requirement"},
        {0, "{'require_put': 1, 'nic': 1e9}", ""},
        {0, "{'require_nic': 1, 'nic': 1e9}", "requirement"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        json_auto_t *doc = sample_cluster(2, 1, 100, rows[i].nic);
        sample_analyse(doc, rows[i].options);
        ASSERT_TEXT(sample_blame(doc), rows[i].blame);
    }
    json_auto_t *net_only = sample_cluster(2, 0, 0, 100);
    sample_analyse(net_only, "{'require_drive_read': 1, 'require_get': 1}");
    ASSERT_TEXT(sample_blame(net_only), "requirement; requirement");
}

static void findings_are_replaced_sorted_and_unique(void)
{
    json_auto_t *doc = unit_json("{'command': 'qualify', 'options': {'profile': 'quick'}}");
    sample_window(doc, "n1", RATES(100, 50));
    doc_add_finding(doc, SEVERITY_WARN, "unverified", "n1", "/d2", "tmpfs");
    doc_add_finding(doc, SEVERITY_WARN, "os-disk", "n1", "/d1", "root");
    doc_add_finding(doc, SEVERITY_WARN, "unverified", "n1", "/d2", "tmpfs");
    sample_analyse(doc, "{}");
    json_auto_t *first = json_deep_copy(doc);
    sample_analyse(doc, "{'tolerance': 60}");
    ASSERT_TEXT(sample_text(doc, "verdict"), "warn");
    sample_analyse(doc, "{}");
    CU_ASSERT(json_equal(doc, first));
    ASSERT_TEXT(sample_blame(doc), "slow-drive n1 /d2; unverified n1 /d2; os-disk n1 /d1");
    ASSERT_TEXT(sample_text(doc, "findings.3.code"), "quick-profile");
    ASSERT_TEXT(sample_text(doc, "verdict"), "fail");
}

static struct alone_requests chosen_in(const json_t *doc)
{
    struct standings standings = report_standings(sample_result(doc), NULL);
    return jbod_choose(&standings);
}

/* Plays `qualify`: measures whatever is asked for, each time with fresh noise. */
static size_t confirm_all(json_t *doc, double (*truth)(size_t, size_t), uint64_t *random)
{
    size_t rounds = 0;
    for (;; rounds++) {
        struct alone_requests requests = chosen_in(doc);
        if (!requests.count || rounds > 50)
            return rounds;
        EACH(request, requests) {
            size_t node = strtoul(request->host + 1, NULL, 10);
            size_t drive = strtoul(request->record->path + 2, NULL, 10);
            json_t *record = sample_drive(sample_node(doc, node), drive);
            CU_ASSERT_FALSE(request->record->alone_twice);
            json_object_set_new(record, "alone_twice", json_boolean(doc_get(record, "alone")));
            sample_alone(sample_node(doc, node), drive,
                         truth(node, drive) * (0.97 + 0.06 * random_unit(random)), request->retest);
        }
    }
}

static double one_slow_drive(size_t node, size_t drive)
{
    return node == 3 && drive == 7 ? 55 : 100;
}

/* About normal, with a standard deviation of 5%. */
static double noise(uint64_t *random)
{
    double sum = 0;
    for (int i = 0; i < 12; i++)
        sum += random_unit(random);
    return 1 + 0.05 * (sum - 6);
}

static void confirming_leaves_only_real_faults(void)
{
    for (uint64_t seed = 1; seed <= 20; seed++) {
        uint64_t random = seed;
        json_auto_t *doc = json_object();
        for (size_t node = 1; node <= 8; node++) {
            double rates[16];
            for (size_t drive = 1; drive <= 16; drive++)
                rates[drive - 1] = node == 5 ? 20 + 50 * random_unit(&random)
                                             : one_slow_drive(node, drive) * noise(&random);
            rates[0] *= node == 1 ? 0.7 : 1; /* a hiccup */
            AUTO_FREE char *host = xasprintf("n%zu", node);
            sample_window(doc, host, rates, 16);
        }
        CU_ASSERT(confirm_all(doc, one_slow_drive, &random) <= 6);
        sample_analyse(doc, "{}");
        ASSERT_TEXT(sample_blame(doc), "slow-drive n3 /d7; controller n5");
    }
}

static void healthy_nodes_need_few_drives_alone(void)
{
    json_auto_t *doc = sample_cluster(4, 24, 100, 0);
    struct alone_requests requests = chosen_in(doc);
    size_t retests = 0;
    EACH(request, requests)
        retests += request->retest;
    CU_ASSERT(requests.count == 4 * (size_t)3 && retests == 0);
}

static void a_part_that_moved_nothing_fails(void)
{
    json_auto_t *drives = sample_cluster(3, 2, 100, 0);
    sample_window(drives, "n4", RATES(100, 0));
    sample_analyse(drives, "{}");
    ASSERT_TEXT(sample_blame(drives), "slow-drive n4 /d2");
    CU_ASSERT(!doc_get(drives, "ceiling"));

    json_auto_t *net = sample_cluster(4, 2, 100, 100);
    doc_set(sample_at(net, "net.nodes.3"), "tx", sample_rate(0));
    sample_analyse(net, "{}");
    ASSERT_TEXT(sample_blame(net), "slow-nic n4 tx");
    CU_ASSERT(!doc_get(net, "ceiling"));
    doc_mark_incomplete(net);
    sample_analyse(net, "{}");
    ASSERT_TEXT(sample_blame(net), "");
}

static void bare_totals_are_compared_and_lift_dd_figures(void)
{
    json_auto_t *doc = unit_json("{'jbod': [{'host': 'n1'}, {'host': 'n2'}, {'host': 'n3'}]}");
    DOC_EACH(window, doc_get(doc, "jbod"))
        doc_set(window, "read", sample_rate(window_index == 2 ? 100 : 400));
    sample_analyse(doc, "{}");
    ASSERT_TEXT(sample_blame(doc), "slow-node n3");

    json_auto_t *one = unit_json("{'jbod': [{'host': 'n1', 'read': {'bytes_per_second': 600e6}}]}");
    sample_singles(one, "n1", RATES(110, 100, 100, 90));
    sample_analyse(one, "{}");
    ASSERT_NEAR(GET(one), 4 * 90 * 1.5, CLOSE);
    ASSERT_TEXT(sample_blame(one), "");
}

static void a_like_adapter_that_negotiated_down_is_slow(void)
{
    json_auto_t *doc = sample_cluster(3, 0, 0, 100);
    sample_nic(doc, "n4", 25, 25);
    DOC_EACH(node, sample_at(doc, "net.nodes")) {
        doc_set_str(node, "interface", "e");
        json_array_append_new(doc_array(doc, "inventory"),
                              json_pack("{sO s[{ss sf s{ss}}]}", "host", doc_get(node, "host"),
                                        "nics", "name", "e", "speed_bytes_per_second",
                                        doc_rate_of(node, "tx"), "controller", "id", "15b3:101d"));
    }
    sample_analyse(doc, "{}");
    ASSERT_TEXT(sample_blame(doc), "slow-nic n4 tx; slow-nic n4 rx");
    doc_set_str(sample_at(doc, "inventory.3.nics.0.controller"), "id", "15b3:1015");
    sample_analyse(doc, "{}");
    ASSERT_TEXT(sample_blame(doc), "");
}

static void a_slow_nic_hides_no_thin_uplink(void)
{
    json_auto_t *doc = sample_cluster(3, 0, 0, 300);
    sample_nic(doc, "n4", 100, 300);
    sample_lockstep(doc, 150);
    sample_analyse(doc, "{}");
    ASSERT_TEXT(sample_blame(doc), "slow-nic n4 tx; fabric");
    sample_lockstep(doc, 98);
    sample_analyse(doc, "{}");
    ASSERT_TEXT(sample_blame(doc), "slow-nic n4 tx");
}

static void a_figure_carries_the_shortfall_of_its_finding(void)
{
    json_auto_t *doc = json_object();
    json_t *window = sample_window(doc, "n1", RATES(100, 100, 50, 40));
    sample_alone(window, 4, 44, true);
    sample_singles(doc, "n1", RATES(100, 100, 50, 30));
    struct result *results[] = {sample_analyse(doc, "{}"), sample_result(doc)};
    ASSERT_CONTAINS(sample_text(doc, "findings.1.message"), "reads 56% below its 3 peers");
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        CU_ASSERT(report_analyse(results[i], NULL, &(struct error){0}) == 0);
        const struct peer_view *peers = &results[i]->jbod.items[0]->drives.items[3]->read.peers;
        CU_ASSERT(peers->judged && peers->count == 3);
        ASSERT_NEAR(1 - peers->rate / peers->median, 0.56, CLOSE);
        peers = &results[i]->drive.items[3]->read.peers;
        CU_ASSERT(!peers->judged && peers->rate == 30 * MB);
    }
}

UNIT_MAIN(CASE(a_figure_carries_the_shortfall_of_its_finding),
          CASE(a_slow_nic_hides_no_thin_uplink), CASE(a_like_adapter_that_negotiated_down_is_slow),
          CASE(a_part_that_moved_nothing_fails), CASE(bare_totals_are_compared_and_lift_dd_figures),
          CASE(one_node_of_four_drives), CASE(a_controller_slower_than_one_drive_blames_no_drive),
          CASE(a_few_drives_held_back_are_not_noise), CASE(dd_figures_stand_in_for_rates_alone),
          CASE(a_write_cache_clears_nothing), CASE(only_like_models_are_peers),
          CASE(commands_to_reproduce_are_safe), CASE(a_slow_nic_is_named_with_its_direction),
          CASE(only_like_link_speeds_are_peers), CASE(a_slow_pair_is_told_from_a_thin_uplink),
          CASE(drives_and_network_loaded_together),
          CASE(neither_loopback_nor_a_burst_is_a_shared_limit),
          CASE(requirements_need_a_measurement), CASE(findings_are_replaced_sorted_and_unique),
          CASE(confirming_leaves_only_real_faults), CASE(healthy_nodes_need_few_drives_alone))
