/* What the importers share: the file being read, and the ways to hand in what it holds. */
#pragma once

#include "core/doc.h"

struct source {
    const char *tool; /* whose output is being read: the value of `imported` */
    json_t *labels;   /* the host, path, direction and peer that the user gave */
    json_t *figures;  /* drive figures, until figures_store puts them in the document */
    json_t *doc;
    struct error *err;
};

#define source_refuse(source, ...) error_set((source)->err, EINVAL, __VA_ARGS__)

/* labels.c. A new object; a label beats --name-pattern, which beats an option for all files. */
json_t *labels_for_file(const char *name, const json_t *options);
/* Refuses a host name or path that is empty, too long or not printable. */
int labels_check(const char *key, const char *value, struct error *err);

/* figures.c */
struct imported_rate {
    const char *host, *path, *direction; /* NULL where the file does not say */
    bool together;                       /* the node's other drives were busy too */
    bool total;                          /* of the whole node, so it has no path */
    bool maybe_cached;                   /* the file does not show how the I/O was done */
    json_t *rate;                        /* the reference is taken */
    json_t *settings;                    /* more fields for the record, or NULL; likewise */
};

void figures_add(struct source *source, const struct imported_rate *figure);
int figures_store(struct source *source);
/* These give a rate with an `error` when the numbers are not a measurement. */
json_t *figures_rate(double bytes, double seconds);
json_t *figures_bare_rate(double bytes_per_second);
json_t *figures_failure(const char *why);
/* A new record at the end of parent[key], marked as imported and owned by `parent`. */
json_t *figures_record(const struct source *source, json_t *parent, const char *key);

/* pasted.c: text from a terminal. */
struct pasted_command {
    char *host;           /* from the prompt, or NULL */
    struct strlist words; /* those after the tool's name */
};

#define AUTO_COMMAND __attribute__((cleanup(pasted_command_free)))

void pasted_strip_escapes(struct text *text);
/* Copies the next line to `line`, cut short if no tool would write one so long. */
bool pasted_next_line(const char **cursor, const char *end, struct text *line);
/* If `line` runs `tool`, replaces `command` and gives true. */
bool pasted_command(const char *line, const char *tool, struct pasted_command *command);
void pasted_command_free(struct pasted_command *command);
/* A device, or the folder that holds a test file, as it was typed. NULL if none was. */
char *pasted_drive_of(const char *file);

/*
 * Each reader gives -ENOMSG for what is not its tool's output. `preamble` is the text between
 * the previous JSON value and this one.
 */
int dd_import(struct source *source, const struct text *text);
int dperf_import(struct source *source, const struct text *text);
int fio_import(struct source *source, const json_t *root, const struct text *preamble);
int mc_import(struct source *source, const json_t *root, const struct text *preamble);
int warp_json_import(struct source *source, const json_t *root);
int iperf_import(struct source *source, const json_t *roots);

/* loose_json.c. The next object in the text: 1 with `*root` set, 0 at the end, or an error. */
int loose_json_next(const char **cursor, struct text *preamble, json_t **root, struct error *err);

/* warp_csv.c: takes a log in pieces of any size. */
struct warp_csv;
/* The header line in `text`, or NULL. */
const char *warp_csv_find_header(const char *text);
struct warp_csv *warp_csv_new(struct source *source);
int warp_csv_feed(struct warp_csv *csv, const char *bytes, size_t length);
int warp_csv_finish(struct warp_csv *csv);
void warp_csv_free(struct warp_csv *csv);

/* warp.c: what warp's two forms share. */
struct warp_totals {
    double bytes, objects, operations, errors, seconds; /* the first three without failures */
};

void warp_store_totals(json_t *record, const struct warp_totals *totals);
/* Takes the workload and concurrency, and nothing else, from warp's command line. */
void warp_store_command(struct source *source, const char *line);
bool warp_parse_time(const char *text, int64_t *ns);
