/* A growing string, a list of strings, and checks on text that comes from outside. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "core/alloc.h"

/* Zero-initialised, it is empty. `data` ends with a NUL once anything has been added. */
struct text {
    char *data;
    size_t length;
    size_t capacity;
};

#define AUTO_TEXT __attribute__((cleanup(text_free)))

void text_add(struct text *text, const char *string);
void text_add_bytes(struct text *text, const void *bytes, size_t length);
void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2);
/* Adds `word` quoted so that a POSIX shell reads it as one literal word. */
void text_add_shell_word(struct text *text, const char *word);
/* Removes the first `length` bytes. */
void text_drop(struct text *text, size_t length);
const char *text_string(const struct text *text); /* never NULL */
char *text_take(struct text *text);               /* the caller frees it; `text` is empty again */
void text_free(struct text *text);

struct strlist {
    char **items;
    size_t count;
};

#define AUTO_STRLIST __attribute__((cleanup(strlist_free)))

void strlist_add(struct strlist *list, const char *string); /* copies; items[count] is NULL */
bool strlist_has(const struct strlist *list, const char *string);
/* Adds the pieces of `string` that lie between any of `separators`, leaving out empty ones. */
void strlist_split(struct strlist *list, const char *string, const char *separators);
void strlist_free(struct strlist *list);

bool text_equal(const char *a, const char *b); /* false when either is NULL */
bool text_starts(const char *string, const char *prefix);
bool text_ends(const char *string, const char *suffix);
/* Cuts white space off the end in place, and returns the first character that is not. */
char *text_trim(char *string);

/* The bytes in the valid UTF-8 character at `string`, or 0 if there is none. */
size_t text_utf8_length(const char *string);
bool text_is_utf8(const char *string);
/* In place: tabs and line ends become spaces; other controls and invalid bytes become '?'. */
void text_make_printable(char *string);
