/*
 * A function that can fail returns 0 or a negative errno, and explains itself in a caller-owned
 * `struct error`: what failed, where, why, and what to do next, on one line.
 */
#pragma once

#include <errno.h>

#include "core/alloc.h"

enum status {
    STATUS_OK = 0,
    STATUS_FAILED = 1,     /* finished, with a finding of severity fail */
    STATUS_REFUSED = 2,    /* refused before any load */
    STATUS_INCOMPLETE = 3, /* a measurement could not finish */
};

struct error {
    char text[1024];
    int errnum; /* the cause, for an error that is kept or passed on without its return value */
};

void error_format(struct error *err, int errnum, const char *format, ...) PRINTF_LIKE(3);

/* Puts "PREFIX: " before the text already there. */
void error_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2);

/* Inline, so that the analyser sees that a failure is never zero. */
static inline int error_code(int errnum)
{
    return errnum > 0 ? -errnum : -EIO;
}

/* Sets the text and gives -errnum: `return error_set(err, EINVAL, "...")`. */
#define error_set(err, number, ...)               \
    __extension__({                               \
        int error_number = (number);              \
        error_format(err, 0, __VA_ARGS__);        \
        error_code((err)->errnum = error_number); \
    })

/* The same, with ": " and the system's words for errnum at the end. errnum may be `errno`. */
#define error_system(err, errnum, ...)                \
    __extension__({                                   \
        int error_number = (errnum);                  \
        error_format(err, error_number, __VA_ARGS__); \
        error_code(error_number);                     \
    })
