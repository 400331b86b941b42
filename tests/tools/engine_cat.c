/*
 * engine_cat PATH ENGINE poll|wait BLOCK_BYTES BLOCKS
 *
 * Copies the first blocks of a device to standard output through an engine, set up as the drive
 * probe would set it up, and says on standard error what was in force.
 */
#include <stdio.h>
#include <stdlib.h>

#include "core/clock.h"
#include "drive/target/volume.h"
#include "host/placement.h"

#define DEPTH 4

static int copy(struct engine *engine, uint64_t blocks)
{
    for (uint64_t first = 0; first < blocks; first += DEPTH) {
        uint32_t count = blocks - first < DEPTH ? (uint32_t)(blocks - first) : DEPTH;
        for (uint32_t i = 0; i < count; i++)
            engine->ops->queue(
                engine, &(struct engine_request){engine->memory + (size_t)i * engine->block_bytes,
                                                 (first + i) * engine->block_bytes,
                                                 engine->block_bytes, i});
        for (uint32_t left = count; left;) {
            struct engine_completion done[DEPTH];
            int reaped = engine->ops->reap(engine, done, 1, NS_PER_SECOND);
            if (reaped < 0)
                return 1;
            for (int i = 0; i < reaped; i++, left--)
                if (done[i].result != (int32_t)engine->block_bytes)
                    return 1;
        }
        if (fwrite(engine->memory, engine->block_bytes, count, stdout) != count)
            return 1;
    }
    return 0;
}

static int read_volume(struct volume *volume, uint64_t blocks)
{
    const struct drive_settings *settings = &volume->settings;
    struct engine_choice choice;
    struct placement_buffer buffer = {0};
    if (volume_inspect(volume) || volume_fit(volume, 1, 1) || volume_open(volume) ||
        engine_choose(settings->engine, settings->poll, 1, DEPTH, &choice, &volume->error) ||
        placement_map((size_t)DEPTH * settings->block_bytes, -1, &buffer, &volume->error))
        return 2;
    struct engine engine = volume->engine;
    engine.ops = choice.ops;
    engine.fd = volume->source_fd;
    engine.depth = DEPTH;
    engine.memory = buffer.data;
    engine.memory_bytes = buffer.bytes;
    engine.features.registered_buffers = true;
    if (engine.ops->open(&engine, &volume->error))
        return 2;
    fprintf(stderr, "%s sqpoll=%d iopoll=%d\n", engine.ops->name, engine.features.sqpoll,
            engine.features.iopoll);
    int status = copy(&engine, blocks);
    engine.ops->close(&engine);
    return status;
}

int main(int argc, char **argv)
{
    if (argc != 6) {
        fputs("usage: engine_cat PATH ENGINE poll|wait BLOCK_BYTES BLOCKS\n", stderr);
        return 2;
    }
    struct drive_settings settings = {.read_only = true,
                                      .passthrough = text_equal(argv[2], "nvme"),
                                      .poll = text_equal(argv[3], "poll"),
                                      .block_bytes = (uint32_t)strtoul(argv[4], NULL, 10),
                                      .depth = DEPTH,
                                      .seconds = 1};
    settings.engine = argv[2];
    struct volume *volume = volume_new(argv[1], &settings);
    int status = read_volume(volume, strtoull(argv[5], NULL, 10));
    if (status)
        fprintf(stderr, "engine_cat: %s\n", status == 2 ? volume->error.text : "a read failed");
    volume_release(volume);
    return status;
}
