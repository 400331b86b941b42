/* JSON as tools really print it: among other text, several values to a file, with bare nan. */
#include <ctype.h>
#include <string.h>

#include "report/import/source.h"

#define BLANKS " \t\n"

/* A brace that opens an object with a key, unlike the one in /mnt/drive{1..4}. */
static const char *find_object(const char *at)
{
    for (; (at = strchr(at, '{')); at++)
        if (at[1 + strspn(at + 1, BLANKS)] == '"')
            return at;
    return NULL;
}

static size_t string_length(const char *at)
{
    size_t length = 1;
    while (at[length] && at[length] != '"')
        length += at[length] == '\\' && at[length + 1] ? 2 : 1;
    return length + (at[length] == '"');
}

static size_t non_number_length(const char *at)
{
    size_t length = *at == '-';
    if (strncasecmp(at + length, "nan", 3) != 0 && strncasecmp(at + length, "inf", 3) != 0)
        return 0;
    while (isalpha((unsigned char)at[length]))
        length++;
    return length;
}

/* Copies one object as strict JSON. Gives what follows it, or NULL if it never closes. */
static const char *copy_object(const char *at, struct text *out)
{
    for (size_t depth = 0; *at;) {
        size_t length = non_number_length(at);
        if (length) {
            text_add(out, "null");
        } else if (text_starts(at, "\nfio: ") || text_starts(at, "\niperf3: ")) {
            length = 1 + strcspn(at + 1, "\n"); /* standard error, sent to the same file */
            text_add(out, "\n");
        } else {
            length = *at == '"' ? string_length(at) : 1;
            text_add_bytes(out, at, length);
            depth += *at == '{';
            if (*at == '}' && --depth == 0)
                return at + 1;
        }
        at += length;
    }
    return NULL;
}

int loose_json_next(const char **cursor, struct text *preamble, json_t **root, struct error *err)
{
    const char *start = find_object(*cursor);
    if (!start)
        return 0;
    preamble->length = 0;
    text_add_bytes(preamble, *cursor, (size_t)(start - *cursor));
    AUTO_TEXT struct text strict = {0};
    const char *end = copy_object(start, &strict);
    if (!end)
        return error_set(err, EINVAL, "its JSON is cut short; copy the whole file again");
    /* Of a repeated key, the last value is kept. Counters can be too large for an integer. */
    json_error_t why;
    *root = json_loadb(strict.data, strict.length, JSON_DECODE_INT_AS_REAL, &why);
    if (!*root)
        return error_set(err, EINVAL, "its JSON is damaged at line %d of the object: %s", why.line,
                         why.text);
    *cursor = end;
    return 1;
}
