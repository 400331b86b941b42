/* One file with no script and nothing to fetch. Its policy header would block both anyway. */
#include "report/render/html.h"

#include <string.h>

#include "report/render/glyphs.h"

#define LEAST_HEADINGS_FOR_CONTENTS 4
#define UNBROKEN_BYTES 32 /* a longer cell may wrap */

static const char *const tone_classes[] = {"plain", "quiet", "strong", "good", "warn", "bad"};

void html_text(struct text *out, const char *text)
{
    static const char special[] = "&<>\"'";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    AUTO_FREE char *clean = glyphs_clean(text ? text : "");
    for (const char *at = clean; *at;) {
        size_t plain = strcspn(at, special);
        text_add_bytes(out, at, plain);
        at += plain;
        if (*at)
            text_add(out, entities[strchr(special, *at++) - special]);
    }
}

void html_short_text(struct text *out, const char *text, size_t columns)
{
    AUTO_FREE char *shown = glyphs_shorten(text, columns);
    html_text(out, shown);
}

static void add_element(struct page *page, const char *tag, const char *class, const char *text)
{
    text_printf(page->out, "<%s%s%s>", tag, class ? " class=" : "", class ? class : "");
    html_text(page->out, text);
    text_printf(page->out, "</%s>", tag);
}

static void draw_title(struct page *page, const char *title, const char *subtitle)
{
    AUTO_FREE char *both = xasprintf("%s%s%s", title, *subtitle ? " · " : "", subtitle);
    text_add(page->out, "<!DOCTYPE html>\n<html lang=en>\n<head>\n<meta charset=utf-8>\n"
                        "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
                        "style-src 'unsafe-inline'\">\n"
                        "<meta name=viewport content=\"width=device-width,initial-scale=1\">\n");
    add_element(page, "title", NULL, both);
    text_printf(page->out, "\n<style>\n%s</style>\n</head>\n<body>\n<main>\n<header>", html_style);
    add_element(page, "h1", NULL, title);
    add_element(page, "p", "quiet", subtitle);
    text_add(page->out, "</header>\n");
}

static void draw_heading(struct page *page, const char *text)
{
    if (page->headings.count == 1)
        page->contents_at = page->out->length;
    text_printf(page->out, "<h2 id=s%zu>", page->headings.count);
    html_text(page->out, text);
    text_add(page->out, "</h2>\n");
}

static void draw_paragraph(struct page *page, enum tone tone, const char *text)
{
    add_element(page, "p", tone_classes[tone], text);
    text_add(page->out, "\n");
}

static void draw_headlines(struct page *page, const struct table *table)
{
    text_add(page->out, "<div class=cards>\n");
    EACH(row, table->rows) {
        text_printf(page->out, "<div class=\"card %s\">", tone_classes[row->cells[1].tone]);
        add_element(page, "div", "label", row->cells[0].text);
        add_element(page, "div", "value", row->cells[1].text);
        add_element(page, "div", "note", row->cells[2].text);
        text_add(page->out, "</div>\n");
    }
    text_add(page->out, "</div>\n");
}

static void add_pairs(struct page *page, const struct table *pairs)
{
    EACH(row, pairs->rows) {
        if (row->cells[0].text)
            add_element(page, "dt", NULL, row->cells[0].text);
        add_element(page, "dd", NULL, row->cells[1].text);
    }
}

static void draw_pairs(struct page *page, const struct table *pairs)
{
    text_add(page->out, "<dl>");
    add_pairs(page, pairs);
    text_add(page->out, "</dl>\n");
}

/* A browser would otherwise end a line between the dashes of an option and its name. */
static void add_unbroken_words(struct page *page, const char *line)
{
    while (*line) {
        size_t length = strcspn(line, " "), spaces = strspn(line + length, " ");
        AUTO_FREE char *word = xstrndup(line, length);
        add_element(page, "span", NULL, word);
        text_add_bytes(page->out, line + length, spaces);
        line += length + spaces;
    }
}

