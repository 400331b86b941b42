#include "core/stats.h"

#include <stdlib.h>

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

void stats_sort(double *values, size_t count)
{
    if (count > 1)
        qsort(values, count, sizeof *values, ascending);
}

double stats_median(double *values, size_t count)
{
    stats_sort(values, count);
    return count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : 0;
}

double stats_median_without(const double *sorted, size_t count, double left_out)
{
    if (count < 2)
        return 0;
    const double *found = bsearch(&left_out, sorted, count, sizeof *sorted, ascending);
    size_t gap = found ? (size_t)(found - sorted) : count;
    size_t rest = found ? count - 1 : count;
    size_t low = (rest - 1) / 2, high = rest / 2;
    return (sorted[low + (low >= gap)] + sorted[high + (high >= gap)]) / 2;
}

double stats_largest(const double *values, size_t count)
{
    double largest = values[0];
    for (size_t i = 1; i < count; i++)
        if (values[i] > largest)
            largest = values[i];
    return largest;
}
