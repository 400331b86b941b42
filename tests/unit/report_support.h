/* Small documents for the report's tests. Rates are in MB/s, and JSON is written with '. */
#pragma once

#include "core/doc.h"
#include "result/result.h"
#include "tests/unit/unit.h"

#define MB 1e6
#define RATES(...) (const double[]){__VA_ARGS__}, COUNT_OF(((const double[]){__VA_ARGS__}))

json_t *sample_rate(double mb);

/* A JBOD window of /d1, /d2... that read and write at these rates. Returns the record. */
json_t *sample_window(json_t *doc, const char *host, const double *mb, size_t count);
/* dd-style records of the same paths. */
void sample_singles(json_t *doc, const char *host, const double *mb, size_t count);
/* What drive number `drive` of a window, from 1, does alone. */
void sample_alone(json_t *window, size_t drive, double mb, bool retested);
json_t *sample_drive(const json_t *window, size_t drive);
json_t *sample_nic(json_t *doc, const char *host, double tx_mb, double rx_mb);
json_t *sample_link(json_t *doc, const char *from, const char *to, double mb);
void sample_lockstep(json_t *doc, double mb);

/* Hosts n1, n2... of like drives, with NICs unless `nic_mb` is 0. */
json_t *sample_cluster(size_t nodes, size_t drives, double drive_mb, double nic_mb);
json_t *sample_node(const json_t *doc, size_t node);

struct result *sample_result(const json_t *doc);
const struct options *sample_options(const char *json);

/* Analyses, and fails the test if that is refused. What was derived is put in `doc` as well. */
struct result *sample_analyse(json_t *doc, const char *options);

/* The value at a path such as "ceiling.put.resources.0", or NULL. */
json_t *sample_at(const json_t *value, const char *path);
double sample_number(const json_t *value, const char *path);
const char *sample_text(const json_t *value, const char *path);

/* Each warning and failure as "code host path direction peer", between semicolons. */
const char *sample_blame(const json_t *doc);
const json_t *sample_finding(const json_t *doc, const char *code);
