/* Reads the output of other tools. docs/importing.md lists them. */
#pragma once

#include "core/options.h"
#include "result/result.h"

/* What a file cannot say: --host, --path, --direction, --peer and --name-pattern. */
extern const struct opt_row import_options[];

/*
 * Takes the labels off an argument such as "host=n1,path=/mnt/d1,direction=write:FILE" and sets
 * them in `options`, the caller's copy for this one file. `*file` points into `argument`.
 */
int import_split_argument(const char *argument, struct import_options *options, const char **file,
                          struct error *err);

/*
 * Adds the figures in `raw`, the bytes of the file `name` as read, to the fresh `result`.
 * Gives -ENOMSG when they are no known tool's output. Every error begins with `name`.
 */
int import_file(const char *name, const struct text *raw, const struct import_options *options,
                struct result *result, struct error *err);

/* Whether a file that begins with `head`, of this many bytes, need not be held in memory. */
#define IMPORT_HEAD_BYTES (128U << 10)
bool import_can_stream(const struct text *head);
/* import_file, for such a file: `head` and then all that `fd` has left. */
int import_stream(const char *name, const struct text *head, int fd,
                  const struct import_options *options, struct result *result, struct error *err);
