/* What a load gave on one volume. */
#pragma once

#include "drive/engine/engine.h"
#include "measure/meter.h"

enum load_fault { LOAD_FINE, LOAD_IO_ERROR, LOAD_STALLED, LOAD_NO_RESOURCES, LOAD_INTERRUPTED };

struct load_result {
    enum load_fault fault;
    bool left_behind; /* threads still have the volume, so it may only be released */
    struct error error;

    uint64_t operations; /* in the window */
    double seconds;      /* of the window, with the flush */
    double flush_seconds;
    bool windowed; /* false when the figure covers the whole load */
    bool settled;  /* the window was closed because every drive's rate was steady */
    struct hist latency;
    struct series series;

    uint64_t all_operations; /* with the ramp and the drain */
    uint64_t blank_blocks, bad_blocks, first_bad_offset;
    unsigned depth_reached; /* on the whole drive */
    struct engine_features features;
    bool huge_pages;
    int thread_node, buffer_node; /* where they really were, or -1 */
    double busiest_share;         /* of the time in which one thread ran or waited for a CPU */
    double waiting_share;         /* the most that one only waited */
};
