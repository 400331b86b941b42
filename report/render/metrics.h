/*
 * Figures for programs. Each is a metric, some labels and a value in a base unit, and becomes a
 * row of the CSV or a sample for node_exporter's textfile collector.
 */
#pragma once

#include "core/map.h"
#include "report/render/part_names.h"

/* Set those that apply. */
struct labels {
    struct part_name part;
    const char *endpoint, *operation, *resource, *parity, *depth, *statistic;
    const char *code, *severity, *state;
    /* These describe a part rather than name it: of the metrics, only an "_info" one has them. */
    const char *model, *serial, *firmware, *bay, *imported;
    const char *message; /* in the CSV alone */
    /* In the metrics alone: the CSV's columns are fixed. */
    const char *network, *workload, *object_size, *set_size, *nodes, *drives, *shard_size;
};

/* Zero-initialised but for `csv`, it is empty. */
struct metrics {
    bool csv;
    const char *run;      /* labels all that is added, where a result holds several runs */
    struct labels labels; /* of what is added next */
    struct text rows;
    struct LIST_OF(struct family) families;
    struct map seen;
};

/*
 * Every metric is a gauge, and has "hwceil_" put before its name. NaN and infinity add nothing. Of
 * samples with the same labels, the metrics keep the first.
 */
void metrics_add(struct metrics *metrics, const char *name, double value, const char *help);
/* Adds the median and the 99th percentile, in seconds. */
void metrics_add_latency(struct metrics *metrics, const char *name, const struct latency *ns,
                         const char *help);

/* A figure's value: NaN after an error, or if it is of unwritten blocks. */
double metrics_rate(const struct figure *figure);

/* Sets the labels of a drive, and leaves the others. */
void metrics_name_drive(struct metrics *metrics, const char *host, const char *path,
                        const struct drive_identity *identity);

/* Appends the file to `out`, and frees the figures. */
void metrics_finish(struct metrics *metrics, struct text *out);
