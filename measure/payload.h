/*
 * Data that neither compresses nor deduplicates, and that says where it belongs.
 *
 * A block's body is generated once. Before each write, 16 bytes in every 4 KiB are replaced by a
 * stamp made from the key, the offset and a tag, so no two 4 KiB pieces are alike and a write costs
 * one cache line in 64. The tag names the body, so every byte can be checked with no record of
 * what went where. Blocks are multiples of 512 bytes, aligned to 8.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PAYLOAD_PIECE_BYTES 4096
#define PAYLOAD_INTACT SIZE_MAX

/* Any number of incompressible bytes, the same for the same seed. */
void payload_fill(void *buffer, size_t bytes, uint64_t seed);

struct payload_block {
    void *data;
    size_t bytes;
    uint64_t key;    /* random, and different for each file */
    uint64_t offset; /* where the block is in the file */
};

void payload_prepare(const struct payload_block *block, uint32_t body);

/* `body` is the one it was prepared with. `lap` tells rewrites of one offset apart. */
void payload_stamp(const struct payload_block *block, uint32_t body, uint32_t lap);

/*
 * Both give the position in the block of the first thing wrong, or PAYLOAD_INTACT. The sample is
 * one stamp in every MiB, chosen by `turn`, and the last stamp.
 */
size_t payload_check_sample(const struct payload_block *block, uint64_t turn);
size_t payload_check_all(const struct payload_block *block);

/* Whether samples of the block are all zeros or all ones, as a drive's unwritten blocks read. */
bool payload_is_blank(const void *data, size_t bytes);
