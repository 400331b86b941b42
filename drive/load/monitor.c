#include "drive/load/monitor.h"

#include <math.h>

#include "drive/load/futex.h"

static enum part_state state_of(const struct monitor *monitor)
{
    if (monitor->lane->finished || monitor->abandoned)
        return PART_DONE;
    return monitor->lane->halted ? PART_LEAVING : PART_WORKING;
}

/* Each edge of the window is a completion, so every phase must see one. */
static bool is_lagging(const struct monitor *monitor, const struct window *window)
{
    if (window->plan.edges == EDGES_NONE)
        return false;
    if (window->phase == WINDOW_RAMP)
        return !monitor->operations;
    return window->phase == WINDOW_OPEN ? !monitor->window_operations : !monitor->closed;
}

void monitor_sample(struct monitor *monitor, const struct window *window)
{
    const struct lane *lane = monitor->lane;
    struct window_part *part = monitor->part;
    unsigned depth = 0;
    part->state = state_of(monitor); /* first, so that a finished lane's counts are its last */
    monitor->operations = monitor->window_operations = 0;
    for (unsigned i = 0; i < lane->stream_count; i++) {
        const struct stream *stream = &lane->streams[i];
        uint64_t ended_ns = meter_read(&stream->meter.last_ns);
        monitor->operations += meter_read(&stream->meter.operations);
        monitor->window_operations += meter_read(&stream->window_operations);
        monitor->closed |= meter_read(&stream->closed_ns) != 0;
        depth += stream->depth_now;
        if (ended_ns > part->completed_ns)
            part->completed_ns = ended_ns;
    }
    if (depth > monitor->result->depth_reached)
        monitor->result->depth_reached = depth;
    uint64_t flush_ns = lane->flush_start_ns;
    part->moved_ns = flush_ns > part->completed_ns ? flush_ns : part->completed_ns;
    part->bytes = monitor->operations * lane->volume->settings.block_bytes;
    part->lagging = is_lagging(monitor, window);
}

static void grant(struct stream *stream, unsigned depth)
{
    if (stream->granted != depth && !atomic_exchange(&stream->granted, depth))
        futex_wake(&stream->granted);
}

void monitor_grant(struct monitor *monitor, uint64_t elapsed_ns)
{
    struct lane *lane = monitor->lane;
    unsigned streams = lane->stream_count, most = streams * lane->streams[0].load->depth;
    uint64_t earned = pace_allowance(&monitor->pace, elapsed_ns, monitor->operations);
    unsigned allowance = earned < most ? (unsigned)earned : most;
    monitor->part->warming = allowance < most;
    for (unsigned i = 0; i < streams; i++)
        grant(&lane->streams[i], allowance / streams + (i < allowance % streams));
}

void monitor_wake_all(struct monitor *monitor)
{
    for (unsigned i = 0; i < monitor->lane->stream_count; i++)
        if (!monitor->lane->streams[i].granted)
            grant(&monitor->lane->streams[i], 1);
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
    result->waiting_share = fmax(result->waiting_share, stream->waiting_share);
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

static void gather_faults(struct monitor *monitor)
{
    const struct lane *lane = monitor->lane;
    struct load_result *result = monitor->result;
    for (unsigned i = 0; i < lane->stream_count; i++) {
        if (lane->streams[i].fault) {
            result->fault = (enum load_fault)lane->streams[i].fault;
            result->error = lane->streams[i].error;
            return;
        }
    }
    if (!monitor->abandoned && lane->flush_errno) {
        result->fault = LOAD_IO_ERROR;
        error_format(&result->error, lane->flush_errno, "the flush failed");
    }
}

void monitor_conclude(struct monitor *monitor, const struct window *window)
{
    const struct lane *lane = monitor->lane;
    struct load_result *result = monitor->result;
    uint64_t first_ns = 0, opened_ns = 0, closed_ns = 0;
    monitor_sample(monitor, window);
    result->series = monitor->part->series;
    result->settled = window->settled;
    result->left_behind = monitor->abandoned;
    result->thread_node = result->buffer_node = -1;
    for (unsigned i = 0; i < lane->stream_count; i++) {
        const struct stream *stream = &lane->streams[i];
        keep_earliest(&first_ns, stream->first_ns);
        keep_earliest(&opened_ns, stream->opened_ns);
        keep_earliest(&closed_ns, stream->closed_ns);
        if (!monitor->abandoned)
            gather_stream(result, stream);
    }
    gather_faults(monitor);

    /* A write limit can end the window when it has hardly begun. */
    bool brief =
        lane->blocks_left != LANE_UNLIMITED && monitor->window_operations < monitor->operations / 2;
    result->windowed =
        window->plan.edges != EDGES_NONE && !brief && opened_ns && closed_ns > opened_ns;
    result->all_operations = monitor->operations;
    result->operations = result->windowed ? monitor->window_operations : monitor->operations;
    result->flush_seconds = monitor->abandoned ? 0 : clock_seconds(lane->flush_ns);
    uint64_t lasted_ns =
        result->windowed ? closed_ns - opened_ns : monitor->part->completed_ns - first_ns;
    if (result->operations)
        result->seconds = result->flush_seconds + clock_seconds(lasted_ns);
}
