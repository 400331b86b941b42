/* Object sizes, mixes, parts down, other stores and sizing, against figures worked out by hand. */
#include "report/report.h"
#include "tests/unit/report_support.h"

#define MIB 1048576.0
/* The checksums that the sums by hand leave out are at most 0.05% of a shard. */
#define CLOSE 0.001

#define ASSERT_RATES(rates, put_mb, get_mb)                                    \
    do {                                                                       \
        ASSERT_NEAR((rates)[IO_WRITE].bytes_per_second / MB, (put_mb), CLOSE); \
        ASSERT_NEAR((rates)[IO_READ].bytes_per_second / MB, (get_mb), CLOSE);  \
    } while (0)

/* Of drives that do 100 MB/s. */
static struct result *cluster(size_t nodes, size_t drives, double nic_mb, const char *options)
{
    return sample_analyse(arena_json(sample_cluster(nodes, drives, 100, nic_mb)), options);
}

static struct result *plan(const char *options)
{
    return sample_analyse(arena_json(json_object()),
                          arena_printf("{'drive_read':1e8,'drive_write':1e8,%s}", options));
}

static const char *refusal(size_t nodes, size_t drives, const char *options)
{
    json_auto_t *doc = sample_cluster(nodes, drives, 100, 1000);
    struct error err = {0};
    CU_ASSERT(report_analyse(sample_result(doc), sample_options(options), &err) == -EINVAL);
    return arena_text(err.text);
}

static const struct finding *failure_of(const struct result *result, const char *option)
{
    static const struct finding none = {.message = "none", .remedy = "none"};
    EACH(finding, result->findings)
        if (text_equal(finding->option, option))
            return finding;
    return &none;
}

/* One node of four drives, 2+2. An inline shard takes 10 ms, and another 20 ms and 10 ms a MiB. */
static json_t *with_objects(void)
{
    json_t *doc = arena_json(sample_cluster(1, 4, 100, 0));
    json_t *node = unit_json("{'host':'n1','drives':[]}");
    for (int drive = 1; drive <= 4; drive++) {
        json_t *record = unit_json(arena_printf("{'path':'/d%d','sizes':[]}", drive));
        static const double points[][2] = {
            {4096, 100}, {131072, 100}, {MIB, 1 / 0.03}, {2 * MIB, 25}};
        for (size_t i = 0; i < COUNT_OF(points); i++) {
            const char *rate = arena_printf("{'operations_per_second':%f}", points[i][1]);
            json_array_append_new(
                sample_at(record, "sizes"),
                unit_json(arena_printf("{'shard_bytes':%.0f,'inlined':%s,'put':%s,'get':%s}",
                                       points[i][0], i < 2 ? "true" : "false", rate, rate)));
        }
        json_array_append_new(sample_at(node, "drives"), record);
    }
    json_object_set_new(doc, "objects", json_pack("[o]", node));
    return doc;
}

static void each_size_has_its_own_ceiling(void)
{
    struct ceiling large = sample_analyse(with_objects(), "{}")->ceiling;
    ASSERT_RATES(large.io, 200, 400);
    const struct ceiling_at_size *small = large.by_size.items[2];
    CU_ASSERT(small->object_bytes == 65536);
    ASSERT_NEAR(small->put.objects_per_second, 100, CLOSE);
    ASSERT_NEAR(small->get.objects_per_second, 100, CLOSE);

    /* In a GET, half the drives read a shard and half read metadata alone. */
    struct ceiling asked = sample_analyse(with_objects(), "{'obj_size':3145728}")->ceiling;
    ASSERT_NEAR(asked.put.objects_per_second, 1 / 0.035, CLOSE);
    ASSERT_NEAR(asked.get.objects_per_second, 2 / (0.035 + 0.01), CLOSE);
    CU_ASSERT(asked.by_size.count == large.by_size.count + 1);

    struct result *failed = sample_analyse(with_objects(), "{'obj_size':65536,'require_put':1e7}");
    ASSERT_CONTAINS(failure_of(failed, "require-put")->message, "6.55 MB/s");
}

static void a_size_without_measurements_has_no_ceiling(void)
{
    json_t *partly = with_objects();
    json_array_remove(sample_at(partly, "objects.0.drives"), 3);
    const struct result *results[] = {
        cluster(1, 4, 0, "{'obj_size':1048576,'require_put':1}"),
        sample_analyse(partly, "{'obj_size':1048576,'require_put':1}"),
        sample_analyse(with_objects(), "{'obj_size':1048576,'require_put':1,'store':'rustfs'}"),
    };
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        CU_ASSERT(!ceiling_present(&results[i]->ceiling) && results[i]->verdict == VERDICT_FAIL);
        ASSERT_CONTAINS(results[i]->no_ceiling, "objects of 1 MiB");
    }
}

