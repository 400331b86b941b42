/* The layout, the ceiling and the what-ifs, against figures worked out by hand. */
#include <stdio.h>

#include "report/model/model.h"
#include "report/report.h"
#include "tests/unit/report_support.h"

#define PUT(doc) (sample_number(doc, "ceiling.put.bytes_per_second") / MB)
#define GET(doc) (sample_number(doc, "ceiling.get.bytes_per_second") / MB)
#define PUT_BOUND(doc) sample_text(doc, "ceiling.put.bound_by.resource")
/* The checksums that the sums by hand leave out are at most 0.05% of a shard. */
#define CLOSE 0.001

static const char *layout_of(size_t nodes, size_t drives, bool listed, struct layout_choice choice)
{
    struct layout_request request = {&minio_store, nodes, drives, listed, choice, 0};
    static struct error err;
    struct layout layout;
    if (minio_store.lay_out(&request, &layout, &err) == 0)
        snprintf(err.text, sizeof err.text, "%u+%u", layout.data, layout.parity);
    return err.text;
}

static void sets_are_those_of_minio(void)
{
    static const struct {
        size_t nodes, drives;
        const char *layout;
    } rows[] = {
        {1, 4, "2+2"},  {2, 4, "4+4"},   {3, 4, "8+4"},   {4, 2, "4+4"},   {4, 4, "12+4"},
        {5, 4, "6+4"},  {6, 6, "8+4"},   {7, 3, "4+3"},   {10, 12, "6+4"}, {18, 4, "5+4"},
        {24, 8, "8+4"}, {32, 8, "12+4"}, {1, 1, "1+0"},   {1, 2, "1+1"},   {1, 3, "2+1"},
        {1, 5, "3+2"},  {1, 6, "3+3"},   {1, 60, "11+4"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        ASSERT_TEXT(
            layout_of(rows[i].nodes, rows[i].nodes * rows[i].drives, false,
                      (struct layout_choice){.set_size = 0, .parity = LAYOUT_DEFAULT_PARITY}),
            rows[i].layout);
    ASSERT_CONTAINS(layout_of(17, 17, false, (struct layout_choice){.set_size = 0, .parity = -1}),
                    "would refuse 17");
    ASSERT_CONTAINS(layout_of(17, 68, false, (struct layout_choice){.set_size = 0, .parity = -1}),
                    "would refuse 68");
    ASSERT_TEXT(layout_of(17, 68, true, (struct layout_choice){.set_size = 0, .parity = -1}),
                "2+2");
    ASSERT_TEXT(layout_of(17, 68, false, (struct layout_choice){.set_size = 4, .parity = 1}),
                "3+1");
    ASSERT_CONTAINS(layout_of(4, 16, false, (struct layout_choice){.set_size = 5, .parity = -1}),
                    "sets of 5");
    ASSERT_CONTAINS(layout_of(4, 16, false, (struct layout_choice){.set_size = 1, .parity = -1}),
                    "sets of 1");
    ASSERT_CONTAINS(layout_of(4, 8, false, (struct layout_choice){.set_size = 0, .parity = 5}),
                    "at most 4");
}

static void shards_carry_padding_and_checksums(void)
{
    struct layout layout = {.set_size = 16, .data = 12, .parity = 4};
    ASSERT_NEAR(
        minio_store.demand(&layout, 4, &(struct workload){.io = IO_READ}).on[RESOURCE_DRIVE],
        12.0 * (87382 + 32) / 1048576, 1e-12);
    ASSERT_NEAR(
        minio_store.demand(&layout, 4, &(struct workload){.io = IO_WRITE}).on[RESOURCE_DRIVE],
        16.0 * (87382 + 32) / 1048576, 1e-12);
}

static void the_published_cluster(void)
{
    json_auto_t *doc = json_object();
    sample_analyse(doc, "{'nodes': 32, 'drives': 8, 'drive_read': 2.3e9, 'drive_write': 1.1e9,"
                        " 'nic': 12.5e9, 'parity': 4, 'clients': 'builtin'}");
    ASSERT_NEAR(PUT(doc), 211100, 0.0003);
    ASSERT_NEAR(GET(doc), 412700, 0.0003);
    ASSERT_TEXT(PUT_BOUND(doc), "drive");
    ASSERT_TEXT(sample_text(doc, "ceiling.get.bound_by.resource"), "nic");
    ASSERT_NEAR(sample_number(doc, "what_if.next.put.bytes_per_second"), 309.6e9, 0.0003);
    ASSERT_NEAR(sample_number(doc, "ceiling.put.resources.1.headroom"), 309.6 / 211.1 - 1, 0.002);
    CU_ASSERT(!sample_at(doc, "ceiling.missing") && !sample_at(doc, "ceiling.projected_from"));
}

/* Four nodes of two drives. A link of 200 Mbit carries 23.9 MB/s of TCP payload. */
static void the_set_ups_that_were_run_live(void)
{
    static const struct {
        const char *options;
        double drive, one_drive, nic, one_nic, lockstep, put, get;
        const char *bound;
    } rows[] = {
        {"{'parity': 2}", 999, 999, 23.9, 23.9, 23.9, 47.8, 54.6, "nic"},
        {"{'parity': 4}", 999, 999, 23.9, 23.9, 23.9, 38.2, 54.6, "nic"},
        {"{'parity': 4, 'clients': 'builtin'}", 999, 999, 23.9, 23.9, 23.9, 63.7, 127.5, "nic"},
        {"{'parity': 2}", 999, 999, 23.9, 9.56, 23.9, 19.1, 21.9, "nic"},
        {"{'parity': 4, 'clients': 'builtin'}", 999, 999, 47.8, 47.8, 8.96, 23.9, 47.8, "fabric"},
        {"{'parity': 2}", 8, 8, 999, 999, 999, 48.0, 64.0, "drive"},
        {"{'parity': 2}", 8, 3, 999, 999, 999, 18.0, 24.0, "drive"},
        {"{'parity': 2}", 12, 12, 999, 999, 999, 72.0, 96.0, "drive"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        json_auto_t *doc = sample_cluster(3, 2, rows[i].drive, rows[i].nic);
        sample_window(doc, "n4", RATES(rows[i].drive, rows[i].one_drive));
        sample_nic(doc, "n4", rows[i].one_nic, rows[i].one_nic);
        sample_lockstep(doc, rows[i].lockstep);
        sample_analyse(doc, rows[i].options);
        ASSERT_NEAR(PUT(doc), rows[i].put, 0.003);
        ASSERT_NEAR(GET(doc), rows[i].get, 0.003);
        ASSERT_TEXT(PUT_BOUND(doc), rows[i].bound);
    }
}

/* 4+4 on four nodes: e = 2, h = 1, r = 3/4. Each node sends 100 and receives 120. */
static void each_kind_of_client_adds_its_own_load(void)
{
    static const struct {
        const char *options, *put_way;
        double put, get;
    } rows[] = {
        {"{'clients': 'external'}", "rx", 4 * 120 / 2.5, 4 * 100 / 1.75},
        {"{'clients': 'colocated'}", "tx", 4 * 100 / 2.25, 4 * 100 / 1.5},
        {"{'clients': 'builtin'}", "tx", 4 * 100 / 1.5, 4 * 100 / 0.75},
        {"{'clients': 'separate'}", "tx", 4 * 100 / 1.5, 4 * 100 / 0.75},
        {"{'client_bandwidth': 50e6}", "(absent)", 50, 50},
    };
    json_auto_t *doc = sample_cluster(4, 2, 9999, 0);
    for (const char *const *host = (const char *const[]){"n1", "n2", "n3", "n4", NULL}; *host;
         host++)
        sample_nic(doc, *host, 100, 120);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        sample_analyse(doc, rows[i].options);
        ASSERT_NEAR(PUT(doc), rows[i].put, CLOSE);
        ASSERT_NEAR(GET(doc), rows[i].get, CLOSE);
        ASSERT_TEXT(sample_text(doc, "ceiling.put.bound_by.direction"), rows[i].put_way);
    }
    /* External clients' bytes do not cross the fabric; colocated ones' do. */
    sample_lockstep(doc, 30);
    sample_analyse(doc, "{}");
    ASSERT_NEAR(PUT(doc), 4 * 30 / 1.5, CLOSE);
    sample_analyse(doc, "{'clients': 'colocated'}");
    ASSERT_NEAR(PUT(doc), 4 * 30 / 2.25, CLOSE);
    sample_analyse(doc, "{'nic': 10e9}");
    ASSERT_NEAR(PUT(doc), 4 * 10000 / 2.5, CLOSE);
    sample_lockstep(doc, 91);
    sample_analyse(doc, "{'clients': 'builtin'}");
    ASSERT_TEXT(PUT_BOUND(doc), "nic");
}

static void set_free_space(json_t *window, double bytes)
{
    DOC_EACH(drive, doc_get(window, "drives"))
        doc_set_real(drive, "free_bytes", bytes);
}

/*
 * Pool 1 is two nodes of two drives at 100 (2+2, e = 2) with 1 TB free on each. Pool 2 is two nodes
 * of four at 150 (6+2, e = 4/3) with 1.5 TB. So the shares are 1/4 and 3/4, and a PUT byte writes
 * 1/8 on each drive of either pool: 1/4 on a small node, 1/2 on a large one, 3/2 in all.
 */
static void two_pools_by_hand(void)
{
    json_auto_t *doc = sample_cluster(2, 2, 100, 0);
    sample_window(doc, "n3", RATES(150, 150, 150, 150));
    sample_window(doc, "n4", RATES(150, 150, 150, 150));
    for (size_t node = 1; node <= 4; node++)
        set_free_space(sample_node(doc, node), node <= 2 ? 1e12 : 1.5e12);
    doc_set(doc, "topology",
            unit_json("{'pools': [{'hosts': ['n1', 'n2'], 'paths': ['/d1', '/d2']},"
                      " {'hosts': ['n3', 'n4'], 'paths': ['/d1', '/d2', '/d3', '/d4']}]}"));
    sample_analyse(doc, "{}");
    ASSERT_NEAR(sample_number(doc, "ceiling.pools.1.share"), 0.75, 1e-9);
    ASSERT_NEAR(sample_number(doc, "ceiling.pools.1.data"), 6, 0);
    ASSERT_NEAR(PUT(doc), 100 * 8, CLOSE);
    ASSERT_NEAR(GET(doc), 100 / (0.25 / 4), CLOSE);
    ASSERT_TEXT(sample_blame(doc), "");
    /* A large node receives 1/2 * 3/4, and a small one sends (3/2 - 1/4) / 4. */
    sample_analyse(doc, "{'nic': 90e6, 'clients': 'builtin'}");
    ASSERT_NEAR(PUT(doc), 90 / 0.375, CLOSE);
    sample_nic(doc, "n1", 50, 90);
    sample_nic(doc, "n2", 50, 90);
    sample_nic(doc, "n3", 90, 90);
    sample_nic(doc, "n4", 90, 90);
    sample_analyse(doc, "{'clients': 'builtin'}");
    ASSERT_NEAR(PUT(doc), 50 / 0.3125, CLOSE);
    ASSERT_TEXT(sample_blame(doc), "");
}

/* Each node has two drives in each pool, so together they load it as one pool of 2+2 sets would. */
static void two_pools_on_the_same_nodes(void)
{
    json_auto_t *doc = sample_cluster(2, 4, 100, 100);
    doc_set(doc, "topology",
            unit_json("{'pools': [{'hosts': ['n1', 'n2'], 'paths': ['/d1', '/d2']},"
                      " {'hosts': ['n1', 'n2'], 'paths': ['/d3', '/d4']}]}"));
    sample_analyse(doc, "{'clients': 'builtin'}");
    ASSERT_NEAR(sample_number(doc, "ceiling.nodes"), 2, 0);
    ASSERT_NEAR(sample_number(doc, "ceiling.set_size"), 4, 0);
    ASSERT_NEAR(PUT(doc), 2 * 100 / 1.0, CLOSE);
    ASSERT_NEAR(sample_number(doc, "ceiling.put.resources.1.bytes_per_second"), 400 * MB, CLOSE);
}

/* Eight drives make 4+4. The node with half of them receives 2 * 1/2 * 2/3 of each byte. */
static void nodes_that_differ(void)
{
    json_auto_t *doc = sample_cluster(2, 2, 999, 100);
    sample_window(doc, "n3", RATES(999, 999, 999, 999));
    sample_nic(doc, "n3", 100, 100);
    sample_analyse(doc, "{'clients': 'builtin'}");
    ASSERT_NEAR(sample_number(doc, "ceiling.set_size"), 8, 0);
    ASSERT_NEAR(PUT(doc), 150, CLOSE);
    ASSERT_TEXT(sample_text(doc, "ceiling.put.bound_by.host"), "n3");
}

static void projection_follows_the_slowest_part(void)
{
    json_auto_t *doc = sample_cluster(0, 0, 0, 0);
    sample_singles(doc, "n1", RATES(100, 90, 100, 100));
    doc_set_bool(sample_link(doc, "n1", "localhost", 1), "loopback", true);
    sample_link(doc, "n1", "n1", 1);
    sample_analyse(doc, "{'nodes': 8}");
    ASSERT_NEAR(PUT(doc), 32 * 90 * 0.75, CLOSE);
    ASSERT_TEXT(sample_text(doc, "ceiling.put.bound_by.path"), "/d2");
    ASSERT_NEAR(sample_number(doc, "ceiling.projected_from"), 1, 0);
    CU_ASSERT(json_is_true(sample_at(doc, "ceiling.estimate")));
    ASSERT_TEXT(sample_text(doc, "ceiling.missing.0"), "controller");
    ASSERT_TEXT(sample_text(doc, "ceiling.missing.1"), "nic");
    sample_analyse(doc, "{'nodes': 8, 'drives': 2, 'nic': 1e9}");
    ASSERT_NEAR(PUT(doc), 16 * 90 * 0.75, CLOSE);
    CU_ASSERT(!sample_at(doc, "ceiling.missing.1"));
}

static void only_honest_figures_enter(void)
{
    json_auto_t *doc = sample_cluster(1, 2, 100, 0);
    for (size_t i = 1; i <= 2; i++) {
        json_t *drive = sample_drive(sample_node(doc, 1), i);
        doc_set_real(doc_get(drive, "write"), "sustained_bytes_per_second", 40 * MB);
        doc_set_bool(doc_get(drive, "read"), "unwritten", true);
    }
    doc_set_bool(sample_link(doc, "n1", "other", 1), "duplex", true);
    sample_analyse(doc, "{}");
    ASSERT_NEAR(PUT(doc), 40, CLOSE);
    CU_ASSERT(!sample_at(doc, "ceiling.get"));
    ASSERT_TEXT(sample_text(doc, "ceiling.missing.0"), "drive");
    /* With one drive's reads known and the other's not, NICs alone must not make a GET ceiling. */
    json_object_del(sample_at(doc, "jbod.0.drives.0.read"), "unwritten");
    sample_analyse(doc, "{'nic': 1e9}");
    CU_ASSERT(!sample_at(doc, "ceiling.get"));
    ASSERT_TEXT(sample_text(sample_finding(doc, "not-measured"), "path"), "/d2");
}

static void paths_on_one_device_count_once(void)
{
    json_auto_t *doc = sample_cluster(0, 0, 0, 0);
    sample_singles(doc, "n1", RATES(100, 100, 100, 100));
    DOC_EACH(drive, doc_get(doc, "drive"))
        doc_set_str(drive, "device", "sda");
    sample_analyse(doc, "{}");
    ASSERT_NEAR(GET(doc), 100, CLOSE);
    json_t *window = sample_window(doc, "n1", RATES(25, 25, 25, 25));
    for (size_t i = 1; i <= 4; i++)
        sample_alone(window, i, 100, true);
    sample_analyse(doc, "{}");
    ASSERT_NEAR(GET(doc), 100, CLOSE);
    ASSERT_TEXT(sample_blame(doc), "");

    json_auto_t *tmpfs = unit_json("{'findings': [{'code': 'shared-device', 'severity': 'fail',"
                                   " 'host': 'n1', 'path': '/d2', 'other_path': '/d1'}]}");
    sample_singles(tmpfs, "n1", RATES(100, 100, 100, 100));
    sample_analyse(tmpfs, "{}");
    ASSERT_NEAR(GET(tmpfs), 4 * 50, CLOSE);
    ASSERT_TEXT(sample_blame(tmpfs), "shared-device n1 /d2");
}

static void assert_no_ceiling(json_t *doc, const char *reason)
{
    sample_analyse(doc, "{}");
    CU_ASSERT(!doc_get(doc, "ceiling") && !doc_get(doc, "what_if"));
    ASSERT_CONTAINS(sample_text(doc, "no_ceiling"), reason);
    json_decref(doc);
}

static void no_ceiling_for_part_of_a_cluster(void)
{
    json_t *doc = sample_cluster(4, 2, 100, 100);
    sample_analyse(doc, "{}");
    doc_mark_incomplete(doc);
    assert_no_ceiling(doc, "could not finish");

    doc = sample_cluster(3, 2, 100, 100);
    doc_set(doc, "topology",
            unit_json("{'pools': [{'hosts': ['n1', 'n2', 'n3', 'n4'], 'paths': ['/d1', '/d2']}]}"));
    assert_no_ceiling(doc, "/d1 on n4 has no usable figure");

    doc = sample_cluster(3, 2, 100, 100);
    sample_window(doc, "n4", RATES(100, 100));
    assert_no_ceiling(doc, "n4 has drives but no network");

    doc = sample_cluster(3, 2, 100, 100);
    sample_nic(doc, "n4", 100, 100);
    assert_no_ceiling(doc, "n4 has network figures but no drives");

    doc = sample_cluster(4, 2, 100, 100);
    doc_set_str(sample_at(doc, "jbod.2.drives.1.write"), "error", "I/O error");
    assert_no_ceiling(doc, "/d2 on n3 did not finish");

    doc = sample_cluster(3, 2, 100, 100);
    doc_add_finding(doc, SEVERITY_FAIL, "unreachable", "n4", NULL, "down");
    assert_no_ceiling(doc, "n4 has no figure");

    doc = sample_cluster(4, 2, 100, 100);
    doc_add_finding(doc, SEVERITY_FAIL, "stalled", "n4", "/d3", "stuck");
    assert_no_ceiling(doc, "/d3 on n4 has no figure");

    assert_no_ceiling(sample_cluster(4, 0, 0, 100), "--drives");
}

static void a_refused_layout_is_an_error_only_when_asked_for(void)
{
    json_auto_t *doc = sample_cluster(17, 1, 100, 100);
    sample_analyse(doc, "{}");
    ASSERT_CONTAINS(sample_text(doc, "no_ceiling"), "would refuse 17 drives");
    ASSERT_TEXT(sample_blame(doc), "layout");

    json_auto_t *planned =
        unit_json("{'topology': {'pools': [{'hosts': ['a'], 'paths': ['/1']}]}}");
    const struct options *bad = sample_options("{'nodes': 17}"),
                         *good = sample_options("{'nodes': 8, 'parity': 4}");
    struct error err;
    CU_ASSERT(report_analyse(sample_result(doc), bad, &err) == -EINVAL);
    CU_ASSERT(report_check_layout(sample_result(planned), bad, &err) == -EINVAL);
    CU_ASSERT(report_check_layout(sample_result(planned), good, &err) == 0);
}

static void what_ifs(void)
{
    json_auto_t *doc = sample_cluster(3, 4, 100, 1000);
    sample_window(doc, "n4", RATES(100, 100, 40, 100));
    sample_nic(doc, "n4", 1000, 1000);
    sample_analyse(doc, "{'clients': 'builtin', 'drive_capacity': 1e12}");
    ASSERT_NEAR(PUT(doc), 16 * 40 * 0.75, CLOSE);
    ASSERT_NEAR(sample_number(doc, "what_if.repaired.put.bytes_per_second"), 1200 * MB, CLOSE);
    ASSERT_NEAR(sample_number(doc, "what_if.next.put.bytes_per_second"), 4000 * MB, CLOSE);
    /* Each node sends 4/3 * 3/4 / 4 of the 480, and the NICs allow 8.3 times as many drives. */
    ASSERT_NEAR(sample_number(doc, "what_if.balance.put.nic_bytes_per_second"), 120 * MB, CLOSE);
    ASSERT_NEAR(sample_number(doc, "what_if.balance.put.drives_per_node"), 34, 0);
    CU_ASSERT(json_array_size(sample_at(doc, "what_if.parities")) == 9);
    const json_t *row = sample_at(doc, "what_if.parities.8");
    ASSERT_NEAR(sample_number(row, "put_bytes_per_second"), 320 * MB, CLOSE);
    ASSERT_NEAR(sample_number(row, "usable_bytes"), 8e12, 0);
    ASSERT_NEAR(sample_number(row, "node_failures"), 2, 0);
    CU_ASSERT(sample_number(doc, "what_if.parities.3.node_failures") == 0);
    ASSERT_NEAR(sample_number(doc, "ceiling.parity"), 4, 0);
}

/* With four drives of 100, five nodes (6+4) allow 1200, as four do (12+4); six (8+4) allow 1600. */
static void fewest_nodes_follow_the_set_size(void)
{
    json_auto_t *doc = sample_cluster(4, 4, 100, 9999);
    sample_analyse(doc, "{'require_put': 1300e6}");
    ASSERT_NEAR(sample_number(doc, "what_if.fewest_nodes"), 6, 0);
    ASSERT_CONTAINS(sample_text(sample_finding(doc, "requirement"), "remedy"), "6 such nodes");
    sample_analyse(doc, "{'require_put': 1300e6, 'client_bandwidth': 1e9}");
    CU_ASSERT(!sample_at(doc, "what_if.fewest_nodes"));
}

static void an_s3_result_picks_its_ceiling(void)
{
    json_auto_t *doc = sample_cluster(4, 2, 50, 100);
    doc_set(doc, "s3",
            unit_json("{'clients': 'builtin', 'object_size': 67108864, 'operations': ["
                      "{'op': 'PUT', 'bytes_per_second': 150e6},"
                      "{'op': 'GET', 'bytes_per_second': 500e6}]}"));
    sample_analyse(doc, "{}");
    ASSERT_TEXT(sample_text(doc, "ceiling.clients"), "builtin");
    ASSERT_NEAR(sample_number(doc, "ceiling.put.achieved_fraction"), 0.75, CLOSE);
    ASSERT_NEAR(sample_number(doc, "ceiling.get.achieved_fraction"), 1.25, CLOSE);
    CU_ASSERT(sample_finding(doc, "page-cache") && json_array_size(doc_get(doc, "findings")) == 1);
    /* No cache explains a GET above the network's limit. */
    doc_set_int(doc_get(doc, "s3"), "object_size", 4096);
    doc_set_str(doc_get(doc, "s3"), "workload", "mixed");
    sample_analyse(doc, "{'clients': 'external'}");
    ASSERT_TEXT(sample_text(doc, "ceiling.clients"), "external");
    CU_ASSERT(sample_finding(doc, "above-ceiling") && !sample_finding(doc, "page-cache"));
    CU_ASSERT(sample_finding(doc, "small-objects") && sample_finding(doc, "mixed-workload"));
}

static void one_tested_pair_bounds_a_larger_cluster(void)
{
    json_auto_t *doc = sample_cluster(4, 4, 999, 0);
    sample_nic(doc, "n1", 100, 100);
    sample_nic(doc, "n2", 100, 100);
    sample_analyse(doc, "{}");
    ASSERT_NEAR(PUT(doc), 200, CLOSE);
    ASSERT_TEXT(sample_text(doc, "ceiling.missing.0"), "nic");
}

static void only_the_first_of_several_s3_runs_meets_the_ceiling(void)
{
    json_auto_t *doc = sample_cluster(1, 4, 100, 0);
    doc_set(
        doc, "s3",
        unit_json(
            "{'object_size': 4096, 'workload': 'mixed', 'working_set_bytes': 1e6, 'operations': ["
            "{'op': 'GET', 'error': 'refused', 'object_size': 1e8, 'workload': 'get'},"
            "{'op': 'GET', 'bytes_per_second': 5e8, 'object_size': 6e7, 'workload': 'get'},"
            "{'op': 'GET', 'bytes_per_second': 9e8, 'object_size': 4096, 'clients': 'builtin'}]}"));
    const struct result *result = sample_analyse(doc, "{}");
    ASSERT_NEAR(result->ceiling.get.achieved_bytes_per_second, 500 * MB, CLOSE);
    CU_ASSERT_EQUAL(result->findings.count, 1);
    ASSERT_TEXT(sample_text(doc, "findings.0.code"), "page-cache");
    CU_ASSERT(!sample_at(doc, "findings.0.evidence"));

    json_array_remove(sample_at(doc, "s3.operations"), 1);
    sample_analyse(doc, "{}");
    CU_ASSERT(sample_finding(doc, "small-objects") && sample_finding(doc, "mixed-workload") &&
              sample_finding(doc, "other-clients"));
}

static void an_estimate_has_its_own_cause(void)
{
    json_auto_t *doc = sample_cluster(1, 4, 100, 0);
    CU_ASSERT(!sample_analyse(doc, "{}")->ceiling.estimate);
    doc_set_int(sample_node(doc, 1), "block_size", 4096);
    struct ceiling ceiling = sample_analyse(doc, "{}")->ceiling;
    CU_ASSERT(ceiling.estimate && !ceiling.estimate_causes.dd_style);
    CU_ASSERT(ceiling.estimate_causes.small_block_size == 4096);

    json_auto_t *dd = json_object();
    sample_singles(dd, "n1", RATES(100, 100, 100, 100));
    ceiling = sample_analyse(dd, "{}")->ceiling;
    CU_ASSERT(ceiling.estimate && ceiling.estimate_causes.dd_style);
    CU_ASSERT(ceiling.estimate_causes.small_block_size == 0 && !ceiling.estimate_causes.duplex);
}

static struct demand demand_of_three_copies(const struct layout *layout, size_t nodes,
                                            const struct workload *workload)
{
    (void)layout;
    double copies = workload->io == IO_WRITE ? 3 : 1;
    return (struct demand){
        .on = {[RESOURCE_DRIVE] = copies, [RESOURCE_NIC] = copies * (1 - 1 / (double)nodes)}};
}

static void the_model_knows_a_store_by_its_demand_alone(void)
{
    struct model one = {.store = &(struct object_store){.demand = demand_of_three_copies}};
    APPEND(one.pools);
    struct model_node *node = APPEND(one.nodes);
    APPEND(node->groups)->slowest[IO_WRITE].rate = 90;
    node->nic[WAY_TX].rate = 900;
    struct model model = model_project(&one, 4, 2);
    model.pools.items[0]->layout = (struct layout){.set_size = 3, .data = 1, .parity = 2};
    struct bounds bounds =
        model_bounds(&model, &(struct workload){IO_WRITE, .clients = CLIENTS_BUILTIN});
    ASSERT_NEAR(bounds.tightest[0].allows, 8 * 90 / 3.0, CLOSE);
    ASSERT_NEAR(bounds_allow(&bounds, RESOURCE_NIC), 4 * 900 / (3 * 0.75), CLOSE);
}

UNIT_MAIN(CASE(only_the_first_of_several_s3_runs_meets_the_ceiling),
          CASE(an_estimate_has_its_own_cause), CASE(the_model_knows_a_store_by_its_demand_alone),
          CASE(one_tested_pair_bounds_a_larger_cluster), CASE(sets_are_those_of_minio),
          CASE(shards_carry_padding_and_checksums), CASE(the_published_cluster),
          CASE(the_set_ups_that_were_run_live), CASE(each_kind_of_client_adds_its_own_load),
          CASE(two_pools_by_hand), CASE(two_pools_on_the_same_nodes), CASE(nodes_that_differ),
          CASE(projection_follows_the_slowest_part), CASE(only_honest_figures_enter),
          CASE(paths_on_one_device_count_once), CASE(no_ceiling_for_part_of_a_cluster),
          CASE(a_refused_layout_is_an_error_only_when_asked_for), CASE(what_ifs),
          CASE(fewest_nodes_follow_the_set_size), CASE(an_s3_result_picks_its_ceiling))
