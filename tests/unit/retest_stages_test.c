/* What a retest measures, given the saved run and what its own window has shown. */
#include "suite/retest/retest.h"
#include "tests/unit/report_support.h"

#define HOSTS 4

static struct retest retest;
static struct targets all;
static struct job job;
static const char *confirming; /* the paths of every window that was run to confirm something */

static const char *describe(const struct targets *targets)
{
    const char *words = "";
    for (size_t i = 0; targets && i < targets->count; i++) {
        const struct target_host *host = &targets->hosts[i];
        if (host->paths.count)
            words = arena_printf("%s%s%s", words, *words ? " " : "", host->name);
        for (size_t k = 0; k < host->paths.count && host->paths.count < all.hosts[i].paths.count;
             k++)
            words = arena_printf("%s%s", words, host->paths.items[k]);
    }
    return words;
}

static void note_window(struct job *side)
{
    confirming = arena_printf("%s%s %s;", confirming, side->purpose, describe(side->targets));
}

static bool is_interrupted(const struct fleet *fleet)
{
    (void)fleet;
    return false;
}

static void set_rate(json_t *doc, size_t node, size_t drive, double mb)
{
    doc_set(sample_drive(sample_node(doc, node), drive), "write", sample_rate(mb));
    doc_set(sample_drive(sample_node(doc, node), drive), "read", sample_rate(mb));
}

/* A qualification of drives and NICs of 100 MB/s, each drive as fast alone. */
static json_t *qualified(size_t drives)
{
    json_t *doc = arena_json(sample_cluster(HOSTS, drives, 100, 100));
    doc_set_str(doc, "command", "qualify");
    for (size_t node = 1; node <= HOSTS; node++) {
        json_array_append_new(doc_array(doc, "objects"),
                              unit_json(arena_printf("{'host': 'n%zu'}", node)));
        for (size_t drive = 1; drive <= drives; drive++)
            sample_alone(sample_node(doc, node), drive, 100, false);
    }
    return doc;
}

/* Twice under the same load, as a qualification confirms it. */
static json_t *with_slow_drive(json_t *doc, size_t node, size_t drive, double alone_mb)
{
    set_rate(doc, node, drive, 40);
    sample_alone(sample_node(doc, node), drive, alone_mb, true);
    DOC_EACH(window, doc_get(doc, "jbod"))
        DOC_EACH(each, doc_get(window, "drives"))
            doc_set(each, "repeats",
                    json_pack("[{s:O,s:O}]", "write", doc_get(each, "write"), "read",
                              doc_get(each, "read")));
    return doc;
}

static void begin(json_t *saved, size_t drives)
{
    static const struct probe jbod = {.name = "jbod", .measure = note_window};
    static const struct probe *const probes[] = {&jbod, NULL};
    static struct fleet fleet = {.interrupted = is_interrupted};
    AUTO_STRLIST struct strlist paths = {0};
    struct error err;
    retest_free(&retest);
    targets_free(&all);
    for (size_t drive = 1; drive <= drives; drive++)
        strlist_add(&paths, arena_printf("/d%zu", drive));
    CU_ASSERT_EQUAL(targets_parse("n{1...4}", &paths, &all, &err), 0);
    CU_ASSERT(retest_plan(&retest, sample_analyse(saved, "{}"), false));
    job = (struct job){.options = ARENA_NEW(struct options),
                       .targets = &all,
                       .result = result_new("retest"),
                       .fleet = &fleet,
                       .probes = probes};
    confirming = "";
}

static const char *chosen(const char *section)
{
    return describe(retest_targets_for(&retest.scope, &job, section));
}

/* The retest's window on n2 gave these rates. Returns the windows that were run to confirm it. */
static const char *confirm(const double *mb, size_t count)
{
    json_auto_t *doc = sample_cluster(0, 0, 0, 0);
    sample_window(doc, "n2", mb, count);
    job.result = sample_result(doc);
    retest_confirm_drives(&retest.scope, &job);
    return confirming;
}

