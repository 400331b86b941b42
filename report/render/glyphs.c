#include "report/render/glyphs.h"

#include <ctype.h>
#include <string.h>
#include <wchar.h>

struct glyph {
    unsigned point;
    size_t bytes;
};

static struct glyph glyph_at(const char *string)
{
    const unsigned char *bytes = (const unsigned char *)string;
    size_t length = text_utf8_length(string);
    if (length < 2)
        return (struct glyph){length ? bytes[0] : 0, 1};
    unsigned point = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++)
        point = point << 6 | (bytes[i] & 0x3fU);
    return (struct glyph){point, length};
}

static bool is_shown(unsigned point)
{
    if (point < 0xa0)
        return point >= 0x20 && point < 0x7f;
    bool reorders = point == 0x061c || point == 0x200e || point == 0x200f ||
                    (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
    return !reorders && (point & 0xfffe) != 0xfffe;
}

/* A character newer than the C library's tables is most likely a wide one. */
static size_t glyph_width(struct glyph glyph)
{
    int width = glyph.point < 0x80 ? 1 : wcwidth((wchar_t)glyph.point);
    return width < 0 ? 2 : (size_t)width;
}

char *glyphs_clean(const char *string)
{
    char *copy = xmalloc(strlen(string) + 1);
    size_t length = 0;
    while (*string) {
        struct glyph glyph = glyph_at(string);
        if (is_shown(glyph.point)) {
            for (size_t i = 0; i < glyph.bytes; i++)
                copy[length++] = string[i];
        } else {
            copy[length++] = strchr("\t\n\r", *string) ? ' ' : '?';
        }
        string += glyph.bytes;
    }
    copy[length] = '\0';
    return copy;
}

size_t glyphs_width(const char *string)
{
    size_t width = 0;
    while (*string) {
        struct glyph glyph = glyph_at(string);
        width += glyph_width(glyph);
        string += glyph.bytes;
    }
    return width;
}

size_t glyphs_fit(const char *string, size_t columns)
{
    size_t length = 0;
    for (size_t width = 0; string[length];) {
        struct glyph glyph = glyph_at(string + length);
        width += glyph_width(glyph);
        if (width > columns)
            break;
        length += glyph.bytes;
    }
    return length;
}

static bool may_break_at(const char *line, size_t at)
{
    if (line[at] != ' ')
        return false;
    const char *unit = line + at + 1;
    unit += *unit && strchr("kKMGTP", *unit);
    unit += *unit == 'i';
    bool is_unit = *unit == 'B' || text_starts(unit, "bit");
    return !is_unit || !isdigit((unsigned char)line[at - 1]);
}

size_t glyphs_fit_words(const char *string, size_t columns)
{
    size_t length = glyphs_fit(string, columns), cut = length;
    while (string[length] && cut && !may_break_at(string, cut))
        cut--;
    return cut ? cut : length;
}

char *glyphs_shorten(const char *string, size_t columns)
{
    char *clean = glyphs_clean(string);
    size_t width = glyphs_width(clean);
    if (width <= columns)
        return clean;
    AUTO_FREE char *whole = clean;
    if (columns < 5)
        return xstrndup(whole, glyphs_fit(whole, columns));
    size_t head = (columns - 3) * 2 / 5, tail = columns - 3 - head;
    const char *end = whole + glyphs_fit(whole, width - tail);
    if (glyphs_width(end) > tail)
        end += glyph_at(end).bytes;
    return xasprintf("%.*s...%s", (int)glyphs_fit(whole, head), whole, end);
}
