/*
 * One row describes an option completely: its flag, its HWCEIL_* variable, its help, its limits,
 * the copy sent to agents and the echo in the document.
 *
 * Parsed options are a JSON object, read with doc.h's getters. The key is the flag with dashes
 * and dots as underscores: --obj.size is "obj_size". An option with no `fallback` that the user
 * did not give is absent, so a caller can tell, and can choose a default of its own.
 */
#pragma once

#include "core/doc.h"

enum opt_type {
    OPT_FLAG,        /* true or false; also --flag=false */
    OPT_TEXT,        /* a string */
    OPT_CHOICE,      /* one of `choices` */
    OPT_COUNT,       /* an integer */
    OPT_NUMBER,      /* a real */
    OPT_SIZE,        /* integer bytes, binary however spelled */
    OPT_OBJECT_SIZE, /* integer bytes, as warp spells them */
    OPT_RATE,        /* real bytes a second, above zero */
    OPT_DURATION,    /* real seconds */
    OPT_PERCENT,     /* a real: 20% is 20 */
};

enum opt_flags {
    OPT_REPEATS = 1 << 0, /* the value is an array */
    OPT_SECRET = 1 << 1,  /* sent to agents, but never echoed or quoted in an error */
    OPT_LOCAL = 1 << 2,   /* neither sent to agents nor echoed */
    OPT_NO_ENV = 1 << 3,  /* on the command line only */
    OPT_HIDDEN = 1 << 4,  /* left out of the help */
    OPT_REFUSED = 1 << 5, /* known, but refused by name; `help` says why */
    OPT_JOINS = 1 << 6,   /* a list: given again, the values are joined with a comma */
};

/* A table ends with a row whose name is NULL. */
struct opt_row {
    const char *name;
    enum opt_type type;
    const char *help;
    const char *value;        /* the placeholder in the help, if not the type's own */
    const char *fallback;     /* the default, as a user would type it */
    const char *fallback_key; /* is set to true when the default is used */
    const char *repeat_key;   /* is set to true when a value takes the place of an earlier one */
    double min, max;          /* a max of 0 means none */
    const char *choices;      /* separated by spaces */
    const char *aliases;      /* other long flags, separated by spaces */
    const char *env_aliases;  /* other variables, separated by spaces, the first set one winning */
    char letter;              /* a short flag */
    unsigned flags;
    const char *key; /* in parsed options, where other commands give the flag another type */
    /* Replaces the type's parser. Returns a new value, or NULL with `err` set. */
    json_t *(*parse)(const char *text, struct error *err);
};

/* A titled table. A command's list of groups ends with one whose rows are NULL. */
struct opt_group {
    const char *title;
    const struct opt_row *rows;
};

/*
 * Parses flags, then variables, then defaults, the first to give a value winning. Long flags are
 * never abbreviated, and may have one dash. Words that are not flags, and all words after "--",
 * go to `words`.
 */
int opt_parse(const struct opt_group *groups, char *const *argv, json_t *options,
              struct strlist *words, struct error *err);

/* A copy of `options` without those whose row has any of `flags`. */
json_t *opt_without(const struct opt_group *groups, const json_t *options, unsigned flags);

/* The row's key in parsed options. The caller frees it. */
char *opt_key(const struct opt_row *row);

/* The first row with this long flag or alias, or NULL. */
const struct opt_row *opt_find(const struct opt_group *groups, const char *name);

/* Appends the help for every group, within 100 columns. */
void opt_help(const struct opt_group *groups, struct text *out);
