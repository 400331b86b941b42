#include "drive/load/lanes.h"

#include <stdlib.h>

#include "drive/load/futex.h"

static int64_t blocks_allowed(const struct load_plan *plan, const struct volume *volume)
{
    uint64_t blocks = plan->settings.count ? plan->settings.count : LANE_UNLIMITED;
    if (plan->write && volume->writable_blocks < blocks)
        blocks = volume->writable_blocks;
    return (int64_t)blocks;
}

/* Readers go round the extents that were written, which on a slow drive may be few. */
static void lane_init(struct load *load, struct lane *lane, struct volume *volume)
{
    lane->volume = volume_hold(volume);
    lane->stream_count = load_threads(&load->plan);
    lane->preparing = lane->running = lane->stream_count;
    lane->blocks_left = blocks_allowed(&load->plan, volume);
    lane->poller = -1;
    lane->streams = xcalloc(lane->stream_count, sizeof *lane->streams);
    size_t next = 0;
    for (unsigned i = 0; i < lane->stream_count; i++) {
        struct stream *stream = &lane->streams[i];
        do
            stream->extent = &volume->extents[next++ % volume->extent_count];
        while (!load->plan.write && !stream->extent->writes);
        stream->load = load;
        stream->lane = lane;
        stream->index = i;
    }
}

struct load *load_new(const struct load_plan *plan, struct volume *const *volumes, size_t count)
{
    struct load *load = xcalloc(1, sizeof *load);
    load->references = 1;
    load->plan = *plan;
    load->depth = load_thread_depth(plan);
    load->slots = load_thread_slots(plan, count);
    load->lanes = xcalloc(count, sizeof *load->lanes);
    load->lane_count = count;
    for (size_t i = 0; i < count; i++)
        lane_init(load, &load->lanes[i], volumes[i]);
    return load;
}

void load_release(struct load *load)
{
    if (--load->references)
        return;
    for (size_t i = 0; i < load->lane_count; i++) {
        volume_release(load->lanes[i].volume);
        free(load->lanes[i].streams);
    }
    free(load->lanes);
    free(load);
}

void load_advance(struct load *load, enum stage to)
{
    unsigned stage = load->stage;
    while (stage < to && !atomic_compare_exchange_weak(&load->stage, &stage, to))
        continue;
    if (stage == STAGE_PREPARING || to == STAGE_OVER)
        futex_wake(&load->stage);
}
