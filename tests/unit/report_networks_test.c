/* Two networks in the ceiling and the findings, against figures worked out by hand. */
#include "tests/unit/report_support.h"

/* The checksums that the sums by hand leave out are at most 0.05% of a shard. */
#define CLOSE 0.001

/* Gives the nodes' NICs in `net` this interface. */
static json_t *on_interface(json_t *doc, const char *interface)
{
    DOC_EACH(node, sample_at(doc, "net.nodes"))
        doc_set_str(node, "interface", interface);
    return doc_get(doc, "net");
}

/* 4 nodes of 4 fast drives at 12+4: between nodes go 1 byte of a PUT's, and 0.75 of a GET's. */
static json_t *cluster(double data_mb, double client_mb)
{
    json_t *doc = arena_json(sample_cluster(4, 4, 1000, data_mb));
    json_auto_t *clients = sample_cluster(4, 0, 0, client_mb);
    on_interface(doc, "eth0");
    json_object_set(doc, "client_net", on_interface(clients, "eth1"));
    return doc;
}

static const char *binding(const struct ceiling_rate *rate)
{
    const struct bound_by *part = &rate->bound_by;
    return arena_printf("%.0f %s %s", rate->bytes_per_second / MB, part->resource,
                        part->network ? part->network : "-");
}

static void assert_binds(json_t *doc, const char *options, const char *put, const char *get)
{
    const struct result *result = sample_analyse(doc, options);
    ASSERT_TEXT(binding(&result->ceiling.put), put);
    ASSERT_TEXT(binding(&result->ceiling.get), get);
}

static void each_network_carries_its_own_traffic(void)
{
    assert_binds(cluster(30, 100), "{}", "120 nic data", "160 nic data");
    assert_binds(cluster(100, 30), "{}", "120 client-nic client", "120 client-nic client");
    assert_binds(cluster(30, 35), "{}", "120 nic data", "140 client-nic client");

    json_t *one = cluster(30, 100);
    json_object_del(one, "client_net");
    assert_binds(one, "{}", "60 nic -", "69 nic -");
}

static void it_depends_on_where_the_clients_are(void)
{
    assert_binds(cluster(90, 30), "{'clients':'separate'}", "120 client-nic client",
                 "120 client-nic client");
    assert_binds(cluster(90, 30), "{'clients':'builtin'}", "360 nic data", "480 nic data");
    assert_binds(cluster(90, 30), "{'clients':'colocated'}", "160 client-nic client",
                 "160 client-nic client");

    /* Only clients on the nodes cross the client network from one node to another. */
    json_t *thin = cluster(90, 30);
    doc_set(doc_get(thin, "client_net"), "lockstep", sample_rate(15));
    assert_binds(thin, "{'clients':'colocated'}", "80 client-fabric client",
                 "80 client-fabric client");
    assert_binds(thin, "{}", "120 client-nic client", "120 client-nic client");
    ASSERT_TEXT(sample_text(sample_finding(thin, "fabric"), "network"), "client");
}

static void every_question_counts_both(void)
{
    /* PUTs fill one direction and GETs the other. */
    const struct result *result = sample_analyse(cluster(1000, 30), "{'get_share':50}");
    ASSERT_TEXT(binding(&result->ceiling.mixed), "240 client-nic client");
    ASSERT_TEXT(result->what_if.next.put.bound_by.network, "data");
    CU_ASSERT(result->what_if.balance.put.drives_per_node <= 0);

    assert_binds(cluster(100, 30), "{'down':'1node'}", "90 client-nic client",
                 "90 client-nic client");
    assert_binds(cluster(100, 30), "{'nodes':8}", "240 client-nic client", "240 client-nic client");
    assert_binds(cluster(100, 30), "{'nic':15e6}", "60 nic data", "80 nic data");
    /* Three copies: 2.75 bytes of a PUT go between nodes, and 0.75 of a GET. */
    assert_binds(cluster(55, 30), "{'store':'ceph'}", "80 nic data", "120 client-nic client");
    result = sample_analyse(cluster(100, 30), "{'require_put':230e6}");
    CU_ASSERT(result->what_if.fewest_nodes == 8);
}

