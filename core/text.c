#include "core/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

void text_add_bytes(struct text *text, const void *bytes, size_t length)
{
    if (text->length + length >= text->capacity) {
        text->capacity = (text->length + length) * 3 / 2 + 64;
        text->data = xreallocarray(text->data, text->capacity, 1);
    }
    if (length)
        memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

void text_printf(struct text *text, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *piece = xvasprintf(format, args);
    va_end(args);
    text_add(text, piece);
}

void text_add_shell_word(struct text *text, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,@%";
    if (*word && !word[strspn(word, plain)]) {
        text_add(text, word);
        return;
    }
    text_add(text, "'");
    for (; *word; word++) {
        if (*word == '\'')
            text_add(text, "'\\''");
        else
            text_add_bytes(text, word, 1);
    }
    text_add(text, "'");
}

void text_drop(struct text *text, size_t length)
{
    if (!length)
        return;
    text->length -= length;
    memmove(text->data, text->data + length, text->length + 1);
}

const char *text_string(const struct text *text)
{
    return text->data ? text->data : "";
}

char *text_take(struct text *text)
{
    char *data = text->data ? text->data : xstrdup("");
    *text = (struct text){0};
    return data;
}

void text_free(struct text *text)
{
    free(text->data);
    *text = (struct text){0};
}

void strlist_add(struct strlist *list, const char *string)
{
    /* Room doubles whenever the count reaches a power of two. */
    if ((list->count & (list->count - 1)) == 0)
        list->items = xreallocarray(list->items, list->count * 2 + 2, sizeof(char *));
    list->items[list->count++] = xstrdup(string);
    list->items[list->count] = NULL;
}

bool strlist_has(const struct strlist *list, const char *string)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->items[i], string) == 0)
            return true;
    return false;
}

void strlist_split(struct strlist *list, const char *string, const char *separators)
{
    for (string += strspn(string, separators); *string; string += strspn(string, separators)) {
        size_t length = strcspn(string, separators);
        AUTO_FREE char *piece = xstrndup(string, length);
        strlist_add(list, piece);
        string += length;
    }
}

void strlist_free(struct strlist *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (struct strlist){0};
}

bool text_equal(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

bool text_starts(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool text_ends(const char *string, const char *suffix)
{
    size_t length = strlen(string), tail = strlen(suffix);
    return length >= tail && strcmp(string + length - tail, suffix) == 0;
}

char *text_trim(char *string)
{
    size_t length = strlen(string);
    while (length && isspace((unsigned char)string[length - 1]))
        string[--length] = '\0';
    while (isspace((unsigned char)*string))
        string++;
    return string;
}

size_t text_utf8_length(const char *string)
{
    static const unsigned least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)string;
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;
    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    unsigned point = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (bytes[i] & 0x3fU);
    }
    bool surrogate = point >= 0xd800 && point <= 0xdfff;
    return point < least[length] || point > 0x10ffff || surrogate ? 0 : length;
}

bool text_is_utf8(const char *string)
{
    for (size_t length; *string; string += length) {
        length = text_utf8_length(string);
        if (!length)
            return false;
    }
    return true;
}

void text_make_printable(char *string)
{
    while (*string) {
        unsigned char first = (unsigned char)*string;
        size_t length = text_utf8_length(string);
        bool c1_control = length == 2 && first == 0xc2 && (unsigned char)string[1] < 0xa0;
        if (first == '\t' || first == '\n' || first == '\r')
            *string++ = ' ';
        else if (!length || first < 0x20 || first == 0x7f || c1_control)
            *string++ = '?';
        else
            string += length;
    }
}
