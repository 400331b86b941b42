/* iozone's throughput mode (-t) and its table of sizes. Its kB is 1,024 bytes. */
#include <string.h>

#include "report/import/file_test.h"
#include "report/import/scan.h"

#define KIB 1024

struct reader {
    struct source *source;
    struct file_test test;
    bool measured;
    bool in_table, table_reads; /* a test that was not run leaves its columns blank */
    struct printed best_row[IO_COUNT];
};

static void add_rate(struct reader *reader, enum io io, struct printed rate)
{
    reader->source->tool = "iozone";
    reader->measured = true;
    file_test_add_rate(reader->source, &reader->test, io, rate, "-I");
}

static void finish_run(struct reader *reader)
{
    for (enum io io = 0; io < IO_COUNT; io++)
        if (reader->best_row[io].value > 0)
            add_rate(reader, io, reader->best_row[io]);
    if (reader->measured)
        *reader = (struct reader){.source = reader->source};
}

/* iozone repeats its command line, after the shell has expanded it and without the prompt. */
static void take_command(void *state, struct pasted_command *command)
{
    struct reader *reader = state;
    finish_run(reader);
    struct file_test *test = &reader->test;
    test->host = command->prompted ? arena_text(command->host) : test->host;
    test->described = true;
    test->drive = NULL;
    test->several = false;
    bool files = false, chosen = false, reads = false;
    char **words = command->words.items;
    for (size_t i = 0; i < command->words.count; i++) {
        const char *word = words[i];
        if (files && *word != '-' && !strpbrk(word, "<>"))
            file_test_add_place(test, word, false);
        else
            files = text_equal(word, "-F") || text_equal(word, "-f");
        /* Flags without a value can be run together, as in -aIe. */
        const char *flags = word[0] == '-' && word[1] != '+' && !strchr(word, '/') ? word : "";
        test->direct |= strchr(flags, 'I') != NULL;
        test->flushed |= strpbrk(flags, "eo") != NULL;
        if (text_starts(word, "-i")) {
            chosen = true;
            reads |= text_equal(word[2] ? word + 2 : words[i + 1], "1");
        }
        if (text_starts(word, "-+m"))
            test->problem = "added up several machines; run it on each by itself";
    }
    reader->table_reads = reads || !chosen;
}

static void take_start(void *state, const char *const *field)
{
    (void)field;
    finish_run(state);
    ((struct reader *)state)->test.described = true;
}

static void take_direct(void *state, const char *const *field)
{
    take_start(state, field);
    ((struct reader *)state)->test.direct = true;
}

static void take_flushed(void *state, const char *const *field)
{
    (void)field;
    ((struct reader *)state)->test.flushed = true;
}

static void take_other_unit(void *state, const char *const *field)
{
    (void)field;
    ((struct reader *)state)->test.problem =
        "counted operations and not bytes; measure again without -O or -N";
}

static void take_records(void *state, const char *const *field)
{
    ((struct reader *)state)->test.block_size = scan_number(field[2]) * KIB;
}

/* Rewriting and rereading find their blocks in caches, and the other tests are unlike a store. */
static void take_children(void *state, const char *const *field)
{
    struct reader *reader = state;
    bool writes = text_equal(field[1], "initial writers");
    if (!writes && !text_equal(field[1], "readers"))
        return;
    struct fields rate;
    if (!scan_match(field[2], "%q%s", &rate) || *rate.at[1]) {
        source_skip(reader->source, "iozone's line for its %s does not end in one rate in kB/sec",
                    field[1]);
        return;
    }
    add_rate(reader, writes ? IO_WRITE : IO_READ, scan_quantity(rate.at[0], KIB));
}

static void take_table(void *state, const char *const *field)
{
    (void)field;
    ((struct reader *)state)->in_table = true;
}

/* The sizes rise, so the last row with the largest records is of the largest file too. */
static void take_row(void *state, const char *const *field)
{
    struct reader *reader = state;
    double record = scan_number(field[1]) * KIB;
    if (!reader->in_table || record < reader->test.block_size)
        return;
    reader->test.block_size = record;
    struct fields reads;
    bool has_reads = reader->table_reads && scan_match(field[4], "%n", &reads);
    const char *rates[IO_COUNT] = {[IO_WRITE] = field[2], [IO_READ] = has_reads ? reads.at[0] : ""};
    for (enum io io = 0; io < IO_COUNT; io++) /* the table cuts off fractions */
        reader->best_row[io] = (struct printed){scan_number(rates[io]) * KIB, KIB};
}

static const struct line_pattern lines[] = {
    {"Run began:", take_start},
    {"O_DIRECT feature enabled", take_direct},
    {"Include fsync in write timing", take_flushed},
    {"SYNC Mode", take_flushed},
    {"OPS Mode", take_other_unit},
    {"Microseconds/op Mode", take_other_unit},
    {"Each %w writes a %s file in %n", take_records},
    {"Children see throughput for %n %s = %s", take_children},
    {"kB reclen write rewrite", take_table},
    {"%n %n %n %n %s", take_row},
    {0},
};

void iozone_import(struct source *source, const struct text *text)
{
    const struct scanner scanner = {SCAN_WORDS("Children see throughput", "reclen"),
                                    SCAN_WORDS("iozone"), take_command, lines};
    struct reader reader = {.source = source};
    scan_text(text, &scanner, &reader);
    finish_run(&reader);
}