static void a_drive_that_is_as_slow_as_before_gets_one_window(void)
{
    begin(with_slow_drive(qualified(4), 2, 3, 40), 4);
    ASSERT_TEXT(chosen("jbod"), "n2");
    ASSERT_TEXT(confirm(RATES(100, 100, 41, 100)), "");
    ASSERT_TEXT(chosen("drive"), "");
    ASSERT_TEXT(chosen("objects"), "");
    ASSERT_TEXT(chosen("net"), "");
    ASSERT_NEAR(figure_rate(&job.result->jbod.items[0]->drives.items[0]->alone.write), 100 * MB, 0);
    CU_ASSERT_EQUAL(job.result->jbod.items[0]->drives.items[0]->alone.write.run, 1);
}

static void a_mended_drive_gets_every_test_but_not_its_old_rate_alone(void)
{
    begin(with_slow_drive(qualified(4), 2, 3, 40), 4);
    ASSERT_TEXT(confirm(RATES(100, 100, 100, 100)), "");
    ASSERT_TEXT(chosen("drive"), "n2/d3");
    ASSERT_TEXT(chosen("objects"), "n2");
    ASSERT_TEXT(chosen("together"), "n1 n2 n3 n4");
    CU_ASSERT(!io_figures_present(&job.result->jbod.items[0]->drives.items[2]->alone));
}

static void whatever_has_changed_and_is_slow_is_confirmed(void)
{
    begin(with_slow_drive(qualified(4), 2, 3, 40), 4);
    CU_ASSERT(text_starts(confirm(RATES(100, 100, 60, 100)), "again n2;"));
    begin(with_slow_drive(qualified(4), 2, 3, 40), 4);
    CU_ASSERT(text_starts(confirm(RATES(50, 100, 40, 100)), "again n2;"));
}

/* Beside one window, a fast rate alone would clear it. */
static void a_drive_that_is_slow_only_in_company_is_confirmed_again(void)
{
    begin(with_slow_drive(qualified(4), 2, 3, 100), 4);
    CU_ASSERT(text_starts(confirm(RATES(100, 100, 40, 100)), "again n2;"));
    CU_ASSERT(figure_rate(&job.result->jbod.items[0]->drives.items[2]->alone.write) <= 0);
}

static void a_drive_with_too_few_sound_neighbours_brings_its_peers(void)
{
    begin(with_slow_drive(qualified(2), 2, 1, 40), 2);
    ASSERT_TEXT(chosen("jbod"), "n1 n2 n3 n4");
    ASSERT_TEXT(chosen("drive"), "n2/d1");
}

static json_t *with_dead_drive(void)
{
    json_t *doc = qualified(4);
    doc_set(sample_drive(sample_node(doc, 2), 3), "write", unit_json("{'error': 'stalled'}"));
    doc_add_finding(doc, SEVERITY_FAIL, "stalled", "n2", "/d3", "stalled");
    doc_set(doc, "incomplete", json_true());
    json_object_del(doc, "objects");
    return doc;
}

static void a_dead_drive_is_waited_for_once(void)
{
    begin(with_dead_drive(), 4);
    job.result = sample_result(with_dead_drive());
    retest_confirm_drives(&retest.scope, &job);
    ASSERT_TEXT(confirming, "");
    ASSERT_TEXT(chosen("drive"), "");
    ASSERT_TEXT(chosen("together"), "");
}

static void the_objects_that_a_dead_drive_prevented_are_made_up(void)
{
    begin(with_dead_drive(), 4);
    ASSERT_TEXT(confirm(RATES(100, 100, 100, 100)), "");
    ASSERT_TEXT(chosen("drive"), "n2/d3");
    ASSERT_TEXT(chosen("objects"), "n1 n2 n3 n4");
}

