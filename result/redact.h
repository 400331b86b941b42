/* --redact: replaces the names in a result with pseudonyms. */
#pragma once

#include "result/result.h"

/* The command's `options` and `words` may hold names that only messages repeat. */
void result_redact(struct result *result, const struct options *options,
                   const struct strlist *words);
