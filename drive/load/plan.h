/* What a load is to do, and the threads and memory that it will take. */
#pragma once

#include "drive/target/volume.h"

struct load_plan {
    struct drive_settings settings;
    const struct engine_ops *engine;
    bool write;
    unsigned streams; /* on each volume */
    unsigned depth;   /* on each stream */
    bool pin;         /* buffers may be registered */
};

/* The threads that the plan starts on each volume, and the requests that each has in flight. */
unsigned load_threads(const struct load_plan *plan);
unsigned load_thread_depth(const struct load_plan *plan);

/* The buffers of each thread, and the memory of all threads, on this many volumes. */
unsigned load_thread_slots(const struct load_plan *plan, size_t volumes);
uint64_t load_memory_bytes(const struct load_plan *plan, size_t volumes);