static void a_slow_nic_calls_for_the_combined_load_and_no_other_drive_test(void)
{
    json_t *doc = qualified(4);
    doc_set(sample_at(doc, "net.nodes.2"), "tx", sample_rate(30));
    begin(doc, 4);
    ASSERT_TEXT(chosen("jbod"), "");
    ASSERT_TEXT(chosen("objects"), "");
    ASSERT_TEXT(chosen("net"), "n1 n2 n3 n4");
    ASSERT_TEXT(chosen("together"), "n1 n2 n3 n4");
}

static void a_slow_drive_that_dies_is_not_cleared_and_earlier_repairs_are_kept(void)
{
    json_t *doc = with_slow_drive(qualified(4), 2, 3, 40);
    doc_set(doc, "retest",
            unit_json("{'cleared': [{'code': 'slow-nic'}], "
                      "'cleared_earlier': [{'code': 'mtu'}]}"));
    begin(doc, 4);
    struct retest_section section = retest_compare(&retest, sample_result(with_dead_drive()));
    CU_ASSERT(section.remaining.count == 1 && !section.cleared.count);
    CU_ASSERT_EQUAL(section.cleared_earlier.count, 2);
}

/* n1 has two drives, of which the first has these fields. n2 is the host in doubt. */
static json_t *with_inventory(json_t *doc, const char *first, const char *second_serial)
{
    doc_set(doc, "inventory",
            unit_json(arena_printf("[{'host': 'n1', 'drives': [{'path': '/d1', %s}, "
                                   "{'path': '/d2', 'serial': '%s'}]}, {'host': 'n2'}]",
                                   first, second_serial)));
    return doc;
}

static struct result *sifted(const char *first, const char *second_serial)
{
    begin(with_inventory(with_slow_drive(qualified(4), 2, 3, 40), "'serial': 'A'", "B"), 4);
    json_auto_t *doc = with_inventory(sample_cluster(0, 0, 0, 0), first, second_serial);
    struct result *fresh = sample_result(doc);
    retest_sift_inventories(&retest, fresh);
    return fresh;
}

static void a_host_that_was_not_in_doubt_still_shows_a_new_fault(void)
{
    CU_ASSERT_EQUAL(sifted("'serial': 'A'", "B")->inventory.count, 1);
    CU_ASSERT_EQUAL(
        sifted("'serial': 'A', 'health': {'critical_warning': 4}", "B")->inventory.count, 2);
}

static void a_drive_that_came_to_such_a_host_fails_until_it_is_measured(void)
{
    CU_ASSERT_EQUAL(sifted("'serial': 'B'", "A")->findings.count, 0);
    struct result *fresh = sifted("'serial': 'C'", "B");
    CU_ASSERT_FATAL(fresh->inventory.count == 2 && fresh->findings.count == 1);
    json_t *doc = qualified(4);
    json_array_append_new(doc_array(doc, "findings"), finding_to_json(fresh->findings.items[0]));
    begin(doc, 4);
    ASSERT_TEXT(sample_blame(doc), "not-measured n1 /d1");
    ASSERT_TEXT(chosen("drive"), "n1/d1");
}

UNIT_MAIN(CASE(a_host_that_was_not_in_doubt_still_shows_a_new_fault),
          CASE(a_drive_that_came_to_such_a_host_fails_until_it_is_measured),
          CASE(a_drive_that_is_as_slow_as_before_gets_one_window),
          CASE(a_mended_drive_gets_every_test_but_not_its_old_rate_alone),
          CASE(whatever_has_changed_and_is_slow_is_confirmed),
          CASE(a_drive_that_is_slow_only_in_company_is_confirmed_again),
          CASE(a_drive_with_too_few_sound_neighbours_brings_its_peers),
          CASE(a_dead_drive_is_waited_for_once),
          CASE(the_objects_that_a_dead_drive_prevented_are_made_up),
          CASE(a_slow_nic_calls_for_the_combined_load_and_no_other_drive_test),
          CASE(a_slow_drive_that_dies_is_not_cleared_and_earlier_repairs_are_kept))
