/* How a report names a part, and many parts in few words. These are phrases: see phrases.h. */
#pragma once

#include "report/render/phrases.h"
#include "result/result.h"

/* Any of these may be NULL. */
struct part_name {
    const char *host, *path, *peer, *interface, *direction;
};

struct part_name part_of_finding(const struct finding *finding);
struct part_name part_of_bound(const struct bound_by *bound);

/* Each name once, in natural order: node2 before node10. */
struct texts names_sorted(struct texts names);

/*
 * With runs as MinIO writes them: "node{1...8}, x". After `most` pieces it says how many names are
 * left.
 */
const char *phrase_ranges(struct texts names, size_t most);

/* "n3 /mnt/d7", "n1 eth0, sending". */
const char *phrase_part(struct part_name part);
/* "n{1...4} /mnt/d{1...8}; n5 /mnt/d2". */
const char *phrase_parts(const struct part_name *parts, size_t count);

/* "drives", "NICs", "network fabric"... */
const char *phrase_resource(const char *resource);
/* "the drives (n3 /mnt/d7)". */
const char *phrase_bound(const struct bound_by *bound);
