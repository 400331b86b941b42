/* GitHub-flavoured Markdown, which also reads well as plain text. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "report/render/glyphs.h"
#include "report/render/page.h"

#define BAR_COLUMNS 16

/* Whether the character could begin markup, a link or a mention where it stands. */
static bool is_special(const char *start, const char *at)
{
    bool after_digits = at > start && strspn(start, "0123456789") == (size_t)(at - start);
    if (*at == '_')
        return at == start || !isalnum((unsigned char)at[-1]) || !isalnum((unsigned char)at[1]);
    if (*at == ':')
        return at[1] == '/';
    if (*at == '.' && at - start >= 3 && strncasecmp(at - 3, "www", 3) == 0)
        return true;
    if (*at == '.' || *at == ')')
        return after_digits && (!at[1] || at[1] == ' ');
    if (strchr("+-=", *at))
        return at == start && !isdigit((unsigned char)at[1]);
    return strchr("\\`*[]|~#@$!", *at) != NULL;
}

static void add_text(struct page *page, const char *text)
{
    AUTO_FREE char *clean = glyphs_clean(text ? text : "");
    const char *start = text_trim(clean);
    for (const char *at = start; *at; at++) {
        /* Entities rather than backslashes, which older converters do not honour here. */
        if (strchr("<>&", *at)) {
            text_add(page->out, *at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;");
            continue;
        }
        text_add(page->out, is_special(start, at) ? "\\" : "");
        text_add_bytes(page->out, at, 1);
    }
}

static void add_toned(struct page *page, enum tone tone, const char *text)
{
    bool strong = tone >= TONE_STRONG && text && text[strspn(text, " \t\r\n")];
    text_add(page->out, strong ? "**" : "");
    add_text(page, text);
    text_add(page->out, strong ? "**" : "");
}

static void draw_paragraph(struct page *page, enum tone tone, const char *text)
{
    text_add(page->out, "\n");
    add_toned(page, tone, text);
    text_add(page->out, "\n");
}

static void draw_title(struct page *page, const char *title, const char *subtitle)
{
    text_add(page->out, "# ");
    add_text(page, title);
    text_add(page->out, "\n");
    if (*subtitle)
        draw_paragraph(page, TONE_PLAIN, subtitle);
}

static void draw_heading(struct page *page, const char *text)
{
    text_add(page->out, "\n## ");
    add_text(page, text);
    text_add(page->out, "\n");
}

static void draw_headlines(struct page *page, const struct table *table)
{
    text_add(page->out, "\n");
    EACH(row, table->rows) {
        text_add(page->out, "- ");
        add_text(page, row->cells[0].text);
        text_add(page->out, ": ");
        add_toned(page, TONE_STRONG, row->cells[1].text);
        text_add(page->out, row->cells[2].text ? ", " : "");
        add_text(page, row->cells[2].text);
        text_add(page->out, "\n");
    }
}

static void draw_pairs(struct page *page, const struct table *pairs)
{
    text_add(page->out, pairs->rows.count ? "\n" : "");
    EACH(row, pairs->rows) {
        text_add(page->out, row->cells[0].text || !row_index ? "- " : "  - ");
        add_toned(page, TONE_STRONG, row->cells[0].text);
        text_add(page->out, row->cells[0].text ? ": " : "");
        add_text(page, row->cells[1].text);
        text_add(page->out, "\n");
    }
}

/* The fence is longer than any run of backticks inside it. */
static void add_command(struct page *page, const char *command)
{
    AUTO_TEXT struct text fence = {0};
    AUTO_STRLIST struct strlist lines = {0};
    text_add(&fence, "```");
    for (const char *at = command; (at = strchr(at, '`')); at += strspn(at, "`"))
        for (size_t run = strspn(at, "`"); fence.length <= run;)
            text_add(&fence, "`");
    strlist_split(&lines, command, "\n");
    text_printf(page->out, "\n%ssh\n", fence.data);
    for (size_t i = 0; i < lines.count; i++) {
        AUTO_FREE char *clean = glyphs_clean(lines.items[i]);
        text_printf(page->out, "%s\n", clean);
    }
    text_printf(page->out, "%s\n", fence.data);
}

static void draw_entry(struct page *page, const struct entry *entry)
{
    text_printf(page->out, "\n### %s ", entry->badge);
    add_text(page, entry->code);
    text_add(page->out, *entry->subject ? ": " : "");
    add_text(page, entry->subject);
    text_add(page->out, "\n");
    draw_paragraph(page, TONE_PLAIN, entry->message);
    draw_pairs(page, entry->details);
    if (entry->command)
        add_command(page, entry->command);
}

static void add_cell(struct page *page, const struct cell *cell)
{
    for (int i = 0; i < (int)ceil(cell->bar * BAR_COLUMNS); i++)
        text_add(page->out, cell->mark > 0 && i >= ceil(cell->mark * BAR_COLUMNS) ? "░" : "█");
    add_toned(page, cell->tone, cell->text);
}

static void draw_table(struct page *page, const struct table *table)
{
    bool used[TABLE_MOST_COLUMNS] = {0};
    for (size_t column = 0; column < table->width; column++)
        used[column] = table_column_used(table, column);
    text_add(page->out, "\n");
    for (size_t line = 0; line < table->rows.count + 2; line++) {
        for (size_t column = 0; column < table->width; column++) {
            if (!used[column])
                continue;
            text_add(page->out, "| ");
            if (line == 0)
                add_text(page, table->columns[column].title);
            else if (line == 1)
                text_add(page->out, table->columns[column].flags & COLUMN_NUMBER ? "--:" : "---");
            else
                add_cell(page, &table->rows.items[line - 2]->cells[column]);
            text_add(page->out, " ");
        }
        text_add(page->out, "|\n");
    }
}

const struct medium markdown_medium = {
    .most_rows = 64,
    .title = draw_title,
    .heading = draw_heading,
    .paragraph = draw_paragraph,
    .headlines = draw_headlines,
    .entry = draw_entry,
    .pairs = draw_pairs,
    .table = draw_table,
};
