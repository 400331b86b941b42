/* The drives that the agent of objects has in hand, from their inspection to their cleaning. */
#pragma once

#include "drive/objects/allowance.h"
#include "drive/objects/crew.h"
#include "drive/objects/sequence.h"
#include "drive/target/scratch_folder.h"

/* In the arena, as its crews are. */
struct site {
    struct objects_drive *record;
    int numa_node;
    struct allowance allowance; /* what is left */
    struct scratch_folder folder;
    struct object_shelf shelf;
    uint64_t objects; /* made so far */
    bool out;         /* it takes no further part */
    bool abandoned;   /* threads may still be at work there, so the janitor has to clean up */
};

struct sites {
    struct LIST_OF(struct site) all;
    struct objects_node node; /* its `drives` are the sites' records */
    unsigned streams;         /* the most on each drive */
    double stall_seconds;
};

/* Writes nothing. A drive that cannot be used is out, and its record says why. */
struct sites *sites_inspect(const struct texts *paths, struct agent *agent);

void sites_open(struct sites *sites, struct agent *agent);
void sites_close(struct sites *sites, struct agent *agent);

/* A crew of one stream, to be filled in further. */
struct crew *site_crew(const struct site *site, int (*turn)(struct crew_stream *), void *task);

/* If the crew stalled, failed or was interrupted: takes the site out, and returns why. Or NULL. */
const char *site_take_outcome(struct site *site, const struct crew *crew, struct agent *agent);

/* No more than these, so that their buffers come to about 16 MiB on a drive. */
unsigned sites_streams_for(const struct sites *sites, uint32_t shard_bytes);
