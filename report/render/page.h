/*
 * What a section draws on. Sections say what to show, in plain text; the medium (terminal,
 * Markdown or HTML) decides how, and alone is responsible for keeping that text harmless.
 */
#pragma once

#include "core/units.h"
#include "report/render/part_names.h"
#include "report/render/render.h"
#include "report/render/table.h"

struct page {
    const struct medium *medium;
    struct render_style style;
    struct text *out;
    const struct section *lead; /* what the report opens with; NULL for the ceiling */
    size_t most_rows;           /* a longer list is summarised */
    struct texts headings;      /* so far, for a medium that has a table of contents */
    /* Places in `out` that a medium remembers. */
    size_t contents_at, heading_end, paragraph_end;
};

/* One finding, or a group of like ones. */
struct entry {
    enum tone tone;
    const char *badge; /* FAIL */
    const char *code;
    const char *subject;
    const char *message;
    const struct table *details; /* filled by page_pair */
    const char *command;         /* to be pasted into a shell, or NULL */
};

struct chart_line {
    const char *name; /* for the legend */
    enum tone tone;   /* TONE_QUIET lines are drawn behind, and share one entry in the legend */
    size_t count;
    double *x, *y;
};

struct chart {
    const char *title;
    const char *(*x_text)(double x);
    const char *(*y_text)(double y);
    double x_step; /* ticks fall on multiples of this; 0 chooses */
    struct LIST_OF(struct chart_line) lines;
};

struct heat {
    double bytes_per_second; /* 0 when it was not measured */
    double share;            /* of its peers' median */
    bool failed;
};

struct heatmap {
    const char *title;
    struct texts rows, columns; /* their names */
    const struct heat *cells;   /* row by row */
    bool has_next;              /* another map follows, and the two share a legend */
};

struct medium {
    size_t most_rows;
    void (*title)(struct page *page, const char *title, const char *subtitle);
    void (*heading)(struct page *page, const char *text);
    void (*paragraph)(struct page *page, enum tone tone, const char *text);
    void (*headlines)(struct page *page, const struct table *table);
    void (*entry)(struct page *page, const struct entry *entry);
    void (*pairs)(struct page *page, const struct table *pairs);
    void (*table)(struct page *page, const struct table *table);
    /* The rest are optional. */
    void (*charts)(struct page *page, const struct chart *charts, size_t count);
    void (*heatmap)(struct page *page, const struct heatmap *map);
    void (*finish)(struct page *page);
};

extern const struct medium terminal_medium, markdown_medium, html_medium;

void page_heading(struct page *page, const char *text);
/* Draws nothing if the text comes out empty. */
void page_paragraph(struct page *page, enum tone tone, const char *format, ...) PRINTF_LIKE(3);
void page_table(struct page *page, const struct table *table);

/* Adds a row to a table of labels and texts, unless the text is NULL or empty. */
void page_pair(struct table *pairs, const char *label, const char *text);
void page_pairs_draw(struct page *page, const struct table *pairs);

/* Adds a row to a table of the few figures that matter most. */
void page_headline(struct table *headlines, const char *label, const char *value, enum tone tone,
                   const char *note);
void page_headlines(struct page *page, const struct table *headlines);

/* True for a file that is handed on, which has room for detail that a terminal leaves out. */
bool page_is_document(const struct page *page);
bool page_has_pictures(const struct page *page);

/* Draws side by side those that have a line, where the medium can. */
void page_charts(struct page *page, struct chart *charts, size_t count);
/* A line with room for `count` points, to be filled in. `name` must outlive the chart. */
struct chart_line *chart_add_line(struct chart *chart, const char *name, enum tone tone,
                                  size_t count);
/* A chart of rates over seconds, and a line for it from a figure's series, if it has one. */
struct chart chart_over_time(const char *title);
void chart_add_series(struct chart *chart, const char *name, enum tone tone,
                      const struct figure *figure);
