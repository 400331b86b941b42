#include "result/trend.h"

#include <assert.h>
#include <math.h>

#include "core/clock.h"
#include "result/interval.h"

/* A full write cache or a throttling drive loses half its rate or more; noise, far less. */
#define CLIFF_SHARE 0.7
#define CERTAIN_CLIFF_SHARE 0.5
/* Halfway back to the early rate: a stretch above this has not stayed down. */
#define CLIFF_PART_SHARE 0.85
#define CLIFF_SIDE_SECONDS 1.0
#define CLIFF_SIDE_BLOCKS 4

/* The steady state of SNIA's test specification for solid-state storage. */
const struct steady_rule steady_drive = {.parts = 5, .range = 0.2, .drift = 0.1};
/* Its window is too short for more parts. One that still climbs has not reached the links' rate. */
const struct steady_rule steady_mesh = {.parts = 2, .drift = 0.05};

struct steady_rule steady_autoterm(double percent)
{
    return (struct steady_rule){.parts = STEADY_MOST_PARTS, .deviation = percent / 100};
}

double trend_mean(const struct series *series, double from_seconds, double to_seconds)
{
    double interval = clock_seconds(series->interval_ns), bytes = 0;
    for (size_t i = 0; i < SERIES_BINS; i++) {
        double start = (double)i * interval, end = fmin(start + interval, series_seconds(series));
        double overlap = fmin(end, to_seconds) - fmax(start, from_seconds);
        if (overlap > 0)
            bytes += series->bytes[i] * overlap / (end - start);
    }
    return to_seconds > from_seconds ? bytes / (to_seconds - from_seconds) : 0;
}

/* The moment at which one step down fits the series best, by least squares; 0 if none does. */
static double best_split(const struct series *series, double block_bytes)
{
    double total = series_seconds(series), best = 0, best_score = 0;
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

/* By how much the rates before and after `at` can differ by chance. */
static double chance_step(const struct series *series, double at, double early, double late)
{
    struct numbers rates = series_rates(series).bytes_per_second;
    size_t split = (size_t)lround(at / clock_seconds(series->interval_ns));
    return hypot(early * interval_margin(rates.items, split),
                 late * interval_margin(rates.items + split, rates.count - split));
}

bool trend_find_cliff(const struct series *series, double block_bytes, struct trend_cliff *cliff)
{
    double total = series_seconds(series), at = best_split(series, block_bytes);
    /* A pause at the very end is not a cliff either, although nothing shows the drive back. */
    if (at <= 0 || series->pauses.longest_seconds >= (total - at) / 2)
        return false;
    /* The bin on either side of the step may hold some of both rates. */
    double margin = fmin(clock_seconds(series->interval_ns), fmin(at, total - at) / 3);
    double early = trend_mean(series, 0, at - margin);
    double late = trend_mean(series, at + margin, total);
    if (late >= CLIFF_SHARE * early)
        return false;
    /* A pause widens the intervals, though the rates around it may be even. */
    if (late > CERTAIN_CLIFF_SHARE * early && !series->pauses.count &&
        early - late < chance_step(series, at, early, late))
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

static bool is_within(double amount, double limit, double mean)
{
    return limit <= 0 || amount <= limit * mean;
}

bool trend_parts_are_steady(const struct steady_rule *rule, const double *rates)
{
    assert(rule->parts >= 2);
    double mean = 0, low = INFINITY, high = 0, moment = 0, spread = 0;
    for (unsigned i = 0; i < rule->parts; i++) {
        double from_middle = i - (rule->parts - 1) / 2.0;
        mean += rates[i] / rule->parts;
        low = fmin(low, rates[i]);
        high = fmax(high, rates[i]);
        moment += from_middle * rates[i];
        spread += from_middle * from_middle;
    }
    double slope = moment / spread; /* by least squares, for each part */
    return mean > 0 && is_within(high - low, rule->range, mean) &&
           is_within(fmax(high - mean, mean - low), rule->deviation, mean) &&
           is_within(fabs(slope) * (rule->parts - 1), rule->drift, mean);
}

static double late_start(const struct series *series, double seconds)
{
    double total = series_seconds(series);
    return total - fmin(total, fmax(seconds, total / 4));
}

double trend_late_mean(const struct series *series, double seconds)
{
    return trend_mean(series, late_start(series, seconds), series_seconds(series));
}

bool trend_is_steady(const struct series *series, const struct steady_rule *rule, double seconds)
{
    assert(rule->parts <= STEADY_MOST_PARTS);
    double total = series_seconds(series), start = late_start(series, seconds);
    double part = (total - start) / rule->parts, rates[STEADY_MOST_PARTS];
    for (unsigned i = 0; i < rule->parts; i++)
        rates[i] = trend_mean(series, start + i * part, start + (i + 1) * part);
    return total >= seconds && trend_parts_are_steady(rule, rates);
}
