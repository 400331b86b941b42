/* A result as text: reading it with every check, and writing it. */
#pragma once

#include "result/result.h"

/*
 * Reads the document in `text`, which may have a few lines of something else before and after it.
 * Gives -ENOMSG, and no error text, for what does not claim to be one of our documents.
 */
int result_parse(const struct text *text, struct result *result, struct error *err);

/* Refuses a result that is past the limits, or has two records where one belongs. */
int result_validate(struct result *result, struct error *err);

/* Appends strict JSON and a line end: indented for people, or on one line. */
void result_dump(const struct result *result, bool indent, struct text *out);

/* Writes the same, indented, without holding all of it. Returns 0 or a negative errno. */
int result_print(const struct result *result, int fd);
