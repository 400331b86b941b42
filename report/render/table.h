/* A table is filled once, cell by cell, and every medium can draw it. */
#pragma once

#include "report/render/phrases.h"

#define TABLE_MOST_COLUMNS 14

/* Colour only ever repeats what the words say. */
enum tone { TONE_PLAIN, TONE_QUIET, TONE_STRONG, TONE_GOOD, TONE_WARN, TONE_BAD };

enum column_flags {
    COLUMN_NUMBER = 1 << 0, /* aligned to the right, and never shortened */
    COLUMN_SPARE = 1 << 1,  /* the first to go when a terminal has no room */
    COLUMN_BAR = 1 << 2,
    COLUMN_NOTE = 1 << 3, /* words, which go on in the next line rather than being shortened */
};

/* One whose cells are all empty is not drawn. */
struct column {
    const char *title;
    unsigned flags;
};

struct cell {
    const char *text; /* NULL when empty */
    enum tone tone;
    double bar;  /* 0 to 1 */
    double mark; /* where a line crosses the bar, or 0 */
};

struct row {
    struct cell cells[TABLE_MOST_COLUMNS];
    size_t count;
};

/* Zero-initialised, it is empty. Its rows are in the arena. */
struct table {
    struct column columns[TABLE_MOST_COLUMNS];
    size_t width;
    struct LIST_OF(struct row) rows;
};

/* Begins a row. Every row must fill the same columns, in the same order. */
void table_row(struct table *table);

/* Each of these fills the next cell and returns it. `text` is not copied, and may be NULL. */
struct cell *table_add(struct table *table, const char *title, unsigned flags, const char *text);
struct cell *table_bar(struct table *table, double share, double mark);
#define table_text(table, title, text) table_add(table, title, 0, text)
#define table_number(table, title, text) table_add(table, title, COLUMN_NUMBER, text)
#define table_spare_text(table, title, text) table_add(table, title, COLUMN_SPARE, text)
#define table_spare_number(table, title, text) \
    table_add(table, title, COLUMN_NUMBER | COLUMN_SPARE, text)
#define table_note(table, text) table_add(table, "", COLUMN_NOTE, text)

bool table_column_used(const struct table *table, size_t column);
/* Whether any column from this one on is. */
bool table_used_from(const struct table *table, size_t column);
