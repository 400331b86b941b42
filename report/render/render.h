/* Draws a result document for people and for programs. Any field may be absent or mistyped. */
#pragma once

#include "core/doc.h"

enum render_format {
    RENDER_TERMINAL,
    RENDER_JSON,
    RENDER_HTML,
    RENDER_MARKDOWN,
    RENDER_CSV,
    RENDER_METRICS,
};

/* What the terminal can show. The other formats ignore it. */
struct render_style {
    bool colour;
    bool unicode;
};

/* The format that a file's extension asks for. */
int render_format_of(const char *path, enum render_format *format, struct error *err);

void render_document(const json_t *doc, enum render_format format, struct render_style style,
                     struct text *out);
