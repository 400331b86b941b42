#include "s3/client/content.h"

#include <pthread.h>
#include <string.h>

#include "core/random.h"

#define BLOCK_BYTES 4096
#define POOL_BLOCKS 4 /* small enough to stay in the first-level cache */

typedef uint64_t lanes __attribute__((vector_size(16)));

static lanes pool[POOL_BLOCKS][BLOCK_BYTES / sizeof(lanes)];
static pthread_once_t pool_once = PTHREAD_ONCE_INIT;

static void make_pool(void)
{
    uint64_t state = random_seed();
    for (size_t block = 0; block < POOL_BLOCKS; block++)
        for (size_t i = 0; i < BLOCK_BYTES / sizeof(lanes); i++)
            pool[block][i] = (lanes){random_next(&state), random_next(&state)};
}

/* The mask moves on with every word, or two blocks could agree in one byte of each eight. */
static void make_block(uint64_t identity, uint64_t block, unsigned char *out)
{
    uint64_t state = random_mix(identity + block);
    lanes mask = {random_next(&state), random_next(&state)};
    const lanes stride = {random_next(&state), random_next(&state)};
    const lanes *from = pool[block % POOL_BLOCKS];
#pragma GCC unroll 4
    for (size_t i = 0; i < BLOCK_BYTES / sizeof(lanes); i++) {
        lanes word = from[i] ^ mask;
        memcpy(out + i * sizeof word, &word, sizeof word);
        mask += stride;
    }
}

static size_t piece_bytes(uint64_t offset, size_t length)
{
    size_t room = BLOCK_BYTES - offset % BLOCK_BYTES;
    return length < room ? length : room;
}

void s3_content_fill(uint64_t identity, uint64_t offset, void *out, size_t length)
{
    pthread_once(&pool_once, make_pool);
    for (unsigned char *at = out; length;) {
        size_t piece = piece_bytes(offset, length);
        unsigned char block[BLOCK_BYTES];
        make_block(identity, offset / BLOCK_BYTES, piece == BLOCK_BYTES ? at : block);
        if (piece < BLOCK_BYTES)
            memcpy(at, block + offset % BLOCK_BYTES, piece);
        at += piece;
        offset += piece;
        length -= piece;
    }
}

bool s3_content_matches(uint64_t identity, uint64_t offset, const void *bytes, size_t length)
{
    for (size_t done = 0, piece = 0; done < length; done += piece) {
        unsigned char expected[BLOCK_BYTES];
        piece = piece_bytes(offset + done, length - done);
        s3_content_fill(identity, offset + done, expected, piece);
        if (memcmp((const char *)bytes + done, expected, piece) != 0)
            return false;
    }
    return true;
}
