#include "core/doc.h"

#include <math.h>
#include <string.h>

#include "core/clock.h"

#define LARGEST_WHOLE 9e18

static const char *const severities[] = {"info", "warn", "fail"};

const char *doc_version(void)
{
    return HWCEIL_VERSION;
}

json_t *doc_new(const char *command)
{
    json_t *doc = json_object();
    doc_set_int(doc, "format", DOC_FORMAT);
    doc_set_str(doc, "version", doc_version());
    doc_set_str(doc, "command", command);
    doc_set_str(doc, "started", clock_format_date(time(NULL)).text);
    return doc;
}

json_t *doc_get(const json_t *object, const char *key)
{
    return json_object_get(object, key);
}

const char *doc_str(const json_t *object, const char *key, const char *fallback)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : fallback;
}

double doc_real(const json_t *object, const char *key, double fallback)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : fallback;
}

int64_t doc_int(const json_t *object, const char *key, int64_t fallback)
{
    const json_t *value = json_object_get(object, key);
    if (json_is_real(value) && fabs(json_real_value(value)) < LARGEST_WHOLE)
        return llround(json_real_value(value));
    return json_is_integer(value) ? json_integer_value(value) : fallback;
}

uint64_t doc_uint(const json_t *object, const char *key, uint64_t fallback)
{
    int64_t value = doc_int(object, key, -1);
    return value < 0 ? fallback : (uint64_t)value;
}

bool doc_bool(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

json_t *doc_object(json_t *parent, const char *key)
{
    if (!json_is_object(json_object_get(parent, key)))
        json_object_set_new(parent, key, json_object());
    return json_object_get(parent, key);
}

json_t *doc_array(json_t *parent, const char *key)
{
    if (!json_is_array(json_object_get(parent, key)))
        json_object_set_new(parent, key, json_array());
    return json_object_get(parent, key);
}

json_t *doc_string(const char *text)
{
    json_t *string = json_string(text);
    if (string || !text)
        return string;
    AUTO_FREE char *copy = xstrdup(text);
    text_make_printable(copy);
    return json_string(copy);
}

void doc_set(json_t *object, const char *key, json_t *value)
{
    if (value)
        json_object_set_new(object, key, value);
}

void doc_set_str(json_t *object, const char *key, const char *text)
{
    doc_set(object, key, doc_string(text));
}

void doc_set_format(json_t *object, const char *key, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *text = xvasprintf(format, args);
    va_end(args);
    doc_set_str(object, key, text);
}

void doc_set_real(json_t *object, const char *key, double value)
{
    doc_set(object, key, json_real(value));
}

void doc_set_whole(json_t *object, const char *key, double value)
{
    doc_set(object, key,
            fabs(value) < LARGEST_WHOLE ? json_integer(llround(value)) : json_real(value));
}

void doc_set_int(json_t *object, const char *key, int64_t value)
{
    doc_set(object, key, json_integer(value));
}

void doc_set_uint(json_t *object, const char *key, uint64_t value)
{
    doc_set_int(object, key, value > INT64_MAX ? INT64_MAX : (int64_t)value);
}

void doc_set_bool(json_t *object, const char *key, bool value)
{
    doc_set(object, key, json_boolean(value));
}

json_t *doc_rate(double bytes, double seconds)
{
    json_t *rate = json_object();
    doc_set_whole(rate, "bytes", bytes);
    doc_set_real(rate, "seconds", seconds);
    doc_set_real(rate, "bytes_per_second", seconds > 0 ? bytes / seconds : 0);
    return rate;
}

double doc_rate_of(const json_t *record, const char *key)
{
    const json_t *rate = json_object_get(record, key);
    return json_object_get(rate, "error") ? 0 : doc_real(rate, "bytes_per_second", 0);
}

json_t *doc_add_finding(json_t *doc, enum severity severity, const char *code, const char *host,
                        const char *path, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *message = xvasprintf(format, args);
    va_end(args);

    json_t *finding = json_object();
    doc_set_str(finding, "code", code);
    doc_set_str(finding, "severity", severities[severity]);
    doc_set_str(finding, "host", host);
    doc_set_str(finding, "path", path);
    doc_set_str(finding, "message", message);
    json_array_append_new(doc_array(doc, "findings"), finding);
    return finding;
}

enum severity doc_severity(const json_t *finding)
{
    const char *name = doc_str(finding, "severity", "");
    if (strcmp(name, severities[SEVERITY_FAIL]) == 0)
        return SEVERITY_FAIL;
    return strcmp(name, severities[SEVERITY_WARN]) == 0 ? SEVERITY_WARN : SEVERITY_INFO;
}

void doc_mark_incomplete(json_t *doc)
{
    doc_set_bool(doc, "incomplete", true);
}

static int add_piece(const char *piece, size_t length, void *out)
{
    text_add_bytes(out, piece, length);
    return 0;
}

void doc_dump(const json_t *value, bool indent, struct text *out)
{
    /* Fifteen digits survive a trip through a double, so 0.1 is written as 0.1. */
    size_t flags = JSON_REAL_PRECISION(15) | (indent ? JSON_INDENT(1) : JSON_COMPACT);
    json_dump_callback(value, add_piece, out, flags);
    text_add(out, "\n");
}
