/* The measured loop and its supervisor, on a scripted engine whose disks are memory. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/clock.h"
#include "drive/load/load.h"
#include "tests/unit/unit.h"

#define BLOCK 8192
#define BLOCKS 64
#define DISKS 2
#define MOST_DEPTH 64

struct script {
    uint64_t service_ns; /* each request occupies the disk for this long, in turn */
    uint64_t bunch_ns;   /* completions are held back to multiples of this */
    uint64_t flush_ns;
    uint32_t most_bytes;  /* longer requests are cut short */
    unsigned again_every; /* EAGAIN */
    uint32_t again_above; /* longer requests always get EAGAIN */
    unsigned fail_at;     /* the request that gets `failure` */
    int failure, flush_errno;
    unsigned hang_at; /* from this request on, nothing completes until `revived` */
};

static struct disk {
    struct script script;
    pthread_mutex_t lock;
    char data[BLOCKS * BLOCK];
    uint64_t free_ns, moved_bytes;
    unsigned requests;
} disks[DISKS] = {{.lock = PTHREAD_MUTEX_INITIALIZER}, {.lock = PTHREAD_MUTEX_INITIALIZER}};

static atomic_bool revived;
static atomic_int open_engines;
static uint64_t stop_ns;
static struct load_result results[DISKS];
static struct volume *volumes[DISKS];

struct pending {
    unsigned count;
    struct {
        struct engine_completion completion;
        uint64_t due_ns;
    } items[MOST_DEPTH];
};

static int scripted_open(struct engine *engine, struct error *err)
{
    (void)err;
    engine->state = xcalloc(1, sizeof(struct pending));
    open_engines++;
    return 0;
}

static int32_t transfer(struct disk *disk, bool write, const struct engine_request *request)
{
    const struct script *script = &disk->script;
    if (++disk->requests == script->fail_at)
        return script->failure;
    if (script->again_every && disk->requests % script->again_every == 0)
        return -EAGAIN;
    if (script->again_above && request->length > script->again_above)
        return -EAGAIN;
    uint32_t bytes = script->most_bytes && request->length > script->most_bytes ? script->most_bytes
                                                                                : request->length;
    char *place = disk->data + request->offset;
    memcpy(write ? place : request->buffer, write ? request->buffer : place, bytes);
    disk->moved_bytes += bytes;
    return (int32_t)bytes;
}

static void scripted_queue(struct engine *engine, const struct engine_request *request)
{
    struct disk *disk = &disks[engine->fd];
    struct pending *pending = engine->state;
    pthread_mutex_lock(&disk->lock);
    uint64_t now = clock_now_ns(), bunch_ns = disk->script.bunch_ns;
    int32_t result = transfer(disk, engine->write, request);
    disk->free_ns = (disk->free_ns > now ? disk->free_ns : now) + disk->script.service_ns;
    uint64_t due_ns = bunch_ns ? (disk->free_ns / bunch_ns + 1) * bunch_ns : disk->free_ns;
    if (disk->script.hang_at && disk->requests >= disk->script.hang_at)
        due_ns = UINT64_MAX;
    pthread_mutex_unlock(&disk->lock);
    pending->items[pending->count].completion = (struct engine_completion){request->tag, result};
    pending->items[pending->count++].due_ns = due_ns;
}

/* It blocks past any timeout, as a dead drive does, and completes the latest request first. */
static int scripted_reap(struct engine *engine, struct engine_completion *out, unsigned least,
                         uint64_t timeout_ns)
{
    (void)least, (void)timeout_ns;
    struct pending *pending = engine->state;
    while (pending->items[0].due_ns == UINT64_MAX && !revived)
        clock_sleep_until(clock_now_ns() + 10 * NS_PER_MS);
    if (!revived)
        clock_sleep_until(pending->items[0].due_ns);
    unsigned count = 0;
    while (count < pending->count && (revived || pending->items[count].due_ns <= clock_now_ns()))
        count++;
    for (unsigned i = 0; i < count; i++)
        out[i] = pending->items[count - 1 - i].completion;
    pending->count -= count;
    memmove(pending->items, pending->items + count, pending->count * sizeof *pending->items);
    return (int)count;
}

static void scripted_close(struct engine *engine)
{
    free(engine->state);
    open_engines--;
}

static const struct engine_ops scripted = {.name = "scripted",
                                           .open = scripted_open,
                                           .queue = scripted_queue,
                                           .reap = scripted_reap,
                                           .close = scripted_close};

/* Takes the place of the C library's, since a descriptor here is the number of a disk. */
int fdatasync(int fildes)
{
    clock_sleep_until(clock_now_ns() + disks[fildes].script.flush_ns);
    errno = disks[fildes].script.flush_errno;
    return errno ? -1 : 0;
}

static bool is_stopping(struct agent *agent)
{
    (void)agent;
    return stop_ns && clock_now_ns() > stop_ns;
}

static bool go_on(struct agent *agent)
{
    return !is_stopping(agent);
}

static void ignore_progress(struct agent *agent, double bytes_per_second)
{
    (void)agent, (void)bytes_per_second;
}

