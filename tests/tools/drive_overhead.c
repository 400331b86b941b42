/*
 * drive_overhead write|read sequential|random BLOCK_BYTES DEPTH SECONDS
 *
 * Runs the real measured loop, with its stamps, checks and histogram, on an engine that completes
 * everything at once, and prints the rate as JSON: what one core could drive if I/O were free.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "drive/load/load.h"
#include "measure/payload.h"

#define KEY 1
#define MOST_DEPTH 1024

static struct engine_completion queued[MOST_DEPTH];
static int queued_count;

/* Reads are all of the one block at offset 0, so each buffer is given that block's stamps. */
static int null_open(struct engine *engine, struct error *err)
{
    (void)err;
    for (size_t at = 0; !engine->write && at < engine->memory_bytes; at += engine->block_bytes)
        payload_stamp(&(struct payload_block){engine->memory + at, engine->block_bytes, KEY, 0}, 0,
                      0);
    return 0;
}

static void null_queue(struct engine *engine, const struct engine_request *request)
{
    (void)engine;
    queued[queued_count++] = (struct engine_completion){request->tag, (int32_t)request->length};
}

static int null_reap(struct engine *engine, struct engine_completion *out, unsigned least,
                     uint64_t timeout_ns)
{
    (void)engine, (void)least, (void)timeout_ns;
    int count = queued_count;
    memcpy(out, queued, (size_t)count * sizeof *out);
    queued_count = 0;
    return count;
}

static void null_close(struct engine *engine)
{
    (void)engine;
}

static bool never(struct agent *agent)
{
    return !agent;
}

static bool always(struct agent *agent)
{
    return agent;
}

static void ignore(struct agent *agent, double bytes_per_second)
{
    (void)agent, (void)bytes_per_second;
}

int main(int argc, char **argv)
{
    static const struct engine_ops null_engine = {.name = "null",
                                                  .open = null_open,
                                                  .queue = null_queue,
                                                  .reap = null_reap,
                                                  .close = null_close};
    static struct load_result result;
    if (argc != 6 || strtoul(argv[4], NULL, 10) - 1 >= MOST_DEPTH) {
        fputs("usage: drive_overhead write|read sequential|random BLOCK_BYTES DEPTH SECONDS\n",
              stderr);
        return 2;
    }
    struct load_plan plan = {.settings = {.random = text_equal(argv[2], "random"),
                                          .block_bytes = (uint32_t)strtoul(argv[3], NULL, 10),
                                          .seconds = strtod(argv[5], NULL),
                                          .stall_seconds = 30},
                             .engine = &null_engine,
                             .write = text_equal(argv[1], "write"),
                             .streams = 1,
                             .depth = (unsigned)strtoul(argv[4], NULL, 10)};
    struct volume *volume = volume_new("null", &plan.settings);
    volume->kind = VOLUME_RAW;
    volume->engine.block_bytes = plan.settings.block_bytes;
    volume->writable_blocks = UINT64_MAX;
    volume->extent_count = 1;
    volume->extents = xcalloc(1, sizeof *volume->extents);
    AUTO_CLOSE int fd = memfd_create("to be flushed", 0);
    *volume->extents = (struct extent){
        .fd = fd, .key = KEY, .blocks = plan.write ? 1U << 20 : 1, .writes = !plan.write};

    struct agent agent = {.stopping = never, .sync = always, .progress = ignore};
    struct load_cost cost = load_run(&plan, &volume, 1, &agent, &result);
    volume_release(volume);
    if (result.fault || result.bad_blocks) {
        fprintf(stderr, "drive_overhead: %s\n", result.fault ? result.error.text : "bad stamps");
        return 1;
    }
    double per_cpu_second = (double)result.operations / cost.cpu_seconds;
    printf("{\"operations_per_cpu_second\": %.0f, \"bytes_per_cpu_second\": %.0f}\n",
           per_cpu_second, per_cpu_second * plan.settings.block_bytes);
    return 0;
}
