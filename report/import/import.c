/* Unpacks and cleans a file, and offers it to each tool's reader. */
#include "report/import/import.h"

#include <string.h>
#include <zstd.h>

#include "core/encoding.h"
#include "core/units.h"
#include "report/import/source.h"

#define MOST_TEXT_BYTES (128U << 20) /* held in memory; warp's log is streamed instead */
#define MOST_LOG_BYTES (32ULL << 30)
#define MOST_VALUES 100000
/* Unpacking stops once it has given this much, and this many times what it has taken in. */
#define FREE_UNPACKED_BYTES (16U << 20)
#define MOST_PACKING_RATIO 200
#define PIECE_BYTES (128U << 10)

/* Keeps an error, or else success, over -ENOMSG. */
static int combine(int so_far, int rc)
{
    return rc == -ENOMSG ? so_far : rc;
}

static bool goes_on(int rc)
{
    return rc == 0 || rc == -ENOMSG;
}

static bool has_known_key(const char *text)
{
    static const char *const keys[] = {
        "\"fio version\"", "\"connected\"",   "\"servers\"", "\"by_op_type\"", "\"commandline\"",
        "\"drivePerf\"",   "\"nodeResults\"", "\"PUT\"",     "\"PUTStats\"",   "\"sum_received\""};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (strstr(text, keys[i]))
            return true;
    return false;
}

static int read_json(struct source *source, const struct text *text)
{
    if (!has_known_key(text->data) && !strstr(text->data, "\"cause\""))
        return -ENOMSG;
    AUTO_TEXT struct text preamble = {0};
    json_auto_t *others = json_array();
    const char *cursor = text->data;
    int result = -ENOMSG;
    for (size_t count = 0; goes_on(result); count++) {
        json_auto_t *root = NULL;
        int rc = loose_json_next(&cursor, &preamble, &root, source->err);
        if (rc <= 0)
            return rc < 0 ? rc : combine(result, iperf_import(source, others));
        if (count == MOST_VALUES)
            return source_refuse(source, "it holds more than the limit of %d JSON values",
                                 MOST_VALUES);
        rc = fio_import(source, root, &preamble);
        if (rc == -ENOMSG)
            rc = warp_json_import(source, root);
        if (rc == -ENOMSG)
            rc = mc_import(source, root, &preamble);
        if (rc == -ENOMSG)
            json_array_append(others, root);
        result = combine(result, rc);
    }
    return result;
}

/* The tools' other forms, which round their figures or leave out what the checks need. */
static int refuse_other_forms(struct source *source, const char *text)
{
    if (strstr(text, "Run status group") || strstr(text, "(groupid="))
        return source_refuse(source, "this is fio's text; run fio with --output-format=json");
    if (strstr(text, "[ ID] Interval"))
        return source_refuse(source, "this is iperf's text; run iperf3 with -J");
    return -ENOMSG;
}

static int read_log(struct source *source, const char *header)
{
    struct warp_csv *csv = warp_csv_new(source);
    int rc = warp_csv_feed(csv, header, strlen(header));
    if (rc == 0)
        rc = warp_csv_finish(csv);
    warp_csv_free(csv);
    return rc;
}

static int too_large(struct source *source)
{
    return error_set(source->err, EFBIG, "it is larger than the limit of %s for a tool's output",
                     units_binary(MOST_TEXT_BYTES).text);
}

static int read_text(struct source *source, struct text *text)
{
    if (encoding_normalise(text, source->err) < 0)
        return -EILSEQ;
    pasted_strip_escapes(text);
    if (!text->data[strspn(text->data, " \t\n")])
        return source_refuse(source, "it is empty; dd reports on standard error, so save its "
                                     "output with 2>FILE");
    const char *header = warp_csv_find_header(text->data);
    if (header)
        return read_log(source, header);
    if (text->length > MOST_TEXT_BYTES)
        return too_large(source);
    /* One pasted session can hold the output of several tools. */
    int rc = read_json(source, text);
    if (goes_on(rc))
        rc = combine(rc, dperf_import(source, text));
    if (goes_on(rc))
        rc = combine(rc, dd_import(source, text));
    return rc == -ENOMSG ? refuse_other_forms(source, text->data) : rc;
}

