#include "core/error.h"

#include <stdio.h>
#include <string.h>

#include "core/text.h"

void error_format(struct error *err, int errnum, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *what = xvasprintf(format, args);
    va_end(args);

    char words[128];
    AUTO_FREE char *whole =
        errnum ? xasprintf("%s: %s", what, strerror_r(errnum, words, sizeof words)) : xstrdup(what);
    /* The cause and the advice come last, so it is the middle of a long text that is dropped. */
    size_t length = strlen(whole);
    int half = (int)sizeof err->text / 2 - 4;
    if (length < sizeof err->text)
        memcpy(err->text, whole, length + 1);
    else
        snprintf(err->text, sizeof err->text, "%.*s...%.*s", half, whole, half,
                 whole + length - half);
    text_make_printable(err->text);
    err->errnum = errnum;
}

void error_prefix(struct error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    AUTO_FREE char *prefix = xvasprintf(format, args);
    va_end(args);
    int errnum = err->errnum;
    error_format(err, 0, "%s: %s", prefix, err->text);
    err->errnum = errnum;
}
