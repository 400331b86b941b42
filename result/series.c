#include "result/series.h"

#include <math.h>
#include <string.h>

#include "core/clock.h"
#include "result/interval.h"

void series_start(struct series *series, uint64_t start_ns)
{
    *series =
        (struct series){.start_ns = start_ns, .interval_ns = 250 * NS_PER_MS, .end_ns = start_ns};
}

static void coarsen(struct series *series)
{
    for (size_t i = 0; i < SERIES_BINS / 2; i++)
        series->bytes[i] = series->bytes[2 * i] + series->bytes[2 * i + 1];
    memset(series->bytes + SERIES_BINS / 2, 0, sizeof series->bytes / 2);
    series->interval_ns *= 2;
}

static void extend(struct series *series, uint64_t to_ns)
{
    while ((to_ns - series->start_ns) / series->interval_ns >= SERIES_BINS)
        coarsen(series);
    if (to_ns > series->end_ns)
        series->end_ns = to_ns;
}

void series_credit(struct series *series, uint64_t from_ns, uint64_t to_ns, double bytes)
{
    if (to_ns < series->start_ns)
        return;
    extend(series, to_ns);
    if (from_ns >= to_ns) {
        series->bytes[(to_ns - series->start_ns) / series->interval_ns] += bytes;
        return;
    }
    double per_ns = bytes / (double)(to_ns - from_ns);
    uint64_t at = from_ns > series->start_ns ? from_ns - series->start_ns : 0;
    uint64_t end = to_ns - series->start_ns;
    for (uint64_t bin = at / series->interval_ns; at < end; bin++) {
        uint64_t edge = (bin + 1) * series->interval_ns;
        uint64_t next = edge < end ? edge : end;
        series->bytes[bin] += per_ns * (double)(next - at);
        at = next;
    }
}

void series_merge(struct series *into, const struct series *from)
{
    struct series other = *from;
    extend(into, into->start_ns + (other.end_ns - other.start_ns));
    while (into->interval_ns < other.interval_ns)
        coarsen(into);
    while (other.interval_ns < into->interval_ns)
        coarsen(&other);
    for (size_t i = 0; i < SERIES_BINS; i++)
        into->bytes[i] += other.bytes[i];
}

double series_seconds(const struct series *series)
{
    return clock_seconds(series->end_ns - series->start_ns);
}

/* Returns how many there are. A last bin under half full is too noisy to count. */
static size_t find_rates(const struct series *series, double rates[SERIES_BINS])
{
    double interval = clock_seconds(series->interval_ns), left = series_seconds(series);
    size_t count = 0;
    for (; count < SERIES_BINS && left >= interval / 2; count++) {
        rates[count] = series->bytes[count] / fmin(interval, left);
        left -= interval;
    }
    return count;
}

double series_margin(const struct series *series)
{
    double rates[SERIES_BINS];
    return interval_margin(rates, find_rates(series, rates));
}

struct figure_series series_rates(const struct series *series)
{
    struct figure_series shown = {0};
    double rates[SERIES_BINS];
    size_t count = find_rates(series, rates);
    for (size_t i = 0; i < count; i++) {
        shown.interval_seconds = clock_seconds(series->interval_ns);
        numbers_add(&shown.bytes_per_second, round(rates[i]));
    }
    return shown;
}
