#include "core/options.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/units.h"

char *opt_key(const struct opt_row *row)
{
    char *key = xstrdup(row->key ? row->key : row->name);
    for (char *mark = key; (mark = strpbrk(mark, "-."));)
        *mark = '_';
    return key;
}

static bool listed(const char *list, const char *word)
{
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, list ? list : "", " ");
    return strlist_has(&words, word);
}

const struct opt_row *opt_find(const struct opt_group *groups, const char *name)
{
    for (; groups->rows; groups++)
        for (const struct opt_row *row = groups->rows; row->name; row++)
            if (strcmp(row->name, name) == 0 || listed(row->aliases, name))
                return row;
    return NULL;
}

static const struct opt_row *find_letter(const struct opt_group *groups, char letter)
{
    for (; groups->rows; groups++)
        for (const struct opt_row *row = groups->rows; row->name; row++)
            if (row->letter == letter)
                return row;
    return NULL;
}

static json_t *parse_flag(const char *text, struct error *err)
{
    static const char *const words[] = {"false", "true", "0", "1", "no", "yes", "off", "on"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(text, words[i]) == 0)
            return json_boolean(i % 2);
    error_format(err, 0, "'%s' is neither true nor false", text);
    return NULL;
}

static struct units_text limit_text(const struct opt_row *row, double limit)
{
    struct units_text out;
    if (row->type == OPT_SIZE || row->type == OPT_OBJECT_SIZE)
        return units_binary(limit);
    if (row->type == OPT_DURATION)
        return units_duration(limit);
    if (row->type == OPT_RATE)
        return units_rate(limit);
    snprintf(out.text, sizeof out.text, "%.15g", limit);
    return out;
}

static json_t *parse_quantity(const struct opt_row *row, const char *text, struct error *err)
{
    static int (*const parsers[])(const char *, double *, struct error *) = {
        [OPT_COUNT] = units_parse_count,     [OPT_NUMBER] = units_parse_number,
        [OPT_SIZE] = units_parse_size,       [OPT_OBJECT_SIZE] = units_parse_object_size,
        [OPT_RATE] = units_parse_rate,       [OPT_DURATION] = units_parse_duration,
        [OPT_PERCENT] = units_parse_percent,
    };
    double value = 0;
    if (parsers[row->type](text, &value, err) < 0)
        return NULL;
    double min = row->type == OPT_RATE && row->min < 1 ? 1 : row->min;
    double max = row->max > 0 ? row->max : 9e15;
    if (value < min || value > max) {
        error_format(err, 0, "'%s' is too %s; the %s is %s", text, value < min ? "small" : "large",
                     value < min ? "least" : "limit",
                     limit_text(row, value < min ? min : max).text);
        return NULL;
    }
    bool whole = row->type == OPT_COUNT || row->type == OPT_SIZE || row->type == OPT_OBJECT_SIZE;
    return whole ? json_integer((json_int_t)value) : json_real(value);
}

static json_t *parse_value(const struct opt_row *row, const char *text, struct error *err)
{
    if (!text_is_utf8(text)) {
        error_format(err, 0, "the value is not valid UTF-8");
        return NULL;
    }
    if (row->parse)
        return row->parse(text, err);
    if (row->type == OPT_FLAG)
        return parse_flag(text, err);
    if (row->type == OPT_CHOICE && !listed(row->choices, text)) {
        error_format(err, 0, "'%s' is not one of: %s", text, row->choices);
        return NULL;
    }
    if (!*text) {
        error_format(err, 0, "the value is empty");
        return NULL;
    }
    bool textual = row->type == OPT_TEXT || row->type == OPT_CHOICE;
    return textual ? json_string(text) : parse_quantity(row, text, err);
}

/* `source` is the flag or the variable, as the user would recognise it. */
static int store(const struct opt_row *row, const char *source, const char *text, json_t *options,
                 struct error *err)
{
    if (row->flags & OPT_REFUSED)
        return error_set(err, EINVAL, "%s is not supported here: %s", source, row->help);
    json_t *value = parse_value(row, text, err);
    if (!value) {
        if (row->flags & OPT_SECRET)
            error_format(err, 0, "the value is not valid");
        error_prefix(err, "%s", source);
        return -EINVAL;
    }
    AUTO_FREE char *key = opt_key(row);
    if (row->flags & OPT_JOINS && doc_get(options, key)) {
        doc_set_format(options, key, "%s,%s", doc_str(options, key, ""), text);
        json_decref(value);
        return 0;
    }
    if (row->repeat_key && doc_get(options, key))
        doc_set(options, row->repeat_key, json_true());
    if (row->flags & OPT_REPEATS)
        json_array_append_new(doc_array(options, key), value);
    else
        doc_set(options, key, value);
    return 0;
}

