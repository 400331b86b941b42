/* The summary that warp prints. Its rates are in MiB, also in the versions that wrote MB. */
#include <math.h>
#include <string.h>

#include "core/units.h"
#include "report/import/scan.h"

struct reader {
    struct source *source;
    struct s3_op_record_list run; /* the operations since the last command or Mixed operations */
    const char *workload;
    struct s3_op_record *operation; /* whose lines these are, or NULL */
    double seconds;                 /* that it ran, if its average takes in the failures */
    bool by_host;
};

/* The roundest size that the two rounded rates allow: people ask for 64MiB, or for 10MB. */
static double object_size(const struct s3_rate *done)
{
    static const double units[] = {1 << 20, 1e6, 1 << 10, 1e3};
    const double objects_margin = 0.005; /* warp prints two decimals */
    double size = done->rate.bytes_per_second / done->objects_per_second;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        double round_size = units[i] * round(size / units[i]);
        if (round_size * (done->objects_per_second + objects_margin) >=
                done->rate.low_bytes_per_second &&
            round_size * (done->objects_per_second - objects_margin) <=
                done->rate.high_bytes_per_second)
            return round_size;
    }
    return round(size);
}

/* Since "Report:" replaced "Operation:", the average takes in the operations that failed. */
static void discount_failures(struct s3_rate *done, double seconds)
{
    if (seconds <= 0 || done->errors <= 0 || done->objects_per_second <= 0)
        return;
    double share = fmax(0, 1 - done->errors / (done->objects_per_second * seconds));
    done->objects_per_second *= share;
    done->rate.bytes_per_second *= share;
    done->rate.low_bytes_per_second *= share;
    done->rate.high_bytes_per_second *= share;
}

static void finish_operation(struct reader *reader)
{
    struct s3_op_record *operation = reader->operation;
    reader->operation = NULL;
    reader->by_host = false;
    if (!operation)
        return;
    struct s3_rate *done = &operation->done;
    if (!done->rate.imported) {
        source_skip(reader->source,
                    "warp's text has no average for %s; keep all that warp prints, or give the "
                    "file that it wrote",
                    operation->op);
        return;
    }
    if (operation->object_size <= 0 && done->rate.bytes_per_second > 0 &&
        done->objects_per_second > 0)
        operation->object_size = object_size(done);
    discount_failures(done, reader->seconds);
    PUSH(reader->run, operation);
}

static void finish_run(struct reader *reader)
{
    finish_operation(reader);
    struct s3_section *s3 = &reader->source->result->s3;
    if (reader->run.count && s3->imported && !text_equal(s3->imported, "warp")) {
        source_skip(reader->source, "warp's text is in one file with mc's object test; keep each "
                                    "in a file of its own");
        reader->run.count = 0;
    }
    EACH(operation, reader->run) {
        operation->workload = reader->workload;
        /* The section can speak for its operations only while they agree. */
        bool first = !s3->operations.count;
        if (first || !text_equal(s3->workload, reader->workload))
            s3->workload = first ? reader->workload : NULL;
        s3->imported = "warp";
        if (operation->object_size > 0)
            s3->object_size = operation->object_size;
        PUSH(s3->operations, operation);
    }
    *reader = (struct reader){.source = reader->source};
}

static void take_command(void *state, struct pasted_command *command)
{
    finish_run(state);
    ((struct reader *)state)->workload = warp_workload_of(command);
}

static void take_mixed(void *state, const char *const *field)
{
    (void)field;
    finish_run(state);
    ((struct reader *)state)->workload = "mixed";
}

/* Only a mixed run has a total, and it comes last. */
static void take_total(void *state, const char *const *field)
{
    (void)field;
    struct reader *reader = state;
    if (!reader->workload)
        reader->workload = "mixed";
    finish_run(reader);
}

static void take_saved(void *state, const char *const *field)
{
    (void)field;
    struct reader *reader = state;
    if (reader->run.count || reader->operation)
        finish_run(reader);
}

static void take_details(void *state, const char *const *field)
{
    struct s3_op_record *operation = ((struct reader *)state)->operation;
    if (!operation)
        return;
    operation->concurrency = (uint64_t)fmin(scan_number_after(field[0], "Concurrency:"), INT32_MAX);
    operation->object_size = scan_number_after(field[0], "Size:");
}

