/* The result of a run as structs (result.def), and what every reader of one must agree on. */
#pragma once

#include "result/record.h"

#define RESULT_FORMAT 1

/* A PUT writes and a GET reads, so one index serves drives and operations alike. */
enum io { IO_WRITE, IO_READ, IO_COUNT };
enum way { WAY_TX, WAY_RX, WAY_COUNT };
/* Between the nodes; and, where there is a second one, between them and their clients. */
enum network { NETWORK_DATA, NETWORK_CLIENT, NETWORK_COUNT };
enum severity { SEVERITY_INFO, SEVERITY_WARN, SEVERITY_FAIL, SEVERITY_COUNT };
enum verdict { VERDICT_NONE, VERDICT_PASS, VERDICT_WARN, VERDICT_FAIL, VERDICT_INCOMPLETE };

/* The bits of a drive's `critical_warning`, which are those of NVMe's health log. */
enum {
    HEALTH_LOW_SPARE = 1,
    HEALTH_TOO_HOT = 2,
    HEALTH_DEGRADED = 4,
    HEALTH_READ_ONLY = 8,
    HEALTH_BACKUP_FAILED = 16,
};

extern const char *const io_keys[IO_COUNT];            /* write, read */
extern const char *const operation_keys[IO_COUNT];     /* put, get */
extern const char *const operation_names[IO_COUNT];    /* PUT, GET */
extern const char *const way_keys[WAY_COUNT];          /* tx, rx */
extern const char *const network_names[NETWORK_COUNT]; /* data, client */
extern const char *const severity_names[];
extern const char *const verdict_names[];

#define RECORDS "result/result.def"
#include "result/record_declare.h"

const char *hwceil_version(void);

/* With its format, version, command and start. */
struct result *result_new(const char *command);

/* The options that it was made with, or that a later `report` gave it. */
struct options result_options(const struct result *result);

/* Records `options` over those that it has, so that it reads the same later. */
void result_adopt_options(struct result *result, const json_t *options);

/* Whether the run was cut short, which explains a part that moved nothing. */
bool result_unfinished(const struct result *result);

/* Sets bytes, seconds and their quotient. */
struct figure figure_of(double bytes, double seconds);

/* What it counts as in a ceiling: the sustained rate if there is one; 0 if it may enter none. */
double figure_rate(const struct figure *figure);

/* The mean rate, or 0 if the measurement did not finish. */
double figure_mean(const struct figure *figure);

/* The format's own value of `error` for a part that was under test when the user stopped the run.
 */
#define FIGURE_INTERRUPTED "interrupted"

/* Whether the part itself kept the measurement from finishing. */
bool figure_failed(const struct figure *figure);

bool net_link_is_loopback(const struct net_link *link);

/* --data-net or --client-net, or NULL. */
const char *net_option_for(const struct net_options *options, enum network network);

/* For code that reads `net`: a copy that has this network there, and no finding of the other. */
const struct result *result_on_network(const struct result *result, enum network network);

/* The paths of one of the pool's hosts, by its index in `hosts`. */
const struct texts *pool_paths(const struct pool *pool, size_t host);
