/* The options as one probe understands them. Both halves of the probe work them out alike. */
#pragma once

#include "result/result.h"

struct pass;

/* What tells drive from jbod. */
struct drive_style {
    const char *name;
    uint32_t block_bytes;
    unsigned threads; /* 0: one stream, whatever --threads says */
    uint64_t count;   /* 0: timed, whatever --count says */
    /* For all of a host's drives at once: the node's figure. NULL: one drive at a time. */
    struct figure (*total)(const struct pass *pass);
};

struct drive_settings {
    bool together;     /* the drives share one window, and their node has a total */
    bool side_by_side; /* they are loaded at once, but each as if by itself */
    const char *engine;
    bool random, verify, read_only, destroy, poll, steady, sweep, passthrough;
    uint32_t block_bytes;
    unsigned depth, threads;
    uint64_t count, size_bytes, write_limit_bytes; /* 0 when there is none */
    double shortest_seconds;                       /* 0 unless a window may end early */
    double seconds, longest_seconds, sweep_seconds, stall_seconds;
};

/* Fills `settings` even when it refuses them. */
int drive_settings_read(const struct drive_style *style, const struct options *options,
                        struct drive_settings *settings, struct error *err);
