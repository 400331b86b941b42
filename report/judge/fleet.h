/*
 * A result's measurements gathered by node, drive and link, and what each part is rated at. It
 * lives in the arena and points into the result. Rates are bytes a second, and 0 is unknown.
 */
#pragma once

#include "result/peers.h"
#include "result/standing.h"

/*
 * Parts that reach less than this share together of what they reach apart share a limit. Two
 * measurements of one healthy part differ by a few percent, which must stay clear of it.
 */
#define SHARED_LIMIT 0.9

/* Socket buffers that drain into a window can add a little to what a link carries. */
#define ABOVE_NIC_SHARE 1.02

struct drive_rating {
    struct figure *single, *jbod, *alone; /* usable, or NULL: as dd, in the window, by itself */
    const struct drive_method *method;    /* of `jbod`, or else of `single`; never NULL */
    /* That same figure and its repeats; NULL where there is no usable one. */
    const struct figure *measured[MOST_DRIVE_MEASUREMENTS];
    struct interval together; /* from all of its windows */

    /* Of the node's drives of this model that were measured alone; 0 if none was. */
    double typical_alone, typical_gain; /* the gain is alone over in the window */

    double rate;              /* what the ceiling and the requirements take */
    struct interval interval; /* around that */
    const char *group;        /* of its peers; NULL if it can have none */
    struct peer_view peers, peers_alone, peers_single;
    struct peer_view views[MOST_DRIVE_MEASUREMENTS], tails[MOST_DRIVE_MEASUREMENTS];
    struct sides sides;
    bool slow;     /* under the tolerance, on the best evidence there is */
    bool unsteady; /* its measurements do not tell whether it is */
    bool suspect;  /* worth measuring alone */
};

struct stall_rating {
    size_t pauses;                  /* in all of a drive's measurements */
    double paused_seconds, seconds; /* of the figures that have any */
    bool stalling, long_tail[IO_COUNT];
    bool unsteady; /* too many pauses for chance, but too few to fail it */
    bool in_doubt; /* one more measurement would tell */
};

struct fleet_drive {
    const char *path;
    size_t pool;
    const char *model, *device; /* or NULL */
    double capacity_bytes, free_bytes;
    const struct jbod_drive *in_window;    /* never NULL */
    const char *error;                     /* why a measurement of it did not finish */
    size_t sharers;                        /* the paths on its device, itself included */
    bool offline;                          /* in the live cluster that the ceiling is for */
    const struct io_figures_list *repeats; /* of its window, or else its dd-style test; or NULL */
    uint64_t single_run;                   /* of our own dd-style record, in a merged result */
    struct drive_rating io[IO_COUNT];
    struct stall_rating stalls;
};

struct controller_rating {
    double total;             /* the node's rate in the JBOD window */
    struct interval interval; /* around that */
    double sum_alone;         /* of the drives in that window */
    bool from_single; /* `sum_alone` rests on dd-style figures, not on the window's own load */
    bool bare;        /* the window has only a total, and any drives are known from dd alone */
    struct peer_view peers; /* of `total` */
    bool limited;           /* a path that all drives share holds them back */
    size_t held_apart;      /* otherwise: how many drives are held back, if several are */
};

struct nic_rating {
    double rate;
    double claimed; /* the figure, if that is more than the link carries; `rate` is the link's */
    bool from_links, retested;
    bool duplex; /* from a free-running mesh, which reads low and cannot tell direction */
    struct fleet_node *only_partner; /* set when the figure says as much about that node */
    struct peer_view peers;
    struct interval interval; /* around `rate` */
    bool slow;
    bool unsteady; /* it may be slow, but its figure cannot tell */
    bool either;   /* the partner's opposite direction is as likely to be the slow one */
};

struct fleet_node {
    const char *host;
    size_t place;                              /* in `nodes` */
    size_t pool;                               /* the first that it is in */
    bool stores;                               /* it holds drives, even if not known how many */
    struct LIST_OF(struct fleet_drive) drives; /* by path */
    /* Its records. One that the result lacks is empty, never NULL. */
    const struct jbod_node *jbod;
    const struct net_node *net;
    const struct inventory_host *inventory;
    struct controller_rating controller[IO_COUNT];
    struct nic_rating nic[WAY_COUNT];
};

struct fleet_link {
    struct fleet_node *from, *to;
    double rate;
    const struct net_link *record;
};

struct fleet {
    const struct result *result;
    enum network network;                    /* that its NICs and links are on */
    struct LIST_OF(struct fleet_node) nodes; /* by name, so that the records' order never matters */
    struct LIST_OF(struct fleet_link) links; /* the best of each ordered pair, without loopback */
    size_t pool_count;
    bool stores; /* some node does */

    double lockstep, lockstep_slowest_nic;
    size_t lockstep_nodes;
    bool fabric_limited;
    bool fabric_unsteady; /* the mesh read low, but its figure cannot tell why */
};

struct fleet fleet_gather(const struct result *result);
/* The nodes and drives that a plan names, which have no figures. Most plans name none. */
struct fleet fleet_of_plan(const struct result *result);
struct fleet_node *fleet_find(const struct fleet *fleet, const char *host);

/* Paths on one disk are one drive. */
size_t fleet_distinct_drives(const struct fleet_node *node);

/* Whether a figure says that the part was tested, gave no error, and moved no bytes. */
bool figure_moved_nothing(const struct figure *figure);

/* With `trust_single`, dd-style figures judge a controller where nothing was measured `alone`. */
void fleet_rate_drives(struct fleet *fleet, double floor, bool trust_single);
void fleet_rate_stalls(struct fleet *fleet); /* after the drives */
void fleet_rate_net(struct fleet *fleet, double floor);

/* These two need the network to be rated. */
bool fleet_on_network(const struct fleet_node *node);
/* Whether a ceiling counts this node: those with drives, or all on the network if none has. */
bool fleet_counts(const struct fleet *fleet, const struct fleet_node *node);
