/*
 * Names and what stands for them: host1, /path2, serial3. They are numbered in natural order
 * rather than hashed, because a hash of node7 or of a serial number is undone by guessing.
 */
#pragma once

#include "core/doc.h"

enum secret {
    SECRET_HOST,
    SECRET_PATH,
    SECRET_SERIAL,
    SECRET_WWN,
    SECRET_ADDRESS,
    SECRET_ENDPOINT,
    SECRET_BUCKET,
    SECRET_INTERFACE,
    SECRET_OTHER,
    SECRET_KINDS,
};

/* Zero-initialised, it is empty. */
struct pseudonyms {
    json_t *by_kind[SECRET_KINDS]; /* name: pseudonym */
    json_t *spellings;             /* the same for every way that a text may write a name */
    size_t *lengths, length_count; /* of the spellings, longest first */
};

/* Learn every name first, then number them, and only then ask. */
void pseudonyms_learn(struct pseudonyms *names, enum secret kind, const char *name);
void pseudonyms_number(struct pseudonyms *names);

/* A name that was not learnt gets the next number. */
const char *pseudonyms_of(struct pseudonyms *names, enum secret kind, const char *name);

/* Appends `text` without the names learnt, or anything that looks like an address or a path. */
void pseudonyms_rewrite(struct pseudonyms *names, const char *text, struct text *out);

void pseudonyms_free(struct pseudonyms *names);
