/* The measured loop, which every engine shares. */
#include "drive/load/stream.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "drive/load/futex.h"
#include "drive/load/order.h"
#include "drive/load/thread.h"
#include "host/placement.h"
#include "measure/busy.h"
#include "measure/payload.h"

#define WAIT_NS NS_PER_SECOND
#define BATCH_NS 500000 /* a completion waits about this long, at most, for others to join it */
#define RETRIES_BEFORE_PAUSE 64
#define MOST_HALVINGS 8

struct slot {
    uint64_t offset, start_ns;
    uint32_t done_bytes;
    uint32_t refusals; /* EAGAIN */
};

/* What only the thread itself touches. */
struct worker {
    struct stream *stream;
    struct engine engine;
    struct placement_buffer buffer;
    struct slot *slots;
    struct engine_completion *completions;
    uint32_t *idle; /* a queue of slots, so that writes take each body in turn */
    unsigned idle_head, idle_tail, slot_count, in_flight, retries;
    uint64_t span_blocks; /* how much of the extent it ranges over */
    uint64_t start_ns, now_ns;
    bool random, stamped, verify, opened, spent;
};

static struct payload_block block_of(const struct worker *worker, uint32_t slot)
{
    size_t bytes = worker->engine.block_bytes;
    return (struct payload_block){worker->engine.memory + slot * bytes, bytes,
                                  worker->stream->extent->key, worker->slots[slot].offset};
}

static uint32_t body_of(const struct worker *worker, uint32_t slot)
{
    return worker->stream->index * worker->slot_count + slot;
}

static void tell_supervisor(struct load *load)
{
    load->news++;
    futex_wake(&load->news);
}

static void halt(struct stream *stream, enum load_fault fault)
{
    stream->fault = (int)fault;
    stream->lane->halted = true;
    tell_supervisor(stream->load);
}

/* Some kernels refuse a large request every time, so from the second refusal it is halved. */
static void queue_rest(struct worker *worker, uint32_t slot)
{
    struct payload_block block = block_of(worker, slot);
    uint32_t done = worker->slots[slot].done_bytes, refusals = worker->slots[slot].refusals;
    uint32_t length = (uint32_t)block.bytes - done;
    if (refusals > 1) {
        size_t part = block.bytes >> (refusals > MOST_HALVINGS ? MOST_HALVINGS : refusals - 1);
        part += -part % PAYLOAD_PIECE_BYTES;
        length = part < length ? (uint32_t)part : length;
    }
    struct engine_request request = {(char *)block.data + done, block.offset + done, length, slot};
    worker->engine.ops->queue(&worker->engine, &request);
}

/* Taking the last block ends the window for every drive, while this one is still busy. */
static unsigned take_blocks(struct worker *worker, unsigned wanted)
{
    struct stream *stream = worker->stream;
    if (atomic_load_explicit(&stream->lane->blocks_left, memory_order_relaxed) == LANE_UNLIMITED)
        return wanted;
    int64_t left = atomic_fetch_sub(&stream->lane->blocks_left, wanted);
    if (left > wanted)
        return wanted;
    worker->spent = true;
    load_advance(stream->load, STAGE_CLOSING);
    tell_supervisor(stream->load);
    return left > 0 ? (unsigned)left : 0;
}

static uint64_t offset_of(const struct worker *worker, uint64_t turn)
{
    const struct extent *extent = worker->stream->extent;
    uint64_t block = turn % worker->span_blocks;
    if (worker->random && !worker->engine.write)
        block = order_shuffle(block, worker->span_blocks, ~extent->key);
    if (worker->random && (worker->engine.write || worker->span_blocks < extent->blocks))
        block = order_shuffle(block, extent->blocks, extent->key);
    return extent->start + block * worker->engine.block_bytes;
}

static unsigned next_in_queue(const struct worker *worker, unsigned position)
{
    return position + 1 == worker->slot_count ? 0 : position + 1;
}

static void issue(struct worker *worker, unsigned count)
{
    struct stream *stream = worker->stream;
    bool write = worker->engine.write;
    uint64_t turn =
        atomic_fetch_add(write ? &stream->extent->writes : &stream->extent->reads, count);
    unsigned first = worker->idle_head;
    for (unsigned i = 0; i < count; i++, turn++) {
        uint32_t slot = worker->idle[worker->idle_head];
        worker->idle_head = next_in_queue(worker, worker->idle_head);
        worker->slots[slot] = (struct slot){.offset = offset_of(worker, turn)};
        if (write) {
            struct payload_block block = block_of(worker, slot);
            payload_stamp(&block, body_of(worker, slot), (uint32_t)(turn / worker->span_blocks));
        }
        queue_rest(worker, slot);
    }
    /* The batch has not gone yet, and stamping it is not the drive's latency. */
    uint64_t now = clock_now_ns();
    for (unsigned i = 0; i < count; i++, first = next_in_queue(worker, first))
        worker->slots[worker->idle[first]].start_ns = now;
    if (!meter_read(&stream->first_ns))
        stream->first_ns = now;
    worker->in_flight += count;
    atomic_store_explicit(&stream->depth_now, worker->in_flight, memory_order_relaxed);
}

