#include <string.h>
#include <zstd.h>

#include "tests/unit/import_support.h"
#include "tests/unit/unit.h"

#define HEADER \
    "idx\tthread\top\tn_objects\tbytes\tfile\terror\tstart\tfirst_byte\tend\tduration_ns\n"
#define AT(time) "2025-01-01T00:00:" time "Z"

/* Appends one frame that holds `text`. */
static void pack(const char *text, size_t length, struct text *packed)
{
    size_t room = ZSTD_compressBound(length);
    AUTO_FREE char *frame = xmalloc(room);
    text_add_bytes(packed, frame, ZSTD_compress(frame, room, text, length, 1));
}

static json_t *imported_packed(const char *text)
{
    AUTO_TEXT struct text packed = {0};
    size_t half = strlen(text) / 2;
    pack(text, half, &packed);
    pack(text + half, strlen(text) - half, &packed);
    json_t *doc = json_object();
    struct error err;
    CU_ASSERT(import_bytes(packed.data, packed.length, "{}", doc, &err) == 0);
    json_auto_t *plain = imported(text, "{}");
    CU_ASSERT(json_equal(doc, plain));

    json_auto_t *cut = json_object();
    CU_ASSERT(import_bytes(packed.data, packed.length - 3, "{}", cut, &err) == -EINVAL);
    ASSERT_CONTAINS(err.text, "cut short");
    return doc;
}

static void log_leaves_out_failures(void)
{
    json_auto_t *doc = imported_packed(sample("warp.csv"));
    ASSERT_TEXT(text_at(doc, "s3.workload"), "mixed");
    ASSERT_TEXT(text_at(doc, "s3.operations.0.op"), "PUT");
    ASSERT_NEAR(number_at(doc, "s3.operations.0.bytes_per_second"), 128e6 / 4, 1e-9);
    ASSERT_NEAR(number_at(doc, "s3.operations.0.objects"), 2, 0);
    ASSERT_NEAR(number_at(doc, "s3.operations.0.errors"), 1, 0);
    ASSERT_NEAR(number_at(doc, "s3.operations.0.latency_ns.max"), 2e9, 0);
    ASSERT_NEAR(number_at(doc, "s3.operations.0.endpoints.1.errors"), 1, 0);
    ASSERT_NEAR(number_at(doc, "s3.operations.1.bytes_per_second"), 128e6, 1e-9);
    ASSERT_NEAR(number_at(doc, "s3.operations.1.first_byte_ns.min"), 1e7, 0);
    AUTO_TEXT struct text dump = {0};
    doc_dump(doc, false, &dump);
    CU_ASSERT(!strstr(dump.data, "token-value"));
}

static void long_log_with_old_columns(void)
{
    AUTO_TEXT struct text log = {0};
    text_add(&log, HEADER);
    for (int i = 0; i < 4000; i++)
        text_printf(&log,
                    "%d\t0\tGET\t1\t1000\ta\"(%d\t\t" AT("00.%04d") "\t\t" AT("00.%04d") "\t1\n", i,
                    i, i, i + 1);
    json_auto_t *doc = imported_packed(log.data);
    ASSERT_NEAR(number_at(doc, "s3.operations.0.objects"), 4000, 0);
    ASSERT_NEAR(number_at(doc, "s3.operations.0.bytes_per_second"), 1e7, 1e-9);
}

static void bad_logs_name_the_line(void)
{
    static const char *const cases[][2] = {
        {HEADER, "no operation"},
        {HEADER "#REF!\t0\tGET\n", "line 2"},
        {HEADER "0\t0\tGET\t1\t1000\n", "line 2"},
        {HEADER "0\t0\tGET\t1\t1e3\tf\t\t" AT("00") "\t\t" AT("01") "\t1\n", "whole number"},
        {HEADER "0\t0\tGET\t1\t1\tf\t\t" AT("02") "\t\t" AT("01") "\t1\n", "in order"},
        {HEADER "0\t0\tGET\t1\t1\tf\t\"open", "inside quotes"},
        {"idx\tthread\top\tduration_ns\n", "no column 'bytes'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_CONTAINS(refusal(cases[i][0], "{}"), cases[i][1]);
}

static void summary_leaves_out_failures(void)
{
    json_auto_t *doc = imported_packed(sample("warp.json"));
    ASSERT_TEXT(text_at(doc, "s3.operations.0.op"), "GET");
    ASSERT_NEAR(number_at(doc, "s3.operations.0.bytes_per_second"), 640e6, 1e-9);
    ASSERT_NEAR(number_at(doc, "s3.operations.1.bytes_per_second"), 0.75 * 256e6, 1e-9);
    ASSERT_NEAR(number_at(doc, "s3.operations.1.errors"), 11, 0);
    ASSERT_NEAR(number_at(doc, "s3.operations.2.objects_per_second"), 50, 1e-9);
    ASSERT_NEAR(number_at(doc, "s3.object_size"), 64e6, 0);
}

/* Each would unpack to 16 GiB. */
static void bombs_are_refused(void)
{
    static const char *const openings[] = {HEADER, "{\"by_op_type\":"};
    size_t size = 1 << 20;
    AUTO_FREE char *filler = memset(xmalloc(size), '\n', size);
    AUTO_TEXT struct text frame = {0};
    pack(filler, size, &frame);
    for (size_t i = 0; i < COUNT_OF(openings); i++) {
        AUTO_TEXT struct text packed = {0};
        pack(openings[i], strlen(openings[i]), &packed);
        for (int n = 0; n < 16384; n++)
            text_add_bytes(&packed, frame.data, frame.length);
        json_auto_t *doc = json_object();
        struct error err;
        CU_ASSERT(import_bytes(packed.data, packed.length, "{}", doc, &err) == -EFBIG);
        ASSERT_CONTAINS(err.text, "200 times");
    }
}

static void impossible_figures_are_refused(void)
{
    ASSERT_CONTAINS(refusal_json("{'by_op_type':{'GET':{'throughput':{'bytes':1e30,'objects':1,"
                                 "'measure_duration_millis':1000}}}}",
                                 "{}"),
                    "sample: s3.object_size is 1e+30");
}

UNIT_MAIN(CASE(log_leaves_out_failures), CASE(long_log_with_old_columns),
          CASE(bad_logs_name_the_line), CASE(summary_leaves_out_failures), CASE(bombs_are_refused),
          CASE(impossible_figures_are_refused))
