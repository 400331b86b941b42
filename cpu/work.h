/* The kinds of work that are timed. Each thread does one, on a bench of its own. */
#pragma once

#include <sys/types.h>

#include "host/placement.h"

/* It fits a core's own cache, so that only the memory test waits for memory. */
#define WORK_STEP_BYTES (256 << 10)

struct bench {
    struct placement_buffer buffer; /* mapped by the crew, but untouched */
    void *state;                    /* the work's; it starts as NULL */
    struct error error;
};

struct work {
    /* Returns 0 or a negative errno. */
    int (*begin)(struct bench *bench);
    /* Does about WORK_STEP_BYTES. Returns how many, 0 while it gets ready, or a negative errno. */
    ssize_t (*step)(struct bench *bench);
    /* Frees `state`, also after `begin` has failed. */
    void (*end)(void *state);
};

extern const struct work work_md5, work_aes_gcm, work_tcp, work_memory;
/* NULL in a build without ISA-L. */
extern const struct work *const work_reed_solomon;

/* The buffer that each of so many threads needs for work_memory, if there is room for them. */
int work_memory_bytes(unsigned threads, size_t *bytes, struct error *err);
