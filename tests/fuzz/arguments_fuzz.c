/* What users type: quantities, ranges, targets, labels and options. Each line is one argument. */
#include <math.h>

#include "cli/command.h"
#include "core/expand.h"
#include "core/units.h"
#include "measure/targets.h"
#include "report/import/import.h"
#include "tests/fuzz/fuzz.h"

#define MOST_NAMES 64

static void try_quantities(const char *word)
{
    static int (*const parsers[])(const char *, double *, struct error *) = {
        units_parse_size,    units_parse_object_size, units_parse_rate, units_parse_duration,
        units_parse_percent, units_parse_number,      units_parse_count};
    for (size_t i = 0; i < COUNT_OF(parsers); i++) {
        struct error err = {0};
        double value = NAN;
        REQUIRE(parsers[i](word, &value, &err) < 0 ? err.text[0] != '\0' : isfinite(value));
    }
}

static void try_ranges(const char *word)
{
    struct error err;
    AUTO_STRLIST struct strlist names = {0};
    if (expand_list(word, MOST_NAMES, &names, &err) == 0)
        REQUIRE(names.count <= MOST_NAMES);
}

static void try_labels(const char *word, const char *pattern)
{
    struct import_options options = {.name_pattern = pattern};
    struct error err;
    const char *file;
    if (import_split_argument(word, &options, &file, &err) < 0)
        return;
    REQUIRE(text_ends(word, file));
    REQUIRE(import_file(file, &(struct text){0}, &options, &(struct result){0}, &err) < 0);
}

static void try_command(const struct command *command, char *const *argv)
{
    json_auto_t *options = json_object();
    AUTO_STRLIST struct strlist words = {0};
    AUTO_TARGETS struct targets targets = {0};
    struct error err = {0};
    if (opt_parse(command->groups, argv, options, &words, &err) < 0 ||
        targets_parse(doc_str(options, "hosts", NULL), &words, &targets, &err) < 0)
        REQUIRE(err.text[0]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = fuzz_string(data, size);
    /* @FILE would open whatever the fuzzer names. */
    for (char *at = text; (at = strchr(at, '@'));)
        *at = '_';
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, text, "\n");
    for (size_t i = 0; i < words.count; i++) {
        try_quantities(words.items[i]);
        try_ranges(words.items[i]);
    }
    if (!words.count)
        return 0;
    try_labels(words.items[words.count - 1], words.items[0]);
    for (const struct command *const *command = cli_commands; *command; command++)
        if (text_equal((*command)->name, words.items[0]))
            try_command(*command, words.items + 1);
    return 0;
}
