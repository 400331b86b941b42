/* For the importers' tests. `options` is JSON written with ' in place of ". */
#pragma once

#include "core/doc.h"

int import_bytes(const void *bytes, size_t length, const char *options, json_t *doc,
                 struct error *err);

/*
 * A new document, asserted to be the same when `text` is saved with CRLF, with a byte-order mark
 * and as UTF-16, and when it is indented, quoted or coloured. In the _json forms, `text` has ' in
 * place of ".
 */
json_t *imported(const char *text, const char *options);
json_t *imported_json(const char *text, const char *options);

/* The error, or "accepted". This and sample's text last until the next call. */
const char *refusal(const char *text, const char *options);
const char *refusal_json(const char *text, const char *options);
const char *sample(const char *name);

/* `path` is like "drive.0.write". */
json_t *value_at(const json_t *doc, const char *path);
double number_at(const json_t *doc, const char *path);
const char *text_at(const json_t *doc, const char *path);
