/* A soak on built series: its laps, its log, whom it blames, and what clears that. */
#include "result/file.h"
#include "result/finding.h"
#include "suite/retest/retest.h"
#include "suite/soak/log.h"
#include "suite/soak/soak.h"
#include "tests/unit/report_support.h"

#define HOUR 3600.0
#define EVEN "############"
#define FALLS "######555555"

/* A character for each lap: # is 100 MB/s, a digit is tenths of that, and 0 is no figure. */
static json_t *laps(const char *shape)
{
    json_t *rates = json_array();
    for (; *shape; shape++)
        json_array_append_new(rates,
                              json_real(*shape == '#' ? 100 * MB : (*shape - '0') * 10 * MB));
    return json_pack("{so}", "bytes_per_second", rates);
}

static json_t *add_part(json_t *doc, const char *list, const char *host, double hours)
{
    json_t *part = json_pack("{ss sf sf}", "host", host, "seconds", hours * HOUR + 5,
                             "asked_seconds", hours * HOUR);
    json_array_append_new(sample_at(doc, arena_printf("soak.%s", list)), part);
    return part;
}

static json_t *soak_on(int day, double hours)
{
    json_t *doc = sample_cluster(0, 0, 0, 0);
    doc_set_format(doc, "started", "2026-01-%02dT00:00:00Z", day);
    doc_set_str(doc, "command", "qualify");
    doc_set(doc, "options", json_pack("{sf}", "soak", hours * HOUR));
    doc_set(doc, "soak", unit_json("{'drives': [], 'nics': []}"));
    return doc;
}

/* Gives `doc` a host whose drives /d1, /d2... go so in `direction`, and evenly in the other. */
static json_t *with_drives(json_t *doc, const char *direction, const char *const *shapes)
{
    for (size_t i = 0; shapes[i]; i++) {
        json_t *part = add_part(doc, "drives", "n1", sample_number(doc, "options.soak") / HOUR);
        doc_set_format(part, "path", "/d%zu", i + 1);
        json_object_update_new(part,
                               json_pack("{so so si si}", "write", laps(EVEN), "read", laps(EVEN),
                                         "parts_at_once", 4, "write_limit_bytes", 1 << 30));
        doc_set(part, direction, laps(shapes[i]));
    }
    return doc;
}
#define SHAPES(...) ((const char *[]){__VA_ARGS__, NULL})
#define READS(...) with_drives(soak_on(1, 12), "read", SHAPES(__VA_ARGS__))
#define WRITES(...) with_drives(soak_on(1, 12), "write", SHAPES(__VA_ARGS__))

static json_t *sending(const char *const *shapes)
{
    json_t *doc = soak_on(1, 12);
    for (size_t i = 0; shapes[i]; i++)
        doc_set(add_part(doc, "nics", arena_printf("n%zu", i + 1), 12), "tx", laps(shapes[i]));
    return doc;
}

/* Takes the document. */
static const char *blame(json_t *doc)
{
    sample_analyse(doc, "{}");
    const char *blamed = arena_text(sample_blame(doc));
    json_decref(doc);
    return blamed;
}

static void laps_are_bounded_whatever_the_length(void)
{
    for (int asked = SOAK_MOST_SECONDS; asked > 0; asked = asked * 2 / 3) {
        double soak = asked;
        size_t count = 0;
        double elapsed = 0;
        for (double next; (next = soak_lap_seconds(soak, elapsed, count)) > 0; count++)
            elapsed += next;
        CU_ASSERT(count >= 6 && count <= 140);
        CU_ASSERT(elapsed >= soak && elapsed <= soak + 20);
    }
}

