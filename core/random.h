/* Fast seeded numbers for payloads and schedules, and the kernel's for seeds and tokens. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The SplitMix64 finaliser: a bijection in which every input bit moves every output bit. */
static inline uint64_t random_mix(uint64_t x)
{
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

static inline uint64_t random_next(uint64_t *state)
{
    return random_mix(*state += 0x9e3779b97f4a7c15U);
}

/* Uniform in [0, bound). */
static inline uint64_t random_below(uint64_t *state, uint64_t bound)
{
    return (uint64_t)(((__uint128_t)random_next(state) * bound) >> 64);
}

/* Uniform in [0, 1). */
static inline double random_unit(uint64_t *state)
{
    return (double)(random_next(state) >> 11) * 0x1p-53;
}

uint64_t random_seed(void);

/* Fills `out` with size - 1 unguessable hexadecimal digits and a NUL. */
void random_token(char *out, size_t size);
