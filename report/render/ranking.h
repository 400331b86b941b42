/*
 * A list of like parts, each measured two ways: drives or nodes (write, read), NICs (tx, rx), or
 * links (one way). It ranks them, and sums up a list that is too long to show.
 */
#pragma once

#include "report/render/page.h"

struct ranked {
    const char *host;
    const char *name; /* a path or a peer; empty for a node */
    const json_t *record;
    const json_t *rates[2];
    double rate[2];
    double share[2]; /* of the median of the parts of its model; 0 without a rate */
    size_t order;
};

struct ranking {
    struct ranked *items;
    size_t count;
    const char *noun;    /* "drive" */
    const char *keys[2]; /* of the rates in a record; NULL first: the record is the one rate */
    const char *ways[2]; /* "Write" and "Read" */
};

#define AUTO_RANKING __attribute__((cleanup(ranking_free)))

/* The rate that stands for a measurement: the sustained one if there is one; 0 after an error. */
double ranking_rate(const json_t *rate);

/* The lists in a document, ranked. `holder` is the document, or its `together`. */
struct ranking ranking_of_drives(const json_t *doc);
struct ranking ranking_of_jbod_nodes(const json_t *holder);
struct ranking ranking_of_jbod_drives(const json_t *holder);
struct ranking ranking_of_nics(const json_t *nodes);
/* Where a pair was measured more than once, its best. */
struct ranking ranking_of_links(const json_t *doc);
void ranking_free(struct ranking *parts);

bool ranking_on_one_host(const struct ranking *parts);
bool ranking_failed(const struct ranked *part, int way);
/* 0 if it failed, else the lower of its shares. */
double ranking_standing(const struct ranked *part);

struct spread {
    size_t count;
    double least, median, most, sum;
};

struct spread ranking_spread(const struct ranking *parts, int way);

/* Puts the failed and the slowest first. */
void ranking_sort_worst_first(struct ranking *parts);

/*
 * When the page has no room for them all, draws their spread and moves the worst to the front.
 * Returns how many of them to list.
 */
size_t ranking_summarise(struct page *page, struct ranking *parts);

/* Fills a cell for each of the part's rates, marking the one that a finding blames. */
void ranking_add_rates(struct table *table, const struct ranking *parts, const struct ranked *part,
                       enum tone blame);
/* Fills a cell with how far it is from its peers, where it has some. */
void ranking_add_standing(struct table *table, const struct ranking *parts,
                          const struct ranked *part, enum tone blame);

/* The finding about a drive, unless it is about a slowness that these figures do not show. */
const json_t *ranking_blame(const json_t *index, const struct ranking *drives,
                            const struct ranked *drive);

/* What else a reader must know about the part's figures. */
void ranking_add_notes(struct text *out, const struct ranking *parts, const struct ranked *part);

/* A chart over time for each way, with the worst parts picked out. Reorders `parts`. */
void ranking_draw_series(struct page *page, struct ranking *parts, const char *const titles[2]);

/* Records by host and path (or peer), for look-ups in constant time. */
void lookup_add(json_t *index, const char *host, const char *name, const json_t *record);
json_t *lookup_get(const json_t *index, const char *host, const char *name);
/* The most telling record of each drive: the inventory's, else a probe's. */
json_t *lookup_drives(const json_t *doc);
/* The gravest finding about each part's speed. A node's are under the names "node" and "nic". */
json_t *lookup_blame(const json_t *doc);
enum tone ranking_tone(const json_t *finding);
