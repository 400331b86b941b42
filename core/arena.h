/*
 * Memory that lasts as long as the process. A result is built up once and then shown, so its
 * records and strings have no owners: they are copied by assignment and shared freely.
 * Any thread may allocate. Nothing that repeats without a bound may.
 */
#pragma once

#include <jansson.h>

#include "core/alloc.h"

void *arena_alloc(size_t bytes) __attribute__((returns_nonnull)); /* zeroed */
#define ARENA_NEW(type) ((type *)arena_alloc(sizeof(type)))

const char *arena_text(const char *text); /* NULL gives NULL */
const char *arena_printf(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
const char *arena_vprintf(const char *format, va_list args) __attribute__((returns_nonnull));

/* Takes the reference, and returns `value`. */
json_t *arena_json(json_t *value);

/* For what does repeat. Zero-initialised, it is empty. */
struct scratch {
    struct block *newest;
};

#define AUTO_SCRATCH __attribute__((cleanup(scratch_free)))

/* What this thread allocates from now on belongs to `scratch`. NULL goes back to the arena. */
void arena_divert(struct scratch *scratch);
void scratch_free(struct scratch *scratch);

/* Frees everything, for a process that handles one input after another. */
void arena_reset(void);