static int unknown_flag(const struct opt_group *groups, const char *flag, struct error *err)
{
    const char *name = flag + strspn(flag, "-");
    for (; *name && groups->rows; groups++)
        for (const struct opt_row *row = groups->rows; row->name; row++)
            if (text_starts(row->name, name) && !(row->flags & (OPT_HIDDEN | OPT_REFUSED)))
                return error_set(err, EINVAL, "unknown option %s; did you mean --%s?", flag,
                                 row->name);
    return error_set(err, EINVAL, "unknown option %s; --help lists the options", flag);
}

/* Takes the flag at **argv, and leaves *argv on the last word that it used. */
static int take_flag(const struct opt_group *groups, char *const **argv, json_t *options,
                     struct error *err)
{
    const char *word = **argv;
    size_t length = strcspn(word, "=");
    AUTO_FREE char *flag = xstrndup(word, length);
    const struct opt_row *row = NULL;
    if (flag[1] == '-')
        row = opt_find(groups, flag + 2);
    else if (length == 2)
        row = find_letter(groups, flag[1]);
    else /* as programs in Go, such as warp, take them */
        row = opt_find(groups, flag + 1);
    if (!row)
        return unknown_flag(groups, flag, err);

    const char *text = word[length] ? word + length + 1 : NULL;
    if (!text && (row->type == OPT_FLAG || row->flags & OPT_REFUSED))
        text = "true";
    if (!text) {
        const char *next = (*argv)[1];
        if (!next || (text_starts(next, "--") && !(row->flags & OPT_SECRET)))
            return error_set(err, EINVAL, "%s needs a value", flag);
        text = *++*argv;
    }
    return store(row, flag, text, options, err);
}

static int take_unset(const struct opt_row *row, json_t *options, struct error *err)
{
    AUTO_FREE char *key = opt_key(row);
    if (doc_get(options, key) || row->flags & OPT_REFUSED)
        return 0;
    AUTO_FREE char *own_name = opt_key(&(struct opt_row){.name = row->name});
    AUTO_FREE char *names =
        xasprintf("HWCEIL_%s %s", own_name, row->env_aliases ? row->env_aliases : "");
    for (char *letter = names; *letter != ' '; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    AUTO_STRLIST struct strlist variables = {0};
    if (!(row->flags & OPT_NO_ENV))
        strlist_split(&variables, names, " ");
    for (size_t i = 0; i < variables.count; i++) {
        const char *value = getenv(variables.items[i]);
        /* A settings file saved on Windows leaves a CR at the end of each value. */
        AUTO_FREE char *copy = xstrdup(value ? value : "");
        const char *text = text_trim(copy);
        if (*text)
            return store(row, variables.items[i], text, options, err);
    }
    if (row->fallback_key)
        doc_set(options, row->fallback_key, json_true());
    return row->fallback ? store(row, row->name, row->fallback, options, err) : 0;
}

int opt_parse(const struct opt_group *groups, char *const *argv, json_t *options,
              struct strlist *words, struct error *err)
{
    int rc = 0;
    for (bool flags_ended = false; *argv && rc == 0; argv++) {
        if (flags_ended || **argv != '-' || !(*argv)[1])
            strlist_add(words, *argv);
        else if (strcmp(*argv, "--") == 0)
            flags_ended = true;
        else
            rc = take_flag(groups, &argv, options, err);
    }
    for (const struct opt_group *group = groups; group->rows; group++)
        for (const struct opt_row *row = group->rows; row->name && rc == 0; row++)
            if (opt_find(groups, row->name) == row)
                rc = take_unset(row, options, err);
    return rc;
}

json_t *opt_without(const struct opt_group *groups, const json_t *options, unsigned flags)
{
    json_t *copy = json_copy((json_t *)options);
    for (; groups->rows; groups++) {
        for (const struct opt_row *row = groups->rows; row->name; row++) {
            AUTO_FREE char *key = opt_key(row);
            if (row->flags & flags)
                json_object_del(copy, key);
        }
    }
    return copy;
}
