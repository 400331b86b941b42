/*
 * As a tree, JSON takes eight times the room of its text. So the long lists at a result's top level
 * pass through jansson one record at a time, in both directions.
 */
#include "result/file.h"

#include <assert.h>
#include <string.h>

#include "core/doc.h"
#include "core/file.h"

/* About twice what full records of the most drives allowed come to. */
#define MOST_CONTAINERS 4000000
#define MOST_VALUES 80000000
#define MOST_PREAMBLE_BYTES 65536
#define PASS_ON_BYTES (1 << 20)
#define SPACES " \t\r\n"
#define PARSE_FLAGS (JSON_REJECT_DUPLICATES | JSON_DISABLE_EOF_CHECK)

/* The first line that opens an object, if it is near the top: progress lines may come before. */
static const char *find_object(const char *text)
{
    for (const char *line = text; line && line - text < MOST_PREAMBLE_BYTES;) {
        line += strspn(line, SPACES);
        if (*line == '{')
            return line;
        line = strchr(line, '\n');
    }
    return NULL;
}

/* Ours have "format" with a number, first of all unless another program has sorted the keys. */
static bool names_our_format(const char *json)
{
    static const char key[] = "\"format\"";
    for (const char *at = json; (at = strstr(at, key));) {
        at += strlen(key);
        at += strspn(at, SPACES);
        if (*at == ':' && strspn(at + 1 + strspn(at + 1, SPACES), "-0123456789"))
            return true;
    }
    return false;
}

struct cursor {
    const char *at, *end;
};

static int check_size(struct cursor json, struct error *err)
{
    size_t containers = 0, values = 0;
    for (; json.at < json.end; json.at++) {
        containers += *json.at == '{' || *json.at == '[';
        values += *json.at == ',';
    }
    if (containers > MOST_CONTAINERS || values > MOST_VALUES)
        return error_set(err, EFBIG,
                         "it is past the limit of %d objects and arrays, or %d values, in a "
                         "document",
                         MOST_CONTAINERS, MOST_VALUES);
    return 0;
}

static bool take_mark(struct cursor *json, char mark)
{
    json->at += strspn(json->at, SPACES);
    bool found = *json->at == mark;
    json->at += found;
    return found;
}

static json_t *take_value(struct cursor *json, json_error_t *why)
{
    json_t *value =
        json_loadb(json->at, (size_t)(json->end - json->at), PARSE_FLAGS | JSON_DECODE_ANY, why);
    json->at += why->position;
    return value;
}

static bool take_records(struct cursor *json, const struct field *field, struct result *result)
{
    json_error_t why;
    struct error ignored;
    do {
        json_auto_t *value = take_value(json, &why);
        void *record = arena_alloc(field->type()->bytes);
        PUSH(*(struct list *)field_in(field, result), record);
        if (record_from_json(field->type(), value, record, &ignored) < 0)
            return false;
    } while (take_mark(json, ','));
    return take_mark(json, ']');
}

/* Reads the long lists into `result`, and gives the other members; or NULL if anything is amiss. */
static json_t *take_in_pieces(struct cursor *json, struct result *result)
{
    json_auto_t *others = json_object();
    json_error_t why;
    take_mark(json, '{');
    do {
        json_auto_t *name = take_value(json, &why);
        const char *key = json_string_value(name);
        if (!key || json_object_get(others, key) || !take_mark(json, ':'))
            return NULL;
        const struct field *field = record_field(result_type(), key);
        struct cursor inside = *json;
        json_t *value = NULL;
        if (!field || field->kind != KIND_LIST || !take_mark(&inside, '[') ||
            take_mark(&inside, ']')) {
            value = take_value(json, &why);
        } else if (take_records(&inside, field, result)) {
            value = json_null();
            *json = inside;
        }
        if (json_object_set_new(others, key, value) < 0)
            return NULL;
    } while (take_mark(json, ','));
    return take_mark(json, '}') ? json_incref(others) : NULL;
}

/* Read in one piece, a bad document gets the line or the field of its first fault. */
static json_t *take_whole(struct cursor *json, struct error *err)
{
    json_error_t why;
    json_t *whole = take_value(json, &why);
    if (whole)
        return whole;
    if (json_error_code(&why) == json_error_premature_end_of_input || json->at >= json->end)
        error_format(err, 0, "the document is cut short on line %d; copy the whole file", why.line);
    else
        error_format(err, 0, "it is not valid JSON: line %d, column %d: %s", why.line, why.column,
                     why.text);
    return NULL;
}

