#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

#include "core/options.h"

static const struct opt_row rows[] = {
    {.name = "obj.size",
     .type = OPT_SIZE,
     .fallback = "1KiB",
     .max = 1 << 20,
     .help = "a size",
     .aliases = "object-size",
     .env_aliases = "OTHER_SIZE"},
    {.name = "engine", .type = OPT_CHOICE, .choices = "a b", .help = "a choice"},
    {.name = "output", .letter = 'o', .type = OPT_TEXT, .flags = OPT_REPEATS, .help = "files"},
    {.name = "hosts", .type = OPT_TEXT, .flags = OPT_JOINS, .help = "a list"},
    {.name = "destroy", .type = OPT_FLAG, .flags = OPT_NO_ENV, .help = "a flag"},
    {.name = "key", .type = OPT_COUNT, .flags = OPT_SECRET, .help = "a secret"},
    {.name = "theirs", .flags = OPT_REFUSED, .help = "use ours"},
    {0},
};
static const struct opt_group groups[] = {{"Options", rows}, {0}};
static struct error err;

/* The options as JSON, with the other words under "words"; or NULL. */
static json_t *parse(const char *line)
{
    AUTO_STRLIST struct strlist argv = {0};
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&argv, line, " ");
    json_auto_t *options = json_object();
    if (opt_parse(groups, argv.items, options, &words, &err) < 0)
        return NULL;
    for (size_t i = 0; i < words.count; i++)
        json_array_append_new(doc_array(options, "words"), json_string(words.items[i]));
    return json_incref(options);
}

static bool gives(const char *line, const char *expected)
{
    json_auto_t *got = parse(line);
    json_auto_t *want = unit_json(expected);
    return json_equal(got, want);
}

static const char *refusal(const char *line)
{
    json_auto_t *got = parse(line);
    return got ? "accepted" : err.text;
}

static void flags_and_words_mix(void)
{
    CU_ASSERT(
        gives("x -o a --output=b - --object-size 2k --destroy -- --engine",
              "{'output':['a','b'],'obj_size':2048,'destroy':true,'words':['x','-','--engine']}"));
    CU_ASSERT(gives("--hosts=n1 --hosts=n2 --destroy=no",
                    "{'hosts':'n1,n2','destroy':false,'obj_size':1024}"));
}

static void a_flag_beats_a_variable_which_beats_the_default(void)
{
    setenv("OTHER_SIZE", "3k", 1);
    setenv("HWCEIL_DESTROY", "1", 1);
    CU_ASSERT(gives("--", "{'obj_size':3072}"));
    setenv("HWCEIL_OBJ_SIZE", "4k\r", 1);
    CU_ASSERT(gives("--", "{'obj_size':4096}"));
    setenv("HWCEIL_OBJ_SIZE", "wide", 1);
    CU_ASSERT(gives("--obj.size 5k", "{'obj_size':5120}"));
    ASSERT_CONTAINS(refusal("--"), "HWCEIL_OBJ_SIZE: 'wide'");
    unsetenv("HWCEIL_OBJ_SIZE");
    unsetenv("OTHER_SIZE");
}

static void mistakes_are_named(void)
{
    ASSERT_CONTAINS(refusal("--eng a"), "unknown option --eng; did you mean --engine?");
    ASSERT_CONTAINS(refusal("--engine c"), "not one of: a b");
    ASSERT_CONTAINS(refusal("--engine"), "needs a value");
    ASSERT_CONTAINS(refusal("-o --destroy"), "needs a value");
    ASSERT_CONTAINS(refusal("--obj.size 2M"), "the limit is 1 MiB");
    ASSERT_CONTAINS(refusal("--theirs"), "--theirs is not supported here: use ours");
}

static void a_secret_is_neither_quoted_nor_echoed(void)
{
    ASSERT_TEXT(refusal("--key hunter2"), "--key: the value is not valid");
    json_auto_t *options = parse("--key 7");
    json_auto_t *echo = opt_without(groups, options, OPT_SECRET);
    CU_ASSERT(doc_int(options, "key", 0) == 7 && !doc_get(echo, "key") &&
              doc_get(echo, "obj_size"));
}

static void help_lists_what_can_be_used(void)
{
    AUTO_TEXT struct text help = {0};
    opt_help(groups, &help);
    ASSERT_CONTAINS(help.data, "  --obj.size SIZE             a size (default 1KiB)\n");
    ASSERT_CONTAINS(help.data, "-o, --output");
    CU_ASSERT(!strstr(help.data, "theirs"));
}

UNIT_MAIN(CASE(flags_and_words_mix), CASE(a_flag_beats_a_variable_which_beats_the_default),
          CASE(mistakes_are_named), CASE(a_secret_is_neither_quoted_nor_echoed),
          CASE(help_lists_what_can_be_used))
