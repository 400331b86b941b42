/* Who is blamed for a low network figure, given the links that it was taken from. */
#include "tests/unit/report_support.h"

static void assert_blame(json_t *doc, const char *blame)
{
    sample_analyse(doc, "{}");
    ASSERT_TEXT(sample_blame(doc), blame);
}

static json_t *add_retested(json_t *doc, const char *host, double tx_mb, double rx_mb)
{
    json_t *node = sample_nic(doc, host, tx_mb, rx_mb);
    doc_set_bool(doc_get(node, "tx"), "retested", true);
    doc_set_bool(doc_get(node, "rx"), "retested", true);
    return node;
}

static void add_pair(json_t *doc, const char *a, const char *b, double there_mb, double back_mb)
{
    sample_link(doc, a, b, there_mb);
    sample_link(doc, b, a, back_mb);
}

static void a_host_whose_one_partner_is_slow_is_not_blamed(void)
{
    json_auto_t *doc = json_object();
    add_retested(doc, "n1", 100, 30);
    add_retested(doc, "n2", 100, 30);
    add_retested(doc, "n3", 30, 100);
    add_pair(doc, "n1", "n3", 100, 30);
    add_pair(doc, "n2", "n3", 100, 30);
    assert_blame(doc, "slow-nic n3 tx");
}

static void a_host_is_blamed_only_if_its_slow_partners_could_give_more(void)
{
    for (int also_slow = 0; also_slow <= 1; also_slow++) {
        json_auto_t *doc = json_object();
        add_retested(doc, "n1", 30, 100);
        add_retested(doc, "n2", 30, 100);
        add_retested(doc, "n3", 100, also_slow ? 30 : 60);
        add_pair(doc, "n1", "n2", 30, 30);
        add_pair(doc, "n1", "n3", 30, 100);
        add_pair(doc, "n2", "n3", 30, 100);
        assert_blame(doc, also_slow ? "slow-nic n1 tx; slow-nic n2 tx; slow-nic n3 rx"
                                    : "slow-nic n1 tx; slow-nic n2 tx");
    }
}

static void an_unconfirmed_link_is_not_blamed(void)
{
    json_auto_t *doc = sample_cluster(4, 0, 0, 100);
    sample_link(doc, "n1", "n2", 98);
    doc_set_bool(sample_link(doc, "n1", "n3", 20), "retested", true);
    doc_set_bool(sample_link(doc, "n2", "n4", 20), "unconfirmed", true);
    assert_blame(doc, "slow-link n1 n3");
}

static void a_cap_on_every_pair_names_no_pair(void)
{
    json_auto_t *doc = sample_cluster(3, 0, 0, 100);
    add_pair(doc, "n1", "n2", 50, 50);
    add_pair(doc, "n1", "n3", 50, 50);
    add_pair(doc, "n2", "n3", 50, 50);
    sample_lockstep(doc, 98);
    assert_blame(doc, "slow-link");
    sample_lockstep(doc, 75);
    assert_blame(doc, "fabric");
    ASSERT_CONTAINS(doc_str(sample_finding(doc, "fabric"), "remedy", ""), "layer3+4");
}

static void a_mesh_that_ran_out_of_cpu_says_so(void)
{
    json_auto_t *doc = sample_cluster(4, 0, 0, 100);
    sample_lockstep(doc, 50);
    doc_set_str(sample_at(doc, "net.lockstep"), "cpu_bound_host", "n2");
    assert_blame(doc, "fabric");
    ASSERT_CONTAINS(sample_text(sample_finding(doc, "fabric"), "evidence.0"), "n2 ran out of CPU");
}

static void an_odd_mtu_is_named_once(void)
{
    for (int tested = 0; tested <= 1; tested++) {
        json_auto_t *doc = sample_cluster(3, 0, 0, 100);
        DOC_EACH(node, sample_at(doc, "net.nodes")) {
            doc_set_str(node, "interface", "eth0");
            json_array_append_new(doc_array(doc, "inventory"),
                                  json_pack("{sO s[{ss sb si}]}", "host", doc_get(node, "host"),
                                            "nics", "name", "eth0", "physical", true, "mtu",
                                            node_index == 1 ? 1500 : 9000));
        }
        if (tested)
            doc_set_str(doc_add_finding(doc, SEVERITY_FAIL, "mtu", "n2", NULL, "it differs"),
                        "interface", "eth0");
        assert_blame(doc, tested ? "mtu n2" : "mtu-differs n2");
    }
}

UNIT_MAIN(CASE(an_odd_mtu_is_named_once), CASE(a_host_whose_one_partner_is_slow_is_not_blamed),
          CASE(a_host_is_blamed_only_if_its_slow_partners_could_give_more),
          CASE(an_unconfirmed_link_is_not_blamed), CASE(a_cap_on_every_pair_names_no_pair),
          CASE(a_mesh_that_ran_out_of_cpu_says_so))
