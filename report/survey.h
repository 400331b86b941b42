/*
 * A document's measurements gathered by part, and what each part is judged to be worth. Strings
 * and records are borrowed from the document. Rates are bytes a second, and 0 is unknown.
 */
#pragma once

#include "report/settings.h"
#include "result/peers.h"

/* Parts that reach less than this share together of what they reach apart share a limit. */
#define SHARED_LIMIT 0.9

struct drive_figures {
    const json_t *single, *jbod, *alone; /* the usable rates: as dd, in the window, by itself */
    const json_t *test;                  /* the record that says how `rate` was measured */

    double rate; /* what the ceiling and the requirements take */
    struct peer_view peers, peers_alone, peers_single;
    bool slow;    /* under the tolerance, on the best evidence there is */
    bool suspect; /* worth measuring alone */
};

struct survey_drive {
    const char *path;
    size_t pool;
    const char *model, *device; /* or NULL */
    double capacity_bytes, free_bytes;
    const json_t *in_window; /* its record in jbod[].drives[] */
    const char *error;       /* why a measurement of it did not finish */
    size_t sharers;          /* the paths on its device, itself included */
    struct drive_figures io[IO_COUNT];
};

struct controller_figures {
    double total;     /* the node's rate in the JBOD window */
    double sum_alone; /* of the drives in that window */
    bool from_single; /* `sum_alone` rests on dd-style figures, not on the window's own load */
    bool bare;        /* the window has only a total, and any drives are known from dd alone */
    struct peer_view peers; /* of a bare total, when nothing is known of the drives */
    bool limited;           /* a path that all drives share holds them back */
    size_t held_apart;      /* otherwise: how many drives are held back, if several are */
};

struct nic_figures {
    double rate;
    bool from_links, retested;
    bool duplex; /* from a free-running mesh, which reads low and cannot tell direction */
    struct survey_node *only_partner; /* set when the figure says as much about that node */
    struct peer_view peers;
    bool slow;
    bool either; /* the partner's opposite direction is as likely to be the slow one */
};

struct survey_node {
    const char *host;
    size_t pool;                 /* the first that it is in */
    struct survey_drive *drives; /* by path */
    size_t drive_count;
    const json_t *jbod, *net, *inventory; /* its records, or NULL */
    struct controller_figures controller[IO_COUNT];
    struct nic_figures nic[WAY_COUNT];
};

struct survey_link {
    struct survey_node *from, *to;
    double rate;
    const json_t *record;
};

struct survey {
    const json_t *doc;
    struct survey_node *nodes; /* by name, so that the order of records never matters */
    size_t node_count;
    size_t pool_count;
    struct survey_link *links; /* the best of each ordered pair, without loopback */
    size_t link_count;

    double lockstep, lockstep_slowest_nic;
    size_t lockstep_nodes;
    bool fabric_limited;
};

#define AUTO_SURVEY __attribute__((cleanup(survey_free)))

#define SURVEY_EACH_NODE(node, survey)                                                     \
    for (struct survey_node * (node) = (survey)->nodes,                                    \
                              *node##_end = (node) ? (node) + (survey)->node_count : NULL; \
         (node) < node##_end; (node)++)
#define SURVEY_EACH_DRIVE(drive, node)                                                        \
    for (struct survey_drive * (drive) = (node)->drives,                                      \
                               *drive##_end = (drive) ? (drive) + (node)->drive_count : NULL; \
         (drive) < drive##_end; (drive)++)

void survey_read(const json_t *doc, struct survey *survey);
void survey_free(struct survey *survey);
struct survey_node *survey_find(const struct survey *survey, const char *host);

/* The figure of a rate object: the sustained one if there is one; 0 if it may enter no ceiling. */
double survey_rate(const json_t *rate);

/* Whether a rate says that the part was tested, gave no error, and moved no bytes. */
bool survey_moved_nothing(const json_t *rate);

bool survey_is_loopback(const json_t *link);

/* Whether the node is known to hold drives, even if not how many. */
bool survey_node_stores(const struct survey_node *node);

/* With `trust_single`, dd-style figures judge a controller where nothing was measured `alone`. */
void survey_judge_drives(struct survey *survey, double floor, bool trust_single);
void survey_judge_net(struct survey *survey, double floor);
