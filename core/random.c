#include "core/random.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>

uint64_t random_seed(void)
{
    uint64_t seed = 0;
    while (getrandom(&seed, sizeof seed, 0) != sizeof seed)
        if (errno != EINTR)
            abort(); /* a guessable token would be worse; every kernel since 3.17 has the call */
    return seed;
}

void random_token(char *out, size_t size)
{
    uint64_t bits = 0;
    for (size_t i = 0; i + 1 < size; i++, bits >>= 4) {
        if (i % 16 == 0)
            bits = random_seed();
        out[i] = "0123456789abcdef"[bits & 15];
    }
    out[size - 1] = '\0';
}
