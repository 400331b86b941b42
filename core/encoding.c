#include "core/encoding.h"

#include <stdint.h>
#include <string.h>

enum byte_order { NOT_UTF16, LITTLE_END, BIG_END };

static enum byte_order utf16_order(const unsigned char *bytes, size_t length)
{
    if (length >= 2 && bytes[0] == 0xff && bytes[1] == 0xfe)
        return LITTLE_END;
    if (length >= 2 && bytes[0] == 0xfe && bytes[1] == 0xff)
        return BIG_END;
    /* Without a mark, mostly-ASCII UTF-16 has a zero in every other byte. */
    size_t pairs = (length < 512 ? length : 512) / 2, zeros[2] = {0, 0};
    for (size_t i = 0; i < pairs * 2; i++)
        zeros[i & 1] += bytes[i] == 0;
    if (zeros[1] * 2 > pairs && zeros[0] * 8 < pairs)
        return LITTLE_END;
    if (zeros[0] * 2 > pairs && zeros[1] * 8 < pairs)
        return BIG_END;
    return NOT_UTF16;
}

static void add_utf8(struct text *out, uint32_t point)
{
    static const unsigned char lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
    unsigned char bytes[4];
    size_t length = point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, point >>= 6)
        bytes[i] = (unsigned char)(0x80 | (point & 0x3f));
    bytes[0] = (unsigned char)(lead[length] | point);
    text_add_bytes(out, bytes, length);
}

static uint32_t unit_at(const unsigned char *bytes, enum byte_order order)
{
    return order == BIG_END ? (uint32_t)bytes[0] << 8 | bytes[1]
                            : (uint32_t)bytes[1] << 8 | bytes[0];
}

static void decode_utf16(struct text *text, enum byte_order order)
{
    const unsigned char *bytes = (const unsigned char *)text->data;
    struct text out = {0};
    text_add(&out, "");
    for (size_t i = 0; i + 1 < text->length; i += 2) {
        uint32_t point = unit_at(bytes + i, order);
        uint32_t next = i + 3 < text->length ? unit_at(bytes + i + 2, order) : 0;
        if ((point & 0xfc00) == 0xd800 && (next & 0xfc00) == 0xdc00) {
            point = 0x10000 + ((point & 0x3ff) << 10 | (next & 0x3ff));
            i += 2;
        } else if ((point & 0xf800) == 0xd800) {
            point = 0xfffd;
        }
        add_utf8(&out, point);
    }
    text_free(text);
    *text = out;
}

void encoding_normalise(struct text *text)
{
    if (!text->length)
        return;
    enum byte_order order = utf16_order((const unsigned char *)text->data, text->length);
    if (order != NOT_UTF16)
        decode_utf16(text, order);

    static const char mark[] = "\xef\xbb\xbf";
    char *data = text->data;
    size_t kept = 0;
    for (size_t i = 0; i < text->length; i++) {
        /* Files joined with cat have a mark at the start of each part. */
        bool line_start = kept == 0 || data[kept - 1] == '\n';
        if (line_start && strncmp(data + i, mark, 3) == 0)
            i += 2;
        else if (data[i] != '\r')
            data[kept++] = data[i];
        else if (data[i + 1] != '\n' && data[i + 1] != '\r')
            data[kept++] = '\n';
    }
    data[kept] = '\0';
    text->length = kept;
}
