#include "drive/figures.h"

#include <math.h>
#include <stdlib.h>

#include "result/trend.h"

#define BLANK_SHARE 0.1 /* fewer blank blocks than this cannot raise the rate by more than 11% */

static void add_trend(json_t *rate, const struct trial *trial, const struct load_result *result)
{
    const struct drive_settings *settings = &trial->plan.settings;
    struct trend_cliff cliff = {0};
    bool fell =
        trial->plan.write && trend_find_cliff(&result->series, settings->block_bytes, &cliff);
    if (fell)
        doc_set_real(rate, "cliff_seconds", cliff.after_seconds);
    if (settings->steady && result->windowed) {
        double mean = trend_late_mean(&result->series, settings->seconds);
        /* The window closed as the last drive scraped in; the moments since must not undo that. */
        bool steady =
            trend_is_steady(&result->series, &steady_drive, settings->seconds) || result->settled;
        doc_set_bool(rate, "steady", steady);
        if (steady || !fell)
            cliff.sustained_bytes_per_second = mean;
        if (!fell)
            cliff.burst_bytes_per_second =
                trend_mean(&result->series, 0,
                           fmin(settings->seconds, result->seconds - result->flush_seconds) / 2);
    }
    if (cliff.sustained_bytes_per_second <= 0)
        return;
    doc_set_whole(rate, "burst_bytes_per_second", cliff.burst_bytes_per_second);
    doc_set_whole(rate, "sustained_bytes_per_second",
                  cliff.sustained_bytes_per_second * (1 - result->flush_seconds / result->seconds));
}

json_t *figures_drive(const struct trial *trial, size_t index)
{
    const struct load_result *result = &trial->results[index];
    const struct drive_settings *settings = &trial->plan.settings;
    json_t *rate = meter_rate(&(struct meter_window){
        .bytes = (double)result->operations * settings->block_bytes,
        .seconds = result->seconds,
        .operations = (double)result->operations,
        .cpu_seconds = settings->together ? 0 : trial->cost.cpu_seconds,
        .latency = &result->latency,
        .series = &result->series,
    });
    doc_set_uint(rate, "total_bytes", result->all_operations * settings->block_bytes);
    doc_set_uint(rate, "working_set_bytes", trial_working_set(trial, index));
    doc_set_uint(rate, "depth_reached", result->depth_reached);
    if (trial->tallies[index].counted && !settings->passthrough)
        doc_set_uint(rate, "device_bytes", trial->tallies[index].device_bytes);
    if (trial->plan.write)
        doc_set_real(rate, "flush_seconds", result->flush_seconds);
    if (result->bad_blocks)
        doc_set_uint(rate, "corrupt_blocks", result->bad_blocks);
    if ((double)result->blank_blocks > BLANK_SHARE * (double)result->all_operations)
        doc_set_bool(rate, "unwritten", true);
    if (result->fault)
        doc_set_str(rate, "error", result->error.text);
    else
        add_trend(rate, trial, result);
    return rate;
}

static double sum_of(const json_t *rates, const char *key, const char *fallback_key)
{
    double sum = 0;
    DOC_EACH(rate, rates)
        sum += doc_real(rate, key, doc_real(rate, fallback_key, 0));
    return sum;
}

static void inherit_marks(json_t *total, const json_t *rates)
{
    DOC_EACH(rate, rates) {
        if (doc_get(rate, "sustained_bytes_per_second") &&
            !doc_get(total, "burst_bytes_per_second")) {
            doc_set_whole(total, "burst_bytes_per_second",
                          sum_of(rates, "burst_bytes_per_second", "bytes_per_second"));
            doc_set_whole(total, "sustained_bytes_per_second",
                          sum_of(rates, "sustained_bytes_per_second", "bytes_per_second"));
        }
        if (doc_get(rate, "steady") && !json_is_false(doc_get(total, "steady")))
            doc_set_bool(total, "steady", doc_bool(rate, "steady"));
        if (doc_bool(rate, "unwritten"))
            doc_set_bool(total, "unwritten", true);
    }
}

json_t *figures_total(const struct trial *trial, const json_t *rates)
{
    AUTO_FREE struct hist *latency = xcalloc(1, sizeof *latency);
    struct series series;
    struct meter_window window = {
        .cpu_seconds = trial->cost.cpu_seconds, .latency = latency, .series = &series};
    double per_second = 0;
    series_start(&series, 0);
    for (size_t i = 0; i < trial->count; i++) {
        const struct load_result *result = &trial->results[i];
        hist_merge(latency, &result->latency);
        series_merge(&series, &result->series);
        window.operations += (double)result->operations;
        per_second += result->seconds > 0 ? (double)result->operations / result->seconds : 0;
    }
    /* Each drive's edges are completions of its own, so this is the mean length of the window. */
    window.seconds = per_second > 0 ? window.operations / per_second : 0;
    window.bytes = window.operations * trial->plan.settings.block_bytes;
    json_t *total = meter_rate(&window);
    inherit_marks(total, rates);
    return total;
}

void figures_conditions(const struct trial *trial, size_t index)
{
    const struct load_result *result = &trial->results[index];
    const struct member *member = trial->members[index];
    json_t *record = member->record;
    if (result->fault)
        return;
    doc_set_bool(record, "direct", member->volume->direct);
    doc_set_bool(record, "registered_buffers",
                 result->features.registered_buffers &&
                     !json_is_false(doc_get(record, "registered_buffers")));
    doc_set_bool(record, "huge_pages", result->huge_pages);
    doc_set_bool(record, "sqpoll", result->features.sqpoll);
    doc_set_bool(record, "iopoll", result->features.iopoll);
    if (member->volume->device.numa_node >= 0) {
        doc_set_int(record, "numa_node", member->volume->device.numa_node);
        if (result->thread_node >= 0)
            doc_set_int(record, "thread_numa_node", result->thread_node);
        if (result->buffer_node >= 0)
            doc_set_int(record, "buffer_numa_node", result->buffer_node);
    }
    if (trial->tallies[index].counted)
        doc_set_uint(record, "other_io_bytes",
                     doc_uint(record, "other_io_bytes", 0) + trial->tallies[index].other_bytes);
}