static int check_kind(const json_t *doc, struct error *err)
{
    double format = doc_real(doc, "format", 0);
    if (!doc_get(doc, "format"))
        return -ENOMSG;
    if (format > RESULT_FORMAT)
        return error_set(err, EINVAL,
                         "it has format %.15g, and hwceil %s reads up to format %d; use a newer "
                         "hwceil",
                         format, hwceil_version(), RESULT_FORMAT);
    if (format != RESULT_FORMAT)
        return error_set(err, EINVAL, "it is not a hwceil document, which has \"format\": %d",
                         RESULT_FORMAT);
    if (json_is_object(doc_get(doc, "error")))
        return error_set(err, EINVAL, "it holds no result, since that command was refused: %s",
                         doc_str(doc_get(doc, "error"), "message", "no reason is given"));
    if (doc_get(doc, "compare"))
        return error_set(err, EINVAL, "it is a comparison; give the two results it was made from");
    return 0;
}

int result_parse(const struct text *text, struct result *result, struct error *err)
{
    const char *start = find_object(text_string(text));
    if (!start || !names_our_format(start))
        return -ENOMSG;
    struct cursor json = {start, text->data + text->length};
    int rc = check_size(json, err);
    if (rc < 0)
        return rc;
    json_auto_t *doc = take_in_pieces(&json, result);
    if (!doc) {
        json.at = start;
        doc = take_whole(&json, err);
    }
    if (!doc)
        return -EINVAL;
    /* A prompt or a code fence may follow a pasted document, but nothing that holds figures. */
    if (strpbrk(json.at, "{}\""))
        return error_set(err, EINVAL,
                         "more JSON follows the end of the document; keep one result in each file");
    rc = check_kind(doc, err);
    return rc < 0 ? rc : result_from_json(doc, result, err);
}

struct dump {
    struct text *out;
    bool indent;
    size_t depth;
    int fd; /* takes the text as it grows, unless it is negative */
    int rc;
};

static void new_line(const struct dump *dump)
{
    assert(dump->depth <= 2);
    if (dump->indent)
        text_add_bytes(dump->out, "\n  ", 1 + dump->depth);
}

static int add_piece(const char *piece, size_t length, void *context)
{
    const struct dump *dump = context;
    if (length == 1 && *piece == '\n') /* inside a string it would be escaped */
        new_line(dump);
    else
        text_add_bytes(dump->out, piece, length);
    return 0;
}

/* Takes the reference. */
static void dump_value(struct dump *dump, json_t *value)
{
    /* Fifteen digits survive a trip through a double, so 0.1 is written as 0.1. */
    size_t flags = JSON_ENCODE_ANY | JSON_REAL_PRECISION(15);
    json_dump_callback(value, add_piece, dump,
                       flags | (dump->indent ? JSON_INDENT(1) : JSON_COMPACT));
    json_decref(value);
}

static void pass_on(struct dump *dump)
{
    if (dump->rc == 0)
        dump->rc = file_write_all(dump->fd, dump->out->data, dump->out->length);
    text_drop(dump->out, dump->out->length);
}

static void dump_records(struct dump *dump, const struct record_type *type, const struct list *list)
{
    dump->depth++;
    EACH(record, *list) {
        text_add(dump->out, record_index ? "," : "[");
        new_line(dump);
        dump_value(dump, record_to_json(type, record));
        if (dump->fd >= 0 && dump->out->length >= PASS_ON_BYTES)
            pass_on(dump);
    }
    dump->depth--;
    new_line(dump);
    text_add(dump->out, "]");
}

static void dump_result(struct dump *dump, const struct result *result)
{
    /* One record holds the place of each long list. */
    struct result outline = *result;
    for (const struct field *field = result_type()->fields; field->name; field++)
        if (field->kind == KIND_LIST && ((struct list *)field_in(field, result))->count)
            ((struct list *)field_in(field, &outline))->count = 1;
    json_auto_t *members = result_to_json(&outline);
    const char *key, *separator = "";
    json_t *value;
    text_add(dump->out, "{");
    json_object_foreach(members, key, value) {
        const struct field *field = record_field(result_type(), key);
        text_add(dump->out, separator);
        separator = ",";
        new_line(dump);
        dump_value(dump, json_string(key));
        text_add(dump->out, dump->indent ? ": " : ":");
        if (field && field->kind == KIND_LIST && json_array_size(value))
            dump_records(dump, field->type(), field_in(field, result));
        else
            dump_value(dump, json_incref(value));
    }
    text_add(dump->out, dump->indent ? "\n}\n" : "}\n");
}

void result_dump(const struct result *result, bool indent, struct text *out)
{
    dump_result(&(struct dump){out, indent, .depth = 1, .fd = -1}, result);
}

int result_print(const struct result *result, int fd)
{
    AUTO_TEXT struct text text = {0};
    struct dump dump = {&text, .indent = true, .depth = 1, .fd = fd};
    dump_result(&dump, result);
    pass_on(&dump);
    return dump.rc;
}
