/*
 * warp's log of operations, summed as it streams past, so memory does not grow with its length.
 * Columns vary between versions and are found by the header. A rate is the bytes of the
 * operations that succeeded, over the time from the first start to the last end of that kind.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "core/limits.h"
#include "core/map.h"
#include "report/import/source.h"
#include "result/hist.h"

#define MOST_ROW_BYTES (256U << 10)
#define MOST_COLUMNS 64
#define MOST_KINDS 64

/* Those up to END must be there. */
enum column { OP, BYTES, FAILURE, START, END, OBJECTS, FIRST_BYTE, ENDPOINT, COLUMNS };
static const char *const column_names[COLUMNS] = {"op",  "bytes",     "error",      "start",
                                                  "end", "n_objects", "first_byte", "endpoint"};

struct endpoint {
    const char *name;
    struct warp_totals totals;
};

struct kind {
    char *op;
    int64_t start_ns, end_ns;
    struct warp_totals totals;
    struct hist latency, first_byte;
    struct LIST_OF(struct endpoint) endpoints;
    struct map endpoint_by_name;
};

enum state { FIELD_START, PLAIN, QUOTED, QUOTE_SEEN, COMMENT };

struct warp_csv {
    struct source *source;
    enum state state;
    char separator;
    size_t line;
    char row[MOST_ROW_BYTES + 1]; /* its fields, each ending with a NUL */
    size_t length;
    size_t starts[MOST_COLUMNS], fields;
    size_t width;           /* fields in the header; 0 until it is read */
    size_t places[COLUMNS]; /* of each column, counting from 1; 0 if it is absent */
    struct kind *kinds[MOST_KINDS];
    size_t kind_count;
};

const char *warp_csv_find_header(const char *text)
{
    const char *last = strcasestr(text, "duration_ns"), *line = last;
    if (!last)
        return NULL;
    while (line > text && line[-1] != '\n')
        line--;
    AUTO_FREE char *header = xstrndup(line, strcspn(line, "\n"));
    return strcasestr(header, "thread") && !strchr(header, ':') ? line : NULL;
}

struct warp_csv *warp_csv_new(struct source *source)
{
    struct warp_csv *csv = xcalloc(1, sizeof *csv);
    source->tool = "warp";
    csv->source = source;
    csv->line = 1;
    return csv;
}

void warp_csv_free(struct warp_csv *csv)
{
    for (size_t i = 0; csv && i < csv->kind_count; i++) {
        free(csv->kinds[i]->op);
        map_free(&csv->kinds[i]->endpoint_by_name);
        free(csv->kinds[i]);
    }
    free(csv);
}

static int refuse_row(const struct warp_csv *csv, const char *why)
{
    return source_refuse(csv->source, "line %zu of warp's log %s; give the file as warp wrote it",
                         csv->line, why);
}

static int read_header(struct warp_csv *csv)
{
    csv->width = csv->fields;
    for (size_t column = 0; column < COLUMNS; column++) {
        for (size_t i = 0; i < csv->fields; i++)
            if (strcasecmp(text_trim(csv->row + csv->starts[i]), column_names[column]) == 0)
                csv->places[column] = i + 1;
        if (column <= END && !csv->places[column])
            return source_refuse(csv->source, "warp's log has no column '%s'",
                                 column_names[column]);
    }
    return 0;
}

static const char *field(struct warp_csv *csv, enum column column)
{
    return csv->places[column] ? text_trim(csv->row + csv->starts[csv->places[column] - 1]) : "";
}

static bool parse_count(const char *text, double *count)
{
    size_t length = strspn(text, "0123456789");
    *count = (double)strtoull(text, NULL, 10);
    return length && length <= 15 && !text[length];
}

static struct kind *kind_of(struct warp_csv *csv, const char *op)
{
    for (size_t i = 0; i < csv->kind_count; i++)
        if (strcasecmp(csv->kinds[i]->op, op) == 0)
            return csv->kinds[i];
    if (csv->kind_count == MOST_KINDS || !*op)
        return NULL;
    struct kind *kind = xcalloc(1, sizeof *kind);
    kind->op = xstrdup(op);
    for (char *at = kind->op; *at; at++)
        *at = (char)toupper((unsigned char)*at);
    kind->start_ns = INT64_MAX;
    kind->end_ns = INT64_MIN;
    return csv->kinds[csv->kind_count++] = kind;
}

static struct warp_totals *endpoint_of(struct kind *kind, const char *name)
{
    struct endpoint *endpoint = map_get(&kind->endpoint_by_name, name, NULL);
    if (!endpoint) {
        if (kind->endpoints.count == LIMIT_HOSTS ||
            strlen(name) > 2 * (size_t)LIMIT_HOST_NAME_BYTES || !text_is_utf8(name))
            return NULL;
        endpoint = APPEND(kind->endpoints);
        endpoint->name = arena_text(name);
        map_put(&kind->endpoint_by_name, name, NULL, endpoint);
    }
    return &endpoint->totals;
}

static void count_operation(struct warp_totals *totals, bool failed, double bytes, double objects)
{
    if (failed) {
        totals->errors++;
        return;
    }
    totals->operations++;
    totals->bytes += bytes;
    totals->objects += objects;
}

