/*
 * JSON by key, for the edges: other tools' files, option parsing and the wire's envelope.
 * Getters take NULL or a value of the wrong type as absent, so they can be chained on any input.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "core/error.h"
#include "core/text.h"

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

/* The array under `key`, made if it is not there. The parent owns it. */
json_t *doc_array(json_t *parent, const char *key);

/* A JSON string in which bytes that are not UTF-8 have become '?'. NULL gives NULL. */
json_t *doc_string(const char *text);

/* Setters do nothing with NULL, NaN or infinity, so an unknown value stays absent. */
void doc_set(json_t *object, const char *key, json_t *value); /* takes the reference */
void doc_set_str(json_t *object, const char *key, const char *text);
void doc_set_format(json_t *object, const char *key, const char *format, ...) PRINTF_LIKE(3);
void doc_set_real(json_t *object, const char *key, double value);

/* Appends strict JSON and a line end: indented for people, or on one line. */
void doc_dump(const json_t *value, bool indent, struct text *out);
