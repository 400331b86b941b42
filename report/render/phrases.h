/*
 * Builds the words of a report from pieces that may be missing. A phrase is in the arena and never
 * NULL: with nothing to say it is empty, and then a table or a joined phrase leaves it out.
 */
#pragma once

#include <math.h>

#include "result/record.h"

/* A record's number, or NaN if it has none. */
#define KNOWN(record, field) (HAS(record, field) ? (double)(record)->field : (double)NAN)

/* The pieces that are neither NULL nor empty, with `separator` between them. */
const char *phrase_join(const char *separator, struct texts pieces);
#define JOIN(separator, ...)                                                      \
    phrase_join(separator, (struct texts){.items = (const char *[]){__VA_ARGS__}, \
                                          .count = COUNT_OF(((const char *[]){__VA_ARGS__}))})

const char *phrase_if(bool applies, const char *format, ...) PRINTF_LIKE(2);
/* "serial X1", if there is a `text`. */
const char *phrase_after(const char *prefix, const char *text);
const char *phrase_or(const char *text, const char *fallback); /* for a NULL or empty text */

/* "1 drive", "24,000 drives". `noun` takes a plain s, and may be empty. */
const char *phrase_count(double count, const char *noun);
/* Any number but NaN, zero too. */
const char *phrase_number(double number);

/* These are empty for a quantity that is not above zero. */
const char *phrase_some(double count, const char *noun);
const char *phrase_rate(double bytes_per_second);
const char *phrase_link_speed(double bytes_per_second); /* 100 Gbit/s */
const char *phrase_bit_rate(double bytes_per_second);   /* 94.10 Gbit/s */
const char *phrase_bytes(double bytes);                 /* 3.84 TB */
const char *phrase_binary(double bytes);                /* 16 MiB */
const char *phrase_latency(double ns);
const char *phrase_per_second(double events);
const char *phrase_percent(double fraction);
const char *phrase_change(double from, double to); /* +12%, -3%, 15x */
