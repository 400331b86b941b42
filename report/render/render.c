#include "report/render/render.h"

#include <locale.h>
#include <string.h>
#include <strings.h>

#include "report/render/sections.h"
#include "result/file.h"

int render_format_of(const char *path, enum render_format *format, struct error *err)
{
    static const struct {
        const char *extension;
        enum render_format format;
    } kinds[] = {{".json", RENDER_JSON},   {".html", RENDER_HTML}, {".htm", RENDER_HTML},
                 {".md", RENDER_MARKDOWN}, {".csv", RENDER_CSV},   {".prom", RENDER_METRICS}};
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < COUNT_OF(kinds); i++) {
        if (strcasecmp(dot, kinds[i].extension) == 0) {
            *format = kinds[i].format;
            return 0;
        }
    }
    return error_set(err, EINVAL,
                     "cannot tell what to write to '%s'; end its name with .json, .html, .md, "
                     ".csv or .prom",
                     path);
}

static void draw_page(const struct result *result, const struct medium *medium,
                      struct render_style style, struct text *out)
{
    struct page page = {
        .medium = medium, .style = style, .out = out, .most_rows = medium->most_rows};
    /* Characters have widths only in a UTF-8 locale, whichever one the user has. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(utf8);
    page.style.unicode &= utf8 != (locale_t)0;
    sections_draw(&page, result);
    if (medium->finish)
        medium->finish(&page);
    uselocale(before);
    if (utf8)
        freelocale(utf8);
}

void render_result(const struct result *result, enum render_format format,
                   struct render_style style, struct text *out)
{
    struct metrics metrics = {.csv = format == RENDER_CSV};
    switch (format) {
    case RENDER_TERMINAL:
        draw_page(result, &terminal_medium, style, out);
        break;
    case RENDER_JSON:
        result_dump(result, true, out);
        break;
    case RENDER_HTML:
        draw_page(result, &html_medium, style, out);
        break;
    case RENDER_MARKDOWN:
        draw_page(result, &markdown_medium, style, out);
        break;
    case RENDER_CSV:
    case RENDER_METRICS:
        sections_add_metrics(&metrics, result);
        metrics_finish(&metrics, out);
        break;
    }
}
