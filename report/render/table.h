/* A table is described once, by its columns, and every medium can draw it. */
#pragma once

#include "core/doc.h"

/* Colour only ever repeats what the words say. */
enum tone { TONE_PLAIN, TONE_QUIET, TONE_STRONG, TONE_GOOD, TONE_WARN, TONE_BAD };

enum column_flags {
    COLUMN_NUMBER = 1 << 0, /* aligned to the right, and never shortened */
    COLUMN_SPARE = 1 << 1,  /* the first to go when a terminal has no room */
    COLUMN_BAR = 1 << 2,    /* filled by table_bar */
    COLUMN_NOTE = 1 << 3,   /* words, which go on in the next line rather than being shortened */
};

/* A list of columns ends with a NULL title. One whose cells are all empty is not drawn. */
struct column {
    const char *title;
    unsigned flags;
};

struct cell {
    char *text; /* NULL when empty */
    enum tone tone;
    double bar;  /* 0 to 1 */
    double mark; /* where a line crosses the bar, or 0 */
};

struct table {
    const struct column *columns;
    size_t width;
    struct cell *cells;
    size_t count;
};

#define AUTO_TABLE __attribute__((cleanup(table_free)))

struct table table_new(const struct column *columns);
void table_free(struct table *table);

/*
 * Each of these fills the next cell, row by row, and returns it, valid until the next call.
 * NULL, and a quantity that is not above zero, leave it empty.
 */
struct cell *table_text(struct table *table, const char *text);
struct cell *table_format(struct table *table, const char *format, ...) PRINTF_LIKE(2);
struct cell *table_rate(struct table *table, double bytes_per_second);
struct cell *table_bit_rate(struct table *table, double bytes_per_second);
struct cell *table_bytes(struct table *table, double bytes);
struct cell *table_latency(struct table *table, double ns);
struct cell *table_per_second(struct table *table, double events);
struct cell *table_percent(struct table *table, double fraction);
struct cell *table_bar(struct table *table, double share, double mark);
/* record[key], if it is a string or a number. Zero is shown. */
struct cell *table_field(struct table *table, const json_t *record, const char *key);
/* +12% or -3%, or empty when there is nothing to compare. */
struct cell *table_change(struct table *table, double from, double to);

size_t table_rows(const struct table *table);
const struct cell *table_cell(const struct table *table, size_t row, size_t column);
bool table_column_used(const struct table *table, size_t column);
