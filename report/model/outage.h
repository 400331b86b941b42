/* What drives or nodes that are down do to a pool, and how long it takes to replace them. */
#pragma once

#include "report/model/model.h"

struct outage {
    size_t drives;      /* of the pool's */
    unsigned worst_set; /* the most that one set has lost */
};

struct live_outage {
    const char *words;
    struct texts hosts;                  /* of the nodes that are down, those that were measured */
    struct LIST_OF(struct outage) pools; /* as the model has them */
};

/* Whether it says which parts are down, and so is about this one cluster. */
bool outage_is_placed(const struct down *down);
bool outage_names(const struct down *down, const char *host);

/* The most drives of one set that are on one node. */
size_t outage_shards_on_a_node(const struct model *model, const struct model_pool *pool);

/* Parts that are not named are all taken to be in this pool, and in as few sets as they can be. */
struct outage outage_in_pool(const struct model *model, const struct model_pool *pool,
                             const struct down *down);

/* Whether every set still does this. */
bool outage_serves(const struct model *model, const struct down *down, enum io io);

/* Refuses parts that the model does not have, and a state in which the store does nothing. */
int outage_check(const struct model *model, const struct down *down, struct error *err);

/* For a --down that names a host, where the nodes are not real ones. */
int outage_refuse_name(const char *host, struct error *err);

/* The least time to fill one new drive, or one new node, as full as it can be; 0 if unknown. */
double outage_rebuild_seconds(const struct model *model, bool whole_node);

/* "1 node", "2 drives" or the host. */
const char *outage_words(const struct down *down);
