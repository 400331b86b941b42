/*
 * fio's text, put into the shape of its JSON. The text gives each job's mode, blocks and rate; only
 * a command line above it can give the drive, and say that the I/O was direct.
 */
#include <string.h>

#include "report/import/scan.h"

/* Jobs that moved less than this share of their group's bytes are not all of them. */
#define ALL_JOBS_SHARE 0.9

struct reader {
    struct source *source;
    char *host;
    json_t *typed;   /* by job name: its options on the command line */
    json_t *headers; /* by group and job name, and by group alone: the options of each */
    json_t *moved;   /* by group: the bytes of its jobs */
    json_t *jobs, *devices;
    json_t *job;           /* the one whose lines these are */
    const char *group;     /* the one whose totals these are; NULL before the totals */
    const char *first_pid; /* --status-interval prints one run's report again and again */
    const char *problem;
    bool groups_overlap;
};

static void renew(json_t **value, json_t *fresh)
{
    json_decref(*value);
    *value = fresh;
}

static void drop_report(struct reader *reader)
{
    renew(&reader->moved, json_object());
    renew(&reader->jobs, json_array());
    renew(&reader->devices, json_array());
    reader->job = NULL;
    reader->group = reader->first_pid = reader->problem = NULL;
}

static void finish_run(struct reader *reader)
{
    if (!reader->problem && !json_array_size(reader->jobs) && json_object_size(reader->headers))
        reader->problem = "ends before its results; let fio finish, and keep all that it prints";
    if (reader->problem) {
        source_skip(reader->source, "fio's text %s", reader->problem);
    } else if (json_array_size(reader->jobs)) {
        json_auto_t *root = json_pack("{sssOsO}", "fio version", "3", "jobs", reader->jobs,
                                      "disk_util", reader->devices);
        fio_read_run(reader->source, root, reader->host);
    }
    drop_report(reader);
    renew(&reader->typed, json_object());
    renew(&reader->headers, json_object());
    free(reader->host);
    reader->host = NULL;
    reader->groups_overlap = false;
}

/* Of jobs that are reported as one. Two places are enough to show that there were several. */
static void join_options(json_t *table, const char *key, json_t *options)
{
    json_t *known = doc_get(table, key);
    if (!known) {
        json_object_set_new(table, key, json_copy(options));
        return;
    }
    for (const char *const *name = SCAN_WORDS("filename", "directory"); *name; name++) {
        const char *old = doc_str(known, *name, NULL), *new = doc_str(options, *name, NULL);
        if (old && new && !text_equal(old, new) && !strchr(old, ':'))
            json_object_set_new(known, *name, json_sprintf("%s:%s", old, new));
    }
}

/* Options before the first --name are global. One dash does for two, and a blank for the =. */
static void take_command(void *state, struct pasted_command *command)
{
    struct reader *reader = state;
    finish_run(reader);
    reader->host = command->host ? xstrdup(command->host) : NULL;
    json_auto_t *global = json_object(), *jobs = json_array();
    json_t *options = global;
    char **words = command->words.items;
    for (size_t i = 0; i < command->words.count; i++) {
        if (*words[i] != '-')
            continue;
        char *name = words[i] + strspn(words[i], "-"), *equals = strchr(name, '=');
        const char *value = words[i + 1] && *words[i + 1] != '-' ? words[i + 1] : "";
        if (equals) {
            *equals = '\0';
            value = equals + 1;
        }
        if (text_equal(name, "name") && text_equal(value, "global")) {
            options = global;
            continue;
        }
        if (text_equal(name, "name")) {
            options = json_copy(global);
            json_array_append_new(jobs, options);
        }
        json_object_set_new(options, name, doc_string(value));
        reader->groups_overlap |= text_equal(name, "new_group");
    }
    DOC_EACH(job, jobs)
        join_options(reader->typed, doc_str(job, "name", ""), job);
}

static const char *header_key(const char *group, const char *name)
{
    return arena_printf("%s/%s", group, name);
}

/* The fields are the name, the group, the mode, the block sizes, the engine and the depth. */
static void take_header(void *state, const char *const *field)
{
    struct reader *reader = state;
    if (json_array_size(reader->jobs) || reader->problem)
        finish_run(reader);
    json_auto_t *options =
        json_pack("{ssssss}", "rw", field[2], "ioengine", field[4], "iodepth", field[5]);
    if (!options) /* a line that was cut within a character */
        return;
    /* Notes often list several commands, and then the output of one. */
    json_t *typed = doc_get(reader->typed, field[0]);
    if (text_starts(doc_str(typed, "rw", field[2]), field[2]))
        json_object_update_missing(options, typed);
    const char *size = strstr(field[3], strstr(field[2], "write") ? "(W) " : "(R) ");
    AUTO_FREE char *bytes =
        xasprintf("%.0f", scan_quantity(size ? size + 4 : field[3], 1024).value);
    json_object_set_new(options, "bs", json_string(bytes));
    join_options(reader->headers, header_key(field[1], field[0]), options);
    join_options(reader->headers, field[1], options);
}

