#include "drive/watch.h"

#include <math.h>

#include "drive/futex.h"

static unsigned thread_depth(const struct watch *watch)
{
    return watch->lane->streams[0].load->depth;
}

void watch_sample(struct watch *watch)
{
    const struct lane *lane = watch->lane;
    uint64_t operations = 0, last_ns = watch->last_ns;
    unsigned depth = 0;
    watch->window_operations = 0;
    for (unsigned i = 0; i < lane->stream_count; i++) {
        const struct stream *stream = &lane->streams[i];
        uint64_t ended_ns = meter_read(&stream->meter.last_ns);
        operations += meter_read(&stream->meter.operations);
        watch->window_operations += meter_read(&stream->window_operations);
        depth += stream->depth_now;
        watch->closed |= meter_read(&stream->closed_ns) != 0;
        last_ns = ended_ns > last_ns ? ended_ns : last_ns;
    }
    if (depth > watch->result->depth_reached)
        watch->result->depth_reached = depth;
    if (watch->recording && operations > watch->operations)
        series_credit(&watch->result->series, watch->last_ns, last_ns,
                      (double)(operations - watch->operations) *
                          lane->volume->settings.block_bytes);
    watch->operations = operations;
    watch->last_ns = last_ns;
    uint64_t flush_ns = lane->flush_start_ns;
    watch->progress_ns = flush_ns > last_ns ? flush_ns : last_ns;
}

static void grant(struct stream *stream, unsigned depth)
{
    if (stream->granted != depth && !atomic_exchange(&stream->granted, depth))
        futex_wake(&stream->granted);
}

void watch_grant(struct watch *watch, uint64_t elapsed_ns)
{
    unsigned streams = watch->lane->stream_count, most = streams * thread_depth(watch);
    uint64_t allowance = pace_allowance(&watch->pace, elapsed_ns, watch->operations);
    watch->full = allowance >= most;
    watch->allowance = watch->full ? most : (unsigned)allowance;
    for (unsigned i = 0; i < streams; i++)
        grant(&watch->lane->streams[i],
              watch->allowance / streams + (i < watch->allowance % streams));
}

void watch_wake_all(struct watch *watch)
{
    for (unsigned i = 0; i < watch->lane->stream_count; i++)
        if (!watch->lane->streams[i].granted)
            grant(&watch->lane->streams[i], 1);
}

bool watch_is_out(const struct watch *watch)
{
    return watch->lane->halted || watch->lane->finished;
}

static void keep_earliest(uint64_t *earliest_ns, uint64_t ns)
{
    if (ns && (!*earliest_ns || ns < *earliest_ns))
        *earliest_ns = ns;
}

static void gather_stream(struct load_result *result, const struct stream *stream)
{
    hist_merge(&result->latency, &stream->meter.latency);
    if (stream->bad_blocks && !result->bad_blocks)
        result->first_bad_offset = stream->first_bad_offset;
    result->bad_blocks += stream->bad_blocks;
    result->blank_blocks += stream->blank_blocks;
    result->busiest_share = fmax(result->busiest_share, stream->busy_share);
    if (stream->index == 0) {
        result->features = stream->features;
        result->huge_pages = stream->huge_pages;
        result->thread_node = stream->thread_node;
        result->buffer_node = stream->buffer_node;
    }
    result->features.registered_buffers &= stream->features.registered_buffers;
    if (stream->thread_node != result->thread_node)
        result->thread_node = -1;
    if (stream->buffer_node != result->buffer_node)
        result->buffer_node = -1;
}

static void gather_faults(struct watch *watch)
{
    const struct lane *lane = watch->lane;
    struct load_result *result = watch->result;
    for (unsigned i = 0; i < lane->stream_count; i++) {
        if (lane->streams[i].fault) {
            result->fault = (enum load_fault)lane->streams[i].fault;
            result->error = lane->streams[i].error;
            return;
        }
    }
    if (!watch->abandoned && lane->flush_errno) {
        result->fault = LOAD_IO_ERROR;
        error_format(&result->error, lane->flush_errno, "the flush failed");
    }
}

void watch_conclude(struct watch *watch, bool whole)
{
    const struct lane *lane = watch->lane;
    struct load_result *result = watch->result;
    uint64_t first_ns = 0, opened_ns = 0, closed_ns = 0;
    watch_sample(watch);
    result->thread_node = result->buffer_node = -1;
    for (unsigned i = 0; i < lane->stream_count; i++) {
        const struct stream *stream = &lane->streams[i];
        keep_earliest(&first_ns, stream->first_ns);
        keep_earliest(&opened_ns, stream->opened_ns);
        keep_earliest(&closed_ns, stream->closed_ns);
        if (!watch->abandoned)
            gather_stream(result, stream);
    }
    gather_faults(watch);

    /* A write limit can end the window when it has hardly begun. */
    bool brief =
        lane->blocks_left != LANE_UNLIMITED && watch->window_operations < watch->operations / 2;
    result->windowed = !whole && !brief && opened_ns && closed_ns > opened_ns;
    result->all_operations = watch->operations;
    result->operations = result->windowed ? watch->window_operations : watch->operations;
    result->flush_seconds = watch->abandoned ? 0 : clock_seconds(lane->flush_ns);
    if (result->operations)
        result->seconds =
            result->flush_seconds +
            clock_seconds(result->windowed ? closed_ns - opened_ns : watch->last_ns - first_ns);
}
