#include <malloc.h>
#include <string.h>

#include "core/clock.h"
#include "s3/client/credentials.h"
#include "s3/load/autoterm.h"
#include "s3/load/schedule.h"
#include "s3/load/tally.h"
#include "s3/s3.h"
#include "tests/unit/unit.h"

static void endpoints(void)
{
    static const char *const good[][2] = {
        {"Node1:9000", "http://node1:9000"},
        {"HTTPS://s3.test:443/", "https://s3.test"},
        {"host", "http://host"},
        {"[fd18::1]:9000", "http://[fd18::1]:9000"},
    };
    static const char *const bad[] = {"",       ":9000",   "a:0",       "a:65536", "a:9x", "a/b",
                                      "[fd18:", "[no]:90", "ftp://a:1", "a b",     "u@a",  "a?x"};
    struct s3_endpoint endpoint;
    struct error err;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        CU_ASSERT_EQUAL(s3_endpoint_parse(good[i][0], false, &endpoint, &err), 0);
        ASSERT_TEXT(endpoint.url, good[i][1]);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        CU_ASSERT(s3_endpoint_parse(bad[i], false, &endpoint, &err) < 0);
}

static void alias_urls(void)
{
    struct s3_credentials found = {0};
    CU_ASSERT(s3_credentials_from_url("https://me:p@ss/+w:token@node:9000\r\n", &found));
    ASSERT_TEXT(found.endpoint, "https://node:9000");
    ASSERT_TEXT(found.access_key, "me");
    ASSERT_TEXT(found.secret_key, "p@ss/+w");
    ASSERT_TEXT(found.session_token, "token");
    CU_ASSERT_FALSE(s3_credentials_from_url("https://node:9000", &found));
    CU_ASSERT_FALSE(s3_credentials_from_url("https://me@node:9000", &found));
}

static void only_our_keys_are_ours(void)
{
    const char *run = s3_run_new();
    static const char *const tails[] = {"/0/1/22", "/0/1/22.bak", "/0/22",
                                        "/0//22",  "0/0/1/22",    "/0/1/x"};
    for (size_t i = 0; i < COUNT_OF(tails); i++) {
        AUTO_FREE char *key = xasprintf("p/hwceil-%s%s", run, tails[i]);
        CU_ASSERT_EQUAL(s3_key_run(key, "p/") != NULL, i == 0);
        CU_ASSERT_PTR_NULL(s3_key_run(key, ""));
    }
    CU_ASSERT_PTR_NULL(s3_key_run("hwceil-0123456789abcdef/0/0/0", ""));
    /* Written by the first release: cleanup must always know it. */
    CU_ASSERT_PTR_NOT_NULL(s3_key_run("hwceil-b5695d3d314ef41e/0/0/0", ""));
}

static uint32_t crc32_of(const char *text)
{
    uint32_t crc = UINT32_MAX;
    for (; *text; text++) {
        crc ^= (unsigned char)*text;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320U : 0);
    }
    return ~crc;
}

static void neighbouring_objects_start_on_different_drives(void)
{
    struct s3_dataset dataset = {.folder = "hwceil-b5695d3d314ef41e/0/"};
    for (uint64_t first = 0; first < 800; first += 8) {
        unsigned starts = 0;
        for (uint64_t number = first; number < first + 8; number++)
            starts |=
                1U << crc32_of(s3_dataset_key(&dataset, (struct s3_object){3, number}).text) % 8;
        CU_ASSERT_EQUAL(starts, 0xff);
    }
}

static void content_is_the_same_however_it_is_cut(void)
{
    static unsigned char whole[40000], pieces[sizeof whole];
    s3_content_fill(7, 0, whole, sizeof whole);
    for (size_t at = 0; at < sizeof whole; at += 1000)
        s3_content_fill(7, at, pieces + at, 1000);
    CU_ASSERT_EQUAL(memcmp(whole, pieces, sizeof whole), 0);
    CU_ASSERT(s3_content_matches(7, 4001, whole + 4001, 30000));
    CU_ASSERT_FALSE(s3_content_matches(7, 16384, whole, 16));
    CU_ASSERT_FALSE(s3_content_matches(UINT64_C(1) << 40, 0, whole, 16));
    whole[sizeof whole - 1] ^= 1;
    CU_ASSERT_FALSE(s3_content_matches(7, 0, whole, sizeof whole));
}

static bool parse(const char *text, struct s3_answer *answer)
{
    return s3_xml_parse(text, strlen(text), NULL, answer);
}

static void answers(void)
{
    struct s3_answer answer;
    CU_ASSERT(parse("  \n<?xml version='1.0'?><Error><Code>SlowDown</Code></Error>", &answer));
    ASSERT_TEXT(answer.code, "SlowDown");
    CU_ASSERT(parse("<DeleteResult><Error><Key>a</Key><Code>Denied</Code></Error></DeleteResult>",
                    &answer));
    CU_ASSERT_EQUAL(answer.failures, 1);
    CU_ASSERT(parse("<L><Version><Key>a&amp;b</Key><Owner><Key>c</Key></Owner></Version>"
                    "<IsTruncated>true</IsTruncated></L>",
                    &answer));
    ASSERT_TEXT(answer.last_key, "a&b");
    CU_ASSERT(answer.truncated && answer.entries == 1);
    CU_ASSERT_FALSE(parse("<!DOCTYPE a [<!ENTITY b 'c'>]><a>&b;</a>", &answer));
    CU_ASSERT_FALSE(parse("<L><Contents>", &answer));
    AUTO_FREE char *long_key = xasprintf("<L><Contents><Key>%3000s</Key></Contents></L>", "k");
    CU_ASSERT_FALSE(parse(long_key, &answer));
}

