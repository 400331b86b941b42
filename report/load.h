/* Reads results from files: ours, and other tools'. */
#pragma once

#include "result/result.h"

/*
 * Sets `*result` to the valid result that `raw` holds, or stands for if it is another tool's
 * output. Every error begins with `name`.
 */
int load_buffer(const char *name, const struct text *raw, const struct import_options *labels,
                struct result **result, struct error *err);

/* The same for a file. "-" is standard input. */
int load_file(const char *path, const struct import_options *labels, struct result **result,
              struct error *err);