/* Where unpacked bytes go: to `text` until they turn out to be warp's log, and then to `csv`. */
struct sink {
    struct text text;
    struct warp_csv *csv;
};

static int pour(struct source *source, struct sink *sink, const char *bytes, size_t length)
{
    if (sink->csv)
        return warp_csv_feed(sink->csv, bytes, length);
    if (sink->text.length + length > MOST_TEXT_BYTES)
        return too_large(source);
    bool early = sink->text.length < PIECE_BYTES;
    text_add_bytes(&sink->text, bytes, length);
    const char *header = early ? warp_csv_find_header(sink->text.data) : NULL;
    if (!header || !text_starts(header, "idx"))
        return 0;
    sink->csv = warp_csv_new(source);
    return warp_csv_feed(sink->csv, header, sink->text.length - (size_t)(header - sink->text.data));
}

static int unpack(struct source *source, ZSTD_DCtx *context, const struct text *raw,
                  struct sink *sink)
{
    AUTO_FREE char *piece = xmalloc(PIECE_BYTES);
    ZSTD_inBuffer in = {raw->data, raw->length, 0};
    for (uint64_t total = 0;;) {
        ZSTD_outBuffer out = {piece, PIECE_BYTES, 0};
        size_t left = ZSTD_decompressStream(context, &out, &in);
        if (ZSTD_isError(left))
            return source_refuse(source, "it cannot be unpacked: %s", ZSTD_getErrorName(left));
        total += out.pos;
        if (total > MOST_LOG_BYTES ||
            total > FREE_UNPACKED_BYTES + (uint64_t)in.pos * MOST_PACKING_RATIO)
            return error_set(source->err, EFBIG,
                             "it unpacks past the limit of %d times its size, or of %s in all",
                             MOST_PACKING_RATIO, units_binary(MOST_LOG_BYTES).text);
        int rc = pour(source, sink, piece, out.pos);
        if (rc < 0 || (in.pos == in.size && left == 0))
            return rc;
        if (in.pos == in.size && out.pos < out.size)
            return source_refuse(source, "it is cut short; copy the whole file again");
    }
}

static int read_packed(struct source *source, const struct text *raw)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (!context)
        return error_system(source->err, ENOMEM, "cannot unpack it");
    struct sink sink = {0};
    int rc = unpack(source, context, raw, &sink);
    ZSTD_freeDCtx(context);
    if (rc == 0)
        rc = sink.csv ? warp_csv_finish(sink.csv) : read_text(source, &sink.text);
    warp_csv_free(sink.csv);
    text_free(&sink.text);
    return rc;
}

static int read_bytes(struct source *source, const struct text *raw)
{
    if (text_starts(text_string(raw), "\x28\xb5\x2f\xfd"))
        return read_packed(source, raw);
    if (text_starts(text_string(raw), "PK\x03\x04"))
        return source_refuse(source, "it is a zip archive, as mc support perf --airgap saves; "
                                     "unzip it, and give the .json file inside");
    AUTO_TEXT struct text text = {0};
    text_add_bytes(&text, text_string(raw), raw->length);
    return read_text(source, &text);
}

/* The tables know each field's limits, and apply them as a result is read. */
static int check_limits(const struct source *source)
{
    json_auto_t *json = result_to_json(source->result);
    return result_from_json(json, &(struct result){0}, source->err);
}

int import_file(const char *name, const struct text *raw, const struct import_options *options,
                struct result *result, struct error *err)
{
    struct source source = {.labels = *options, .result = result, .err = err};
    labels_from_name(&source.labels, name);
    int rc = read_bytes(&source, raw);
    if (rc == 0)
        rc = figures_store(&source);
    if (rc == 0)
        rc = check_limits(&source);
    if (rc == -ENOMSG)
        error_format(err, 0,
                     "it is not a hwceil document, nor the output of dd, dperf, fio (JSON), "
                     "iperf3 -J, mc support perf --json or warp");
    if (rc < 0) {
        error_prefix(err, "%s", name);
        text_make_printable(err->text);
    }
    return rc;
}
