/*
 * dd's summary is translated, so it is known by its numbers and not by its words: bytes, seconds
 * and a rate that agrees with them. The rate itself is not used: it has two digits, and BusyBox
 * writes MB/s for MiB/s.
 */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/units.h"
#include "report/import/source.h"

#define DIGITS "0123456789"

/* The output under one command line, or a whole file that has none. */
struct run {
    struct pasted_command command;
    char *failure;
    unsigned record_lines, summaries;
    unsigned bare_lines; /* shaped like a summary, but not under the counts of records */
    double records_out;  /* whole blocks, or -1 if some were partial */
    double bytes, seconds;
    double real_seconds; /* from the shell's `time` */
};

/* A number with a decimal point or comma. `end` is set to what follows it. */
static double read_number(const char *at, const char **end)
{
    size_t length = strspn(at, DIGITS);
    if ((at[length] == '.' || at[length] == ',') && isdigit((unsigned char)at[length + 1]))
        length += 1 + strspn(at + length + 1, DIGITS);
    if (text_starts(at + length, "e-") || text_starts(at + length, "e+"))
        length += 2 + strspn(at + length + 2, DIGITS);
    *end = at + length;
    char copy[40];
    if (length >= sizeof copy)
        return NAN;
    memcpy(copy, at, length);
    copy[length] = '\0';
    char *comma = strchr(copy, ',');
    if (comma)
        *comma = '.';
    return strtod(copy, NULL);
}

/* Whether `shown` is `rate` in some decimal or binary unit, to dd's two digits. */
static bool agrees(double shown, double rate)
{
    for (int power = 0; power < 6; power++)
        if (fabs(rate / pow(1000, power) - shown) <= 0.06 * shown + 0.05 ||
            fabs(rate / pow(1024, power) - shown) <= 0.06 * shown + 0.05)
            return true;
    return false;
}

static bool parse_summary(const char *line, bool expected, double *bytes, double *seconds)
{
    double numbers[3];
    size_t count = 0;
    int depth = 0;
    const char *at = line, *unit = line;
    while (*at) {
        depth += (*at == '(' || text_starts(at, "（")) - (*at == ')' || text_starts(at, "）"));
        if (depth || !isdigit((unsigned char)*at)) {
            at++;
        } else if (count == COUNT_OF(numbers)) {
            return false;
        } else {
            numbers[count++] = read_number(at, &at);
            unit = at;
        }
    }
    const char *per = strchr(line, '/'); /* only the rate's unit has one */
    if (count < 3 || numbers[0] != floor(numbers[0]) || !per || per < unit || strchr(line, '"'))
        return false;
    if (numbers[0] > 0 ? !agrees(numbers[2], numbers[0] / numbers[1]) : !expected)
        return false;
    *bytes = numbers[0];
    *seconds = numbers[1];
    return true;
}

/* "64+0 records out": whole and partial blocks, and no other number. */
static bool parse_records(const char *line, double *whole)
{
    const char *at = line + strcspn(line, DIGITS);
    size_t length = strspn(at, DIGITS);
    if (!length || at[length] != '+' || !isdigit((unsigned char)at[length + 1]))
        return false;
    char *rest;
    double partial = (double)strtoull(at + length + 1, &rest, 10);
    *whole = partial > 0 ? -1 : (double)strtoull(at, NULL, 10);
    return !strpbrk(rest, DIGITS "\"");
}

/* "real 0m2.5s" from bash, "real 0m 2.50s" from BusyBox, "real 2.50" from time -p. */
static double parse_real_time(const char *line)
{
    double seconds = 0;
    for (const char *at = line; *(at += strcspn(at, DIGITS));) {
        double number = read_number(at, &at);
        seconds += number * (*at == 'h' ? 3600 : *at == 'm' ? 60 : 1);
    }
    return seconds;
}

