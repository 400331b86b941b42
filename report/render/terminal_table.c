/* Tables on a terminal. A name that is too wide loses its middle, since names differ at the end. */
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

/* What a column shows in one line. */
struct piece {
    char *text; /* NULL for nothing */
    enum tone tone;
};

/* The table as it is shown: `count` lines, each with a piece for every column. */
struct lines {
    struct piece *pieces;
    size_t count;
};

static struct piece *add_line(const struct table *table, struct lines *lines)
{
    size_t used = lines->count++ * table->width;
    lines->pieces = xreallocarray(lines->pieces, used + table->width, sizeof *lines->pieces);
    return memset(lines->pieces + used, 0, table->width * sizeof *lines->pieces);
}

static void add_titles(const struct table *table, const size_t *widths, struct lines *lines)
{
    struct piece *line = NULL;
    for (size_t column = 0; column < table->width; column++) {
        const char *title = table->columns[column].title;
        if (!widths[column] || !*title)
            continue;
        if (!line)
            line = add_line(table, lines);
        line[column] = (struct piece){glyphs_shorten(title, widths[column]), TONE_QUIET};
    }
}

static void add_row(const struct page *page, const struct table *table, const size_t *widths,
                    size_t row, struct lines *lines)
{
    struct piece *line = add_line(table, lines);
    for (size_t column = 0; column < table->width; column++) {
        const struct cell *cell = table_cell(table, row, column);
        unsigned flags = table->columns[column].flags;
        if (!widths[column])
            continue;
        if (flags & COLUMN_BAR) {
            line[column] = (struct piece){bar_text(page, cell, widths[column]), cell->tone};
        } else if (cell->text && !(flags & COLUMN_NOTE)) {
            line[column] = (struct piece){glyphs_shorten(cell->text, widths[column]), cell->tone};
        } else if (cell->text) {
            AUTO_FREE char *clean = glyphs_shorten(cell->text, MOST_NOTE_COLUMNS);
            const char *rest = text_trim(clean);
            for (size_t length; (length = glyphs_fit_words(rest, widths[column]));) {
                line[column] = (struct piece){xstrndup(rest, length), cell->tone};
                rest += length + strspn(rest + length, " ");
                if (*rest)
                    line = add_line(table, lines);
            }
        }
    }
}

/* Shortened names, folded notes and bars may all fall short of the width they were allowed. */
static void tighten(const struct table *table, const struct lines *lines, size_t *widths)
{
    for (size_t column = 0; column < table->width; column++) {
        size_t widest = widths[column] > 0;
        for (size_t i = 0; i < lines->count; i++) {
            const char *text = lines->pieces[i * table->width + column].text;
            if (text && glyphs_width(text) > widest)
                widest = glyphs_width(text);
        }
        widths[column] = widest;
    }
}

static void print_line(struct page *page, const struct table *table, const size_t *widths,
                       const struct piece *line)
{
    AUTO_TEXT struct text out = {0};
    size_t end = table->width;
    while (end && !widths[end - 1])
        end--;
    for (size_t column = 0; column < end; column++) {
        if (!widths[column])
            continue;
        const char *text = line[column].text ? line[column].text : "";
        const char *colour = *text ? terminal_colour(page, line[column].tone) : NULL;
        int padding = (int)(widths[column] - glyphs_width(text));
        int before = table->columns[column].flags & COLUMN_NUMBER ? padding : 0;
        int after = column + 1 < end ? padding - before : 0;
        text_printf(&out, "%s%*s%s%*s%s%*s", colour ? colour : "", before, "", text, after, "",
                    colour ? "\033[0m" : "", GAP, "");
    }
    if (!out.length)
        return;
    text_trim(out.data);
    text_printf(page->out, "%*s%s\n", TERMINAL_INDENT, "", out.data);
}

void terminal_table(struct page *page, const struct table *table)
{
    AUTO_FREE size_t *widths = choose_widths(table);
    struct lines lines = {0};
    add_titles(table, widths, &lines);
    for (size_t row = 0; row < table_rows(table); row++)
        add_row(page, table, widths, row, &lines);
    tighten(table, &lines, widths);
    for (size_t i = 0; i < lines.count; i++)
        print_line(page, table, widths, lines.pieces + i * table->width);
    for (size_t i = 0; i < lines.count * table->width; i++)
        free(lines.pieces[i].text);
    free(lines.pieces);
}