static int read_operation(struct warp_csv *csv)
{
    if (csv->fields < csv->width)
        return refuse_row(csv, "has fewer fields than the header");
    int64_t start_ns, end_ns, first_ns;
    if (!warp_parse_time(field(csv, START), &start_ns) ||
        !warp_parse_time(field(csv, END), &end_ns) || end_ns < start_ns)
        return refuse_row(csv, "has a start or an end that is not an RFC 3339 time in order");
    bool failed = *field(csv, FAILURE) != '\0';
    double bytes = 0, objects = 1;
    if (!failed && (!parse_count(field(csv, BYTES), &bytes) ||
                    (csv->places[OBJECTS] && !parse_count(field(csv, OBJECTS), &objects))))
        return refuse_row(csv, "has bytes or n_objects that is not a plain whole number");
    struct kind *kind = kind_of(csv, field(csv, OP));
    if (!kind)
        return refuse_row(csv, "has no op, or one more than the limit of 64 kinds");
    struct warp_totals *endpoint = endpoint_of(kind, field(csv, ENDPOINT));
    if (!endpoint)
        return refuse_row(csv, "has a bad endpoint, or one more than the limit of hosts");

    kind->start_ns = start_ns < kind->start_ns ? start_ns : kind->start_ns;
    kind->end_ns = end_ns > kind->end_ns ? end_ns : kind->end_ns;
    count_operation(&kind->totals, failed, bytes, objects);
    count_operation(endpoint, failed, bytes, objects);
    if (failed)
        return 0;
    hist_add(&kind->latency, (uint64_t)(end_ns - start_ns));
    if (warp_parse_time(field(csv, FIRST_BYTE), &first_ns) && first_ns >= start_ns)
        hist_add(&kind->first_byte, (uint64_t)(first_ns - start_ns));
    return 0;
}

static bool row_is_blank(const struct warp_csv *csv)
{
    for (size_t i = 0; i < csv->length; i++)
        if (csv->row[i] && csv->row[i] != ' ' && csv->row[i] != '\r')
            return false;
    return true;
}

static int end_row(struct warp_csv *csv)
{
    csv->row[csv->length] = '\0';
    csv->fields++;
    int rc = 0;
    if (text_starts(csv->row, "# ") || text_equal(csv->row, "#"))
        warp_store_command(csv->source, csv->row + 1);
    else if (!row_is_blank(csv) && !text_starts(csv->row, "```")) /* pasted from Markdown */
        rc = csv->width ? read_operation(csv) : read_header(csv);
    csv->length = csv->fields = 0;
    csv->state = FIELD_START;
    return rc;
}

static int end_field(struct warp_csv *csv)
{
    if (csv->fields + 1 == MOST_COLUMNS)
        return refuse_row(csv, "has too many fields");
    csv->row[csv->length++] = '\0';
    csv->starts[++csv->fields] = csv->length;
    csv->state = FIELD_START;
    return 0;
}

static int take_byte(struct warp_csv *csv, char byte)
{
    if (csv->length >= MOST_ROW_BYTES)
        return refuse_row(csv, "is longer than the limit of 256 KiB");
    enum state state = csv->state;
    if (state != QUOTED && byte == '\n')
        return end_row(csv);
    if (state != QUOTED && state != COMMENT) {
        /* warp writes tabs; a spreadsheet may have saved commas or semicolons. */
        if (!csv->separator && (byte == '\t' || byte == ',' || byte == ';'))
            csv->separator = byte;
        if (byte && byte == csv->separator)
            return end_field(csv);
        csv->state = byte == '#' && !csv->length ? COMMENT : PLAIN;
    }
    if (byte == '"' && state != PLAIN && state != COMMENT) {
        csv->state = state == QUOTED ? QUOTE_SEEN : QUOTED;
        if (state != QUOTE_SEEN)
            return 0;
    }
    csv->row[csv->length++] = byte;
    return 0;
}

int warp_csv_feed(struct warp_csv *csv, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        int rc = take_byte(csv, bytes[i]);
        if (rc < 0)
            return rc;
        csv->line += bytes[i] == '\n';
    }
    return 0;
}

static int store_kind(struct source *source, struct kind *kind)
{
    if (kind->end_ns == kind->start_ns)
        return source_refuse(source, "warp's %.40s operations took no time at all", kind->op);
    kind->totals.seconds = (double)(kind->end_ns - kind->start_ns) / 1e9;
    struct s3_op_record *record = warp_add_operation(source, kind->op, &kind->totals);
    record->done.rate.latency_ns = hist_latency(&kind->latency);
    record->first_byte_ns = hist_latency(&kind->first_byte);
    EACH(endpoint, kind->endpoints) {
        endpoint->totals.seconds = kind->totals.seconds;
        if (*endpoint->name)
            warp_add_endpoint(record, endpoint->name, &endpoint->totals);
    }
    return 0;
}

int warp_csv_finish(struct warp_csv *csv)
{
    int rc = csv->state == QUOTED ? refuse_row(csv, "ends inside quotes") : end_row(csv);
    if (rc < 0)
        return rc;
    if (!csv->kind_count)
        return source_refuse(csv->source, "warp recorded no operation, so there is no figure");
    for (size_t i = 0; rc == 0 && i < csv->kind_count; i++)
        rc = store_kind(csv->source, csv->kinds[i]);
    return rc;
}
