#include "drive/agent/figures.h"

#include <math.h>

#include "result/trend.h"

#define BLANK_SHARE 0.1 /* fewer blank blocks than this cannot raise the rate by more than 11% */
/* Of its neighbours' rate. A drive that falls further may be slow, whoever takes up the slack. */
#define LEVEL_SHARE 0.8

void figures_method(struct drive_set *set)
{
    struct drive_method *method = &set->node.method;
    if (set->engine.ops)
        method->engine = set->engine.ops->name;
    if (*set->engine.reason)
        method->engine_fallback = arena_text(set->engine.reason);
    method->block_size = set->settings.block_bytes;
    method->depth = set->settings.depth;
    method->pattern = set->settings.random ? "random" : "sequential";
    set->node.threads = set->streams * set->members.count;
    EACH(drive, set->node.drives)
        drive->streams = set->streams;
}

/* Behind a full controller, a drive can begin ahead of the others and then give way to them. */
static bool only_lost_its_lead(const struct pass *pass, const struct pass_drive *drive,
                               const struct trend_cliff *cliff)
{
    double before = 0, after = 0, neighbours = 0;
    EACH(other, pass->drives) {
        const struct series *series = &other->result->series;
        if (other == drive || other->result->fault)
            continue;
        before += trend_mean(series, 0, cliff->after_seconds);
        after += trend_mean(series, cliff->after_seconds, series_seconds(series));
        neighbours++;
    }
    double lost = cliff->burst_bytes_per_second - cliff->sustained_bytes_per_second;
    return after - before > lost / 2 &&
           cliff->sustained_bytes_per_second > LEVEL_SHARE * after / neighbours;
}

static void add_trend(struct figure *figure, const struct pass *pass,
                      const struct pass_drive *drive)
{
    const struct load_result *result = drive->result;
    const struct drive_settings *settings = &pass->plan.settings;
    struct trend_cliff cliff;
    bool fell = pass->plan.write &&
                trend_find_cliff(&result->series, settings->block_bytes, &cliff) &&
                !only_lost_its_lead(pass, drive, &cliff);
    if (!fell)
        cliff = (struct trend_cliff){0};
    if (fell)
        SET(figure, cliff_seconds, cliff.after_seconds);
    if (settings->steady && result->windowed) {
        double mean = trend_late_mean(&result->series, settings->seconds);
        /* The window closed as the last drive scraped in; the moments since must not undo that. */
        bool steady =
            trend_is_steady(&result->series, &steady_drive, settings->seconds) || result->settled;
        SET(figure, steady, steady);
        if (steady || !fell)
            cliff.sustained_bytes_per_second = mean;
        if (!fell)
            cliff.burst_bytes_per_second =
                trend_mean(&result->series, 0,
                           fmin(settings->seconds, result->seconds - result->flush_seconds) / 2);
    }
    if (cliff.sustained_bytes_per_second <= 0)
        return;
    SET(figure, burst_bytes_per_second, cliff.burst_bytes_per_second);
    /* The series ends before the flush, whose time the drive still owes. */
    SET(figure, sustained_bytes_per_second,
        cliff.sustained_bytes_per_second * (1 - result->flush_seconds / result->seconds));
}

struct figure figures_drive(const struct pass *pass, const struct pass_drive *drive)
{
    const struct load_result *result = drive->result;
    const struct drive_settings *settings = &pass->plan.settings;
    struct figure figure = meter_figure(&(struct meter_window){
        .bytes = (double)result->operations * settings->block_bytes,
        .seconds = result->seconds,
        .operations = (double)result->operations,
        /* Where there is a total, it has the CPU time. */
        .cpu_seconds = settings->together ? 0 : pass->cost.cpu_seconds / (double)pass->drives.count,
        .latency = &result->latency,
        .series = &result->series,
    });
    SET(&figure, total_bytes, (double)drive->total_bytes);
    SET(&figure, working_set_bytes, (double)drive->working_set_bytes);
    SET(&figure, depth_reached, result->depth_reached);
    /* Passthrough commands go round the block layer and its counters. */
    if (drive->counted && !settings->passthrough)
        SET(&figure, device_bytes, (double)drive->device_bytes);
    if (pass->plan.write)
        SET(&figure, flush_seconds, result->flush_seconds);
    figure.cpu_bound = drive->cpu_bound;
    figure.contended = drive->contended;
    figure.corrupt_blocks = result->bad_blocks;
    figure.unwritten = (double)result->blank_blocks > BLANK_SHARE * (double)result->all_operations;
    if (result->fault)
        figure.error = arena_text(result->error.text);
    else
        add_trend(&figure, pass, drive);
    return figure;
}

void figures_conditions(const struct pass_drive *drive)
{
    const struct load_result *result = drive->result;
    struct drive_conditions *conditions = &drive->record->conditions;
    bool ever_unregistered = HAS(conditions, registered_buffers) && !conditions->registered_buffers;
    SET(conditions, registered_buffers, result->features.registered_buffers && !ever_unregistered);
    SET(conditions, direct, drive->volume->direct);
    SET(conditions, huge_pages, result->huge_pages);
    SET(conditions, sqpoll, result->features.sqpoll);
    SET(conditions, iopoll, result->features.iopoll);
    if (drive->counted)
        SET(conditions, other_io_bytes, conditions->other_io_bytes + (double)drive->other_bytes);
    if (drive->volume->device.numa_node < 0)
        return;
    SET(conditions, numa_node, (uint64_t)drive->volume->device.numa_node);
    if (result->thread_node >= 0)
        SET(conditions, thread_numa_node, (uint64_t)result->thread_node);
    if (result->buffer_node >= 0)
        SET(conditions, buffer_numa_node, (uint64_t)result->buffer_node);
}
