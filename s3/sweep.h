/*
 * Removes what hwceil made. It goes by listings, so it finds what a lost answer or a killed run
 * left too, and it touches only keys of exactly the shape in store.h.
 */
#pragma once

#include "measure/probe.h"
#include "s3/store.h"

struct s3_sweep {
    const struct s3_config *config;
    struct agent *agent; /* may be NULL */
    const char *folder;  /* what the keys begin with */
    bool count_only;
    json_t *runs; /* optional: an object that gets the runs' ids as keys */

    uint64_t objects, uploads; /* removed, or with count_only found */
};

/* Objects, with all their versions and delete markers. */
int s3_sweep_objects(struct s3_sweep *sweep, struct error *err);

/* The same for a generator's store, several lanes at a time when it holds many objects. */
int s3_sweep_store(struct s3_sweep *sweep, const struct s3_store *store, struct error *err);

/* Multipart uploads that were never completed. */
int s3_sweep_uploads(struct s3_sweep *sweep, struct error *err);
