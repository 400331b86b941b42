/*
 * Figures for programs. Each is a metric, some labels and a value in a base unit, and becomes a
 * row of the CSV or a sample for node_exporter's textfile collector.
 */
#pragma once

#include "core/doc.h"

/* Every metric is a gauge, and has "hwceil_" put before its name. */
struct metric {
    const char *name;
    const char *help;
    bool describes; /* an "_info" metric, whose labels include the describing ones */
};

/* The CSV's columns, in order. Set those that apply. */
struct labels {
    const char *host, *path, *peer, *interface, *endpoint;
    const char *operation, *direction, *resource, *parity, *depth, *statistic;
    const char *code, *severity, *state;
    /* These describe a part rather than name it. */
    const char *model, *serial, *firmware, *bay, *imported;
    const char *message; /* in the CSV alone */
};

struct metrics {
    bool csv;
    const char *run; /* labels all that is added, where a document holds several runs */
    struct text rows;
    struct family *families;
    size_t count;
    json_t *seen;
};

/* Does nothing with NaN or infinity. Of samples with the same labels, the metrics keep the first.
 */
void metrics_add(struct metrics *metrics, const struct metric *metric, const struct labels *labels,
                 double value);
/* Adds record[key], if it is a number. */
void metrics_add_field(struct metrics *metrics, const struct metric *metric,
                       const struct labels *labels, const json_t *record, const char *key);
/* Adds a rate's bytes a second, unless it has an error or is of unwritten blocks. */
void metrics_add_rate(struct metrics *metrics, const struct metric *metric,
                      const struct labels *labels, const json_t *rate);
/* Adds the median and the 99th percentile of a `latency_ns`, in seconds. */
void metrics_add_latency(struct metrics *metrics, const struct metric *metric,
                         const struct labels *labels, const json_t *latency_ns);

/* The labels of the part that a finding or a `bound_by` names. */
struct labels metrics_name_part(const json_t *record);
/* The labels of a drive or a node, with its model and serial if the record has them. */
struct labels metrics_describe(const char *host, const json_t *record);

/* Appends the file to `out`, and frees the figures. */
void metrics_finish(struct metrics *metrics, struct text *out);
