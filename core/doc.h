/*
 * The result document (docs/format.md), and the accessors for it, for options and for messages.
 * Getters take NULL or a value of the wrong type as absent, so they can be chained on any input.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "core/error.h"
#include "core/text.h"

#define DOC_FORMAT 1

const char *doc_version(void);

/* {format, version, command, started} */
json_t *doc_new(const char *command);

/* Declares `item` and walks an array. NULL, or anything but an array, has no items. */
#define DOC_EACH(item, array)                                                                   \
    for (json_t *item##_all = (json_t *)(array), *(item) = NULL; item##_all; item##_all = NULL) \
        for (size_t item##_index = 0; ((item) = json_array_get(item##_all, item##_index));      \
             item##_index++)

json_t *doc_get(const json_t *object, const char *key);
const char *doc_str(const json_t *object, const char *key, const char *fallback);
double doc_real(const json_t *object, const char *key, double fallback);
int64_t doc_int(const json_t *object, const char *key, int64_t fallback);
uint64_t doc_uint(const json_t *object, const char *key, uint64_t fallback); /* negative: absent */
bool doc_bool(const json_t *object, const char *key);

/* The object or array under `key`, made if it is not there. The parent owns it. */
json_t *doc_object(json_t *parent, const char *key);
json_t *doc_array(json_t *parent, const char *key);

/* A JSON string in which bytes that are not UTF-8 have become '?'. NULL gives NULL. */
json_t *doc_string(const char *text);

/* Setters do nothing with NULL, NaN or infinity, so an unknown value stays absent. */
void doc_set(json_t *object, const char *key, json_t *value); /* takes the reference */
void doc_set_str(json_t *object, const char *key, const char *text);
void doc_set_format(json_t *object, const char *key, const char *format, ...) PRINTF_LIKE(3);
void doc_set_real(json_t *object, const char *key, double value);
void doc_set_whole(json_t *object, const char *key, double value); /* rounded to an integer */
void doc_set_int(json_t *object, const char *key, int64_t value);
void doc_set_uint(json_t *object, const char *key, uint64_t value);
void doc_set_bool(json_t *object, const char *key, bool value);

/* {bytes, seconds, bytes_per_second} */
json_t *doc_rate(double bytes, double seconds);

/* record[key].bytes_per_second, or 0 if it is absent or the measurement has an `error`. */
double doc_rate_of(const json_t *record, const char *key);

/* LEGACY: everything about documents, findings and rates in this file. */
enum severity { SEVERITY_INFO, SEVERITY_WARN, SEVERITY_FAIL, SEVERITY_COUNT };

/*
 * Appends to `findings` of a document or of an agent's reply, and returns the finding, still
 * owned by it, for more fields. `host` and `path` may be NULL.
 */
json_t *doc_add_finding(json_t *doc, enum severity severity, const char *code, const char *host,
                        const char *path, const char *format, ...) PRINTF_LIKE(6);
enum severity doc_severity(const json_t *finding);

/* Records that a measurement could not finish: exit status 3, and no ceiling. */
void doc_mark_incomplete(json_t *doc);

/* Appends strict JSON and a line end: indented for people, or on one line. */
void doc_dump(const json_t *value, bool indent, struct text *out);
