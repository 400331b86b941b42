/* Text as it is seen: what may be shown, and how many columns it takes. */
#pragma once

#include "core/text.h"

/*
 * A copy in which tabs and line ends are spaces. Other controls, bytes that are not UTF-8, and
 * the marks that reorder a line, are '?'.
 */
char *glyphs_clean(const char *string);

/* These take clean text, and need a UTF-8 LC_CTYPE, which render_result sets. */
size_t glyphs_width(const char *string);
/* The bytes of the longest beginning that fits. */
size_t glyphs_fit(const char *string, size_t columns);
/* The same, ending at a space if it can, but not between a figure and its unit. */
size_t glyphs_fit_words(const char *string, size_t columns);
/* A clean copy that fits, with "..." in place of its middle: names tend to differ at the end. */
char *glyphs_shorten(const char *string, size_t columns);