static void take_operation(void *state, const char *const *field)
{
    struct reader *reader = state;
    finish_operation(reader);
    int length = (int)strspn(field[0], "ABCDEFGHIJKLMNOPQRSTUVWXYZ_");
    if (length < 3 || length > 40)
        return;
    reader->operation = ARENA_NEW(struct s3_op_record);
    reader->operation->op = arena_printf("%.*s", length, field[0]);
    reader->seconds = 0;
    take_details(reader, field);
}

static void take_report(void *state, const char *const *field)
{
    take_operation(state, field);
    struct fields ran;
    struct error ignored;
    if (scan_match(field[0], "%s Ran: %w", &ran) || scan_match(field[0], "%s Duration: %w,", &ran))
        units_parse_duration(ran.at[1], &((struct reader *)state)->seconds, &ignored);
}

/* "3059.20 MiB/s, 47.80 obj/s, 2 errors", where all but the objects may be missing. */
static bool read_rates(const char *text, struct s3_rate *done)
{
    struct fields fields;
    struct printed bytes = {0};
    const char *const *rest = fields.at;
    if (scan_match(text, "%q, %n obj/s%s", &fields))
        bytes = scan_quantity(*rest++, 1024);
    else if (!scan_match(text, "%n obj/s%s", &fields))
        return false;
    if (bytes.value > 0)
        done->rate = figures_rounded(bytes);
    else
        SET(&done->rate, bytes_per_second, 0);
    done->rate.imported = "warp";
    SET(done, objects_per_second, scan_number(rest[0]));
    if (strstr(rest[1], " errors"))
        SET(done, errors, scan_number_after(rest[1], ","));
    return true;
}

static void take_average(void *state, const char *const *field)
{
    struct reader *reader = state;
    if (!*field[0]) /* the title of the overall figures, which follow the hosts' */
        reader->by_host = false;
    else if (reader->operation && !reader->by_host && !reader->operation->done.rate.imported)
        read_rates(field[0], &reader->operation->done);
}

/* In the first versions, a mixed run's rates had no label. */
static void take_bare_average(void *state, const char *const *field)
{
    AUTO_FREE char *rates = xasprintf("%s%s%s obj/s", field[0], *field[1] ? ", " : "", field[1]);
    take_average(state, SCAN_WORDS(rates));
}

static void take_hosts(void *state, const char *const *field)
{
    (void)field;
    ((struct reader *)state)->by_host = true;
}

static void take_host(void *state, const char *const *field)
{
    struct reader *reader = state;
    struct s3_share share = {0};
    if (!reader->operation || !reader->by_host || !text_ends(field[0], ":") ||
        !read_rates(field[1], &share.done))
        return;
    share.endpoint = arena_printf("%.*s", (int)strlen(field[0]) - 1, field[0]);
    *APPEND(reader->operation->endpoints) = share;
}

static void take_errors(void *state, const char *const *field)
{
    struct reader *reader = state;
    if (reader->operation && !reader->by_host)
        SET(&reader->operation->done, errors, scan_number(field[0]));
}

static void take_skipped(void *state, const char *const *field)
{
    struct reader *reader = state;
    if (reader->operation && text_equal(reader->operation->op, field[0]))
        reader->operation = NULL;
    finish_operation(reader);
    source_skip(reader->source, "warp had too few samples of %.40s; run it for longer", field[0]);
}

static const struct line_pattern lines[] = {
    {"Mixed operations", take_mixed},
    {"Report: Total", take_total},
    {"Cluster Total:", take_total},
    {"warp: Benchmark data written", take_saved},
    {"Operation: %s", take_operation},
    {"Report: %s", take_report},
    {"Objects per request: %s", take_details},
    {"Average: %s", take_average},
    {"Throughput: %s", take_average},
    {"Throughput by %w:", take_hosts},
    {"%w Avg: %s", take_host},
    {"Errors: %n", take_errors},
    {"Skipping %w too few samples", take_skipped},
    {"%q, %n obj/s", take_bare_average},
    {"%n obj/s", take_bare_average},
    {0},
};

void warp_text_import(struct source *source, const struct text *text)
{
    const struct scanner scanner = {SCAN_WORDS(" obj/s", "too few samples"), SCAN_WORDS("warp"),
                                    take_command, lines};
    struct reader reader = {.source = source};
    scan_text(text, &scanner, &reader);
    finish_run(&reader);
}
