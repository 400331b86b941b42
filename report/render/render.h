/* Draws a result for people and for programs. Any field may be absent. */
#pragma once

#include "result/result.h"

enum render_format {
    RENDER_TERMINAL,
    RENDER_JSON,
    RENDER_HTML,
    RENDER_MARKDOWN,
    RENDER_CSV,
    RENDER_METRICS,
};

struct render_style {
    bool colour, unicode; /* what the terminal can show */
    bool saved;           /* the results were read from files, so the ceiling is what is wanted */
};

/* The format that a file's extension asks for. */
int render_format_of(const char *path, enum render_format *format, struct error *err);

/* Appends to `out`. What it needs on the way stays in the arena. */
void render_result(const struct result *result, enum render_format format,
                   struct render_style style, struct text *out);