static void draw_entry(struct page *page, const struct entry *entry)
{
    text_printf(page->out, "<article class=%s><h3>", tone_classes[entry->tone]);
    add_element(page, "span", "badge", entry->badge);
    text_add(page->out, " ");
    add_element(page, "code", NULL, entry->code);
    text_add(page->out, " ");
    html_text(page->out, entry->subject);
    text_add(page->out, "</h3>");
    add_element(page, "p", NULL, entry->message);
    text_add(page->out, "<dl>");
    add_pairs(page, entry->details);
    if (entry->command) {
        AUTO_STRLIST struct strlist lines = {0};
        strlist_split(&lines, entry->command, "\n");
        text_add(page->out, "<dt>Reproduce</dt><dd><pre>");
        for (size_t i = 0; i < lines.count; i++) {
            text_add(page->out, i ? "\n" : "");
            add_unbroken_words(page, lines.items[i]);
        }
        text_add(page->out, "</pre></dd>");
    }
    text_add(page->out, "</dl></article>\n");
}

static void add_bar(struct text *out, const struct cell *cell)
{
    double solid = cell->mark > 0 && cell->mark < cell->bar ? cell->mark : cell->bar;
    text_printf(out,
                "<td class=\"bar %s\"><svg aria-hidden=true>"
                "<rect class=spare y=4 height=14 width=%.1f%% />"
                "<rect class=used y=4 height=14 width=%.1f%% />",
                tone_classes[cell->tone], cell->bar * 100, solid * 100);
    if (cell->mark > 0 && cell->bar > 0)
        text_printf(out, "<line y1=-4 y2=26 x1=%.1f%% x2=%.1f%% />", cell->mark * 100,
                    cell->mark * 100);
    text_add(out, "</svg></td>");
}

static void add_cell(struct text *out, const struct cell *cell, unsigned flags)
{
    if (flags & COLUMN_BAR) {
        add_bar(out, cell);
        return;
    }
    bool wraps = cell->text && strlen(cell->text) > UNBROKEN_BYTES;
    text_printf(out, "<td class=\"%s%s%s\">", tone_classes[cell->tone],
                flags & COLUMN_NUMBER ? " number" : "", wraps ? " long" : "");
    html_text(out, cell->text);
    text_add(out, "</td>");
}

static void draw_table(struct page *page, const struct table *table)
{
    bool used[TABLE_MOST_COLUMNS] = {0};
    text_add(page->out, "<div class=table><table>\n<thead><tr>");
    for (size_t column = 0; column < table->width; column++) {
        const struct column *about = &table->columns[column];
        used[column] = table_column_used(table, column);
        if (used[column])
            add_element(page, "th", about->flags & COLUMN_NUMBER ? "number" : NULL, about->title);
    }
    text_add(page->out, "</tr></thead>\n<tbody>\n");
    EACH(row, table->rows) {
        text_add(page->out, "<tr>");
        for (size_t column = 0; column < table->width; column++)
            if (used[column])
                add_cell(page->out, &row->cells[column], table->columns[column].flags);
        text_add(page->out, "</tr>\n");
    }
    text_add(page->out, "</tbody></table></div>\n");
}

static void insert_contents(struct page *page)
{
    AUTO_FREE char *rest = xstrdup(page->out->data + page->contents_at);
    page->out->length = page->contents_at;
    text_add(page->out, "<nav>");
    for (size_t i = 0; i < page->headings.count; i++) {
        text_printf(page->out, "<a href=\"#s%zu\">", i + 1);
        html_short_text(page->out, page->headings.items[i], 40);
        text_add(page->out, "</a> ");
    }
    text_add(page->out, "</nav>\n");
    text_add(page->out, rest);
}

static void finish(struct page *page)
{
    if (page->headings.count >= LEAST_HEADINGS_FOR_CONTENTS)
        insert_contents(page);
    text_add(page->out, "</main>\n</body>\n</html>\n");
}

const struct medium html_medium = {
    .most_rows = 64,
    .title = draw_title,
    .heading = draw_heading,
    .paragraph = draw_paragraph,
    .headlines = draw_headlines,
    .entry = draw_entry,
    .pairs = draw_pairs,
    .table = draw_table,
    .charts = html_charts,
    .heatmap = html_heatmap,
    .finish = finish,
};
