/* Tables on a terminal. A name that is too wide loses its middle, since names differ at the end. */
#include <string.h>

#include "report/render/glyphs.h"
#include "report/render/terminal.h"

#define GAP 2
#define BAR_COLUMNS 20
#define ROOMY_COLUMNS 26 /* names are cut to this before a spare column is given up */
#define LEAST_COLUMNS 8
#define MOST_NOTE_COLUMNS 200

static const char *shortened(const char *text, size_t columns)
{
    AUTO_FREE char *shown = glyphs_shorten(phrase_or(text, ""), columns);
    return arena_text(shown);
}

static size_t natural_width(const struct table *table, size_t column)
{
    if (!table_column_used(table, column))
        return 0;
    if (table->columns[column].flags & COLUMN_BAR)
        return BAR_COLUMNS;
    size_t widest = glyphs_width(phrase_or(table->columns[column].title, " "));
    EACH(row, table->rows) {
        size_t width = glyphs_width(shortened(row->cells[column].text, TERMINAL_COLUMNS));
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
static void choose_widths(const struct table *table, size_t *widths)
{
    size_t natural[TABLE_MOST_COLUMNS] = {0};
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
}

static const char *bar_text(const struct page *page, const struct cell *cell, size_t width)
{
    AUTO_TEXT struct text bar = {0};
    double filled = cell->bar > 0 ? fmax(1, round(cell->bar * (double)width)) : 0;
    double solid = cell->mark > 0 ? fmax(1, round(cell->mark * (double)width)) : filled;
    for (size_t i = 0; (double)i < filled; i++) {
        if (page->style.unicode)
            text_add(&bar, (double)i < solid ? "█" : "░");
        else
            text_add(&bar, (double)i < solid ? "#" : ".");
    }
    return arena_text(bar.data);
}

/* The table as it is shown: a row takes several lines if its note is folded. */
struct lines LIST_OF(struct row);

static void add_titles(const struct table *table, const size_t *widths, struct lines *lines)
{
    struct row *line = NULL;
    for (size_t column = 0; column < table->width; column++) {
        const char *title = table->columns[column].title;
        if (!widths[column] || !*title)
            continue;
        if (!line)
            line = APPEND(*lines);
        line->cells[column].text = shortened(title, widths[column]);
        line->cells[column].tone = TONE_QUIET;
    }
}

static void add_row(const struct page *page, const struct table *table, const size_t *widths,
                    const struct row *row, struct lines *lines)
{
    struct row *line = APPEND(*lines);
    for (size_t column = 0; column < table->width; column++) {
        const struct cell *cell = &row->cells[column];
        unsigned flags = table->columns[column].flags;
        if (!widths[column])
            continue;
        line->cells[column].tone = cell->tone;
        if (flags & COLUMN_BAR) {
            line->cells[column].text = bar_text(page, cell, widths[column]);
        } else if (!(flags & COLUMN_NOTE)) {
            line->cells[column].text = shortened(cell->text, widths[column]);
        } else if (cell->text) {
            AUTO_FREE char *clean = glyphs_shorten(cell->text, MOST_NOTE_COLUMNS);
            const char *rest = text_trim(clean);
            for (size_t length; (length = glyphs_fit_words(rest, widths[column]));) {
                line->cells[column].text = arena_printf("%.*s", (int)length, rest);
                line->cells[column].tone = cell->tone;
                rest += length + strspn(rest + length, " ");
                if (*rest)
                    line = APPEND(*lines);
            }
        }
    }
}

/* Shortened names, folded notes and bars may all fall short of the width they were allowed. */
static void tighten(const struct table *table, const struct lines *lines, size_t *widths)
{
    for (size_t column = 0; column < table->width; column++) {
        size_t widest = widths[column] > 0;
        EACH(line, *lines) {
            const char *text = line->cells[column].text;
            if (text && glyphs_width(text) > widest)
                widest = glyphs_width(text);
        }
        widths[column] = widest;
    }
}

static void print_line(struct page *page, const struct table *table, const size_t *widths,
                       const struct cell *line)
{
    AUTO_TEXT struct text out = {0};
    size_t end = table->width;
    while (end && !widths[end - 1])
        end--;
    for (size_t column = 0; column < end; column++) {
        if (!widths[column])
            continue;
        const char *text = phrase_or(line[column].text, "");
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
    size_t widths[TABLE_MOST_COLUMNS] = {0};
    choose_widths(table, widths);
    struct lines lines = {0};
    add_titles(table, widths, &lines);
    EACH(row, table->rows)
        add_row(page, table, widths, row, &lines);
    tighten(table, &lines, widths);
    EACH(line, lines)
        print_line(page, table, widths, line->cells);
}
