#include "report/render/page.h"

#include <stdio.h>
#include <stdlib.h>

#include "result/series.h"

void page_heading(struct page *page, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *text = xvasprintf(format, args);
    va_end(args);
    strlist_add(&page->headings, text);
    page->medium->heading(page, text);
}

void page_paragraph(struct page *page, enum tone tone, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *text = xvasprintf(format, args);
    va_end(args);
    const char *trimmed = text_trim(text);
    if (*trimmed)
        page->medium->paragraph(page, tone, trimmed);
}

void page_table(struct page *page, const struct table *table)
{
    for (size_t column = 0; column < table->width; column++) {
        if (table_column_used(table, column)) {
            page->medium->table(page, table);
            return;
        }
    }
}

void page_entry(struct page *page, const struct entry *entry)
{
    page->medium->entry(page, entry);
}

struct table page_pairs(void)
{
    static const struct column columns[] = {{"", 0}, {"", 0}, {0}};
    return table_new(columns);
}

void page_pair(struct table *pairs, const char *label, const char *text)
{
    if (!text || !*text)
        return;
    table_text(pairs, label)->tone = TONE_QUIET;
    table_text(pairs, text);
}

void page_pairs_draw(struct page *page, const struct table *pairs)
{
    if (table_rows(pairs))
        page->medium->pairs(page, pairs);
}

struct table page_headlines_new(void)
{
    static const struct column columns[] = {{"", 0}, {"", 0}, {"", 0}, {0}};
    return table_new(columns);
}

void page_headline(struct table *headlines, const char *label, const char *value, enum tone tone,
                   const char *note)
{
    table_text(headlines, *label ? label : "?");
    table_text(headlines, *value ? value : "?")->tone = tone;
    table_text(headlines, note);
}

void page_headlines(struct page *page, const struct table *headlines)
{
    if (table_rows(headlines))
        page->medium->headlines(page, headlines);
}

bool page_is_document(const struct page *page)
{
    return page->medium != &terminal_medium;
}

bool page_has_pictures(const struct page *page)
{
    return page->medium->charts && page->medium->heatmap;
}

void page_charts(struct page *page, struct chart *charts, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (charts[i].count)
            charts[kept++] = charts[i];
    if (kept && page->medium->charts)
        page->medium->charts(page, charts, kept);
    for (size_t i = 0; i < kept; i++) {
        for (size_t line = 0; line < charts[i].count; line++)
            free(charts[i].lines[line].x);
        free(charts[i].lines);
    }
}

struct chart_line *chart_add_line(struct chart *chart, const char *name, enum tone tone,
                                  size_t count)
{
    chart->lines = xreallocarray(chart->lines, chart->count + 1, sizeof *chart->lines);
    double *points = xcalloc(count * 2 + 1, sizeof *points);
    chart->lines[chart->count] = (struct chart_line){name, tone, count, points, points + count};
    return &chart->lines[chart->count++];
}

static struct units_text seconds_text(double seconds)
{
    struct units_text out;
    snprintf(out.text, sizeof out.text, "%.6g s", seconds);
    return out;
}

static struct units_text rate_text(double bytes_per_second)
{
    struct units_text out;
    snprintf(out.text, sizeof out.text, "%.30s/s", units_decimal(bytes_per_second).text);
    return out;
}

struct chart chart_over_time(const char *title)
{
    return (struct chart){.title = title, .x_text = seconds_text, .y_text = rate_text};
}

void chart_add_series(struct chart *chart, const char *name, enum tone tone, const json_t *rate)
{
    const json_t *series = doc_get(rate, "series"), *values = doc_get(series, "bytes_per_second");
    double interval = doc_real(series, "interval_seconds", 0);
    size_t count = json_array_size(values);
    if (count < 2 || interval <= 0)
        return;
    size_t stride = (count + SERIES_BINS - 1) / SERIES_BINS;
    struct chart_line *line = chart_add_line(chart, name, tone, count / stride);
    for (size_t i = 0; i < line->count * stride; i++) {
        line->x[i / stride] += ((double)i + 0.5) * interval / (double)stride;
        line->y[i / stride] += json_number_value(json_array_get(values, i)) / (double)stride;
    }
}
