/* What the importers share: the file being read, and the ways to hand in what it holds. */
#pragma once

#include "core/doc.h"
#include "core/map.h"
#include "result/result.h"

#define IO_UNKNOWN IO_COUNT
#define UNNAMED "unnamed" /* the one host or drive of a file that is given alone */

/* A figure as a tool printed it. The true one is within `margin` of it. */
struct printed {
    double value, margin;
};

/* One rate of a drive or of a node, as a tool gave it. */
struct imported_rate {
    const char *host, *path; /* NULL where the file does not say */
    enum io io;              /* or IO_UNKNOWN */
    bool together;           /* the node's other drives were busy too */
    bool total;              /* of the whole node, so it has no path */
    bool maybe_cached;       /* the file does not show how the I/O was done */
    struct figure rate;
    struct drive_method method;
};

struct imported_rates LIST_OF(struct imported_rate);

struct source {
    const char *tool;              /* whose output is being read: the value of `imported` */
    struct import_options labels;  /* what the user said of this file */
    struct imported_rates figures; /* until figures_store puts them in the result */
    struct map duplex_by_host;     /* of the result's net.duplex */
    size_t left_out;               /* runs that gave no figure */
    const char *first_reason;      /* why the first of them did not */
    struct result *result;
    struct error *err;
};

#define source_refuse(source, ...) error_set((source)->err, EINVAL, __VA_ARGS__)

/* left_out.c. Notes that a run gives no figure, for the reason in `err`. The names may be NULL. */
void source_leave_out(struct source *source, const char *host, const char *path);
#define source_skip(source, ...) \
    (error_format((source)->err, 0, __VA_ARGS__), source_leave_out(source, NULL, NULL))
/* For a run that the tool itself called failed. Its words, `why`, end the message. */
void source_skip_failed(struct source *source, const char *host, const char *peer, const char *what,
                        const char *why);
bool source_has_figures(const struct source *source);
/* Refuses a file whose runs were all left out. Gives -ENOMSG if it had none. */
int source_conclude(struct source *source);

/* labels.c. Sets the labels that --name-pattern finds in a file's name. */
void labels_from_name(struct import_options *labels, const char *name);
/* Refuses a host name or path that is empty, too long or not printable. */
int labels_check(const char *key, const char *value, struct error *err);
enum io labels_direction(const struct import_options *labels);

/* figures.c. Copies the figure, its host and its path. */
void figures_add(struct source *source, const struct imported_rate *figure);
int figures_store(struct source *source);
/* These give a figure with an `error` when the numbers are not a measurement. */
struct figure figures_rate(double bytes, double seconds);
struct figure figures_bare_rate(double bytes_per_second);
struct figure figures_rounded(struct printed bytes_per_second);
struct figure figures_failure(const char *why);

/* pasted.c: text from a terminal. */
#define PASTED_LINE_BYTES 16384

struct pasted_command {
    char *host;           /* from the prompt, or NULL; empty if the tool was started elsewhere */
    bool prompted;        /* a shell's prompt stands before it */
    struct strlist words; /* those after the tool's name */
};

#define AUTO_COMMAND __attribute__((cleanup(pasted_command_free)))

/* Takes out colour codes, and the blanks and quoting marks before each line. */
void pasted_clean(struct text *text);
/* Blanks out box drawing and progress bars, U+2500 to U+25BF, and their ASCII stand-in. */
void pasted_erase_rules(char *line);
/* Copies the next line to `line`, cut short if no tool would write one so long. */
bool pasted_next_line(const char **cursor, const char *end, struct text *line);
/* If `line` runs `tool`, replaces `command` and gives true. */
bool pasted_command(const char *line, const char *tool, struct pasted_command *command);
void pasted_command_move(struct pasted_command *to, struct pasted_command *from);
void pasted_command_free(struct pasted_command *command);
/* What follows the last of the options in `names`, which NULL ends; NULL if none is there. */
const char *pasted_option(const struct pasted_command *command, const char *const *names);
/* A device, or the folder that holds a test file, as it was typed. NULL if none was. */
char *pasted_drive_of(const char *file);

/*
 * Each reader gives -ENOMSG for what is not its tool's output. `preamble` is the text between
 * the previous JSON value and this one.
 */
int dperf_import(struct source *source, const struct text *text, bool beside_other_text);
int fio_import(struct source *source, const json_t *root, const struct text *preamble);
int mc_import(struct source *source, const json_t *root, const struct text *preamble);
int warp_json_import(struct source *source, const json_t *root);
int iperf_import(struct source *source, const json_t *roots);

/* These add what they find, and pass over all other text. */
void dd_import(struct source *source, const struct text *text, bool beside_other_text);
void elbencho_import(struct source *source, const struct text *text);
void fio_text_import(struct source *source, const struct text *text);
void iozone_import(struct source *source, const struct text *text);
void iperf_text_import(struct source *source, const struct text *text);
void mc_text_import(struct source *source, const struct text *text);
void warp_text_import(struct source *source, const struct text *text);

/* fio.c and mc.c: for text that has been put into the shape of the tool's JSON. */
#define FIO_OPTIONS_UNKNOWN "options unknown" /* a job's: only some of its options are there */
#define FIO_BYTES_MARGIN "bytes margin"       /* beside `io_bytes`, when that was rounded */
void fio_read_run(struct source *source, const json_t *root, const char *host);
int mc_read_tests(struct source *source, const json_t *root, bool serial);

/* iperf.c: once all of a file's tests are in. */
void iperf_leave_out_brief_tests(struct source *source);

/* archive.c. Adds the .json files of a zip archive to `out`. */
int archive_read_json(struct source *source, const struct text *raw, struct text *out);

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

struct s3_op_record *warp_add_operation(struct source *source, const char *op,
                                        const struct warp_totals *totals);
/* `totals` is NULL where they are unusable. */
void warp_add_endpoint(struct s3_op_record *operation, const char *name,
                       const struct warp_totals *totals);
/* Takes the workload and concurrency, and nothing else, from warp's command line. */
void warp_store_command(struct source *source, const char *line);
const char *warp_workload_of(const struct pasted_command *command); /* or NULL */
bool warp_parse_time(const char *text, int64_t *ns);
