/*
 * The state folder: one JSON file for each run, run-NUMBER-TIME.json. The numbers give the order,
 * so a clock that jumps cannot change it.
 */
#pragma once

#include "suite/baseline/history.h"

struct store {
    const char *folder;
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

/* Stores `result`, which has a `summary`, as the newest run, and adds it to the history. */
int store_add(struct store *store, const struct result *result, struct error *err);

/* Removes the oldest runs past either limit, but never the newest or one `in_reference`. Returns
 * how many. */
size_t store_prune(const struct store *store, uint64_t most_runs, uint64_t most_bytes);

/* Also removes a folder that store_open made, if it is still empty. */
void store_close(struct store *store);
