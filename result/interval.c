#include "result/interval.h"

#include <math.h>

/*
 * Neighbouring bins are not independent, so the margin comes from the means of a few long batches.
 * With fewer than four, Student's t grows so large that the margin would say nothing.
 */
#define LEAST_BATCHES 4
#define MOST_BATCHES 6
/* Half the default tolerance: a load too brief to show its noise still decides a clear case. */
#define BRIEF_MARGIN 0.1
/* A window cannot see drift slower than itself, so even an even series gets this much. */
#define DRIFT_MARGIN 0.01
/* A quarter of the default tolerance, and half the loss at which a shared limit is named. */
#define TIGHT_MARGIN 0.05

static double mean_of(const double *rates, size_t from, size_t to)
{
    double sum = 0;
    for (size_t i = from; i < to; i++)
        sum += rates[i];
    return to > from ? sum / (double)(to - from) : 0;
}

double interval_margin(const double *rates, size_t count)
{
    static const double student_t[MOST_BATCHES + 1] = {[4] = 3.182, [5] = 2.776, [6] = 2.571};
    double mean = mean_of(rates, 0, count), squares = 0;
    if (count < LEAST_BATCHES || mean <= 0)
        return BRIEF_MARGIN;
    size_t batches = count < MOST_BATCHES ? count : MOST_BATCHES;
    for (size_t i = 0; i < batches; i++) {
        size_t from = i * count / batches, to = (i + 1) * count / batches;
        double deviation = mean_of(rates, from, to) - mean;
        squares += (double)(to - from) * deviation * deviation;
    }
    double standard_error = sqrt(squares / (double)(batches - 1) / (double)count);
    return hypot(student_t[batches] * standard_error / mean, DRIFT_MARGIN);
}

bool interval_is_tight(double margin)
{
    return margin <= TIGHT_MARGIN;
}

static struct interval around(double rate, double margin)
{
    return (struct interval){
        .low = rate * fmax(0, 1 - margin), .rate = rate, .high = rate * (1 + margin)};
}

void figure_set_interval(struct figure *figure, const struct figure_series *series)
{
    if (figure->bytes_per_second <= 0)
        return;
    const struct numbers *rates = &series->bytes_per_second;
    struct interval interval =
        around(figure->bytes_per_second, interval_margin(rates->items, rates->count));
    /* A pause may be a rare one, and then the true rate is that of the rest of the time. */
    if (figure->paused_seconds > 0 && figure->paused_seconds < figure->seconds)
        interval.high = fmax(interval.high, (1 + DRIFT_MARGIN) * figure->bytes /
                                                (figure->seconds - figure->paused_seconds));
    SET(figure, low_bytes_per_second, floor(interval.low));
    SET(figure, high_bytes_per_second, ceil(interval.high));
}

/* A sustained rate is that of the bins after the cliff, or else of the later half. */
static double sustained_margin(const struct figure *figure)
{
    const struct numbers *rates = &figure->series.bytes_per_second;
    size_t first = rates->count / 2;
    if (figure->cliff_seconds > 0 && figure->series.interval_seconds > 0)
        first = (size_t)fmin(figure->cliff_seconds / figure->series.interval_seconds + 1,
                             (double)rates->count);
    return rates->count ? interval_margin(rates->items + first, rates->count - first)
                        : BRIEF_MARGIN;
}

struct interval figure_interval(const struct figure *figure)
{
    double rate = figure_rate(figure);
    struct interval interval = around(rate, 0);
    if (rate <= 0 || figure->high_bytes_per_second <= 0)
        return interval;
    if (figure->sustained_bytes_per_second > 0) {
        interval = around(rate, sustained_margin(figure));
    } else {
        interval.low = fmin(rate, figure->low_bytes_per_second);
        interval.high = fmax(rate, figure->high_bytes_per_second);
    }
    interval.held_back = figure->cpu_bound || figure->contended;
    return interval;
}

struct interval interval_combine(struct interval first, struct interval again)
{
    if (first.rate <= 0 || again.rate <= 0)
        return first.rate > 0 ? first : again;
    struct interval better = again.rate > first.rate ? again : first;
    if (first.held_back != again.held_back && !better.held_back)
        return better;
    double first_width = first.high - first.low, again_width = again.high - again.low;
    bool agree = first.low <= again.high && again.low <= first.high;
    if (!agree || first_width <= 0 || again_width <= 0) {
        /* The worse one was not confirmed, but neither was it ruled out. */
        better.low = fmin(first.low, again.low);
        better.high = fmax(first.high, again.high);
        return better;
    }
    /* Each counts by the inverse of its variance, so one with a pause counts for little. */
    double weight = pow(again_width / hypot(first_width, again_width), 2);
    double rate = weight * first.rate + (1 - weight) * again.rate;
    double width = first_width * again_width / hypot(first_width, again_width);
    struct interval both = around(rate, fmax(width / 2 / rate, DRIFT_MARGIN));
    both.held_back = first.held_back && again.held_back;
    return both;
}

struct interval interval_of_repeats(const struct figure *first,
                                    const struct io_figures_list *repeats, enum io io)
{
    struct interval all = figure_interval(first);
    for (size_t i = 0; all.rate > 0 && i < repeats->count; i++)
        all = interval_combine(all, figure_interval(&repeats->items[i]->io[io]));
    return all;
}

struct interval interval_moved_to(struct interval interval, double rate)
{
    if (interval.rate <= 0)
        return around(rate, 0);
    if (interval.rate == rate)
        return interval;
    return (struct interval){interval.low / interval.rate * rate, rate,
                             interval.high / interval.rate * rate, interval.held_back};
}

enum side interval_side(struct interval interval, double line)
{
    if (interval.rate <= 0)
        return SIDE_UNKNOWN;
    if (interval.low >= line)
        return SIDE_CLEAR;
    return interval.high < line && !interval.held_back ? SIDE_PAST : SIDE_DOUBTFUL;
}

void sides_add(struct sides *sides, enum side side)
{
    sides->confirmed |= sides->taken && side == SIDE_PAST;
    sides->taken += side != SIDE_UNKNOWN;
    sides->clear += side == SIDE_CLEAR;
    sides->past += side == SIDE_PAST;
}

enum judgement sides_judge(const struct sides *sides)
{
    if (!sides->taken || sides->clear > sides->past)
        return JUDGED_FINE;
    if (sides->past > sides->clear && (sides->confirmed || sides->taken == 1))
        return JUDGED_SLOW;
    return JUDGED_UNSTEADY;
}

bool sides_need_repeat(const struct sides *sides)
{
    enum judgement judgement = sides_judge(sides);
    return judgement == JUDGED_UNSTEADY || (judgement == JUDGED_SLOW && !sides->confirmed);
}
