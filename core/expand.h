/* MinIO's ranges: {1...12}, {01...12} with padding, and hexadecimal {0a...ff}. */
#pragma once

#include "core/error.h"
#include "core/text.h"

/*
 * Appends what `pattern` stands for, the leftmost range varying fastest, as MinIO orders them.
 * Refuses a malformed range, and a list that would grow past `most`, before expanding anything.
 */
int expand_pattern(const char *pattern, size_t most, struct strlist *out, struct error *err);

/*
 * Appends a list as options take it: patterns between commas or white space, or @FILE with one
 * or more on each line and # comments.
 */
int expand_list(const char *list, size_t most, struct strlist *out, struct error *err);

bool expand_has_range(const char *pattern);

/* How many names the first range stands for, or 0 if there is no well-formed one. */
size_t expand_leftmost_count(const char *pattern);
