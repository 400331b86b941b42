/* How users say what a file cannot: options, a label before its name, or a pattern over names. */
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "core/limits.h"
#include "report/import/import.h"
#include "report/import/source.h"

#define MOST_PATTERN_BYTES 200
#define MOST_PATH_BYTES 4095

static const char *const keys[] = {"host", "path", "direction", "peer"};

struct name_pattern {
    struct text regex;
    const char *fields[COUNT_OF(keys)]; /* the key of each group after the first */
    size_t count;
};

/* The key that `text` begins with, when `after` follows it. */
static const char *key_at(const char *text, char after)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (text_starts(text, keys[i]) && text[strlen(keys[i])] == after)
            return keys[i];
    return NULL;
}

int labels_check(const char *key, const char *value, struct error *err)
{
    if (text_equal(key, "direction") && !text_equal(value, "read") && !text_equal(value, "write"))
        return error_set(err, EINVAL, "the direction must be read or write, not '%.40s'", value);
    size_t most = text_equal(key, "path") ? MOST_PATH_BYTES : LIMIT_HOST_NAME_BYTES;
    if (!*value || strlen(value) > most)
        return error_set(err, EINVAL, "a %s must be 1 to %zu bytes long", key, most);
    AUTO_FREE char *printable = xstrdup(value);
    text_make_printable(printable);
    if (!text_equal(printable, value))
        return error_set(err, EINVAL, "the %s '%.80s' is not printable UTF-8", key, printable);
    return 0;
}

static int add_field(struct name_pattern *pattern, const char *key, struct error *err)
{
    if (!key)
        return error_set(err, EINVAL, "its fields are {host}, {path}, {direction} and {peer}");
    for (size_t i = 0; i < pattern->count; i++)
        if (pattern->fields[i] == key)
            return error_set(err, EINVAL, "{%s} is there twice", key);
    pattern->fields[pattern->count++] = key;
    text_add(&pattern->regex, text_equal(key, "direction") ? "(read|write)" : "([^/]+)");
    return 0;
}

static int translate_pattern(const char *text, struct name_pattern *pattern, struct error *err)
{
    if (strlen(text) > MOST_PATTERN_BYTES)
        return error_set(err, EINVAL, "it is longer than %d bytes", MOST_PATTERN_BYTES);
    text_add(&pattern->regex, "(^|/)");
    for (const char *at = text; *at; at++) {
        if (*at == '{') {
            const char *key = key_at(at + 1, '}');
            int rc = add_field(pattern, key, err);
            if (rc < 0)
                return rc;
            at += strcspn(at, "}");
        } else if (*at == '*') {
            text_add(&pattern->regex, "[^/]*");
            at += strspn(at + 1, "*");
        } else {
            text_printf(&pattern->regex, "%s%c", strchr(".[\\()+?|^$", *at) ? "\\" : "", *at);
        }
    }
    text_add(&pattern->regex, "$");
    if (!pattern->count)
        return error_set(err, EINVAL, "it has no field; try '{host}/{path}-{direction}.txt'");
    return 0;
}

static json_t *parse_pattern(const char *text, struct error *err)
{
    struct name_pattern pattern = {0};
    int rc = translate_pattern(text, &pattern, err);
    text_free(&pattern.regex);
    return rc < 0 ? NULL : doc_string(text);
}

const struct opt_row import_options[] = {
    {.name = "host",
     .type = OPT_TEXT,
     .value = "NAME",
     .help = "the host that another tool ran on",
     .flags = OPT_LOCAL | OPT_NO_ENV},
    {.name = "path",
     .type = OPT_TEXT,
     .value = "PATH",
     .help = "the drive that dd or fio measured",
     .flags = OPT_LOCAL | OPT_NO_ENV},
    {.name = "direction",
     .type = OPT_CHOICE,
     .choices = "read write",
     .help = "what dd did to the drive",
     .flags = OPT_LOCAL | OPT_NO_ENV},
    {.name = "peer",
     .type = OPT_TEXT,
     .value = "NAME",
     .help = "the host at the other end of an iperf3 test",
     .flags = OPT_LOCAL | OPT_NO_ENV},
    {.name = "name-pattern",
     .type = OPT_TEXT,
     .value = "PATTERN",
     .help = "take those four from each file's name: '{host}/{path}-{direction}.txt'; or label "
             "one file: host=n1,path=/mnt/d1,direction=write:FILE",
     .flags = OPT_LOCAL,
     .parse = parse_pattern},
    {0},
};

static void set_label(struct import_options *labels, const char *key, const char *value)
{
    *(const char **)field_in(record_field(import_options_type(), key), labels) = value;
}

void labels_from_name(struct import_options *labels, const char *name)
{
    struct name_pattern pattern = {0};
    struct error ignored; /* the option's parser has already refused a bad pattern */
    regex_t regex;
    regmatch_t groups[2 + COUNT_OF(keys)];
    if (labels->name_pattern && translate_pattern(labels->name_pattern, &pattern, &ignored) == 0 &&
        regcomp(&regex, pattern.regex.data, REG_EXTENDED) == 0) {
        bool matches = regexec(&regex, name, COUNT_OF(groups), groups, 0) == 0;
        for (size_t i = 0; matches && i < pattern.count; i++) {
            regmatch_t group = groups[2 + i];
            set_label(labels, pattern.fields[i],
                      arena_printf("%.*s", (int)(group.rm_eo - group.rm_so), name + group.rm_so));
        }
        regfree(&regex);
    }
    text_free(&pattern.regex);
}

enum io labels_direction(const struct import_options *labels)
{
    if (!labels->direction)
        return IO_UNKNOWN;
    return text_equal(labels->direction, io_keys[IO_READ]) ? IO_READ : IO_WRITE;
}

static int parse_labels(const char *list, struct import_options *labels, struct error *err)
{
    AUTO_STRLIST struct strlist items = {0};
    strlist_split(&items, list, ",");
    for (size_t i = 0; i < items.count; i++) {
        const char *key = key_at(items.items[i], '=');
        if (!key)
            return error_set(
                err, EINVAL,
                "'%.80s' is not a label; use host=, path=, direction= or peer=", items.items[i]);
        const char *value = items.items[i] + strlen(key) + 1;
        int rc = labels_check(key, value, err);
        if (rc < 0)
            return rc;
        set_label(labels, key, arena_text(value));
    }
    return 0;
}

/* The first colon outside brackets, so that an IPv6 address can be a label's value. */
static const char *end_of_labels(const char *argument)
{
    bool bracketed = false;
    for (const char *at = argument; *at; at++) {
        if (*at == ':' && !bracketed)
            return at;
        if (*at == '[' || *at == ']')
            bracketed = *at == '[';
    }
    return NULL;
}

int import_split_argument(const char *argument, struct import_options *options, const char **file,
                          struct error *err)
{
    *file = argument;
    const char *colon = key_at(argument, '=') ? end_of_labels(argument) : NULL;
    if (!colon)
        return 0;
    *file = colon + 1;
    /* A label beats --name-pattern, so the pattern has its one turn first. */
    labels_from_name(options, *file);
    options->name_pattern = NULL;
    AUTO_FREE char *list = xstrndup(argument, (size_t)(colon - argument));
    int rc = **file ? parse_labels(list, options, err)
                    : error_set(err, EINVAL, "a file's name must follow the colon");
    if (rc < 0)
        error_prefix(err, "%.300s", argument);
    return rc;
}