static void a_drive_that_slows_is_named(void)
{
    ASSERT_TEXT(blame(READS(EVEN, EVEN, EVEN)), "");
    ASSERT_TEXT(blame(READS(EVEN, FALLS, EVEN)), "slow-drive n1 /d2");
    ASSERT_TEXT(blame(WRITES(EVEN, FALLS, EVEN)), "slow-drive n1 /d2");
    ASSERT_TEXT(blame(READS(EVEN, "####99887766")), "slow-drive n1 /d2");
    ASSERT_TEXT(blame(READS(EVEN, "####555#####")), "slow-drive n1 /d2");
    ASSERT_TEXT(blame(READS(EVEN, "###55#55#55#")), "slow-drive n1 /d2");
    ASSERT_TEXT(blame(READS(FALLS)), "slow-drive n1 /d1");
    ASSERT_TEXT(blame(READS(FALLS, FALLS, FALLS, EVEN)),
                "slow-drive n1 /d1; slow-drive n1 /d2; slow-drive n1 /d3");
}

static void one_that_is_slow_from_the_first_lap_is_held_against_its_window(void)
{
    json_t *doc = READS("999999999999", "555555555555", "999999999999");
    DOC_EACH(drive, sample_at(doc, "soak.drives"))
        doc_set(sample_at(drive, "read"), "window_bytes_per_second", json_real(150 * MB));
    ASSERT_TEXT(blame(doc), "slow-drive n1 /d2");
}

static void a_pause_a_cache_or_the_write_limit_fails_nothing(void)
{
    ASSERT_TEXT(blame(READS(EVEN, "#####11#####")), "");
    ASSERT_TEXT(blame(READS(EVEN, "####99999999")), "");
    ASSERT_TEXT(blame(READS(EVEN, "##########55")), "unsteady n1 /d2");
    ASSERT_TEXT(blame(WRITES(EVEN, "####00000000")), "");
    ASSERT_TEXT(blame(WRITES(FALLS)), "write-cliff n1 /d1");
    ASSERT_TEXT(blame(WRITES(FALLS, "555555555555")), "write-cliff n1 /d1");
    ASSERT_TEXT(blame(WRITES(FALLS, "########5555")), "write-cliff n1 /d1; write-cliff n1 /d2");
    ASSERT_TEXT(blame(WRITES("###555555555", "#########555")),
                "write-cliff n1 /d1; write-cliff n1 /d2");
}

static void parts_that_slow_together_are_not_slow_parts(void)
{
    ASSERT_TEXT(blame(READS(FALLS, FALLS)), "controller n1 /d1; controller n1 /d2");
    json_t *doc = READS(FALLS, FALLS), *late = unit_json("[6, 7, 8, 9, 10, 11]");
    doc_set(sample_at(doc, "soak.drives.0.read"), "cpu_bound_laps", json_incref(late));
    ASSERT_TEXT(blame(doc), "cpu-bound n1");
    doc = READS(FALLS, EVEN);
    doc_set(sample_at(doc, "soak.drives.0.read"), "contended_laps", late);
    ASSERT_TEXT(blame(doc), "unsteady n1 /d1");
}

static void a_nic_that_slows_is_named_and_not_those_it_holds_up(void)
{
    ASSERT_TEXT(blame(sending(SHAPES(EVEN, FALLS, EVEN))), "slow-nic n2 tx");
    ASSERT_TEXT(blame(sending(SHAPES("######777777", "######222222", "######777777"))),
                "slow-nic n2 tx");
    ASSERT_TEXT(blame(sending(SHAPES(FALLS, FALLS))), "fabric n1 tx; fabric n2 tx");
}

static json_t *run_of(int day, double hours, const char *second_drive)
{
    json_t *doc = soak_on(day, hours);
    sample_window(doc, "n1", RATES(100, 100, 100));
    return hours > 0 ? with_drives(doc, "read", SHAPES(EVEN, second_drive, EVEN)) : doc;
}

static const char *blame_merged(json_t *older, json_t *newer)
{
    json_auto_t *both = json_pack("[oo]", newer, older);
    return blame(unit_merge(both));
}

static json_t *died_in(json_t *doc)
{
    doc_set(doc, "findings",
            unit_json("[{'code': 'stalled', 'severity': 'fail', 'host': 'n1', 'path': '/d2', "
                      "'probe': 'soak', 'message': 'dead'}]"));
    doc_set(doc, "incomplete", json_true());
    return doc;
}

