/*
 * A stored run is an ordinary result document whose first line holds a checksum and the run's
 * summary. While the checksum holds, only that line is parsed, which is what keeps years of runs
 * quick to open. A file that was reformatted since is parsed whole.
 */
#pragma once

#include "result/result.h"

/*
 * Reads one file after another in the same memory: the arena would keep every drive of every run.
 * Zero-initialised, it is ready.
 */
struct run_file {
    uint64_t bytes;
    struct run_summary summary; /* its drives and links last until the next read */
    json_t *json;               /* holds their strings */
    struct run_summary room;    /* holds the drives and links themselves */
};

#define AUTO_RUN_FILE __attribute__((cleanup(run_file_free)))

int run_file_read(struct run_file *file, const char *path, struct error *err);
void run_file_free(struct run_file *file);

int run_file_write(const char *path, const struct result *result, uint64_t *bytes,
                   struct error *err);

/* Rewrites the file with that one change, whichever release wrote it. */
int run_file_mark_accepted(const char *path, struct error *err);
