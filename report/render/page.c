#include "report/render/page.h"

#include "result/series.h"

void page_heading(struct page *page, const char *text)
{
    PUSH(page->headings, text);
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
    if (table_used_from(table, 0))
        page->medium->table(page, table);
}

void page_pair(struct table *pairs, const char *label, const char *text)
{
    if (!text || !*text)
        return;
    table_row(pairs);
    table_text(pairs, "", label)->tone = TONE_QUIET;
    table_text(pairs, "", text);
}

void page_pairs_draw(struct page *page, const struct table *pairs)
{
    if (pairs->rows.count)
        page->medium->pairs(page, pairs);
}

void page_headline(struct table *headlines, const char *label, const char *value, enum tone tone,
                   const char *note)
{
    table_row(headlines);
    table_text(headlines, "", phrase_or(label, "?"));
    table_text(headlines, "", arena_text(phrase_or(value, "?")))->tone = tone;
    table_text(headlines, "", note);
}

void page_headlines(struct page *page, const struct table *headlines)
{
    if (headlines->rows.count)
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
        if (charts[i].lines.count)
            charts[kept++] = charts[i];
    if (page->medium->charts)
        page->medium->charts(page, charts, kept);
}

struct chart_line *chart_add_line(struct chart *chart, const char *name, enum tone tone,
                                  size_t count)
{
    double *points = arena_alloc(2 * count * sizeof *points);
    struct chart_line *line = APPEND(chart->lines);
    *line = (struct chart_line){name, tone, count, points, points + count};
    return line;
}

static const char *seconds_text(double seconds)
{
    return arena_printf("%.6g s", seconds);
}

static const char *rate_text(double bytes_per_second)
{
    return arena_printf("%s/s", units_decimal(bytes_per_second).text);
}

struct chart chart_over_time(const char *title)
{
    return (struct chart){.title = title, .x_text = seconds_text, .y_text = rate_text};
}

void chart_add_series(struct chart *chart, const char *name, enum tone tone,
                      const struct figure *figure)
{
    struct numbers rates = figure->series.bytes_per_second;
    double interval = figure->series.interval_seconds;
    if (rates.count < 2 || interval <= 0)
        return;
    /* An imported series can be of any length, so neighbours are averaged. */
    size_t stride = (rates.count + SERIES_BINS - 1) / SERIES_BINS;
    struct chart_line *line = chart_add_line(chart, name, tone, rates.count / stride);
    for (size_t i = 0; i < line->count * stride; i++) {
        line->x[i / stride] += ((double)i + 0.5) * interval / (double)stride;
        line->y[i / stride] += rates.items[i] / (double)stride;
    }
}