static void only_as_long_a_soak_clears_a_soak(void)
{
    ASSERT_TEXT(blame_merged(run_of(1, 12, FALLS), run_of(2, 0, NULL)), "slow-drive n1 /d2");
    ASSERT_TEXT(blame_merged(run_of(1, 12, FALLS), run_of(2, 1, EVEN)), "slow-drive n1 /d2");
    ASSERT_TEXT(blame_merged(run_of(1, 12, FALLS), run_of(2, 12, EVEN)), "");
    ASSERT_TEXT(blame_merged(run_of(1, 12, EVEN), run_of(2, 1, FALLS)), "slow-drive n1 /d2");
    ASSERT_TEXT(blame_merged(died_in(run_of(1, 12, EVEN)), run_of(2, 0, NULL)), "stalled n1 /d2");
    ASSERT_TEXT(blame_merged(died_in(run_of(1, 12, EVEN)), run_of(2, 1, EVEN)), "stalled n1 /d2");
    ASSERT_TEXT(blame_merged(died_in(run_of(1, 12, EVEN)), run_of(2, 12, EVEN)), "");

    json_t *wrote_less = run_of(2, 12, EVEN), *wrote_more = run_of(2, 12, EVEN);
    doc_set(sample_at(wrote_less, "soak.drives.1"), "write_limit_bytes", json_real(MB));
    doc_set(sample_at(wrote_more, "soak.drives.1"), "write_limit_bytes", json_real(1e12));
    ASSERT_TEXT(blame_merged(run_of(1, 12, FALLS), wrote_less), "slow-drive n1 /d2");
    ASSERT_TEXT(blame_merged(run_of(1, 12, FALLS), wrote_more), "");

    json_t *disturbed = run_of(2, 12, FALLS), *busy = run_of(2, 12, EVEN);
    doc_set(sample_at(disturbed, "soak.drives.1.read"), "contended_laps",
            unit_json("[6, 7, 8, 9, 10, 11]"));
    doc_set(sample_at(busy, "soak.drives.1.read"), "contended_laps",
            unit_json("[6, 7, 8, 9, 10, 11]"));
    CU_ASSERT(text_starts(blame_merged(run_of(1, 12, FALLS), disturbed), "slow-drive n1 /d2"));
    ASSERT_TEXT(blame_merged(run_of(1, 12, FALLS), busy), "");
    ASSERT_TEXT(blame_merged(run_of(1, 12, FALLS), run_of(2, 12, "000000000000")),
                "slow-drive n1 /d2");

    json_t *cut_short = run_of(2, 12, EVEN);
    doc_set(sample_at(cut_short, "soak.drives.1"), "seconds", json_real(HOUR));
    ASSERT_TEXT(blame_merged(run_of(1, 12, FALLS), cut_short), "slow-drive n1 /d2");
}

static void the_soak_of_a_replaced_drive_does_not_count_for_the_new_one(void)
{
    json_auto_t *doc = run_of(1, 12, EVEN);
    doc_set_str(sample_at(doc, "soak.drives.1"), "serial", "old");
    const char *gap = "the whole soak, on 1 of 3 drives";
    doc_set_str(sample_at(doc, "jbod.0.drives.1"), "serial", "old");
    CU_ASSERT(!texts_have(&sample_analyse(doc, "{}")->sign_off.not_checked, gap));
    doc_set_str(sample_at(doc, "jbod.0.drives.1"), "serial", "new");
    CU_ASSERT(texts_have(&sample_analyse(doc, "{}")->sign_off.not_checked, gap));
}

static void the_sign_off_tells_what_was_only_assumed_or_not_soaked(void)
{
    json_auto_t *doc = run_of(1, 12, EVEN);
    doc_set(doc, "client_net", unit_json("{'nodes': [{'host': 'n1'}]}"));
    struct texts gaps = sample_analyse(doc, "{'nic': 1e9}")->sign_off.not_checked;
    CU_ASSERT(texts_have(&gaps, "the NICs that --nic assumes"));
    CU_ASSERT(texts_have(&gaps, "the client network in the soak"));
}

