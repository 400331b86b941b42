/*
 * Tables on a terminal. libsmartcols lays them out; what to give up when they are too wide is
 * decided here, because it would cut off the ends of names, which is where they differ.
 */
#include <libsmartcols.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/render/glyphs.h"
#include "report/render/terminal.h"

#define GAP 2
#define BAR_COLUMNS 20
#define ROOMY_COLUMNS 26 /* names are cut to this before a spare column is given up */
#define LEAST_COLUMNS 8
#define MOST_NOTE_COLUMNS 200

static size_t natural_width(const struct table *table, size_t column)
{
    if (!table_column_used(table, column))
        return 0;
    if (table->columns[column].flags & COLUMN_BAR)
        return BAR_COLUMNS;
    size_t widest = 1;
    for (size_t row = 0; row <= table_rows(table); row++) {
        const char *text =
            row ? table_cell(table, row - 1, column)->text : table->columns[column].title;
        AUTO_FREE char *shown = glyphs_shorten(text ? text : "", TERMINAL_COLUMNS);
        size_t width = glyphs_width(shown);
        widest = width > widest ? width : widest;
    }
    return widest;
}

static bool fits(const struct table *table, const size_t *widths)
{
    size_t total = TERMINAL_INDENT;
    for (size_t column = 0; column < table->width; column++)
        total += widths[column] ? widths[column] + GAP : 0;
    return total <= TERMINAL_COLUMNS + GAP;
}

/* Narrows the widest columns of text, down to `least`, until the table fits. */
static bool narrow(const struct table *table, size_t *widths, size_t least)
{
    while (!fits(table, widths)) {
        size_t *widest = NULL;
        for (size_t column = 0; column < table->width; column++) {
            bool is_text = !(table->columns[column].flags & COLUMN_NUMBER);
            if (is_text && widths[column] > (widest ? *widest : least))
                widest = &widths[column];
        }
        if (!widest)
            return false;
        (*widest)--;
    }
    return true;
}

static bool drop_last(const struct table *table, size_t *widths, unsigned flags)
{
    for (size_t column = table->width; column-- > 0;) {
        if (widths[column] && (table->columns[column].flags & flags) == flags) {
            widths[column] = 0;
            return true;
        }
    }
    return false;
}

/* The width of each column, or 0 for one that is left out. */
static size_t *choose_widths(const struct table *table)
{
    size_t *natural = xcalloc(table->width, sizeof *natural);
    size_t *widths = xcalloc(table->width, sizeof *widths);
    for (size_t column = 0; column < table->width; column++)
        natural[column] = natural_width(table, column);
    for (;;) {
        memcpy(widths, natural, table->width * sizeof *widths);
        if (narrow(table, widths, ROOMY_COLUMNS))
            break;
        if (drop_last(table, natural, COLUMN_SPARE))
            continue;
        if (narrow(table, widths, LEAST_COLUMNS) || !drop_last(table, natural, 0))
            break;
    }
    free(natural);
    return widths;
}

static char *bar_text(const struct page *page, const struct cell *cell, size_t width)
{
    struct text bar = {0};
    double filled = cell->bar > 0 ? fmax(1, round(cell->bar * (double)width)) : 0;
    double solid = cell->mark > 0 ? fmax(1, round(cell->mark * (double)width)) : filled;
    for (size_t i = 0; (double)i < filled; i++) {
        if (page->style.unicode)
            text_add(&bar, (double)i < solid ? "█" : "░");
        else
            text_add(&bar, (double)i < solid ? "#" : ".");
    }
    return text_take(&bar);
}

static void set_cell(const struct page *page, struct libscols_line *line, size_t place,
                     const char *text, enum tone tone)
{
    struct libscols_cell *cell = line ? scols_line_get_cell(line, place) : NULL;
    if (cell && *text && scols_cell_set_data(cell, text) == 0)
        scols_cell_set_color(cell, terminal_colour(page, tone));
}

static void set_note(const struct page *page, struct libscols_table *layout,
                     struct libscols_line *line, size_t place, const struct cell *cell,
                     size_t width)
{
    AUTO_FREE char *clean = glyphs_shorten(cell->text, MOST_NOTE_COLUMNS);
    for (const char *rest = text_trim(clean); *rest;) {
        size_t length = glyphs_fit_words(rest, width);
        AUTO_FREE char *piece = xstrndup(rest, length);
        set_cell(page, line, place, piece, cell->tone);
        rest += length + strspn(rest + length, " ");
        if (!length)
            break;
        line = *rest ? scols_table_new_line(layout, NULL) : NULL;
    }
}

static void add_row(const struct page *page, const struct table *table, const size_t *widths,
                    size_t row, struct libscols_table *layout)
{
    struct libscols_line *line = scols_table_new_line(layout, NULL);
    for (size_t column = 0, place = 0; column<table->width; place += widths[column++]> 0) {
        const struct cell *cell = table_cell(table, row, column);
        unsigned flags = table->columns[column].flags;
        if (widths[column] && flags & COLUMN_NOTE && cell->text) {
            set_note(page, layout, line, place, cell, widths[column]);
        } else if (widths[column]) {
            AUTO_FREE char *shown =
                flags & COLUMN_BAR ? bar_text(page, cell, widths[column])
                                   : glyphs_shorten(cell->text ? cell->text : "", widths[column]);
            set_cell(page, line, place, shown, cell->tone);
        }
    }
}

/* Adds the columns, and returns whether any has a title. */
static bool add_columns(const struct page *page, const struct table *table, const size_t *widths,
                        struct libscols_table *layout)
{
    bool titled = false;
    for (size_t column = 0; column < table->width; column++) {
        if (!widths[column])
            continue;
        AUTO_FREE char *title = glyphs_shorten(table->columns[column].title, widths[column]);
        int flags = table->columns[column].flags & COLUMN_NUMBER ? SCOLS_FL_RIGHT : 0;
        struct libscols_column *added = scols_table_new_column(layout, title, 0, flags);
        if (added && *title)
            scols_cell_set_color(scols_column_get_header(added), terminal_colour(page, TONE_QUIET));
        titled |= *title != '\0';
    }
    return titled;
}

void terminal_table(struct page *page, const struct table *table)
{
    struct libscols_table *layout = scols_new_table();
    if (!layout)
        return;
    AUTO_FREE size_t *widths = choose_widths(table);
    scols_table_set_termforce(layout, SCOLS_TERMFORCE_NEVER);
    scols_table_set_column_separator(layout, "  ");
    scols_table_enable_noencoding(layout, 1); /* the text is clean, and \x5c would widen it */
    scols_table_enable_colors(layout, page->style.colour);
    scols_table_enable_noheadings(layout, !add_columns(page, table, widths, layout));
    for (size_t row = 0; row < table_rows(table); row++)
        add_row(page, table, widths, row, layout);

    AUTO_FREE char *drawn = NULL;
    AUTO_STRLIST struct strlist lines = {0};
    if (scols_print_table_to_string(layout, &drawn) == 0 && drawn)
        strlist_split(&lines, drawn, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        text_trim(lines.items[i]);
        text_printf(page->out, "%*s%s\n", TERMINAL_INDENT, "", lines.items[i]);
    }
    scols_unref_table(layout);
}
