#include "suite/baseline/reference.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "core/stats.h"

/* With 5% noise, about one run in 400 of a hundred healthy drives has a figure this far down. */
#define ALARM_SIGMAS 4.55
/* A later run joins the reference unless it is lower than noise explains. */
#define JOIN_SIGMAS 3.5
/* A figure is measured again from this share of the margin, so that noise cannot hide a drop. */
#define SUSPECT_SHARE 0.6
/* Until the reference has all its runs, the noise is little more than a guess. */
#define EARLY_MARGIN 0.25
/* However noisy a part is, half its rate is always a regression. */
#define WIDEST_MARGIN 0.45
/* With no steps to go by: the noise that ALARM_SIGMAS was chosen for. */
#define ASSUMED_NOISE 0.05
/* Four times that noise from the median is a bad moment, and stays out of a mean. */
#define NEAR_MEDIAN 0.2
/* A month of nightly runs, so that the noise follows the hardware as it is now. */
#define NOISE_STEPS 30
/* The median of fewer steps is too loose to call one part noisier than the rest. */
#define OWN_NOISE_STEPS 10
/* The median of |a - b| for independent normal a and b, in their standard deviations. */
#define MEDIAN_STEP 0.9539

static size_t first_point(const struct history *history, const struct track *track)
{
    size_t first = track->count;
    while (first > 0 && track->points[first - 1].run >= history->accepted)
        first--;
    return first;
}

/* The changes from run to run: unlike distances from a mean, a lasting drop adds only one. */
static size_t add_steps(const struct track *track, double *steps)
{
    size_t count = 0;
    for (size_t i = track->count; i > 1 && count < NOISE_STEPS; i--)
        steps[count++] = fabs(
            log(track->points[i - 1].bytes_per_second / track->points[i - 2].bytes_per_second));
    return count;
}

/* Five runs say little about one drive's noise, but a hundred drives' five runs say a lot. */
struct noise reference_noise(const struct history *history, double min_effect)
{
    struct noise noise = {.history = history, .min_effect = min_effect};
    AUTO_FREE double *steps = xcalloc(history->tracks.count * NOISE_STEPS, sizeof *steps);
    const struct history_run *last = history_last_valid(history);
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        const char *setup = last ? history_setup(&last->outcome, metric) : "";
        size_t count = 0;
        EACH(track, history->tracks)
            if (track->metric == metric && (!*setup || text_equal(track->setup, setup)))
                count += add_steps(track, steps + count);
        noise.pooled[metric] =
            count >= REFERENCE_RUNS - 1 ? stats_median(steps, count) / MEDIAN_STEP : -1;
    }
    return noise;
}

static double noise_of(const struct noise *noise, const struct track *track)
{
    double pooled = noise->pooled[track->metric] < 0 ? ASSUMED_NOISE : noise->pooled[track->metric];
    double steps[NOISE_STEPS];
    size_t count = add_steps(track, steps);
    double own = count >= OWN_NOISE_STEPS ? stats_median(steps, count) / MEDIAN_STEP : 0;
    return own > 2 * pooled ? own : pooled;
}

double reference_centre(const double *values, size_t count)
{
    double sorted[REFERENCE_RUNS];
    _Static_assert(MOST_MEASUREMENTS <= REFERENCE_RUNS, "both kinds of list fit in `sorted`");
    assert(count > 0 && count <= REFERENCE_RUNS);
    memcpy(sorted, values, count * sizeof *values);
    double median = stats_median(sorted, count), sum = 0, near = 0;
    for (size_t i = 0; i < count; i++) {
        if (fabs(values[i] - median) <= NEAR_MEDIAN * median) {
            sum += values[i];
            near++;
        }
    }
    return near > 0 ? sum / near : median;
}

static double share_below(double sigmas, double least)
{
    return fmin(WIDEST_MARGIN, fmax(least, 1 - exp(-sigmas)));
}

static double margin_of(const struct noise *noise, double sigma, size_t runs, bool early)
{
    double error = sigma * sqrt(1.0 / MOST_MEASUREMENTS + 1.0 / (double)runs);
    return fmax(noise->min_effect, share_below(ALARM_SIGMAS * error, early ? EARLY_MARGIN : 0));
}

struct reference reference_of(const struct noise *noise, const struct track *track)
{
    struct reference reference = {0};
    if (!track)
        return reference;
    double sigma = noise_of(noise, track);
    double lowest_joining = 1 - share_below(JOIN_SIGMAS * sigma, noise->min_effect);
    /* A qualification is one run, in a window of its own: it joins no mean, and stays early. */
    double qualified_margin = margin_of(noise, sigma, 1, true);
    double qualified_alarm = track->qualified * (1 - qualified_margin);
    double values[REFERENCE_RUNS];
    size_t first = first_point(noise->history, track);
    for (size_t i = first; i < track->count && reference.count < REFERENCE_RUNS; i++) {
        if (track->points[i].bytes_per_second <
            fmax(qualified_alarm, reference.bytes_per_second * lowest_joining))
            continue;
        values[reference.count] = track->points[i].bytes_per_second;
        reference.runs[reference.count++] = track->points[i].run;
        reference.bytes_per_second = reference_centre(values, reference.count);
    }
    if (reference.count)
        reference.margin =
            margin_of(noise, sigma, reference.count, track->count - first < REFERENCE_RUNS);
    reference.qualified = track->qualified;
    if (qualified_alarm > reference.bytes_per_second * (1 - reference.margin)) {
        reference.bytes_per_second = track->qualified;
        reference.margin = qualified_margin;
    }
    return reference;
}

enum judgement reference_judge(const struct reference *reference, const double *values,
                               size_t count)
{
    if (reference->bytes_per_second <= 0)
        return JUDGED_FINE;
    double drop = 1 - reference_centre(values, count) / reference->bytes_per_second;
    if (count >= MOST_MEASUREMENTS)
        return drop > reference->margin ? JUDGED_REGRESSION : JUDGED_FINE;
    return drop > SUSPECT_SHARE * reference->margin ? JUDGED_SUSPECT : JUDGED_FINE;
}

void reference_mark_runs(struct history *history, double min_effect)
{
    struct noise noise = reference_noise(history, min_effect);
    EACH(run, history->runs)
        run->in_reference = false;
    EACH(track, history->tracks) {
        struct reference reference = reference_of(&noise, track);
        for (size_t i = 0; i < reference.count; i++)
            history->runs.items[reference.runs[i]]->in_reference = true;
    }
}

struct baseline_figure reference_describe(const struct reference *reference,
                                          enum judgement judgement, enum metric metric,
                                          const char *host, const char *place)
{
    struct baseline_figure record = {
        .metric = history_metric_names[metric], .host = host, .state = "new"};
    if (metric == METRIC_LINK)
        record.peer = place;
    else
        record.path = place;
    if (reference->bytes_per_second > 0) {
        record.state = judgement == JUDGED_REGRESSION ? "regression" : "ok";
        record.reference_bytes_per_second = round(reference->bytes_per_second);
        record.reference_runs = reference->count;
        record.qualified_bytes_per_second = round(reference->qualified);
        record.margin = round(reference->margin * 1000) / 1000;
    }
    return record;
}
