#include "report/render/terminal.h"

#include <string.h>

#include "report/render/glyphs.h"

#define DETAIL_INDENT 8
#define LABEL_COLUMNS 12
#define HEADLINE_MOST_COLUMNS 24

const char *terminal_colour(const struct page *page, enum tone tone)
{
    static const char *const colours[] = {
        [TONE_QUIET] = "\033[2m",   [TONE_STRONG] = "\033[1m", [TONE_GOOD] = "\033[1;32m",
        [TONE_WARN] = "\033[1;33m", [TONE_BAD] = "\033[1;31m",
    };
    return page->style.colour ? colours[tone] : NULL;
}

static void add_toned(struct page *page, enum tone tone, const char *clean, size_t length)
{
    const char *colour = terminal_colour(page, tone);
    text_add(page->out, colour ? colour : "");
    text_add_bytes(page->out, clean, length);
    text_add(page->out, colour ? "\033[0m" : "");
}

static void add_spaces(struct page *page, size_t count)
{
    text_printf(page->out, "%*s", (int)count, "");
}

/* Adds `text` in exactly `columns`, padded on the left or on the right. */
static void add_field(struct page *page, enum tone tone, const char *text, size_t columns,
                      bool right)
{
    AUTO_FREE char *shown = glyphs_shorten(text ? text : "", columns);
    size_t padding = columns - glyphs_width(shown);
    add_spaces(page, right ? padding : 0);
    add_toned(page, tone, shown, strlen(shown));
    add_spaces(page, right ? 0 : padding);
}

static void end_line(struct page *page)
{
    struct text *out = page->out;
    while (out->length && out->data[out->length - 1] == ' ')
        out->length--;
    text_add(out, "\n");
}

/* Adds text to a line that has reached column `indent`, and folds it to that indent. */
static void add_wrapped(struct page *page, enum tone tone, const char *text, size_t indent)
{
    AUTO_FREE char *clean = glyphs_clean(text ? text : "");
    const char *line = text_trim(clean);
    do {
        size_t length = glyphs_fit_words(line, TERMINAL_COLUMNS - indent);
        if (length)
            add_toned(page, tone, line, length);
        end_line(page);
        line += length + strspn(line + length, " ");
        add_spaces(page, *line ? indent : 0);
    } while (*line);
}

/* One blank line between blocks, but none under a heading or before a remark on a paragraph. */
static void start_block(struct page *page)
{
    if (page->out->length != page->heading_end)
        text_add(page->out, "\n");
}

static void draw_title(struct page *page, const char *title, const char *subtitle)
{
    AUTO_FREE char *name = glyphs_shorten(title, TERMINAL_COLUMNS / 3);
    add_toned(page, TONE_STRONG, name, strlen(name));
    add_spaces(page, 2);
    add_wrapped(page, TONE_QUIET, subtitle, glyphs_width(name) + 2);
}

static void draw_heading(struct page *page, const char *text)
{
    AUTO_FREE char *name = glyphs_shorten(text, TERMINAL_COLUMNS - 4);
    AUTO_TEXT struct text rule = {0};
    for (size_t column = glyphs_width(name) + 1; column < TERMINAL_COLUMNS; column++)
        text_add(&rule, page->style.unicode ? "─" : "-");
    text_add(page->out, "\n");
    add_toned(page, TONE_STRONG, name, strlen(name));
    add_spaces(page, 1);
    add_toned(page, TONE_QUIET, text_string(&rule), rule.length);
    end_line(page);
    page->heading_end = page->out->length;
}

static void draw_paragraph(struct page *page, enum tone tone, const char *text)
{
    if (tone != TONE_QUIET || page->out->length != page->paragraph_end)
        start_block(page);
    add_spaces(page, TERMINAL_INDENT);
    add_wrapped(page, tone, text, TERMINAL_INDENT);
    page->paragraph_end = page->out->length;
}

static size_t headline_width(const struct table *table, size_t column)
{
    size_t widest = 0;
    EACH(row, table->rows) {
        AUTO_FREE char *shown = glyphs_shorten(row->cells[column].text, HEADLINE_MOST_COLUMNS);
        size_t width = glyphs_width(shown);
        widest = width > widest ? width : widest;
    }
    return widest;
}

static void draw_headlines(struct page *page, const struct table *table)
{
    const size_t gap = 3, labels = headline_width(table, 0), values = headline_width(table, 1);
    start_block(page);
    EACH(row, table->rows) {
        add_spaces(page, TERMINAL_INDENT);
        add_field(page, TONE_PLAIN, row->cells[0].text, labels, false);
        add_spaces(page, gap);
        add_field(page, row->cells[1].tone, row->cells[1].text, values, true);
        add_spaces(page, gap);
        add_wrapped(page, TONE_PLAIN, row->cells[2].text,
                    TERMINAL_INDENT + labels + values + 2 * gap);
    }
}

static void add_label(struct page *page, const char *label, size_t indent)
{
    add_spaces(page, indent);
    add_field(page, TONE_QUIET, label, LABEL_COLUMNS - 1, false);
    add_spaces(page, 1);
}

static void add_pairs(struct page *page, const struct table *pairs, size_t indent)
{
    EACH(row, pairs->rows) {
        add_label(page, row->cells[0].text, indent);
        add_wrapped(page, TONE_PLAIN, row->cells[1].text, indent + LABEL_COLUMNS);
    }
}

static void draw_pairs(struct page *page, const struct table *pairs)
{
    start_block(page);
    add_pairs(page, pairs, TERMINAL_INDENT);
}

static void draw_entry(struct page *page, const struct entry *entry)
{
    AUTO_FREE char *title = xasprintf("%s  %s", entry->code, entry->subject);
    start_block(page);
    add_spaces(page, TERMINAL_INDENT);
    add_field(page, entry->tone, entry->badge, DETAIL_INDENT - TERMINAL_INDENT, false);
    add_wrapped(page, TONE_STRONG, title, DETAIL_INDENT);
    if (*entry->message) {
        add_spaces(page, DETAIL_INDENT);
        add_wrapped(page, TONE_PLAIN, entry->message, DETAIL_INDENT);
    }
    add_pairs(page, entry->details, DETAIL_INDENT);
    if (entry->command) {
        add_label(page, "Reproduce", DETAIL_INDENT);
        terminal_command(page->out, entry->command, DETAIL_INDENT + LABEL_COLUMNS);
    }
}

static void draw_table(struct page *page, const struct table *table)
{
    start_block(page);
    terminal_table(page, table);
}

const struct medium terminal_medium = {
    .most_rows = 24,
    .title = draw_title,
    .heading = draw_heading,
    .paragraph = draw_paragraph,
    .headlines = draw_headlines,
    .entry = draw_entry,
    .pairs = draw_pairs,
    .table = draw_table,
};
