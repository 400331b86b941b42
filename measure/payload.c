#include "measure/payload.h"

#include <string.h>

#include "core/random.h"

#define WORD_BYTES sizeof(uint64_t)
#define PIECE_WORDS (PAYLOAD_PIECE_BYTES / WORD_BYTES)
#define PIECES_PER_SAMPLE 256
#define GOLDEN UINT64_C(0x9e3779b97f4a7c15)

static uint64_t body_word(uint64_t seed, size_t index)
{
    return random_mix(seed + index * GOLDEN);
}

void payload_fill(void *buffer, size_t bytes, uint64_t seed)
{
    char *out = buffer;
    size_t words = bytes / WORD_BYTES;
    seed = random_mix(seed);
    for (size_t i = 0; i < words; i++) {
        uint64_t word = body_word(seed, i);
        memcpy(out + i * WORD_BYTES, &word, WORD_BYTES);
    }
    uint64_t tail = body_word(seed, words);
    memcpy(out + words * WORD_BYTES, &tail, bytes % WORD_BYTES);
}

void payload_prepare(const struct payload_block *block, uint32_t body)
{
    payload_fill(block->data, block->bytes, block->key ^ body);
}

static size_t piece_count(const struct payload_block *block)
{
    return (block->bytes + PAYLOAD_PIECE_BYTES - 1) / PAYLOAD_PIECE_BYTES;
}

/*
 * The index of a piece's stamp, in words. Stamps exactly 4 KiB apart would all compete for the
 * same few cache sets, so each is on a line of its own choosing. A short last piece has 8 lines.
 */
static size_t stamp_index(const struct payload_block *block, size_t piece)
{
    size_t line = (uint32_t)piece * UINT32_C(0x9e3779b1) >> 26;
    if ((piece + 1) * PAYLOAD_PIECE_BYTES > block->bytes)
        line %= 8;
    return piece * PIECE_WORDS + line * 8;
}

static uint64_t stamp_hash(const struct payload_block *block, size_t piece, uint64_t tag)
{
    return random_mix(block->key + block->offset + piece * PAYLOAD_PIECE_BYTES + tag * GOLDEN);
}

void payload_stamp(const struct payload_block *block, uint32_t body, uint32_t lap)
{
    const struct payload_block local = *block; /* the stores below cannot alias a copy */
    uint64_t *words = local.data;
    uint64_t tag = (uint64_t)lap << 32 | body;
    for (size_t piece = 0, pieces = piece_count(&local); piece < pieces; piece++) {
        uint64_t *stamp = words + stamp_index(&local, piece);
        uint64_t hash = stamp_hash(&local, piece, tag);
        stamp[0] = hash;
        stamp[1] = hash ^ tag;
    }
}

static size_t check_stamp(const struct payload_block *block, size_t piece)
{
    size_t index = stamp_index(block, piece);
    const uint64_t *stamp = (const uint64_t *)block->data + index;
    return stamp[0] == stamp_hash(block, piece, stamp[0] ^ stamp[1]) ? PAYLOAD_INTACT
                                                                     : index * WORD_BYTES;
}

size_t payload_check_sample(const struct payload_block *block, uint64_t turn)
{
    size_t last = piece_count(block) - 1;
    if (last) {
        size_t first = turn % (last < PIECES_PER_SAMPLE ? last : PIECES_PER_SAMPLE);
        for (size_t piece = first; piece < last; piece += PIECES_PER_SAMPLE) {
            size_t wrong = check_stamp(block, piece);
            if (wrong != PAYLOAD_INTACT)
                return wrong;
        }
    }
    return check_stamp(block, last);
}

static size_t check_body(const uint64_t *words, size_t from, size_t to, uint64_t seed)
{
    for (size_t i = from; i < to; i++) {
        uint64_t want = body_word(seed, i);
        if (words[i] == want)
            continue;
        size_t byte = 0;
        while (((const char *)&words[i])[byte] == ((const char *)&want)[byte])
            byte++;
        return i * WORD_BYTES + byte;
    }
    return PAYLOAD_INTACT;
}

size_t payload_check_all(const struct payload_block *block)
{
    const uint64_t *words = block->data;
    size_t total = block->bytes / WORD_BYTES, wrong = PAYLOAD_INTACT;
    for (size_t piece = 0; piece < piece_count(block) && wrong == PAYLOAD_INTACT; piece++) {
        size_t start = piece * PIECE_WORDS, stamp = stamp_index(block, piece);
        size_t end = start + PIECE_WORDS < total ? start + PIECE_WORDS : total;
        uint64_t seed = random_mix(block->key ^ (uint32_t)(words[stamp] ^ words[stamp + 1]));
        wrong = check_stamp(block, piece);
        if (wrong == PAYLOAD_INTACT)
            wrong = check_body(words, start, stamp, seed);
        if (wrong == PAYLOAD_INTACT)
            wrong = check_body(words, stamp + 2, end, seed);
    }
    return wrong;
}

bool payload_is_blank(const void *data, size_t bytes)
{
    const uint64_t *words = data;
    size_t total = bytes / WORD_BYTES;
    if (words[0] != 0 && words[0] != UINT64_MAX)
        return false;
    for (size_t at = 0; at < total; at += total / 8)
        for (size_t i = 0; i < 8; i++)
            if (words[at + i] != words[0])
                return false;
    return true;
}
