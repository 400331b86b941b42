/*
 * Removes what hwceil made. It goes by listings, so it finds what a lost answer or a killed run
 * left too, and it touches only keys of exactly the shape in dataset.h.
 */
#pragma once

#include "measure/probe.h"
#include "s3/client/dataset.h"

struct s3_purge {
    const struct s3_config *config;
    struct agent *agent; /* may be NULL */
    const char *folder;  /* what the keys begin with */
    bool count_only;
    struct s3_cleanup done; /* what was removed, or with count_only found */
    uint64_t locked;        /* versions that the server kept, in the last pass, for their locks */
    bool unlisted;          /* the keys may not list versions */
    const char *left;       /* after a refusal: what is still there, in words; NULL if not known */
};

/* Objects, with all their versions and delete markers. */
int s3_purge_objects(struct s3_purge *purge, struct error *err);

/* After that has failed: puts what is left, if it is known, before `err`. Returns -EIO. */
int s3_purge_tell_left(const struct s3_purge *purge, struct error *err);

/* s3_purge_objects for a generator's dataset, several lanes at a time when it holds many objects.
 */
int s3_purge_dataset(struct s3_purge *purge, const struct s3_dataset *dataset, struct error *err);

/* Multipart uploads that were never completed. */
int s3_purge_uploads(struct s3_purge *purge, struct error *err);
