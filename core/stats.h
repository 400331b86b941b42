/* Order statistics. */
#pragma once

#include <stddef.h>

void stats_sort(double *values, size_t count);

/* Sorts `values` in place. 0 when there are none. */
double stats_median(double *values, size_t count);

/* The median of sorted values with one occurrence of `left_out` removed, in O(log n). */
double stats_median_without(const double *sorted, size_t count, double left_out);

/* Of at least one. */
double stats_largest(const double *values, size_t count);