static void check_block(struct worker *worker, uint32_t slot)
{
    struct stream *stream = worker->stream;
    struct payload_block block = block_of(worker, slot);
    if (!worker->stamped) {
        stream->blank_blocks += payload_is_blank(block.data, block.bytes);
        return;
    }
    size_t wrong = worker->verify
                       ? payload_check_all(&block)
                       : payload_check_sample(&block, meter_read(&stream->meter.operations));
    if (wrong != PAYLOAD_INTACT && !stream->bad_blocks++)
        stream->first_bad_offset = block.offset + wrong;
}

static void count_block(struct worker *worker, uint32_t slot, unsigned stage)
{
    struct stream *stream = worker->stream;
    if (stage == STAGE_WINDOW) {
        if (!meter_read(&stream->opened_ns)) {
            stream->opened_ns = worker->now_ns;
            memset(&stream->meter.latency, 0, sizeof stream->meter.latency);
        }
        meter_add(&stream->window_operations, 1);
    } else if (stage > STAGE_WINDOW && !meter_read(&stream->closed_ns)) {
        stream->closed_ns = worker->now_ns;
    }
    meter_complete(&stream->meter, worker->engine.block_bytes, worker->slots[slot].start_ns,
                   worker->now_ns);
}

static void fail_request(struct worker *worker, const struct slot *slot, int32_t result)
{
    struct stream *stream = worker->stream;
    if (stream->fault)
        return;
    error_format(&stream->error, -result, "%s at offset %" PRIu64 " %s",
                 worker->engine.write ? "a write" : "a read", slot->offset + slot->done_bytes,
                 result ? "failed" : "moved no bytes: the file or device has become shorter");
    if (result == -EINVAL && worker->engine.block_bytes % PAYLOAD_PIECE_BYTES)
        error_prefix(&stream->error, "--block-size may have to be a multiple of 4096 here");
    halt(stream, LOAD_IO_ERROR);
}

static void complete(struct worker *worker, struct engine_completion done, unsigned stage)
{
    struct slot *slot = &worker->slots[done.tag];
    bool again = done.result == -EAGAIN || done.result == -EINTR;
    if (done.result > 0) {
        slot->done_bytes += (uint32_t)done.result;
        again = slot->done_bytes < worker->engine.block_bytes;
        worker->retries = 0;
    } else if (!again) {
        fail_request(worker, slot, done.result);
    } else {
        slot->refusals++;
        if (++worker->retries > RETRIES_BEFORE_PAUSE)
            clock_sleep_until(clock_now_ns() + NS_PER_MS);
    }
    if (again && !worker->stream->lane->halted) {
        queue_rest(worker, done.tag);
        return;
    }
    if (slot->done_bytes >= worker->engine.block_bytes) {
        if (!worker->engine.write)
            check_block(worker, done.tag);
        count_block(worker, done.tag, stage);
    }
    worker->idle[worker->idle_tail] = done.tag;
    worker->idle_tail = next_in_queue(worker, worker->idle_tail);
    worker->in_flight--;
}

/* In its first second each completion earns one more, with no need to wait for the supervisor. */
static unsigned allowed_depth(const struct worker *worker)
{
    unsigned allowed = atomic_load_explicit(&worker->stream->granted, memory_order_relaxed);
    if (allowed && worker->now_ns - worker->start_ns < NS_PER_SECOND) {
        uint64_t earned = 1 + meter_read(&worker->stream->meter.operations);
        allowed = earned > allowed ? (unsigned)(earned & 0x7fffffff) : allowed;
    }
    return allowed < worker->engine.depth ? allowed : worker->engine.depth;
}

/* A wake-up costs more than a small request, so fast ones are reaped a quarter queue at a time. */
static unsigned batch_size(const struct worker *worker)
{
    unsigned most = worker->in_flight / 4;
    if (most < 2)
        return 1;
    uint64_t expected = meter_read(&worker->stream->meter.operations) * BATCH_NS /
                        (worker->now_ns - worker->start_ns + BATCH_NS);
    return expected >= most ? most : expected ? (unsigned)expected : 1;
}

static void pump(struct worker *worker)
{
    struct stream *stream = worker->stream;
    for (;;) {
        bool ending =
            stream->load->stage >= STAGE_DRAINING || stream->lane->halted || worker->spent;
        unsigned allowed = ending ? 0 : allowed_depth(worker);
        unsigned count =
            allowed > worker->in_flight ? take_blocks(worker, allowed - worker->in_flight) : 0;
        if (count)
            issue(worker, count);
        if (!worker->in_flight && (ending || worker->spent))
            return;
        if (!worker->in_flight) {
            stream->depth_now = 0;
            futex_wait(&stream->granted, 0, WAIT_NS);
            continue;
        }
        int reaped = worker->engine.ops->reap(&worker->engine, worker->completions,
                                              batch_size(worker), WAIT_NS);
        if (reaped < 0) {
            fail_request(worker, &(struct slot){0}, reaped);
            return;
        }
        /* In this order, so that nothing counted in the window is dated before it. */
        unsigned stage = stream->load->stage;
        worker->now_ns = clock_now_ns();
        for (int i = 0; i < reaped; i++)
            complete(worker, worker->completions[i], stage);
    }
}

