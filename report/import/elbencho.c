/* elbencho's table. LAST DONE counts: all the bytes, over the slowest thread's time. */
#include <string.h>

#include "report/import/file_test.h"
#include "report/import/scan.h"

struct reader {
    struct source *source;
    struct file_test test;
    bool has_table; /* the command has had its table, so another is not that command's */
    enum io phase;
};

/* Words that look like paths but are an option's value. */
static bool names_a_report(const char *option)
{
    return text_starts(option, "--") &&
           (text_ends(option, "file") || text_ends(option, "csv") || text_ends(option, "log"));
}

static void take_command(void *state, struct pasted_command *command)
{
    struct reader *reader = state;
    const char *block = pasted_option(command, SCAN_WORDS("-b", "--block"));
    struct file_test test = {
        .host = arena_text(command->host),
        .described = true,
        .direct = strlist_has(&command->words, "--direct"),
        .random = strlist_has(&command->words, "--rand"),
        .block_size = scan_quantity(block ? block : "1M", 1024).value,
    };
    if (pasted_option(command, SCAN_WORDS("--hosts", "--hostsfile")))
        test.problem = "added up several machines; run it on each by itself";
    if (pasted_option(command, SCAN_WORDS("--limitread", "--limitwrite")))
        test.problem = "was held back by a limit; measure again without it";
    if (pasted_option(command, SCAN_WORDS("--s3endpoints", "--s3", "--netbench")))
        test.problem = "measured a service or a network, and only its tests of drives are read";
    bool folders = pasted_option(command, SCAN_WORDS("-d", "--mkdirs", "-n", "--dirs", "-N",
                                                     "--files")) != NULL;
    char **words = command->words.items;
    for (size_t i = 0; i < command->words.count && !strchr(words[i], '>'); i++)
        if (*words[i] != '-' && strchr(words[i], '/') && !(i && names_a_report(words[i - 1])))
            file_test_add_place(&test, words[i], folders);
    *reader = (struct reader){reader->source, test, .phase = IO_UNKNOWN};
}

static void take_table(void *state, const char *const *field)
{
    (void)field;
    struct reader *reader = state;
    if (reader->has_table)
        reader->test = (struct file_test){0};
    reader->has_table = true;
}

static void take_phase(void *state, const char *const *field)
{
    struct reader *reader = state;
    reader->phase = IO_UNKNOWN;
    if (text_equal(field[0], "WRITE") || text_equal(field[0], "READ"))
        reader->phase = text_equal(field[0], "READ") ? IO_READ : IO_WRITE;
    else if (text_starts(field[0], "RWMIX"))
        source_skip(reader->source, "elbencho read and wrote at the same time, so neither rate is "
                                    "a drive's limit; measure again without --rwmixpct");
}

/* Without the command line, this row is the only sign of S3. */
static void take_objects(void *state, const char *const *field)
{
    (void)field;
    ((struct reader *)state)->test.problem = "measured S3, and only its tests of drives are read";
}

static void take_throughput(void *state, const char *const *field)
{
    struct reader *reader = state;
    if (reader->phase == IO_UNKNOWN)
        return;
    AUTO_FREE char *text = xasprintf("%s %s", field[2], field[0]);
    struct printed rate = scan_quantity(text, 1000);
    rate.margin *= 2; /* it cuts off fractions */
    reader->source->tool = "elbencho";
    file_test_add_rate(reader->source, &reader->test, reader->phase, rate, "--direct");
}

static const struct line_pattern lines[] = {
    {"OPERATION RESULT TYPE FIRST DONE LAST DONE", take_table},
    {"%w Elapsed", take_phase},
    {"Objects/s", take_objects},
    {"Throughput %w : %n %n", take_throughput},
    {0},
};

void elbencho_import(struct source *source, const struct text *text)
{
    const struct scanner scanner = {SCAN_WORDS("LAST DONE"), SCAN_WORDS("elbencho"), take_command,
                                    lines};
    scan_text(text, &scanner, &(struct reader){.source = source, .phase = IO_UNKNOWN});
}
