/* Unpacks and cleans a file, and offers it to each tool's reader. */
#include "report/import/import.h"

#include <string.h>
#include <zstd.h>

#include "core/encoding.h"
#include "core/file.h"
#include "core/units.h"
#include "report/import/source.h"

#define MOST_TEXT_BYTES (128U << 20) /* held in memory; warp's log is streamed instead */
#define MOST_LOG_BYTES (32ULL << 30)
#define MOST_VALUES 100000
/* Unpacking stops once it has given this much, and this many times what it has taken in. */
#define FREE_UNPACKED_BYTES (16U << 20)
#define MOST_PACKING_RATIO 200
#define PIECE_BYTES IMPORT_HEAD_BYTES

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

/* Whether these readers found any run in it. */
static bool scan_printed(struct source *source, const struct text *text)
{
    static void (*const readers[])(struct source *, const struct text *) = {
        iperf_text_import, fio_text_import, mc_text_import,
        warp_text_import,  iozone_import,   elbencho_import};
    bool had_runs = source_has_figures(source) || source->left_out;
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        readers[i](source, text);
    return !had_runs && (source_has_figures(source) || source->left_out);
}

static int read_text(struct source *source, struct text *text)
{
    text_add(text, "");
    if (encoding_normalise(text, source->err) < 0)
        return -EILSEQ;
    pasted_clean(text);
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
    bool printed = goes_on(rc) && scan_printed(source, text);
    if (goes_on(rc))
        rc = dperf_import(source, text, printed);
    if (!goes_on(rc))
        return rc;
    dd_import(source, text, printed);
    iperf_leave_out_brief_tests(source);
    return source_conclude(source);
}

/* A file's bytes: `head`, and then whatever `fd` has left, unless that is -1. */
struct input {
    const struct text *head;
    int fd;
    uint64_t taken;
    struct text piece;
};

/* Gives the next bytes, and an empty text at the end. */
static int next_piece(struct source *source, struct input *input, const struct text **piece)
{
    input->piece.length = 0;
    *piece = input->taken ? &input->piece : input->head;
    int rc = 0;
    if (input->taken && input->fd >= 0)
        rc = file_read_some(input->fd, "it", PIECE_BYTES, &input->piece, source->err);
    input->taken += (*piece)->length;
    if (input->taken > MOST_LOG_BYTES)
        return error_set(source->err, EFBIG, "it is larger than the limit of %s for warp's log",
                         units_binary(MOST_LOG_BYTES).text);
    return rc;
}

/* Bytes gather in `text`. If they turn out to be warp's log, whole lines go on to `csv`. */
struct sink {
    struct text text;
    struct warp_csv *csv;
};

static int drain(struct sink *sink, size_t length)
{
    AUTO_TEXT struct text lines = {0};
    text_add_bytes(&lines, sink->text.data, length);
    text_drop(&sink->text, length);
    struct error ignored; /* a server's error, which the log quotes, need not be text */
    encoding_normalise(&lines, &ignored);
    pasted_clean(&lines);
    return warp_csv_feed(sink->csv, lines.data, lines.length);
}

static int pour(struct source *source, struct sink *sink, const char *bytes, size_t length)
{
    if (sink->text.length + length > MOST_TEXT_BYTES)
        return too_large(source);
    bool early = !sink->csv && sink->text.length < PIECE_BYTES;
    text_add_bytes(&sink->text, bytes, length);
    const char *header = early ? warp_csv_find_header(sink->text.data) : NULL;
    if (header) {
        sink->csv = warp_csv_new(source);
        text_drop(&sink->text, (size_t)(header - sink->text.data));
    }
    if (!sink->csv)
        return 0;
    const char *last = memrchr(sink->text.data, '\n', sink->text.length);
    if (last)
        return drain(sink, (size_t)(last + 1 - sink->text.data));
    return sink->text.length > PIECE_BYTES ? drain(sink, sink->text.length) : 0;
}

static int pour_plain(struct source *source, struct input *input, struct sink *sink)
{
    for (const struct text *piece;;) {
        int rc = next_piece(source, input, &piece);
        if (rc < 0 || !piece->length)
            return rc;
        rc = pour(source, sink, piece->data, piece->length);
        if (rc < 0)
            return rc;
    }
}

