/* Builds documents as JSON, by key, as a file would hold them. */
#pragma once

#include <math.h>

#include "core/doc.h"
#include "result/result.h"

static inline json_t *doc_object(json_t *parent, const char *key)
{
    if (!json_is_object(json_object_get(parent, key)))
        json_object_set_new(parent, key, json_object());
    return json_object_get(parent, key);
}

static inline void doc_set_whole(json_t *object, const char *key, double value)
{
    doc_set(object, key, fabs(value) < 9e18 ? json_integer(llround(value)) : json_real(value));
}

static inline void doc_set_int(json_t *object, const char *key, int64_t value)
{
    doc_set(object, key, json_integer(value));
}

static inline void doc_set_uint(json_t *object, const char *key, uint64_t value)
{
    doc_set_int(object, key, value > INT64_MAX ? INT64_MAX : (int64_t)value);
}

static inline void doc_set_bool(json_t *object, const char *key, bool value)
{
    doc_set(object, key, json_boolean(value));
}

static inline json_t *doc_rate(double bytes, double seconds)
{
    json_t *rate = json_object();
    doc_set_whole(rate, "bytes", bytes);
    doc_set_real(rate, "seconds", seconds);
    doc_set_real(rate, "bytes_per_second", seconds > 0 ? bytes / seconds : 0);
    return rate;
}

static inline double doc_rate_of(const json_t *record, const char *key)
{
    const json_t *rate = json_object_get(record, key);
    return json_object_get(rate, "error") ? 0 : doc_real(rate, "bytes_per_second", 0);
}

static inline void doc_mark_incomplete(json_t *doc)
{
    doc_set_bool(doc, "incomplete", true);
}

static inline json_t *doc_add_finding(json_t *doc, enum severity severity, const char *code,
                                      const char *host, const char *path, const char *message)
{
    struct finding finding = {
        .code = code, .severity = severity, .host = host, .path = path, .message = message};
    json_t *json = finding_to_json(&finding);
    json_array_append_new(doc_array(doc, "findings"), json);
    return json;
}