static void a_soaked_drive_without_a_path_is_refused(void)
{
    json_auto_t *doc = run_of(1, 12, EVEN);
    struct result *result = sample_result(doc);
    struct error err;
    result->soak.drives.items[1]->path = NULL;
    CU_ASSERT_FATAL(result_validate(result, &err) < 0);
    ASSERT_TEXT(err.text, "soak.drives[1] has no path");
}

static double soak_of_retest(json_t *doc)
{
    struct retest retest;
    CU_ASSERT(retest_plan(&retest, sample_analyse(doc, "{}"), true));
    retest_free(&retest);
    json_decref(doc);
    return retest.soak_seconds;
}

static void a_retest_soaks_only_for_what_a_soak_found(void)
{
    CU_ASSERT(soak_of_retest(run_of(1, 12, FALLS)) == 12 * HOUR);
    json_t *doc = soak_on(1, 12);
    sample_window(doc, "n1", RATES(100, 30, 100));
    CU_ASSERT(soak_of_retest(with_drives(doc, "read", SHAPES(EVEN, EVEN, EVEN))) == 0);
    doc = run_of(1, 12, EVEN);
    doc_set(doc, "inventory",
            unit_json("[{'host': 'n1', 'drives': [{'path': '/d1', 'transport': 'nvme', 'rose': "
                      "{'media_errors': 3}}]}]"));
    CU_ASSERT(soak_of_retest(doc) == 12 * HOUR);
}

static struct result *reading(int celsius, int media_errors)
{
    json_auto_t *doc = sample_cluster(0, 0, 0, 0);
    doc_set(
        doc, "inventory",
        unit_json(arena_printf("[{'host': 'n1', 'drives': [{'path': '/d1', "
                               "'temperature_celsius': %d, 'counters': {'media_errors': %d}}]}]",
                               celsius, media_errors)));
    struct result *result = unit_result(doc);
    finding_add(&result->findings, FINDING_CORRUPTION, "n1", "/d1", "at %d C", celsius);
    return result;
}

static void the_log_has_heat_and_new_errors_and_each_fault_once(void)
{
    struct result result = {0};
    struct soak_log log = {.result = &result};
    struct jbod_node node = {.host = "n1"};
    APPEND(node.drives)->path = "/d1";
    soak_log_add_drives(&log, &node);
    soak_log_begin(&log, reading(30, 7));
    const struct jbod_node_list loads[IO_COUNT] = {0};
    soak_log_lap(&log, reading(40, 7), loads, 10, true);
    soak_log_lap(&log, reading(60, 9), loads, 20, true);
    soak_log_lap(&log, reading(70, 20), loads, 25, false);
    soak_log_end(&log, &(struct result){0});
    json_auto_t *part = soak_part_to_json(result.soak.drives.items[0]);
    CU_ASSERT(sample_number(part, "seconds") == 20 && !sample_at(part, "errors.2"));
    CU_ASSERT(sample_number(part, "errors.0") == 0 && sample_number(part, "errors.1") == 2);
    CU_ASSERT(sample_number(part, "temperature_celsius.1") == 60);
    CU_ASSERT(result.findings.count == 1 && finding_is_of_soak(result.findings.items[0]));
}

UNIT_MAIN(CASE(laps_are_bounded_whatever_the_length), CASE(a_drive_that_slows_is_named),
          CASE(one_that_is_slow_from_the_first_lap_is_held_against_its_window),
          CASE(a_pause_a_cache_or_the_write_limit_fails_nothing),
          CASE(parts_that_slow_together_are_not_slow_parts),
          CASE(a_nic_that_slows_is_named_and_not_those_it_holds_up),
          CASE(only_as_long_a_soak_clears_a_soak),
          CASE(the_sign_off_tells_what_was_only_assumed_or_not_soaked),
          CASE(the_soak_of_a_replaced_drive_does_not_count_for_the_new_one),
          CASE(a_soaked_drive_without_a_path_is_refused),
          CASE(a_retest_soaks_only_for_what_a_soak_found),
          CASE(the_log_has_heat_and_new_errors_and_each_fault_once))
