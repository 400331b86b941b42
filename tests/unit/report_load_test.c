/* Reading, refusing and merging documents. */
#include <string.h>

#include "report/load.h"
#include "result/file.h"
#include "tests/unit/report_support.h"

static struct error err;

/* The document in `json`, written with ' for ", or NULL with `err` set. */
static json_t *load(const char *json)
{
    AUTO_TEXT struct text raw = {0};
    text_add(&raw, json);
    for (char *quote = raw.data; (quote = strchr(quote, '\''));)
        *quote = '"';
    struct result *result = NULL;
    err.text[0] = '\0';
    load_buffer("f.json", &raw, &(struct import_options){0}, &result, &err);
    return result ? result_to_json(result) : NULL;
}

static void bad_documents_are_refused_in_one_line(void)
{
    static const char *const rows[][2] = {
        {"{'format': 1, 'drive': [{'host': 'n", "cut short"},
        {"{'format': 1, 'drive': [\n", "cut short"},
        {"{'format': 1,, }", "not valid JSON: line 1"},
        {"{'format': 1} {'format': 1}", "one result in each file"},
        {"{'format': 1}, 'drive': []}", "more JSON follows"},
        {"{'format': 1, 'jbod': [], 'jbod': []}", "duplicate"},
        {"{'format': 2, 'drive': 7}", "has format 2"},
        {"{'format': 0}", "not a hwceil document"},
        {"{'format': '1'}", "not a hwceil document"},
        {"{'name': 'some package'}", "not a hwceil document"},
        {"{'drive': [{'read': {'bytes_per_second': 1}}]}", "\"format\": 1"},
        {"{'format': 1, 'error': {'message': 'no such\\npath'}}", "was refused: no such path"},
        {"{'format': 1, 'drive': {}}", ": drive must be an array"},
        {"{'format': 1, 'drive': [{'path': '/d'}]}", ": drive[0].host is missing"},
        {"{'format': 1, 'drive': [{'host': 'a', 'path': '/d', 'read': 5}]}",
         ": drive[0].read must be an object"},
        {"{'format': 1, 'jbod': [{'host': 'a', 'drives': [{'path': '/d', 'write': "
         "{'bytes_per_second': -1}}]}]}",
         ": jbod[0].drives[0].write.bytes_per_second is -1"},
        {"{'format': 1, 'net': {'lockstep': {'bytes_per_second': 1e30}}}", "is 1e+30"},
        {"{'format': 1, 'net': {'lockstep': {'bytes_per_second': '1GB/s'}}}", "must be a number"},
        {"{'format': 1, 'net': {'lockstep': {'bytes': 1e9, 'seconds': 1e-300}}}", "the limit is"},
        {"{'format': 1, 'jbod': [{'host': 'a'}, {'host': 'a'}]}", "two records for a"},
        {"{'format': 1, 'findings': [{'code': 'x', 'severity': 'FAIL'}]}", "info, warn or fail"},
        {"{'format': 1, 'options': {'nodes': 5000}}", "--nodes"},
        {"{'format': 1, 'options': {'parity': 'EC:4'}}", "--parity"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        CU_ASSERT(!load(rows[i][0]));
        ASSERT_CONTAINS(err.text, rows[i][1]);
        CU_ASSERT(text_starts(err.text, "f.json: ") && !strchr(err.text, '\n'));
    }
}

static void assert_limit(size_t hosts, size_t paths, const char *words)
{
    json_auto_t *doc = unit_json("{'format': 1, 'topology': {'pools': [{}]}}");
    json_t *pool = sample_at(doc, "topology.pools.0");
    for (size_t i = 0; i < hosts; i++)
        json_array_append_new(doc_array(pool, "hosts"), json_sprintf("n%zu", i));
    for (size_t i = 0; i < paths; i++)
        json_array_append_new(doc_array(pool, "paths"), json_sprintf("/d%zu", i));
    ASSERT_CONTAINS(result_validate(unit_result(doc), &err) < 0 ? err.text : "accepted", words);
}

static void the_limits_are_exact(void)
{
    assert_limit(4096, 16, "accepted");
    assert_limit(1, 512, "accepted");
    assert_limit(4097, 1, "limit of 4096");
    assert_limit(1, 513, "limit is 512");
    assert_limit(4096, 512, "limit of 65536");
}

static void the_least_documents_work(void)
{
    json_auto_t *empty = load("{'format': 1, 'of_the_future': [1], 'drive': null}");
    sample_analyse(empty, "{}");
    ASSERT_TEXT(sample_text(empty, "verdict"), "pass");

    json_auto_t *drive = load("\xef\xbb\xbf$ cat run.json\r\n{'drive': [{'host': 'a', 'path': '/d',"
                              " 'write': {'bytes': 1e9, 'seconds': 10, 'error': null}}],\r\n"
                              " 'format': 1}\r\n$ ");
    sample_analyse(drive, "{}");
    ASSERT_NEAR(sample_number(drive, "ceiling.put.bytes_per_second"), 100 * MB, 0.001);

    json_auto_t *links = load("{'format': 1, 'net': {'links': ["
                              "{'from': 'a', 'to': 'b', 'bytes_per_second': 1e8},"
                              "{'from': 'b', 'to': 'a', 'bytes_per_second': 1e8}]}}");
    sample_analyse(links, "{'drives': 2, 'clients': 'builtin'}");
    ASSERT_NEAR(sample_number(links, "ceiling.put.bytes_per_second"), 200 * MB, 0.001);
    ASSERT_TEXT(sample_text(links, "ceiling.missing.0"), "drive");

    json_auto_t *totals = load("{'format': 1, 'jbod': [{'host': 'a', "
                               "'read': {'bytes_per_second': 4e8}}]}");
    sample_analyse(totals, "{'drives': 4}");
    ASSERT_NEAR(sample_number(totals, "ceiling.get.bytes_per_second"), 400 * MB, 0.001);
}

/* Takes both documents. */
static json_t *merge(json_t *a, json_t *b)
{
    json_auto_t *docs = json_pack("[o, o]", a, b);
    json_t *merged = unit_merge(docs);
    sample_analyse(merged, "{}");
    return merged;
}

static json_t *one_drive(int day, double mb, const char *fields)
{
    json_t *doc = sample_cluster(0, 0, 0, 0);
    json_auto_t *extra = unit_json(fields);
    doc_set_format(doc, "started", "2026-01-%02dT00:00:00Z", day);
    sample_singles(doc, "n1", &mb, 1);
    json_object_update(sample_at(doc, "drive.0"), extra);
    return doc;
}

static void the_better_founded_then_the_newer_figure_wins(void)
{
    static const struct {
        const char *newer;
        double read;
    } rows[] = {
        {"{}", 50},
        {"{'imported': 'dd'}", 100},
        {"{'block_size': 4096}", 100},
        {"{'pattern': 'random'}", 100},
        {"{'write': {'error': 'stalled'}}", 50},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        json_auto_t *doc = merge(one_drive(2, 50, rows[i].newer), one_drive(1, 100, "{}"));
        CU_ASSERT(json_array_size(doc_get(doc, "drive")) == 1);
        ASSERT_NEAR(sample_number(doc, "drive.0.read.bytes_per_second"), rows[i].read * MB, 0);
        ASSERT_TEXT(sample_text(doc, "started"), "2026-01-01T00:00:00Z");
    }
}

static void a_write_and_a_read_from_two_files_join(void)
{
    for (int swapped = 0; swapped < 2; swapped++) {
        json_t *reads = one_drive(2, 50, swapped ? "{'serial': 'B'}" : "{}");
        json_object_del(sample_at(reads, "drive.0"), "write");
        json_auto_t *doc = merge(one_drive(1, 100, "{'serial': 'A'}"), reads);
        ASSERT_NEAR(sample_number(doc, "drive.0.read.bytes_per_second"), 50 * MB, 0);
        CU_ASSERT(sample_number(doc, "drive.0.write.bytes_per_second") ==
                  (swapped ? -1 : 100 * MB));
    }
}

static json_t *one_node(const char *host, const char *options)
{
    json_t *doc = sample_cluster(0, 0, 0, 0);
    sample_window(doc, host, RATES(100, 100));
    doc_set_str(doc, "command", "qualify");
    doc_set(doc, "options", unit_json(options));
    doc_set(doc, "topology",
            json_pack("{s:[{s:[s], s:[s, s]}]}", "pools", "hosts", host, "paths", "/d1", "/d2"));
    return doc;
}

static void single_nodes_add_up_to_one_pool(void)
{
    json_auto_t *doc = merge(one_node("n10", "{'parity': 1, 'profile': 'quick', 'duration': 3}"),
                             one_node("n9", "{'profile': 'acceptance'}"));
    CU_ASSERT(!sample_at(doc, "ceiling.pools") && !sample_at(doc, "options.duration"));
    ASSERT_NEAR(sample_number(doc, "ceiling.data"), 3, 0);
    ASSERT_TEXT(sample_text(doc, "jbod.0.host"), "n9");
    CU_ASSERT(sample_finding(doc, "quick-profile") != NULL);
}

static void nothing_is_dropped_or_replaced_in_silence(void)
{
    json_t *others = one_node("n1", "{}");
    doc_set_str(sample_at(others, "jbod.0.drives.0"), "path", "/other");
    json_object_del(others, "topology");
    json_auto_t *windows = merge(one_node("n1", "{}"), others);
    CU_ASSERT(sample_finding(windows, "superseded") != NULL);

    json_auto_t *planned = merge(one_node("n1", "{}"),
                                 load("{'format': 1, 'command': 'plan', 'options': {'nodes': 32, "
                                      "'drives': 8, 'drive_read': 1e9, 'nic': 1e9}}"));
    ASSERT_NEAR(sample_number(planned, "ceiling.get.bytes_per_second"), 200 * MB, 0.001);

    json_auto_t *unfinished =
        merge(one_node("n1", "{}"), load("{'format': 1, 'incomplete': true}"));
    ASSERT_TEXT(sample_text(unfinished, "verdict"), "incomplete");
}

static void s3_runs_join_the_hardware(void)
{
    json_t *runs = merge(load("{'format': 1, 's3': {'clients': 'builtin', 'workload': 'put', "
                              "'operations': [{'op': 'PUT', 'bytes_per_second': 5e7}]}}"),
                         load("{'format': 1, 's3': {'clients': 'builtin', 'workload': 'mixed', "
                              "'operations': [{'op': 'PUT', 'bytes_per_second': 9e7}, "
                              "{'op': 'GET', 'bytes_per_second': 5e7}]}}"));
    json_auto_t *doc = merge(runs, one_node("n1", "{'clients': 'external'}"));
    ASSERT_TEXT(sample_text(doc, "ceiling.clients"), "builtin");
    ASSERT_NEAR(sample_number(doc, "ceiling.put.achieved_fraction"), 0.5, 0.001);
    ASSERT_NEAR(sample_number(doc, "ceiling.get.achieved_fraction"), 0.25, 0.001);
}

static void s3_runs_of_every_object_size_are_kept(void)
{
    static const char *const run = "{'format': 1, 'started': '2026-01-0%dT00:00:00Z', 's3': "
                                   "{'object_size': %d, 'operations': [{'op': 'PUT', "
                                   "'bytes_per_second': %d}]}}";
    json_t *runs =
        merge(load(arena_printf(run, 1, 64 << 20, 900)), load(arena_printf(run, 2, 4096, 7)));
    json_auto_t *doc = merge(runs, load(arena_printf(run, 3, 4096, 8)));
    CU_ASSERT(json_array_size(sample_at(doc, "s3.operations")) == 2);
    ASSERT_NEAR(sample_number(doc, "s3.operations.0.bytes_per_second"), 900, 0);
    ASSERT_NEAR(sample_number(doc, "s3.operations.1.object_size"), 4096, 0);
    ASSERT_NEAR(sample_number(doc, "s3.operations.1.bytes_per_second"), 8, 0);
}

static void a_start_in_another_zone_is_ordered_by_its_time(void)
{
    static const char *const spellings[] = {"2026-01-31T08:00:00Z", "2026-01-31 08:00:00",
                                            "2026-01-31T13:30:00.25+05:30",
                                            "2026-01-30T23:00:00-0900"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        AUTO_FREE char *json = xasprintf("{'format': 1, 'started': '%s'}", spellings[i]);
        json_auto_t *doc = load(json);
        ASSERT_TEXT(sample_text(doc, "started"), spellings[0]);
    }
}

static void tests_of_pairs_do_not_blame_the_common_partner(void)
{
    static const char *const servers[] = {"n2", "n3", "n4"};
    json_auto_t *docs = json_array(), *merged = NULL;
    for (size_t i = 0; i < COUNT_OF(servers); i++) {
        double mb = i == 2 ? 30 : 100;
        json_t *doc = sample_cluster(0, 0, 0, 0);
        doc_set_format(doc, "started", "2026-01-0%zuT00:00:00Z", i + 1);
        sample_nic(doc, "n1", mb, mb);
        sample_nic(doc, servers[i], mb, mb);
        sample_link(doc, "n1", servers[i], mb);
        sample_link(doc, servers[i], "n1", mb);
        json_array_append_new(docs, doc);
    }
    merged = unit_merge(docs);
    sample_analyse(merged, "{}");
    ASSERT_TEXT(sample_blame(merged), "slow-nic n4 tx; slow-nic n4 rx");
}

static void imported_links_find_their_hosts(void)
{
    json_t *drives = sample_cluster(3, 2, 100, 0);
    doc_set(drives, "inventory",
            unit_json("[{'host': 'n2', 'nics': [{'addresses': ['10.0.0.2/24', '172.17.0.1/16']}]},"
                      " {'host': 'n3', 'nics': [{'addresses': ['172.17.0.1/16']}]}]"));
    json_auto_t *doc = merge(
        drives,
        unit_json(
            "{'net': {'links': ["
            "{'imported': 'iperf3', 'from': '10.0.0.1', 'from_name': 'n1.lan', 'to': '10.0.0.2'},"
            "{'imported': 'iperf3', 'from': 'n3.lan', 'to': '172.17.0.1'}]}}"));
    ASSERT_TEXT(sample_text(doc, "net.links.0.from"), "n1");
    ASSERT_TEXT(sample_text(doc, "net.links.0.to"), "n2");
    ASSERT_TEXT(sample_text(doc, "net.links.1.from"), "n3");
    ASSERT_TEXT(sample_text(doc, "net.links.1.to"), "172.17.0.1");
}

static void two_figures_under_one_name_are_noted(void)
{
    json_auto_t *differing = merge(one_drive(1, 100, "{}"), one_drive(2, 50, "{}"));
    ASSERT_TEXT(sample_text(sample_finding(differing, "superseded"), "path"), "/d1");
    json_auto_t *same = merge(one_drive(1, 100, "{}"), one_drive(2, 100, "{}"));
    CU_ASSERT(!sample_finding(same, "superseded"));
}

static void loopback_under_a_node_s_name_is_no_nic(void)
{
    json_auto_t *doc =
        load("{'format': 1, 'net': {'links': [{'from': 'n1', 'to': 'n1', 'bytes_per_second': 1}],"
             " 'nodes': [{'host': 'n1', 'tx': {'bytes_per_second': 1}}]}}");
    sample_window(doc, "n1", RATES(100, 100));
    sample_analyse(doc, "{'nodes': 4}");
    ASSERT_TEXT(sample_text(doc, "ceiling.get.bound_by.resource"), "drive");
}

static void a_measured_network_replaces_an_assumed_one(void)
{
    json_t *drives = sample_cluster(4, 2, 999, 0);
    doc_set(drives, "options", unit_json("{'nic': 12.5e9}"));
    json_auto_t *doc = merge(drives, sample_cluster(4, 0, 0, 100));
    ASSERT_NEAR(sample_number(doc, "ceiling.put.bytes_per_second"), 160 * MB, 0.001);
}

UNIT_MAIN(CASE(loopback_under_a_node_s_name_is_no_nic),
          CASE(a_measured_network_replaces_an_assumed_one),
          CASE(two_figures_under_one_name_are_noted), CASE(imported_links_find_their_hosts),
          CASE(a_start_in_another_zone_is_ordered_by_its_time),
          CASE(tests_of_pairs_do_not_blame_the_common_partner),
          CASE(bad_documents_are_refused_in_one_line), CASE(the_limits_are_exact),
          CASE(the_least_documents_work), CASE(the_better_founded_then_the_newer_figure_wins),
          CASE(a_write_and_a_read_from_two_files_join), CASE(single_nodes_add_up_to_one_pool),
          CASE(nothing_is_dropped_or_replaced_in_silence), CASE(s3_runs_join_the_hardware),
          CASE(s3_runs_of_every_object_size_are_kept))