static int prepare(struct worker *worker)
{
    struct stream *stream = worker->stream;
    const struct load *load = stream->load;
    const struct volume *volume = stream->lane->volume;
    struct engine *engine = &worker->engine;
    *engine = volume->engine;
    engine->ops = load->plan.engine;
    engine->fd = stream->extent->fd;
    engine->write = load->plan.write;
    engine->depth = load->depth;
    engine->memory_bytes = (size_t)load->slots * engine->block_bytes;
    engine->features.registered_buffers = load->plan.pin;
    engine->poller = &stream->lane->poller;
    worker->random = load->plan.settings.random;
    worker->verify = load->plan.settings.verify;
    worker->stamped = volume->kind != VOLUME_EXISTING;
    worker->span_blocks = engine->write ? stream->extent->blocks : extent_written(stream->extent);
    worker->slot_count = load->slots;
    worker->slots = xcalloc(load->slots, sizeof *worker->slots);
    worker->idle = xcalloc(load->slots, sizeof *worker->idle);
    worker->completions = xcalloc(load->depth, sizeof *worker->completions);

    placement_bind_thread(volume->device.numa_node);
    int rc = placement_map(engine->memory_bytes, volume->device.numa_node, &worker->buffer,
                           &stream->error);
    if (rc)
        return rc;
    engine->memory = worker->buffer.data;
    for (uint32_t slot = 0; slot < load->slots; slot++) {
        struct payload_block block = block_of(worker, slot);
        worker->idle[slot] = slot;
        if (engine->write)
            payload_prepare(&block, body_of(worker, slot));
    }
    for (size_t at = 0; !engine->write && at < engine->memory_bytes; at += PAYLOAD_PIECE_BYTES)
        engine->memory[at] = 1;
    rc = engine->ops->open(engine, &stream->error);
    worker->opened = rc == 0;
    stream->features = engine->features;
    stream->huge_pages = worker->buffer.huge;
    stream->thread_node = placement_thread_node();
    stream->buffer_node = placement_memory_node(engine->memory);
    return rc;
}

static void flush(struct lane *lane)
{
    const struct volume *volume = lane->volume;
    uint64_t start_ns = clock_now_ns();
    lane->flush_start_ns = start_ns;
    for (size_t i = 0; i < volume->extent_count && !lane->flush_errno; i++) {
        if (volume->extents[i].writes && fdatasync(volume->extents[i].fd))
            lane->flush_errno = errno;
        if (volume->kind != VOLUME_FILES)
            break;
    }
    lane->flush_ns = clock_now_ns() - start_ns;
}

static void report_ready(struct stream *stream)
{
    if (--stream->lane->preparing == 0)
        tell_supervisor(stream->load);
}

static void report_done(struct stream *stream)
{
    struct lane *lane = stream->lane;
    if (--lane->running)
        return;
    if (stream->load->plan.write && !lane->halted)
        flush(lane);
    lane->finished = true;
    tell_supervisor(stream->load);
}

static void await_stage(struct load *load, enum stage wanted)
{
    for (unsigned stage; (stage = load->stage) < wanted;)
        futex_wait(&load->stage, stage, WAIT_NS);
}

static void *stream_main(void *argument)
{
    struct stream *stream = argument;
    struct worker worker = {.stream = stream};
    if (prepare(&worker))
        halt(stream, LOAD_NO_RESOURCES);
    report_ready(stream);
    await_stage(stream->load, STAGE_RAMP);

    struct busy_mark before = busy_mark_self();
    worker.start_ns = worker.now_ns = clock_now_ns();
    if (worker.opened)
        pump(&worker);
    struct busy_mark after = busy_mark_self();
    stream->busy_share = busy_share(before, after);
    stream->waiting_share = busy_waiting_share(before, after);
    report_done(stream);
    await_stage(stream->load, STAGE_OVER);

    if (worker.opened)
        worker.engine.ops->close(&worker.engine);
    if (!worker.in_flight) /* or the kernel might yet read into whatever is mapped there next */
        placement_unmap(&worker.buffer);
    free(worker.slots);
    free(worker.idle);
    free(worker.completions);
    load_release(stream->load);
    return NULL;
}

void stream_start(struct stream *stream)
{
    stream->load->references++;
    int errnum = thread_start(&stream->thread, stream_main, stream);
    stream->started = errnum == 0;
    if (stream->started)
        return;
    stream->load->references--;
    error_format(&stream->error, errnum, "cannot start a thread (see ulimit -u and ulimit -v)");
    halt(stream, LOAD_NO_RESOURCES);
    report_ready(stream);
    report_done(stream);
}