static void a_size_measured_short_of_cpu_is_an_estimate(void)
{
    json_t *doc = with_objects();
    json_object_set_new(sample_at(doc, "objects.0.drives.0.sizes.0.put"), "cpu_bound", json_true());
    struct ceiling small = sample_analyse(doc, "{'obj_size':8192}")->ceiling;
    CU_ASSERT(small.estimate && small.estimate_causes.objects_cpu_bound);
    CU_ASSERT(!sample_analyse(doc, "{'obj_size':4194304}")->ceiling.estimate);
    CU_ASSERT(!sample_analyse(doc, "{}")->ceiling.estimate);
}

static void a_live_run_is_held_to_its_own_size(void)
{
    json_t *doc = with_objects();
    json_object_set_new(doc, "s3",
                        unit_json("{'workload':'put','object_size':65536,'operations':[{'op':'PUT',"
                                  "'bytes_per_second':5242880}]}"));
    struct ceiling_rate put = sample_analyse(doc, "{}")->ceiling.put;
    ASSERT_NEAR(put.bytes_per_second / MB, 200, CLOSE);
    ASSERT_NEAR(put.achieved_fraction, 0.8, CLOSE);
    CU_ASSERT(!sample_finding(doc, "small-objects"));
}

static void a_plan_estimates_objects_and_cpus(void)
{
    struct ceiling ceiling =
        plan("'nodes':1,'drives':4,'drive_iops':100,'obj_size':2000000")->ceiling;
    ASSERT_NEAR(ceiling.put.objects_per_second, 1 / (0.02 + 0.01), CLOSE);
    CU_ASSERT(ceiling.estimate && ceiling.estimate_causes.drive_iops);

    ceiling = plan("'nodes':1,'drives':16,'cores':1")->ceiling;
    ASSERT_TEXT(ceiling.put.bound_by.resource, "cpu");
    CU_ASSERT(ceiling.put.bytes_per_second < 1e9 && ceiling.estimate_causes.cores);
    CU_ASSERT(ceiling.one_upload_bytes_per_second == ceiling.put.bytes_per_second);
}

static void a_mix_shares_drives_but_not_directions(void)
{
    struct result *result =
        cluster(1, 4, 0, "{'nic':1e10,'get_share':75,'require_get':2.5e8,'require_put':7e7}");
    ASSERT_NEAR(result->ceiling.mixed.bytes_per_second / MB, 1 / (0.25 / 200 + 0.75 / 400), CLOSE);
    ASSERT_CONTAINS(failure_of(result, "require-get")->message, "mixed ceiling is 240.0 MB/s");
    ASSERT_TEXT(failure_of(result, "require-put")->message, "none");
    ASSERT_NEAR(cluster(1, 4, 0, "{'get_share':50,'nic':1e7}")->ceiling.mixed.bytes_per_second / MB,
                20, CLOSE);
}

static void a_mix_needs_the_drives_both_ways(void)
{
    struct result *result = sample_analyse(
        arena_json(json_object()),
        "{'nodes':1,'drives':4,'drive_read':1e8,'nic':1e9,'get_share':50,'require_get':1}");
    ASSERT_CONTAINS(failure_of(result, "require-get")->message, "cannot be confirmed");
}

static void parts_down_by_hand(void)
{
    /* 12+4. A drive down leaves 11+5 for new objects, and a node down 8+8. */
    struct what_if what_if = cluster(4, 4, 1e5, "{}")->what_if;
    ASSERT_RATES(what_if.down.items[0]->io, 1100, 1600 * 12 / 13.0);
    ASSERT_RATES(what_if.down.items[1]->io, 800, 1200);
    ASSERT_RATES(cluster(4, 4, 1e5, "{'down':'2drives'}")->ceiling.io, 1000, 1600 * 12 / 14.0);
    /* Three nodes take every request, and 6 shards of a quarter go to two others in three. */
    ASSERT_RATES(cluster(4, 2, 10, "{'parity':2,'down':'1node'}")->ceiling.io, 30 / (1 + 1.0),
                 30 / (1 + 2 / 3.0));

    struct result *two = cluster(2, 4, 1e5, "{'down':'1node','require_put':1}");
    CU_ASSERT(HAS(&two->ceiling.put, bytes_per_second) && two->ceiling.put.bytes_per_second == 0);
    CU_ASSERT(!two->what_if.down.items[1]->writable && two->what_if.down.items[1]->readable);
    CU_ASSERT(two->verdict == VERDICT_FAIL && two->what_if.fewest_nodes == 3);
}