/* The fields are the name, the group, the jobs that it stands for, the error and the process. */
static void take_job(void *state, const char *const *field)
{
    struct reader *reader = state;
    if (reader->group && text_equal(reader->first_pid, field[5]))
        drop_report(reader);
    else if (reader->group)
        finish_run(reader);
    if (!reader->first_pid)
        reader->first_pid = arena_text(field[5]);
    bool whole_group = scan_number(field[2]) > 1;
    json_t *options =
        doc_get(reader->headers, whole_group ? field[1] : header_key(field[1], field[0]));
    if (!options)
        options = doc_get(reader->typed, field[0]);
    reader->job = json_object();
    json_array_append_new(reader->jobs, reader->job);
    json_object_set_new(reader->job, "jobname", doc_string(field[0]));
    json_object_set(reader->job, "job options", options);
    json_object_set(reader->job, FIO_OPTIONS_UNKNOWN, json_boolean(!doc_get(options, "name")));
    doc_set_real(reader->job, "groupid", scan_number(field[1]));
    doc_set_real(reader->job, "error", scan_number(field[3]));
    if (reader->groups_overlap && !doc_get(options, "stonewall"))
        doc_set_real(reader->job, "elapsed", 0);
}

static void add_side(struct reader *reader, const char *side, const char *iops, struct printed rate,
                     const char *milliseconds)
{
    if (reader->group)
        finish_run(reader);
    if (!reader->job) { /* only the rates were pasted */
        void *only = json_object_size(reader->typed) == 1 ? json_object_iter(reader->typed) : NULL;
        const char *name = only ? json_object_iter_key(only) : UNNAMED;
        take_job(reader, SCAN_WORDS(name, "0", "1", "0", "", ""));
    }
    bool repeats = doc_get(reader->job, "read") || doc_get(reader->job, "write");
    if (text_equal(side, "mixed") && repeats) /* unified_rw_reporting=both */
        return;
    if (doc_get(reader->job, side))
        reader->problem = "has rates without the lines that name their jobs; keep all of it";
    double runtime = scan_number(milliseconds), bytes = rate.value * runtime / 1000;
    /* fio cuts some figures off and rounds others. */
    json_object_set_new(reader->job, side,
                        json_pack("{sfsfsfsf}", "io_bytes", bytes, "runtime", runtime, "iops",
                                  scan_number(iops), FIO_BYTES_MARGIN,
                                  2 * rate.margin * runtime / 1000));
    AUTO_FREE char *group = xasprintf("%.0f", doc_real(reader->job, "groupid", 0));
    doc_set_real(reader->moved, group, doc_real(reader->moved, group, 0) + bytes);
}

static void take_side(void *state, const char *const *field)
{
    add_side(state, field[0], field[1], scan_quantity(field[2], 1000), field[5]);
}

/* Until 2.17, KB and MB were binary. */
static void take_old_side(void *state, const char *const *field)
{
    add_side(state, field[0], field[3], scan_quantity(field[2], 1024), field[4]);
}

static void take_group(void *state, const char *const *field)
{
    ((struct reader *)state)->group = arena_text(field[0]);
}

static void check_total(struct reader *reader, const char *bytes)
{
    double moved = doc_real(reader->moved, reader->group ? reader->group : "0", 0);
    if (!reader->problem && moved < ALL_JOBS_SHARE * scan_quantity(bytes, 1000).value)
        reader->problem = "has a group's total but not the lines of all its jobs, which give the "
                          "block size; keep all that fio prints";
}

static void take_total(void *state, const char *const *field)
{
    check_total(state, field[3]);
}

static void take_old_total(void *state, const char *const *field)
{
    check_total(state, field[1]);
}

static void take_device(void *state, const char *const *field)
{
    json_t *device = json_object();
    json_object_set_new(device, "name", doc_string(field[0]));
    if (strstr(field[1], "aggrios="))
        doc_set_real(device, "aggr_util", 0);
    json_array_append_new(((struct reader *)state)->devices, device);
}

static void take_failure(void *state, const char *const *field)
{
    struct reader *reader = state;
    if (reader->group)
        finish_run(reader);
    source_skip(reader->source, "a job of fio failed: %.300s", field[1]);
}

static void take_clients(void *state, const char *const *field)
{
    (void)field;
    ((struct reader *)state)->problem =
        "does not say which client each job ran on; run fio with --output-format=json";
}

static const struct line_pattern lines[] = {
    {"All clients: (groupid=", take_clients},
    {"%s: (g=%n): rw=%w, bs=%s ioengine=%w, iodepth=%n", take_header},
    {"%s: (groupid=%n, jobs=%n): err= %n%s pid=%n", take_job},
    {"%s: (groupid=%n, jobs=%n): err= %n", take_job},
    {"%w: IOPS=%w, BW=%q (%q)(%q/%nmsec", take_side},
    {"%w : io=%q , bw=%q , iops=%w , runt= %nmsec", take_old_side},
    {"Run status group %n", take_group},
    {"%w: bw=%q (%s io=%q", take_total},
    {"%w: io=%q, aggrb=", take_old_total},
    {"%w: ios=%s", take_device},
    {"fio: pid=%s error=%s", take_failure},
    {0},
};

void fio_text_import(struct source *source, const struct text *text)
{
    if (strstr(text->data, "\"fio version\"")) /* both forms were asked for, and JSON is exact */
        return;
    const struct scanner scanner = {
        SCAN_WORDS("(g=", "(groupid=", "IOPS=", "runt=", "Run status group", "aggrb=", ": bw="),
        SCAN_WORDS("fio"), take_command, lines};
    struct reader reader = {.source = source};
    finish_run(&reader); /* makes the empty tables */
    scan_text(text, &scanner, &reader);
    finish_run(&reader);
    json_t *tables[] = {reader.typed, reader.headers, reader.moved, reader.jobs, reader.devices};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        json_decref(tables[i]);
}
