/* Quantities as people type and read them. */
#pragma once

#include <stdint.h>

#include "core/error.h"

/* Drive I/O sizes are binary however spelled: 4M, 4MB and 4MiB are all 4 * 2^20. */
int units_parse_size(const char *text, double *bytes, struct error *err);
/* Object sizes follow warp: 64M and 64MB are 64,000,000, and 64MiB is 2^26. */
int units_parse_object_size(const char *text, double *bytes, struct error *err);
/* 1.1GB/s, 325GiB/s, 100Gbit, 100Gbps, 100GbE. Refuses what could be either bits or bytes. */
int units_parse_rate(const char *text, double *bytes_per_second, struct error *err);
/* 500ms, 10s, 2m, 1m30s, 1h, 7d. A bare number is seconds. */
int units_parse_duration(const char *text, double *seconds, struct error *err);
/* 20 and 20% both give 20. */
int units_parse_percent(const char *text, double *percent, struct error *err);
int units_parse_number(const char *text, double *number, struct error *err);
int units_parse_count(const char *text, double *count, struct error *err);

/* Returned by value, so that `units_rate(x).text` can stand in an argument list. */
struct units_text {
    char text[40];
};

struct units_text units_rate(double bytes_per_second);     /* 211.1 GB/s, 2.30 GB/s */
struct units_text units_bit_rate(double bytes_per_second); /* 100 Gbit/s */
struct units_text units_decimal(double bytes);             /* 3.84 TB */
struct units_text units_binary(double bytes);              /* 16 MiB, 1.5 GiB */
struct units_text units_duration(double seconds);          /* 85 us, 1.2 ms, 40 s, 3 min 20 s */