/* Lets threads that were left behind end, and gives up the volumes. */
static void tidy_up(void)
{
    revived = true;
    for (int i = 0; i < 1000 && open_engines; i++)
        clock_sleep_until(clock_now_ns() + 10 * NS_PER_MS);
    CU_ASSERT_EQUAL(open_engines, 0);
    for (size_t i = 0; i < DISKS; i++)
        volume_release(volumes[i]);
}

static struct load_plan set_up(struct script first, struct script second, unsigned streams,
                               unsigned depth)
{
    struct load_plan plan = {
        .settings = {.block_bytes = BLOCK, .verify = true, .seconds = 30, .stall_seconds = 20},
        .engine = &scripted,
        .write = true,
        .streams = streams,
        .depth = depth};
    revived = false;
    stop_ns = 0;
    for (int i = 0; i < DISKS; i++) {
        disks[i].script = i ? second : first;
        disks[i].requests = 0;
        disks[i].free_ns = disks[i].moved_bytes = 0;
        memset(disks[i].data, 0, sizeof disks[i].data);
        struct volume *volume = volumes[i] = volume_new("scripted", &plan.settings);
        volume->kind = VOLUME_RAW;
        volume->engine.block_bytes = BLOCK;
        volume->writable_blocks = UINT64_MAX;
        volume->extent_count = streams;
        volume->extents = xcalloc(streams, sizeof *volume->extents);
        for (unsigned j = 0; j < streams; j++)
            volume->extents[j] = (struct extent){.fd = i,
                                                 .start = (uint64_t)j * (BLOCKS / streams) * BLOCK,
                                                 .blocks = BLOCKS / streams,
                                                 .key = 0x9e3779b97f4a7c15U * (j + 1)};
    }
    return plan;
}

/* Gives the seconds that it took. */
static double run(const struct load_plan *plan, size_t count)
{
    struct agent agent = {.stopping = is_stopping, .sync = go_on, .progress = ignore_progress};
    uint64_t start_ns = clock_now_ns();
    load_run(plan, volumes, count, &agent, results);
    return clock_seconds(clock_now_ns() - start_ns);
}

static double blocks_per_second(size_t disk)
{
    return (double)results[disk].operations / results[disk].seconds;
}

static const struct script instant = {0};

static void short_counts_and_eagain_are_resubmitted_and_counted_once(void)
{
    struct load_plan plan =
        set_up((struct script){.most_bytes = 1536, .again_every = 3}, instant, 1, 8);
    plan.settings.count = 50;
    for (unsigned pass = 1; pass <= 2; pass++, plan.write = false) {
        run(&plan, 1);
        CU_ASSERT_EQUAL(results[0].fault, LOAD_FINE);
        CU_ASSERT_EQUAL(results[0].operations, 50);
        CU_ASSERT_EQUAL(results[0].latency.count, 50);
        CU_ASSERT_EQUAL(results[0].bad_blocks, 0);
        CU_ASSERT_EQUAL(disks[0].moved_bytes, pass * 50 * BLOCK);
    }
    tidy_up();
}

static void a_request_that_is_always_too_large_goes_in_parts(void)
{
    struct load_plan plan = set_up((struct script){.again_above = BLOCK / 2}, instant, 1, 4);
    plan.settings.count = 10;
    run(&plan, 1);
    CU_ASSERT_EQUAL(results[0].fault, LOAD_FINE);
    CU_ASSERT_EQUAL(disks[0].moved_bytes, 10 * BLOCK);
    tidy_up();
}

static void reads_touch_only_what_was_written(void)
{
    for (int random = 0; random < 2; random++) {
        struct load_plan plan = set_up(instant, instant, 4, 2);
        plan.settings.random = random;
        plan.settings.count = 5;
        run(&plan, 1);
        plan.write = false;
        plan.settings.count = 500;
        run(&plan, 1);
        CU_ASSERT_EQUAL(results[0].operations, 500);
        CU_ASSERT_EQUAL(results[0].bad_blocks, 0);
        tidy_up();
    }
}

static void a_flipped_byte_is_placed_exactly(void)
{
    struct load_plan plan = set_up(instant, instant, 1, 4);
    plan.settings.count = BLOCKS;
    run(&plan, 1);
    disks[0].data[9 * BLOCK + 4000] ^= 0x10;
    plan.write = false;
    run(&plan, 1);
    CU_ASSERT_EQUAL(results[0].bad_blocks, 1);
    CU_ASSERT_EQUAL(results[0].first_bad_offset, 9 * BLOCK + 4000);
    tidy_up();
}

