/* The options as one probe understands them. Both halves of the probe work them out alike. */
#pragma once

#include "core/doc.h"

/* What tells drive from jbod. */
struct drive_style {
    const char *name;
    bool together; /* all of a host's drives at once, or else one at a time */
    uint32_t block_bytes;
    unsigned threads; /* 0: one stream, whatever --threads says */
    uint64_t count;   /* 0: timed, whatever --count says */
};

#define SETTINGS_SWEEP_MOST_DEPTH 256

struct drive_settings {
    bool together;
    char engine[16];
    bool random, verify, read_only, destroy, poll, steady, sweep, passthrough;
    uint32_t block_bytes;
    unsigned depth, threads;
    uint64_t count, size_bytes, write_limit_bytes; /* 0 when there is none */
    double seconds, longest_seconds, sweep_seconds, stall_seconds;
};

/* Fills `settings` even when it refuses them. */
int drive_settings_read(const struct drive_style *style, const json_t *options,
                        struct drive_settings *settings, struct error *err);
