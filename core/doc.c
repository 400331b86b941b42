#include "core/doc.h"

#include <math.h>
#include <string.h>

#define LARGEST_WHOLE 9e18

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