static void a_named_node_takes_its_slow_parts_with_it(void)
{
    json_auto_t *doc = sample_cluster(3, 4, 100, 0);
    sample_window(doc, "n4", RATES(100, 100, 100, 50));
    ASSERT_RATES(sample_analyse(doc, "{'down':'n4'}")->ceiling.io, 800, 1200);
    ASSERT_RATES(sample_analyse(doc, "{'down':'n1'}")->ceiling.io, 400, 600);
    ASSERT_RATES(sample_analyse(doc, "{'down':'1node'}")->ceiling.io, 400, 600);
}

static void a_rebuild_waits_for_the_drive_or_the_nic(void)
{
    struct what_if what_if =
        plan("'nodes':16,'drives':8,'drive_capacity':1e13,'nic':3.125e9")->what_if;
    ASSERT_NEAR(what_if.down.items[0]->least_rebuild_seconds, 1e13 / 1e8, CLOSE);
    ASSERT_NEAR(what_if.down.items[1]->least_rebuild_seconds, 8e13 * 12 / 3.125e9, CLOSE);

    /* Each node has 4 shards of 12+4. A drive needs 9 from others, and a node 12 for all four. */
    what_if = plan("'nodes':4,'drives':4,'drive_capacity':1e13,'nic':1e8")->what_if;
    ASSERT_NEAR(what_if.down.items[0]->least_rebuild_seconds, 1e13 * 9 / 1e8, CLOSE);
    ASSERT_NEAR(what_if.down.items[1]->least_rebuild_seconds, 1e13 * 12 / 1e8, CLOSE);
}

static void each_store_has_its_own_row(void)
{
    static const struct {
        const char *options;
        double drives[IO_COUNT], between[IO_COUNT]; /* for each client byte, on 8 nodes */
    } rows[] = {
        {"'store':'rustfs'", {4 / 3.0, 4 / 3.0}, {7 / 6.0, 7 / 6.0}},
        {"'store':'ceph'", {3, 1}, {0.875 + 2, 0.875}},
        {"'store':'ceph','erasure':'4+2'", {1.5, 1}, {0.875 + 1.25, 0.875 + 0.75}},
        {"'store':'garage','replicas':2", {2, 1}, {1.75, 0.75}},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const char *options = arena_printf("{'clients':'separate',%s}", rows[i].options);
        struct ceiling ceiling = cluster(8, 2, 1e5, options)->ceiling;
        ASSERT_RATES(ceiling.io, 1600 / rows[i].drives[IO_WRITE], 1600 / rows[i].drives[IO_READ]);
        CU_ASSERT(texts_have(&ceiling.missing, "objects"));
        ASSERT_RATES(cluster(8, 2, 10, options)->ceiling.io, 80 / rows[i].between[IO_WRITE],
                     80 / rows[i].between[IO_READ]);
    }
    CU_ASSERT(
        !cluster(4, 1, 0, "{'store':'garage','replicas':2}")->what_if.down.items[1]->writable);
    CU_ASSERT(cluster(4, 1, 0, "{'store':'ceph','replicas':2}")->what_if.down.items[1]->writable);
    ASSERT_RATES(cluster(4, 1, 0, "{'store':'garage','down':'1node'}")->ceiling.io, 400 / 3.0, 300);
}

static void what_a_store_cannot_have_is_refused(void)
{
    ASSERT_CONTAINS(refusal(4, 4, "{'down':'2nodes'}"), "neither read nor write");
    ASSERT_CONTAINS(refusal(4, 4, "{'down':'9nodes'}"), "the cluster has 4");
    ASSERT_CONTAINS(refusal(4, 4, "{'down':'n5'}"), "no node has that name");
    ASSERT_CONTAINS(refusal(4, 4, "{'replicas':3}"), "takes no --replicas");
    ASSERT_CONTAINS(refusal(4, 4, "{'erasure':'6+2','parity':4}"), "give one of them");
    ASSERT_CONTAINS(refusal(2, 4, "{'store':'garage'}"), "each of its 3 copies");
    ASSERT_CONTAINS(refusal(4, 4, "{'store':'garage','erasure':'2+1'}"), "no erasure coding");
    ASSERT_CONTAINS(refusal(4, 4, "{'store':'ceph','parity':2}"), "no erasure sets");
    ASSERT_CONTAINS(refusal(4, 4, "{'store':'ceph','erasure':'4+2'}"), "each of its 6 shards");
}