static int unpack(struct source *source, ZSTD_DCtx *context, struct input *input, struct sink *sink)
{
    AUTO_FREE char *unpacked = xmalloc(PIECE_BYTES);
    ZSTD_inBuffer in = {0};
    size_t left = 0;   /* 0 at the end of a frame */
    bool full = false; /* the context may hold more than fitted */
    for (uint64_t total = 0;;) {
        if (in.pos == in.size && (!full || left == 0)) {
            const struct text *piece;
            int rc = next_piece(source, input, &piece);
            if (rc < 0 || (!piece->length && left == 0))
                return rc;
            if (!piece->length)
                return source_refuse(source, "it is cut short; copy the whole file again");
            in = (ZSTD_inBuffer){piece->data, piece->length, 0};
        }
        ZSTD_outBuffer out = {unpacked, PIECE_BYTES, 0};
        left = ZSTD_decompressStream(context, &out, &in);
        if (ZSTD_isError(left))
            return source_refuse(source, "it cannot be unpacked: %s", ZSTD_getErrorName(left));
        full = out.pos == out.size;
        total += out.pos;
        uint64_t packed = input->taken - (in.size - in.pos);
        if (total > MOST_LOG_BYTES || total > FREE_UNPACKED_BYTES + packed * MOST_PACKING_RATIO)
            return error_set(source->err, EFBIG,
                             "it unpacks past the limit of %d times its size, or of %s in all",
                             MOST_PACKING_RATIO, units_binary(MOST_LOG_BYTES).text);
        int rc = pour(source, sink, unpacked, out.pos);
        if (rc < 0)
            return rc;
    }
}

static int pour_packed(struct source *source, struct input *input, struct sink *sink)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (!context)
        return error_system(source->err, ENOMEM, "cannot unpack it");
    int rc = unpack(source, context, input, sink);
    ZSTD_freeDCtx(context);
    return rc;
}

static bool is_packed(const struct text *head)
{
    return text_starts(text_string(head), "\x28\xb5\x2f\xfd");
}

static bool is_archive(const struct text *head)
{
    return text_starts(text_string(head), "PK\x03\x04") ||
           text_starts(text_string(head), "PK\x05\x06"); /* an empty one */
}

bool import_can_stream(const struct text *head)
{
    return is_packed(head) || (!is_archive(head) && warp_csv_find_header(text_string(head)));
}

static int read_input(struct source *source, struct input *input)
{
    struct sink sink = {0};
    int rc = 0;
    if (is_packed(input->head))
        rc = pour_packed(source, input, &sink);
    else if (is_archive(input->head))
        rc = archive_read_json(source, input->head, &sink.text);
    else if (input->fd >= 0)
        rc = pour_plain(source, input, &sink);
    else
        text_add_bytes(&sink.text, text_string(input->head), input->head->length);
    if (rc == 0 && sink.csv)
        rc = drain(&sink, sink.text.length);
    if (rc == 0)
        rc = sink.csv ? warp_csv_finish(sink.csv) : read_text(source, &sink.text);
    warp_csv_free(sink.csv);
    text_free(&sink.text);
    return rc;
}

/* The tables know each field's limits, and apply them as a result is read. */
static int check_limits(const struct source *source)
{
    json_auto_t *json = result_to_json(source->result);
    return result_from_json(json, &(struct result){0}, source->err);
}

int import_stream(const char *name, const struct text *head, int fd,
                  const struct import_options *options, struct result *result, struct error *err)
{
    struct source source = {.labels = *options, .result = result, .err = err};
    labels_from_name(&source.labels, name);
    struct input input = {.head = head, .fd = fd};
    int rc = read_input(&source, &input);
    text_free(&input.piece);
    map_free(&source.duplex_by_host);
    if (rc == 0)
        rc = figures_store(&source);
    if (rc == 0)
        rc = check_limits(&source);
    if (rc == -ENOMSG)
        error_format(err, 0,
                     "it is not a hwceil document, nor the output of dd, dperf, elbencho, fio, "
                     "iozone, iperf, mc support perf or warp with the lines that hold its results");
    if (rc < 0) {
        error_prefix(err, "%s", name);
        text_make_printable(err->text);
    }
    return rc;
}

int import_file(const char *name, const struct text *raw, const struct import_options *options,
                struct result *result, struct error *err)
{
    return import_stream(name, raw, -1, options, result, err);
}
