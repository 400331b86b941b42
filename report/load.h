/* Reads results, ours and other tools', and merges them into one document. */
#pragma once

#include "core/doc.h"

/*
 * Sets `*doc` to the checked document that `raw` holds, or stands for if it is another tool's
 * output. `options` is for the importers, and may be NULL. Every error begins with `name`.
 */
int load_buffer(const char *name, const struct text *raw, const json_t *options, json_t **doc,
                struct error *err);

/* The same for a file. "-" is standard input. */
int load_file(const char *path, const json_t *options, json_t **doc, struct error *err);

/*
 * Refuses a document with a field of the wrong type, an impossible figure, or more than the
 * limits allow. Drops known fields that are null, and completes rates given as bytes and seconds.
 */
int load_validate(json_t *doc, struct error *err);

/*
 * Sets `*merged` to one document with the results of all `docs`, an array of checked documents,
 * whose records it shares and may change. Their order and any repeats make no difference.
 */
int load_merge(const json_t *docs, json_t **merged, struct error *err);
