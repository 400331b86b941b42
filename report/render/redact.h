/* Replaces what identifies a site with pseudonyms, and leaves every figure as it is. */
#pragma once

#include "core/doc.h"

/*
 * Rewrites `doc` in place. `options` and `words` are the command's own, and may be NULL: they
 * hold names that a message can quote although no field of the document has them.
 */
void redact_document(json_t *doc, const json_t *options, const struct strlist *words);
