/*
 * The state folder: one JSON file for each run, run-NUMBER-TIME.json. The numbers give the order,
 * so a clock that jumps cannot change it.
 *
 * A file is an ordinary result document whose first line holds a checksum and the run's summary.
 * While the checksum holds, only that line is parsed, which is what keeps years of runs quick to
 * open. A file that was reformatted since is parsed whole.
 */
#pragma once

#include "suite/baseline/history.h"

struct store {
    char *folder;
    int fd; /* the folder, which also carries the lock */
    bool created;
    uint64_t last_number; /* of any file, damaged ones too */
    struct history history;
    struct strlist damaged; /* a line about each file that was skipped */
};

#define STORE_INIT ((struct store){.fd = -1})
#define AUTO_STORE __attribute__((cleanup(store_close)))

enum store_mode {
    STORE_READ,   /* no lock; a folder that is not there is empty */
    STORE_CHANGE, /* one process at a time */
    STORE_CREATE, /* the same, and makes the folder */
};

/* Reads every run's summary into store->history. */
int store_open(struct store *store, const char *folder, enum store_mode mode, struct error *err);

/* Stores `doc`, which has a `summary`, as the newest run. Does not add it to the history. */
int store_add(struct store *store, const json_t *doc, char **name, uint64_t *file_bytes,
              struct error *err);

/* The whole document of a stored run. */
int store_load(const struct store *store, const char *name, json_t **doc, struct error *err);
int store_replace(const struct store *store, const char *name, const json_t *doc,
                  struct error *err);

/* Removes the oldest runs past either limit, but never the newest or one `in_reference`. Returns
 * how many. */
size_t store_prune(const struct store *store, uint64_t most_runs, uint64_t most_bytes);

/* Also removes a folder that store_open made, if it is still empty. */
void store_close(struct store *store);
