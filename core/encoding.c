#include "core/encoding.h"

#include <iconv.h>
#include <stdint.h>
#include <string.h>

static int decode_utf16(struct text *text, struct error *err)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16"); /* takes the byte order from the mark */
    if ((intptr_t)converter == -1)
        return error_set(err, EILSEQ, "this system's iconv cannot read UTF-16; save it as UTF-8");
    /* Two bytes of UTF-16 are at most three of UTF-8. */
    size_t left = text->length, room = left / 2 * 3;
    AUTO_FREE char *decoded = xmalloc(room);
    char *from = text->data, *to = decoded;
    iconv(converter, &from, &left, &to, &room);
    iconv_close(converter);
    if (left)
        return error_set(err, EILSEQ,
                         "it is marked as UTF-16, but is damaged or cut short at byte %zu; save it "
                         "again, as UTF-8",
                         text->length - left);
    text->length = 0;
    text_add_bytes(text, decoded, (size_t)(to - decoded));
    return 0;
}

static void make_lines_plain(struct text *text)
{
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

int encoding_normalise(struct text *text, struct error *err)
{
    if (!text->length)
        return 0;
    int rc = 0;
    if (text_starts(text->data, "\xff\xfe") || text_starts(text->data, "\xfe\xff"))
        rc = decode_utf16(text, err);
    make_lines_plain(text);
    if (rc == 0 && (strlen(text->data) != text->length || !text_is_utf8(text->data)))
        return error_set(err, EILSEQ,
                         "it is not text in UTF-8, nor in UTF-16 with a byte-order mark; save it "
                         "as UTF-8, or convert it with iconv -f ENCODING -t UTF-8");
    return rc;
}

/* The length of the escape sequence at `at`. It never runs past the end of a line. */
static size_t escape_length(const char *at)
{
    size_t length = 2;
    if (at[1] == ']') { /* a window title */
        length += strcspn(at + 2, "\a\033\n");
        return length + (at[length] == '\a');
    }
    if (at[1] == '[')
        length += strspn(at + 2, "0123456789:;<=>? ");
    else if (at[1] != '(')
        length = 1;
    return length + (at[length] && at[length] != '\n');
}

void encoding_drop_styling(struct text *text)
{
    text_add(text, "");
    size_t kept = 0;
    for (size_t i = 0; i < text->length; i++) {
        if (text->data[i] == '\033') {
            i += escape_length(text->data + i) - 1;
        } else if (text->data[i] == '\xc2' && text->data[i + 1] == '\xa0') {
            text->data[kept++] = ' ';
            i++;
        } else {
            text->data[kept++] = text->data[i];
        }
    }
    text->length = kept;
    text->data[kept] = '\0';
}
