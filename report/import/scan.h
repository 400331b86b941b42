/*
 * Reads printed text by a table of patterns. A pattern matches the beginning of a line, in either
 * case, after any blanks and bullets:
 *
 *   a space   any number of blanks
 *   %n        a number
 *   %q        a quantity: a number and a unit of bytes or bits, or of those a second
 *   %w        a word, which ends at a blank or at the punctuation that follows in the pattern
 *   %s        any text up to the pattern's next word, or the rest of the line
 */
#pragma once

#include "report/import/source.h"

#define SCAN_MOST_FIELDS 8

/* What stood for each % of a pattern. */
struct fields {
    const char *at[SCAN_MOST_FIELDS];
    char bytes[PASTED_LINE_BYTES + SCAN_MOST_FIELDS];
};

struct line_pattern {
    const char *pattern; /* NULL ends a table */
    void (*take)(void *reader, const char *const *field);
};

struct scanner {
    const char *const *marks;    /* text that has none of these is not read; NULL ends them */
    const char *const *programs; /* likewise ended */
    /* Gets a command line that runs one of `programs`, and may keep it with pasted_command_move. */
    void (*command)(void *reader, struct pasted_command *command);
    const struct line_pattern *lines; /* the first that matches takes the line */
};

#define SCAN_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

void scan_text(const struct text *text, const struct scanner *scanner, void *reader);

/* One pattern, at the beginning of `text`. */
bool scan_match(const char *text, const char *pattern, struct fields *fields);
/* The number after the first `label` in `text`, or 0. */
double scan_number_after(const char *text, const char *label);

/* Of a %n or a %q. Bits are decimal and KiB binary; `kilo` says what the K of a KB is. */
struct printed scan_quantity(const char *text, double kilo);
/* Of a %n, or of a count such as 39.4k. */
double scan_number(const char *text);
