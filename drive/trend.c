#include "drive/trend.h"

#include <math.h>

#include "core/clock.h"

#define CLIFF_SHARE 0.7
#define CLIFF_PART_SHARE 0.85
#define CLIFF_SIDE_SECONDS 1.0
#define CLIFF_SIDE_BLOCKS 4
#define STEADY_PARTS 5
#define STEADY_RANGE 0.2
#define STEADY_SLOPE 0.1

static double length_seconds(const struct series *series)
{
    return clock_seconds(series->end_ns - series->start_ns);
}

double trend_mean(const struct series *series, double from_seconds, double to_seconds)
{
    double interval = clock_seconds(series->interval_ns), bytes = 0;
    for (size_t i = 0; i < SERIES_BINS; i++) {
        double start = (double)i * interval, end = fmin(start + interval, length_seconds(series));
        double overlap = fmin(end, to_seconds) - fmax(start, from_seconds);
        if (overlap > 0)
            bytes += series->bytes[i] * overlap / (end - start);
    }
    return to_seconds > from_seconds ? bytes / (to_seconds - from_seconds) : 0;
}

/* The moment at which one step down fits the series best, by least squares; 0 if none does. */
static double best_split(const struct series *series, double block_bytes)
{
    double total = length_seconds(series), best = 0, best_score = 0;
    double least_bytes = CLIFF_SIDE_BLOCKS * block_bytes;
    for (size_t i = 1; i < SERIES_BINS; i++) {
        double at = (double)i * clock_seconds(series->interval_ns), rest = total - at;
        if (at < CLIFF_SIDE_SECONDS || rest < CLIFF_SIDE_SECONDS)
            continue;
        double early = trend_mean(series, 0, at), late = trend_mean(series, at, total);
        double score = (early - late) * sqrt(at * rest);
        if (score > best_score && early * at >= least_bytes && late * rest >= least_bytes) {
            best = at;
            best_score = score;
        }
    }
    return best;
}

bool trend_find_cliff(const struct series *series, double block_bytes, struct trend_cliff *cliff)
{
    double total = length_seconds(series), at = best_split(series, block_bytes);
    if (at <= 0)
        return false;
    /* The bin on either side of the step may hold some of both rates. */
    double margin = fmin(clock_seconds(series->interval_ns), fmin(at, total - at) / 3);
    double early = trend_mean(series, 0, at - margin);
    double late = trend_mean(series, at + margin, total);
    if (late >= CLIFF_SHARE * early)
        return false;
    /* A pause that the drive came back from is not a cliff, nor is one fast moment. */
    double third = (total - at) / 3;
    for (int i = 0; i < 3; i++)
        if (trend_mean(series, at + i * third, at + (i + 1) * third) >= CLIFF_PART_SHARE * early)
            return false;
    if (late >= CLIFF_PART_SHARE * trend_mean(series, at / 2, at))
        return false;
    *cliff = (struct trend_cliff){early, late, at};
    return true;
}

bool trend_is_steady(const struct series *series, double window_seconds,
                     double *mean_bytes_per_second)
{
    double total = length_seconds(series);
    double span = fmin(total, fmax(window_seconds, total / 4)), part = span / STEADY_PARTS;
    double mean = trend_mean(series, total - span, total);
    double low = INFINITY, high = 0, moment = 0, spread = 0;
    for (int i = 0; i < STEADY_PARTS; i++) {
        double from = total - span + i * part, x = i - (STEADY_PARTS - 1) / 2.0;
        double rate = trend_mean(series, from, from + part);
        low = fmin(low, rate);
        high = fmax(high, rate);
        moment += x * rate;
        spread += x * x;
    }
    *mean_bytes_per_second = mean;
    double drift = fabs(moment / spread) * (STEADY_PARTS - 1);
    return total >= window_seconds && mean > 0 && high - low <= STEADY_RANGE * mean &&
           drift <= STEADY_SLOPE * mean;
}