static void add(struct s3_tally *tally, double from, double to, const char *failure)
{
    struct s3_outcome record = {.op = S3_PUT,
                                .endpoint = 1,
                                .objects = 1,
                                .bytes = 1000,
                                .start_ns = clock_ns(from),
                                .end_ns = clock_ns(to)};
    snprintf(record.failure, sizeof record.failure, "%s", failure);
    s3_tally_add(tally, &record, 20 * NS_PER_SECOND);
}

static void the_window_credits_its_edges_and_no_failure(void)
{
    AUTO_S3_TALLY struct s3_tally *tally = s3_tally_new(2, 10 * NS_PER_SECOND),
                                  *sum = s3_tally_new(2, 0);
    add(tally, 1, 9, "");   /* nothing */
    add(tally, 7, 11, "");  /* a quarter */
    add(tally, 12, 13, ""); /* all */
    add(tally, 19, 29, ""); /* a tenth */
    add(tally, 5, 25, "");  /* half */
    add(tally, 14, 15, "refused");
    struct s3_packed_tally sent = s3_tally_pack(tally), packed = {0};
    json_auto_t *wire = s3_packed_tally_to_json(&sent);
    struct error err;
    CU_ASSERT(s3_packed_tally_from_json(wire, &packed, &err) == 0 && s3_tally_unpack(sum, &packed));
    s3_tally_merge(sum, tally);

    struct s3_sums total = s3_tally_total(sum, S3_PUT);
    ASSERT_NEAR(total.bytes, 2 * 1850, 1e-9);
    ASSERT_NEAR(total.errors, 2, 1e-9);
    CU_ASSERT_EQUAL(sum->ops[S3_PUT].latency.count, 8);
    ASSERT_TEXT(sum->first_failures[1], "PUT: refused");
    double in_series = 0;
    for (size_t i = 0; i < SERIES_BINS; i++)
        in_series += sum->ops[S3_PUT].bytes.bytes[i];
    ASSERT_NEAR(in_series, total.bytes, 1e-6);

    AUTO_S3_TALLY struct s3_tally *narrow = s3_tally_new(1, 0);
    CU_ASSERT_FALSE(s3_tally_unpack(narrow, &packed));
}

static void reads_go_through_every_object_before_any_repeats(void)
{
    struct s3_config config = {.prefix = "", .most_concurrent = 4};
    struct s3_dataset dataset = s3_dataset_new(&config, "run", 0);
    dataset.lanes[1] = (struct s3_lane){.first = 2, .next = 5};
    dataset.lanes[3] = (struct s3_lane){.next = 1};
    const size_t servers[] = {4, 6};
    struct s3_schedule schedule = {.dataset = &dataset,
                                   .task = S3_READ_BACK,
                                   .op = S3_GET,
                                   .slots = 1,
                                   .endpoints = servers,
                                   .endpoint_count = 2};
    s3_schedule_open(&schedule, 0);
    struct s3_turn turn = s3_schedule_turn(&schedule, 0);
    AUTO_TEXT struct text seen = {0};
    for (struct s3_choice choice; s3_schedule_next(&schedule, &turn, &choice);)
        text_printf(&seen, "%zu/%d@%zu ", choice.object.lane, (int)choice.object.number,
                    choice.endpoint);
    ASSERT_TEXT(text_string(&seen), "1/2@6 1/3@4 1/4@6 3/0@4 ");
}

static void steady_needs_every_generator_and_a_level_stretch(void)
{
    struct s3_autoterm steady = {.rule = steady_autoterm(7.5)}, idle = steady;
    static const double work[] = {10, 50, 100, 103, 97, 100, 102, 99};
    for (size_t slice = 0; slice < COUNT_OF(work); slice++) {
        CU_ASSERT_FALSE(s3_autoterm_add(&steady, slice, work[slice], 2));
        CU_ASSERT_EQUAL(s3_autoterm_add(&steady, slice, work[slice], 2), slice == 7);
        CU_ASSERT_FALSE(s3_autoterm_add(&idle, slice, 0, 1));
    }
}

static bool count_log(void *bytes, size_t host, const void *event)
{
    (void)host;
    *(size_t *)bytes += strlen(((const struct s3_event *)event)->log);
    return false;
}

static void the_log_does_not_pile_up_in_memory(void)
{
    AUTO_FREE char *lines = xasprintf("%50000s", "\n");
    json_auto_t *event = s3_event_to_json(&(struct s3_event){.log = lines});
    size_t bytes = 0, before = mallinfo2().uordblks;
    struct step step = {.probe = &s3_probe, .on_event = count_log, .context = &bytes};
    for (int i = 0; i < 200; i++)
        step_take_event(&step, 0, event);
    CU_ASSERT_EQUAL(bytes, 200 * strlen(lines));
    CU_ASSERT(mallinfo2().uordblks < before + bytes / 10);
}

UNIT_MAIN(CASE(the_log_does_not_pile_up_in_memory), CASE(endpoints), CASE(alias_urls),
          CASE(only_our_keys_are_ours), CASE(neighbouring_objects_start_on_different_drives),
          CASE(content_is_the_same_however_it_is_cut), CASE(answers),
          CASE(the_window_credits_its_edges_and_no_failure),
          CASE(reads_go_through_every_object_before_any_repeats),
          CASE(steady_needs_every_generator_and_a_level_stretch))
