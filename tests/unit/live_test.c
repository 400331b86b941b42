/* What MinIO says of a cluster, and the ceiling that follows from it. */
#include <math.h>
#include <string.h>

#include "report/report.h"
#include "result/finding.h"
#include "result/merge.h"
#include "result/redact.h"
#include "s3/client/admin.h"
#include "s3/survey.h"
#include "tests/unit/report_support.h"

/* The drives that are offline: bit 0 for the first drive of the first node, and so on. */
#define DRIVE(node, drive) (1U << (((node)-1) * 2 + (drive)-1))
#define NODE(node) (DRIVE(node, 1) | DRIVE(node, 2))

static struct s3_cluster read_answer(const char *json)
{
    AUTO_TEXT struct text answer = {0};
    text_add(&answer, json);
    for (char *at = answer.data; at && *at; at++)
        if (*at == '\'')
            *at = '"';
    return s3_admin_read(&answer, NULL);
}

/* Four nodes of two drives in sets of four: in one pool, or with two nodes in each. */
static struct s3_cluster cluster_of(const char *stem, const char *domain, int pools, unsigned lost)
{
    AUTO_TEXT struct text json = {0};
    text_printf(&json,
                "{'backend': {'standardSCParity': 1, 'totalSets': [%s], "
                "'totalDrivesPerSet': [4, 4]}, 'servers': [{}",
                pools == 1 ? "2" : "1, 1");
    for (int node = 4; node >= 1; node--) {
        const char *name = arena_printf("%s%d%s:9000", stem, node, domain);
        text_printf(&json, ", {'endpoint': '%s', 'state': '%s', 'drives': [", name,
                    (lost & NODE(node)) == NODE(node) ? "offline" : "online");
        for (int drive = 1; drive <= 2; drive++)
            text_printf(&json,
                        "%s{'endpoint': 'http://%s/d%d/minio', 'state': '%s', "
                        "'pool_index': %d, 'set_index': %d}",
                        drive > 1 ? ", " : "", name, drive,
                        lost & DRIVE(node, drive) ? "faulty" : "ok", pools == 2 && node > 2,
                        pools == 1 ? drive - 1 : 0);
        text_add(&json, "]}");
    }
    text_add(&json, "]}");
    return read_answer(json.data);
}

static struct result *analysed(struct result *result, const char *options)
{
    struct error err;
    CU_ASSERT(report_analyse(result, sample_options(options), &err) == 0);
    return result;
}

/* All drives do 100 MB/s, but for the first of n2, which does 90. */
static struct result *beside_hardware(struct s3_cluster cluster, const char *options)
{
    json_auto_t *doc = json_object();
    for (int node = 1; node <= 4; node++)
        sample_window(doc, arena_printf("n%d", node), RATES(node == 2 ? 90 : 100, 100));
    struct result *result = sample_result(doc);
    result->s3.cluster = cluster;
    return analysed(result, options);
}

static const struct finding *found(const struct result *result, enum finding_code code)
{
    EACH(finding, result->findings)
        if (finding_is(finding, code))
            return finding;
    return NULL;
}

static void an_answer_is_not_trusted(void)
{
    static const char *const others[] = {"",
                                         "<html>",
                                         "[]",
                                         "{'servers': 3}",
                                         "{'servers': [{}]}",
                                         "{'servers': [{'endpoint': 'a b$(c)'}]}"};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        struct s3_cluster cluster = read_answer(others[i]);
        CU_ASSERT(cluster.why_unknown && !cluster.servers.count);
    }
    struct s3_cluster odd = read_answer(
        "{'backend': {'standardSCParity': 9, 'totalSets': [1], 'totalDrivesPerSet': [4]}, "
        "'servers': [{'endpoint': '[2001:db8::1]:9000', 'state': '\\u001b[2J\\n', "
        "'drives': [{'pool_index': -1, 'set_index': 1e30}, 7]}]}");
    CU_ASSERT_FATAL(odd.servers.count == 1 && !odd.pools.count && !HAS(&odd, parity));
    const struct s3_server *server = odd.servers.items[0];
    ASSERT_TEXT(server->host, "2001:db8::1");
    CU_ASSERT(server->health.offline && !strpbrk(server->health.state, "\033\n"));
    CU_ASSERT(!server->drives.items[0]->pool);
    CU_ASSERT(beside_hardware(odd, "{}")->ceiling.layout.set_size == 8);
}

static void a_stopped_node_is_one_finding(void)
{
    struct result *result = result_new("s3");
    result->s3.cluster = cluster_of("n", "", 1, NODE(3) | DRIVE(1, 2));
    s3_survey_report(result);
    CU_ASSERT_FATAL(result->findings.count == 2);
    ASSERT_TEXT(result->findings.items[0]->path, "/d2/minio");
    ASSERT_TEXT(result->findings.items[1]->host, "n3");
    CU_ASSERT(!result->findings.items[1]->path);
}