static void an_error_or_an_end_of_file_stops_that_drive(void)
{
    static const struct {
        struct script script;
        const char *words;
    } cases[] = {
        {{.fail_at = 11, .failure = -EIO}, "a write at offset 81920 failed: Input/output error"},
        {{.fail_at = 11}, "moved no bytes"},
        {{.flush_errno = ENOSPC}, "the flush failed: No space left"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct load_plan plan = set_up(cases[i].script, instant, 1, 1);
        plan.settings.count = 20;
        run(&plan, 1);
        CU_ASSERT_EQUAL(results[0].fault, LOAD_IO_ERROR);
        CU_ASSERT_EQUAL(results[0].operations, cases[i].script.fail_at ? 10 : 20);
        ASSERT_CONTAINS(results[0].error.text, cases[i].words);
        tidy_up();
    }
}

static void a_slow_flush_lowers_the_write_rate(void)
{
    struct load_plan plan = set_up(
        (struct script){.service_ns = 10 * NS_PER_MS, .flush_ns = 500 * NS_PER_MS}, instant, 1, 16);
    plan.settings.seconds = 0.5;
    run(&plan, 1);
    CU_ASSERT(results[0].flush_seconds >= 0.5);
    ASSERT_NEAR(blocks_per_second(0), 50, 0.3);
    tidy_up();
}

/*
 * By the clock, this window would hold four bunches or five: 11% out either way. One stream reaps
 * each bunch whole. Several would wake one by one, and an edge could fall between them.
 */
static void bunches_do_not_bias_the_window(void)
{
    struct script bunched = {.service_ns = 40 * NS_PER_MS, .bunch_ns = 200 * NS_PER_MS};
    struct load_plan plan = set_up(bunched, instant, 1, 64);
    plan.settings.seconds = 0.9;
    plan.settings.verify = false;
    run(&plan, 1);
    CU_ASSERT(results[0].windowed);
    ASSERT_NEAR(blocks_per_second(0), 25, 0.08);
    tidy_up();
}

/* By the clock, this one would hold two blocks or three: 20% out. */
static void large_blocks_do_not_bias_the_window(void)
{
    struct load_plan plan = set_up((struct script){.service_ns = 600 * NS_PER_MS}, instant, 8, 8);
    plan.settings.seconds = 1.5;
    plan.settings.verify = false;
    double took = run(&plan, 1);
    CU_ASSERT(results[0].windowed);
    ASSERT_NEAR(blocks_per_second(0), 1 / 0.6, 0.08);
    /* All 64 requests at once would have taken 38 s. */
    CU_ASSERT(results[0].depth_reached <= 6);
    CU_ASSERT(took < 8);
    tidy_up();
}

static void a_dead_drive_is_left_behind_and_the_other_is_measured(void)
{
    struct load_plan plan =
        set_up((struct script){.hang_at = 5}, (struct script){.service_ns = 10 * NS_PER_MS}, 2, 8);
    plan.settings.seconds = 0.5;
    plan.settings.stall_seconds = 1;
    CU_ASSERT(run(&plan, 2) < 8);
    CU_ASSERT_EQUAL(results[0].fault, LOAD_STALLED);
    CU_ASSERT(results[0].left_behind);
    CU_ASSERT_EQUAL(results[1].fault, LOAD_FINE);
    ASSERT_NEAR(blocks_per_second(1), 100, 0.25);
    tidy_up();
}

static void an_interrupt_returns_even_from_a_dead_drive(void)
{
    struct load_plan plan =
        set_up((struct script){.hang_at = 1}, (struct script){.service_ns = 10 * NS_PER_MS}, 1, 1);
    stop_ns = clock_now_ns() + 500 * NS_PER_MS;
    CU_ASSERT(run(&plan, 2) < 8);
    CU_ASSERT_EQUAL(results[0].fault, LOAD_INTERRUPTED);
    CU_ASSERT_EQUAL(results[1].fault, LOAD_INTERRUPTED);
    CU_ASSERT_FALSE(results[1].left_behind);
    tidy_up();
}

static void a_write_limit_holds_exactly_and_ends_the_window_for_all(void)
{
    struct load_plan plan = set_up((struct script){.service_ns = 5 * NS_PER_MS},
                                   (struct script){.service_ns = 20 * NS_PER_MS}, 2, 8);
    volumes[0]->writable_blocks = volumes[1]->writable_blocks = 150;
    CU_ASSERT(run(&plan, 2) < 8);
    CU_ASSERT_EQUAL(disks[0].moved_bytes, 150 * BLOCK);
    CU_ASSERT_EQUAL(volumes[0]->writable_blocks, 0);
    CU_ASSERT(disks[1].moved_bytes < 100 * BLOCK);
    ASSERT_NEAR(blocks_per_second(0), 200, 0.25);
    ASSERT_NEAR(blocks_per_second(1), 50, 0.25);
    tidy_up();
}

UNIT_MAIN(CASE(short_counts_and_eagain_are_resubmitted_and_counted_once),
          CASE(a_request_that_is_always_too_large_goes_in_parts),
          CASE(reads_touch_only_what_was_written), CASE(a_flipped_byte_is_placed_exactly),
          CASE(an_error_or_an_end_of_file_stops_that_drive),
          CASE(a_slow_flush_lowers_the_write_rate), CASE(bunches_do_not_bias_the_window),
          CASE(large_blocks_do_not_bias_the_window),
          CASE(a_dead_drive_is_left_behind_and_the_other_is_measured),
          CASE(an_interrupt_returns_even_from_a_dead_drive),
          CASE(a_write_limit_holds_exactly_and_ends_the_window_for_all))