static void one_adapter_is_counted_once(void)
{
    json_t *addresses = cluster(30, 30), *vlans = cluster(30, 30), *limited = cluster(30, 100);
    DOC_EACH(node, sample_at(addresses, "client_net.nodes"))
        doc_set_str(node, "interface", "eth0");
    assert_binds(addresses, "{}", "60 nic data", "69 nic data");
    assert_binds(addresses, "{'nic':60e6}", "120 nic data", "137 nic data");

    /* One such node sets the pace, also of a projection. */
    doc_set(sample_at(vlans, "net.nodes.2"), "adapters", unit_json("['p1','p2']"));
    doc_set(sample_at(vlans, "client_net.nodes.2"), "adapters", unit_json("['p2','p1']"));
    assert_binds(vlans, "{}", "60 nic data", "69 nic data");
    ASSERT_TEXT(sample_text(vlans, "ceiling.put.bound_by.host"), "n3");
    CU_ASSERT(sample_analyse(vlans, "{'nodes':8}")->ceiling.shared_adapter);

    /* A VLAN that is held to less than its adapter carries leaves the rest to the other. */
    DOC_EACH(node, sample_at(limited, "net.nodes"))
        doc_set(node, "adapters", unit_json("['eth1']"));
    assert_binds(limited, "{}", "120 nic data", "160 nic data");
}

static void a_finding_says_which_network_it_is_of(void)
{
    json_t *doc = cluster(100, 50);
    doc_set(sample_at(doc, "client_net.nodes.1"), "tx", sample_rate(20));
    /* Loss on the data network explains nothing on the other. */
    doc_add_finding(doc, SEVERITY_FAIL, "packet-loss", "n2", NULL, "loses packets");
    const struct result *result = sample_analyse(doc, "{}");
    ASSERT_TEXT(sample_blame(doc), "packet-loss n2; slow-nic n2 tx");
    const json_t *slow = sample_finding(doc, "slow-nic");
    ASSERT_TEXT(sample_text(slow, "network"), "client");
    ASSERT_TEXT(sample_text(slow, "interface"), "eth1");
    ASSERT_CONTAINS(sample_text(slow, "message"), "on the client network, sends 60% below");
    ASSERT_TEXT(binding(&result->ceiling.get), "80 client-nic client");
    ASSERT_NEAR(result->what_if.repaired.get.bytes_per_second / MB, 200, CLOSE);
}

static void a_client_network_measured_in_part_confirms_no_requirement(void)
{
    json_t *doc = cluster(100, 50);
    json_array_remove(sample_at(doc, "client_net.nodes"), 3);
    const struct result *result = sample_analyse(doc, "{'require_put':1e6}");
    CU_ASSERT(texts_have(&result->ceiling.missing, "client-nic"));
    ASSERT_TEXT(sample_blame(doc), "requirement");

    doc_set(sample_at(doc, "client_net.nodes.0"), "rx", unit_json("{'error':'reset'}"));
    ASSERT_CONTAINS(sample_analyse(doc, "{}")->no_ceiling, "client network's test of n1");
}

static void each_interface_is_held_to_its_own_link(void)
{
    json_t *doc = cluster(95, 100);
    DOC_EACH(node, doc_get(doc, "jbod"))
        json_array_append_new(
            doc_array(doc, "inventory"),
            unit_json(arena_printf(
                "{'host':'n%zu','nics':["
                "{'name':'eth0','physical':true,'mtu':9000,'speed_bytes_per_second':1e8},"
                "{'name':'eth1','physical':true,'mtu':1500,'speed_bytes_per_second':2e8}]}",
                node_index + 1)));
    const struct result *result = sample_analyse(doc, "{}");
    /* The faster interface is in use, and the two networks need not have one MTU. */
    CU_ASSERT(result->findings.count == 8);
    EACH(finding, result->findings)
        ASSERT_TEXT(arena_printf("%s %s %s", finding->code, finding->interface, finding->network),
                    "under-link-speed eth1 client");
}

UNIT_MAIN(CASE(each_interface_is_held_to_its_own_link), CASE(each_network_carries_its_own_traffic),
          CASE(it_depends_on_where_the_clients_are), CASE(every_question_counts_both),
          CASE(one_adapter_is_counted_once), CASE(a_finding_says_which_network_it_is_of),
          CASE(a_client_network_measured_in_part_confirms_no_requirement))
