/*
 * A list of like parts, each measured two ways: drives or nodes (write, read), NICs (tx, rx), or
 * links (one way). It ranks them, and sums up a list that is too long to show.
 */
#pragma once

#include "report/render/page.h"

/* Probes agree with themselves to a few percent, so a part within a tenth of its peers is well. */
#define NOTICEABLE_SHARE 0.9

struct ranked {
    const char *host;
    const char *name; /* a path or a peer; empty for a node */
    const char *model, *imported;
    const struct figure *figures[2]; /* never NULL, but perhaps empty */
    double rate[2];
    struct peer_view peers[2];
    double margin;   /* the wider half of its intervals, as a share; 0 if it has none */
    double standing; /* the lower share of those measured, so 0 if it failed */

    /* NULL where the kind of part has none. */
    const struct drive_record *drive;
    const struct jbod_node *node;
    const struct net_node *nic;
    const struct net_link *link;
    const struct depth_sweep *depths;
    const struct io_figures *alone;
};

/* It is in the arena, and may be copied as a list may. */
struct ranking {
    struct LIST_OF(struct ranked) parts;
    const char *noun;    /* "drive" */
    const char *ways[2]; /* "Write" and "Read"; the second is NULL for links */
};

/* The sustained rate if there is one; 0 after an error. Unlike figure_rate, loopback counts. */
double shown_rate(const struct figure *figure);

/* Parts stand as report_analyse compared them with their peers. */
struct ranking ranking_of_drives(const struct result *result);
struct ranking ranking_of_jbod_nodes(struct jbod_node_list nodes);
struct ranking ranking_of_jbod_drives(const struct result *result);
struct ranking ranking_of_nics(struct net_node_list nodes);
/* Where a pair was measured more than once, its best. */
struct ranking ranking_of_links(const struct result *result);

bool ranking_on_one_host(const struct ranking *ranking);
/* Of its peers' median: 1 if it has no peers, and 0 without a rate. */
double ranking_share(const struct ranked *part, int way);

struct spread {
    size_t count;
    double least, median, most;
};

struct spread ranking_spread(const struct ranking *ranking, int way);

/* Puts the failed and the slowest first. */
void ranking_sort_worst_first(struct ranking *ranking);
