/* Phrases that several sections use. */
#pragma once

#include "core/doc.h"

struct words {
    char text[96];
};

/* "1 drive", "24,000 drives". `noun` takes a plain s. */
struct words words_count(double count, const char *noun);

/* Appends, after `separator` unless `out` is empty. */
void words_add(struct text *out, const char *separator, const char *format, ...) PRINTF_LIKE(3);
/* Appends `prefix` and record[key] after a comma, if that is a string or a number. */
void words_add_field(struct text *out, const char *prefix, const json_t *record, const char *key);

/* The keys of an object in natural order, node2 before node10. The caller frees the array. */
const char **words_sorted_keys(const json_t *set);

/*
 * Appends the keys of `set` in natural order, with runs as MinIO writes them: "node{1...8}, x".
 * After `most` pieces it says how many names are left.
 */
void words_add_ranges(struct text *out, const json_t *set, size_t most);

/* "drive", "NIC", "network fabric"... for a `resource`. */
const char *words_resource(const char *resource);
/* Appends the part that a `bound_by` or a finding names: "n3 /mnt/d7", "n1 eth0 sending". */
void words_add_part(struct text *out, const json_t *record);
/* The same for an array of them, in few words: "n{1...4} /mnt/d{1...8}; n5 /mnt/d2". */
void words_add_parts(struct text *out, const json_t *records);
/* Appends "the drives (n3 /mnt/d7)". */
void words_add_bound(struct text *out, const json_t *bound_by);