static bool is_failure(const char *line)
{
    const char *name = line;
    if (*line == '/') {
        size_t length = strcspn(line, ": ");
        name = (const char *)memrchr(line, '/', length) + 1;
    }
    /* The one warning, about partial reads, names its cure in every language. */
    return (text_starts(name, "dd:") || text_starts(name, "dd：") || text_starts(name, "dd :")) &&
           !strstr(line, "iflag=fullblock");
}

/* What follows `prefix` in the last operand that has it. */
static const char *operand(const struct run *run, const char *prefix)
{
    for (size_t i = run->command.words.count; i--;)
        if (text_starts(run->command.words.items[i], prefix))
            return run->command.words.items[i] + strlen(prefix);
    return NULL;
}

static bool has_flag(const struct run *run, const char *prefix, const char *flag)
{
    AUTO_STRLIST struct strlist flags = {0};
    for (size_t i = 0; i < run->command.words.count; i++)
        if (text_starts(run->command.words.items[i], prefix))
            strlist_split(&flags, run->command.words.items[i] + strlen(prefix), ",");
    return strlist_has(&flags, flag);
}

/* 0 when it is not given as a plain size. dd's kB and MB are decimal, as warp's are. */
static double size_operand(const struct run *run, const char *prefix)
{
    const char *text = operand(run, prefix);
    struct error ignored;
    double size = 0;
    if (!text || (text_ends(text, "B") ? units_parse_object_size : units_parse_size)(text, &size,
                                                                                     &ignored) < 0)
        return 0;
    return size;
}