/* A set of four keeps three shards of data at EC:1, and two with a drive offline. */
static void the_ceiling_is_for_the_live_layout_and_state(void)
{
    static const struct {
        unsigned lost;
        const char *down;
        double put_mb;
    } cases[] = {{0, NULL, 2 * 3 * 90},
                 {NODE(3), "n3.example.net", 2 * 2 * 90},
                 {NODE(2), "n2.example.net", 2 * 2 * 100},
                 {DRIVE(2, 1), "1 drive", 2 * 2 * 100},
                 {DRIVE(1, 1) | DRIVE(3, 2), "2 drives", 2 * 2 * 90},
                 {DRIVE(1, 1) | DRIVE(3, 1), "2 drives", 0},
                 {NODE(3) | DRIVE(1, 1), "n3.example.net and 1 drive", 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct result *result =
            beside_hardware(cluster_of("N", ".example.net", 1, cases[i].lost), "{}");
        const struct ceiling *ceiling = &result->ceiling;
        CU_ASSERT(ceiling->layout.set_size == 4 && ceiling->layout.parity == 1);
        CU_ASSERT(text_equal(ceiling->down, cases[i].down) || ceiling->down == cases[i].down);
        CU_ASSERT(fabs(ceiling->put.bytes_per_second / MB - cases[i].put_mb) < 1);
        CU_ASSERT(!found(result, FINDING_NO_QUORUM) == (cases[i].put_mb > 0));
        CU_ASSERT(!found(result, FINDING_LIVE_LAYOUT));
    }
    CU_ASSERT(beside_hardware(cluster_of("n", "", 2, 0), "{}")->ceiling.pools.count == 2);
}

static void the_users_layout_stands_and_is_told_apart(void)
{
    const struct s3_cluster cluster = cluster_of("n", "", 1, NODE(3));
    const struct result *result = beside_hardware(cluster, "{'set_size': 8}");
    CU_ASSERT(result->ceiling.layout.set_size == 8 && !result->ceiling.down);
    ASSERT_CONTAINS(found(result, FINDING_LIVE_LAYOUT)->message, "sets of 4 with parity 1");
    CU_ASSERT(beside_hardware(cluster, "{'parity': 2}")->ceiling.layout.parity == 2);
    CU_ASSERT(!beside_hardware(cluster, "{'down': 'none'}")->ceiling.down);
}

static void names_that_match_no_host_are_told(void)
{
    struct result *result = beside_hardware(cluster_of("192.0.2.", "", 1, NODE(2)), "{}");
    ASSERT_CONTAINS(found(result, FINDING_LIVE_LAYOUT)->message, "matches no measured host");
    ASSERT_NEAR(result->ceiling.put.bytes_per_second / MB, 2 * 2 * 90, 1e-3);
    for (int node = 1; node <= 4; node++) {
        struct inventory_host *machine = APPEND(result->inventory);
        machine->host = arena_printf("n%d", node);
        struct texts *addresses = &APPEND(machine->nics)->addresses;
        PUSH(*addresses, arena_printf("192.0.2.%d/24", node));
    }
    CU_ASSERT(!found(analysed(result, "{}"), FINDING_LIVE_LAYOUT));
    ASSERT_NEAR(result->ceiling.put.bytes_per_second / MB, 2 * 2 * 100, 1e-3);

    result = beside_hardware(cluster_of("other", "", 2, 0), "{}");
    CU_ASSERT(found(result, FINDING_LIVE_LAYOUT)->severity == SEVERITY_WARN);
    CU_ASSERT(result->ceiling.layout.set_size == 8);
}

static struct result *run_at(const char *started, struct s3_cluster cluster)
{
    struct result *result = result_new("s3");
    result->started = started;
    result->s3.cluster = cluster;
    s3_survey_report(result);
    return result;
}

static bool still_offline(const char *started, struct s3_cluster other)
{
    struct result_list runs = {0};
    PUSH(runs, run_at("2026-02-02T00:00:00Z", cluster_of("n", "", 1, NODE(3))));
    PUSH(runs, run_at(started, other));
    struct result *merged = NULL;
    struct error err;
    CU_ASSERT_FATAL(result_merge(runs, report_analyse, NULL, &merged, &err) == 0);
    return found(merged, FINDING_OFFLINE);
}

static void only_a_newer_look_at_the_node_clears_it(void)
{
    const char *older = "2026-02-01T00:00:00Z", *newer = "2026-02-03T00:00:00Z";
    CU_ASSERT(!still_offline(newer, cluster_of("n", "", 1, 0)));
    CU_ASSERT(still_offline(older, cluster_of("n", "", 1, 0)));
    CU_ASSERT(still_offline(newer, cluster_of("n", "", 1, NODE(3))));
    CU_ASSERT(still_offline(newer, cluster_of("other", "", 1, 0)));
    CU_ASSERT(still_offline(newer, read_answer("")));
}

static void its_names_are_redacted(void)
{
    struct result *result = beside_hardware(cluster_of("secret", ".corp", 1, NODE(3)), "{}");
    s3_survey_report(result);
    result->s3.cluster.why_unknown = "dial tcp: lookup secretproxy: no such host";
    result_redact(result, sample_options("{}"), &(struct strlist){0});
    json_auto_t *json = result_to_json(result);
    AUTO_FREE char *text = json_dumps(json, 0);
    CU_ASSERT(!strstr(text, "secret") && !strstr(text, "corp") && !strstr(text, "/minio"));
}

UNIT_MAIN(CASE(an_answer_is_not_trusted), CASE(a_stopped_node_is_one_finding),
          CASE(the_ceiling_is_for_the_live_layout_and_state),
          CASE(the_users_layout_stands_and_is_told_apart), CASE(names_that_match_no_host_are_told),
          CASE(only_a_newer_look_at_the_node_clears_it), CASE(its_names_are_redacted))
