/* The order in which blocks are visited. */
#pragma once

#include <stdint.h>

/*
 * The place of `index` in a shuffle of [0, count). Being a permutation, it lets random writes be
 * read back with no map of what was written: the first n writes are the first n places. Each round
 * is a bijection on the next power of two, and values past the end go round again, under twice
 * on average.
 */
static inline uint64_t order_shuffle(uint64_t index, uint64_t count, uint64_t key)
{
    if (count < 2)
        return 0;
    unsigned bits = 64U - (unsigned)__builtin_clzll(count - 1), half = (bits + 1) / 2;
    uint64_t mask = UINT64_MAX >> (64 - bits);
    do {
        index = (index + key) * UINT64_C(0xbf58476d1ce4e5b9) & mask;
        index ^= index >> half;
        index = (index + (key >> 32)) * UINT64_C(0x94d049bb133111eb) & mask;
        index ^= index >> half;
    } while (index >= count);
    return index;
}
