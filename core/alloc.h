/*
 * Small allocations, which end the process with status 3 when memory runs out. I/O buffers are
 * mapped by their owners, who report a shortage as an ordinary error.
 */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* Frees a pointer, or closes a descriptor that is not negative, when it goes out of scope. */
#define AUTO_FREE __attribute__((cleanup(alloc_free_indirect)))
#define AUTO_CLOSE __attribute__((cleanup(alloc_close_indirect)))

void *xmalloc(size_t bytes) __attribute__((returns_nonnull));
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xreallocarray(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xstrndup(const char *text, size_t most) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
char *xvasprintf(const char *format, va_list args) __attribute__((returns_nonnull));

void alloc_free_indirect(void *pointer);
void alloc_close_indirect(const int *fd);
