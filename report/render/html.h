/* Shared by the files of the HTML medium. */
#pragma once

#include "report/render/page.h"

extern const char html_style[];

/* The one way in for text: safe between tags and inside a quoted attribute. */
void html_text(struct text *out, const char *text);
/* The same, shortened to so many columns. */
void html_short_text(struct text *out, const char *text, size_t columns);

void html_charts(struct page *page, const struct chart *charts, size_t count);
void html_heatmap(struct page *page, const struct heatmap *map);