static void sizing_meets_every_requirement(void)
{
    /* Of 4 drives of 10 TB: 4 nodes give 120 TB, 5 too, 6 give 160, 7 give 200 and 8 give 240. */
    struct result *sized = plan("'drives':4,'drive_capacity':1e13,'require_usable':1.5e14");
    CU_ASSERT(sized->ceiling.layout.nodes == 6 && sized->verdict == VERDICT_PASS);
    struct result *small = cluster(4, 4, 0, "{'drive_capacity':1e13,'require_usable':2.1e14}");
    ASSERT_TEXT(failure_of(small, "require-usable")->remedy, "Use 8 such nodes.");
    ASSERT_CONTAINS(failure_of(cluster(4, 4, 0, "{'require_usable':1}"), "require-usable")->message,
                    "cannot be confirmed");
    ASSERT_TEXT(failure_of(cluster(1, 4, 0, "{'require_drives':5}"), "require-drives")->host, "n1");
    CU_ASSERT(cluster(1, 4, 0, "{'require_drives':4}")->verdict == VERDICT_PASS);

    struct result *one = cluster(1, 4, 0, "{'nic':1e10,'down':'1node','require_get':1e9}");
    CU_ASSERT(one->what_if.fewest_nodes == 4 && one->verdict == VERDICT_FAIL);
}

static void repairs_come_before_more_nodes(void)
{
    json_auto_t *doc = sample_cluster(3, 4, 100, 0);
    sample_window(doc, "n4", RATES(100, 100, 100, 30));
    struct result *result = sample_analyse(doc, "{'nic':1e10,'require_put':1e9}");
    CU_ASSERT(result->what_if.repairs_suffice && result->what_if.fewest_nodes == 4);
    ASSERT_CONTAINS(failure_of(result, "require-put")->remedy, "these nodes then meet it");
    result = sample_analyse(doc, "{'nic':1e10,'require_put':1.5e9}");
    ASSERT_CONTAINS(failure_of(result, "require-put")->remedy, "mend the slow parts and use 6");
}

static void a_clearly_better_layout_is_suggested(void)
{
    struct other_layout_list layouts = plan("'nodes':18,'drives':4")->what_if.layouts;
    CU_ASSERT_FATAL(layouts.count == 2);
    CU_ASSERT(layouts.items[0]->layout.set_size == 12 && layouts.items[1]->layout.nodes == 16);
    CU_ASSERT(plan("'nodes':16,'drives':4")->what_if.layouts.count == 0);
}

static void set_interval(json_t *figure, double low_mb, double high_mb)
{
    json_object_set_new(figure, "low_bytes_per_second", json_real(low_mb * MB));
    json_object_set_new(figure, "high_bytes_per_second", json_real(high_mb * MB));
}

static void an_interval_takes_the_least_of_each_end(void)
{
    json_auto_t *doc = json_object();
    json_t *window = sample_window(doc, "n1", RATES(100, 102));
    CU_ASSERT(sample_analyse(doc, "{}")->ceiling.put.low_bytes_per_second == 0);
    set_interval(sample_at(sample_drive(window, 1), "write"), 99, 101);
    set_interval(sample_at(sample_drive(window, 2), "write"), 94, 110);
    struct ceiling_rate put = sample_analyse(doc, "{}")->ceiling.put;
    ASSERT_NEAR(put.low_bytes_per_second / MB, 94, CLOSE);
    ASSERT_NEAR(put.high_bytes_per_second / MB, 101, CLOSE);
}

UNIT_MAIN(CASE(each_size_has_its_own_ceiling), CASE(a_size_without_measurements_has_no_ceiling),
          CASE(a_size_measured_short_of_cpu_is_an_estimate),
          CASE(a_live_run_is_held_to_its_own_size), CASE(a_plan_estimates_objects_and_cpus),
          CASE(a_mix_shares_drives_but_not_directions), CASE(a_mix_needs_the_drives_both_ways),
          CASE(parts_down_by_hand), CASE(a_named_node_takes_its_slow_parts_with_it),
          CASE(a_rebuild_waits_for_the_drive_or_the_nic), CASE(each_store_has_its_own_row),
          CASE(what_a_store_cannot_have_is_refused), CASE(sizing_meets_every_requirement),
          CASE(repairs_come_before_more_nodes), CASE(a_clearly_better_layout_is_suggested),
          CASE(an_interval_takes_the_least_of_each_end))
