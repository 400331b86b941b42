#include "measure/payload.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/alloc.h"
#include "tests/unit/unit.h"

#define MIB ((size_t)1 << 20)

static struct payload_block written(size_t bytes, uint64_t offset)
{
    struct payload_block block = {xmalloc(bytes), bytes, 0x1234567, offset};
    payload_prepare(&block, 7);
    payload_stamp(&block, 7, 0);
    return block;
}

static void what_was_written_is_intact_at_every_size(void)
{
    static const size_t sizes[] = {512, 1024, 4096, 4608, 12288, MIB, 3 * MIB + 512};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct payload_block block = written(sizes[i], 5 * sizes[i]);
        CU_ASSERT_EQUAL(payload_check_all(&block), PAYLOAD_INTACT);
        for (uint64_t turn = 0; turn < 300; turn++)
            CU_ASSERT_EQUAL(payload_check_sample(&block, turn), PAYLOAD_INTACT);
        block.offset = 0;
        payload_stamp(&block, 7, 3);
        CU_ASSERT_EQUAL(payload_check_all(&block), PAYLOAD_INTACT);
        free(block.data);
    }
}

static void every_flipped_bit_is_found(void)
{
    struct payload_block block = written(8704, 0);
    unsigned char *bytes = block.data;
    size_t missed = 0;
    for (size_t at = 0; at < block.bytes; at++) {
        bytes[at] ^= (unsigned char)(1U << at % 8);
        size_t found = payload_check_all(&block);
        missed += found > at || at - found >= 16; /* a stamp is blamed as a whole */
        bytes[at] ^= (unsigned char)(1U << at % 8);
    }
    CU_ASSERT_EQUAL(missed, 0);
    free(block.data);
}

static void the_sample_finds_misplaced_foreign_and_missing_data(void)
{
    struct payload_block block = written(4 * MIB, 0), other = block;
    other.offset = 4 * MIB;
    CU_ASSERT_NOT_EQUAL(payload_check_sample(&other, 0), PAYLOAD_INTACT);
    other = block;
    other.key++;
    CU_ASSERT_NOT_EQUAL(payload_check_sample(&other, 0), PAYLOAD_INTACT);
    memset((char *)block.data + MIB + 8192, 0, MIB);
    for (uint64_t turn = 0; turn < 300; turn++)
        CU_ASSERT_NOT_EQUAL(payload_check_sample(&block, turn), PAYLOAD_INTACT);
    free(block.data);
}

static int compare_pieces(const void *a, const void *b)
{
    return memcmp(a, b, PAYLOAD_PIECE_BYTES);
}

static void no_two_pieces_are_alike_across_offsets_and_laps(void)
{
    const size_t bytes = 64 << 10, copies = 32;
    AUTO_FREE char *all = xmalloc(bytes * copies);
    struct payload_block block = written(bytes, 0);
    for (uint32_t i = 0; i < copies; i++) {
        block.offset = i % 8 * bytes;
        payload_stamp(&block, 7, i / 8);
        memcpy(all + i * bytes, block.data, bytes);
    }
    size_t pieces = bytes * copies / PAYLOAD_PIECE_BYTES;
    qsort(all, pieces, PAYLOAD_PIECE_BYTES, compare_pieces);
    for (size_t i = 1; i < pieces; i++)
        CU_ASSERT(compare_pieces(all + (i - 1) * PAYLOAD_PIECE_BYTES,
                                 all + i * PAYLOAD_PIECE_BYTES) != 0);
    free(block.data);
}

static void bytes_carry_eight_bits_each(void)
{
    struct payload_block block = written(MIB, 0);
    double counts[256] = {0}, bits = 0;
    for (size_t i = 0; i < MIB; i++)
        counts[((unsigned char *)block.data)[i]]++;
    for (size_t i = 0; i < 256; i++)
        bits -= counts[i] / MIB * log2(counts[i] / MIB);
    CU_ASSERT(bits > 7.999);
    free(block.data);
}

static void blank_means_all_zeros_or_all_ones(void)
{
    struct payload_block block = written(64 << 10, 0);
    CU_ASSERT_FALSE(payload_is_blank(block.data, block.bytes));
    memset(block.data, 0, block.bytes / 2);
    CU_ASSERT_FALSE(payload_is_blank(block.data, block.bytes));
    CU_ASSERT(payload_is_blank(block.data, 512));
    memset(block.data, 0xff, block.bytes);
    CU_ASSERT(payload_is_blank(block.data, block.bytes));
    free(block.data);
}

UNIT_MAIN(CASE(what_was_written_is_intact_at_every_size), CASE(every_flipped_bit_is_found),
          CASE(the_sample_finds_misplaced_foreign_and_missing_data),
          CASE(no_two_pieces_are_alike_across_offsets_and_laps), CASE(bytes_carry_eight_bits_each),
          CASE(blank_means_all_zeros_or_all_ones))