static bool is_storage(const char *file)
{
    static const char *const others[] = {"/dev/zero",    "/dev/null",  "/dev/random",
                                         "/dev/urandom", "/dev/stdin", "/dev/stdout"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (text_equal(file, others[i]))
            return false;
    return file != NULL;
}

static int check_uncached(struct source *source, const struct run *run, enum io io)
{
    if (io == IO_READ) {
        if (has_flag(run, "iflag=", "direct"))
            return 0;
        return source_refuse(source, "dd read through the page cache, so this is not the "
                                     "drive's rate; measure again with iflag=direct");
    }
    /* An interrupted dd prints its summary without having flushed. */
    bool stopped_early = run->record_lines && run->records_out >= 0 &&
                         run->records_out < size_operand(run, "count=");
    bool flushed = has_flag(run, "conv=", "fsync") || has_flag(run, "conv=", "fdatasync");
    if (has_flag(run, "oflag=", "direct") || has_flag(run, "oflag=", "dsync") ||
        has_flag(run, "oflag=", "sync") || (flushed && !stopped_early))
        return 0;
    return source_refuse(source, "dd wrote to the page cache and did not flush it, so this is not "
                                 "the drive's rate; measure again with oflag=direct");
}

/* Of a copy from one file to another, the side that bypasses the cache is the one under test. */
static enum io direction_of_copy(const struct source *source, const struct run *run)
{
    bool reads = has_flag(run, "iflag=", "direct"), writes = has_flag(run, "oflag=", "direct");
    if (source->labels.direction || reads == writes)
        return labels_direction(&source->labels);
    return writes ? IO_WRITE : IO_READ;
}

static int add_run(struct source *source, const struct run *run)
{
    struct imported_rate figure = {
        .host = run->command.host,
        .io = IO_UNKNOWN,
        .maybe_cached = !run->command.words.count,
        .rate =
            run->failure ? figures_failure(run->failure) : figures_rate(run->bytes, run->seconds),
        .method.block_size = size_operand(run, "bs="),
    };
    const char *input = operand(run, "if="), *output = operand(run, "of=");
    if (is_storage(input) && is_storage(output))
        figure.io = direction_of_copy(source, run);
    else if (is_storage(input) || is_storage(output))
        figure.io = is_storage(output) ? IO_WRITE : IO_READ;
    else if (run->command.words.count)
        return source_refuse(source, "dd's command line names no file on a drive");
    AUTO_FREE char *path = NULL;
    if (figure.io != IO_UNKNOWN) {
        int rc = run->failure ? 0 : check_uncached(source, run, figure.io);
        if (rc < 0)
            return rc;
        path = pasted_drive_of(figure.io == IO_READ ? input : output);
    }
    figure.path = path;
    figures_add(source, &figure);
    return 0;
}

static int finish_run(struct source *source, struct run *run)
{
    if (run->summaries > 1 || run->record_lines > 2)
        return source_refuse(source, "it holds several runs of dd and does not say which is "
                                     "which; put each one's command line above it, or keep each "
                                     "in a file of its own");
    /* A line kept with grep or tail. Progress lines come in numbers, and count whole seconds. */
    bool alone = run->bare_lines == 1 && !run->record_lines && run->seconds != floor(run->seconds);
    /* A file system that has shut down fails the open already. That is the drive's fault. */
    bool drive_failed = run->failure && text_ends(run->failure, "Input/output error");
    if (run->summaries || alone || drive_failed)
        return add_run(source, run);
    if (run->failure)
        return source_refuse(source, "dd failed, so there is no figure: %.300s", run->failure);
    if (run->record_lines == 2) { /* BusyBox can be built to print no summary */
        run->bytes = run->records_out * size_operand(run, "bs=");
        run->seconds = run->real_seconds;
        if (run->bytes > 0 && run->seconds > 0)
            return add_run(source, run);
        return source_refuse(source, "dd's last line, with the bytes and seconds, is missing or "
                                     "damaged; if this dd prints none, run it under `time` and "
                                     "keep the command line too");
    }
    if (run->bare_lines)
        return source_refuse(source, "it holds dd's progress lines but not its summary; let dd "
                                     "finish, and keep its last three lines");
    return 0;
}

static void read_line(struct run *run, const char *line)
{
    bool expected = run->record_lines == 2 && !run->summaries;
    double bytes, seconds;
    if (is_failure(line)) {
        if (!run->failure)
            run->failure = xstrdup(line);
    } else if (parse_records(line, &bytes)) {
        run->record_lines++;
        run->records_out = bytes;
    } else if (parse_summary(line, expected, &bytes, &seconds)) {
        *(run->record_lines ? &run->summaries : &run->bare_lines) += 1;
        run->bytes = bytes;
        run->seconds = seconds;
    } else if (text_starts(line, "real")) {
        run->real_seconds = parse_real_time(line);
    }
}

static bool starts_run(const char *line, struct pasted_command *command)
{
    return (strstr(line, "if=") || strstr(line, "of=")) && pasted_command(line, "dd", command);
}

static void reset_run(struct run *run)
{
    pasted_command_free(&run->command);
    free(run->failure);
    *run = (struct run){0};
}

static void leave_out(struct source *source, const struct run *run)
{
    const char *output = operand(run, "of=");
    const char *file = is_storage(output) ? output : operand(run, "if=");
    AUTO_FREE char *path = is_storage(file) ? pasted_drive_of(file) : NULL;
    source_leave_out(source, run->command.host, path);
}

void dd_import(struct source *source, const struct text *text, bool beside_other_text)
{
    source->tool = "dd";
    AUTO_TEXT struct text line = {0};
    const char *cursor = text->data;
    struct run run = {0};
    for (bool more = true; more;) {
        struct pasted_command next = {0};
        more = pasted_next_line(&cursor, text->data + text->length, &line);
        if (more && !starts_run(line.data, &next)) {
            read_line(&run, text_trim(line.data));
            continue;
        }
        /* Three numbers of another tool can agree by chance. */
        if (beside_other_text && !run.command.words.count)
            run.bare_lines = 0;
        if (finish_run(source, &run) < 0)
            leave_out(source, &run);
        reset_run(&run);
        run.command = next;
    }
    reset_run(&run);
}
