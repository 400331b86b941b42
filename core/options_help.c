#include "core/options.h"

#include <string.h>

#define HELP_COLUMN 30
#define PAGE_WIDTH 100

static void add_flag(const struct opt_row *row, struct text *out)
{
    static const char *const placeholders[] = {
        [OPT_FLAG] = NULL,         [OPT_TEXT] = "TEXT",        [OPT_CHOICE] = "NAME",
        [OPT_COUNT] = "N",         [OPT_NUMBER] = "N",         [OPT_SIZE] = "SIZE",
        [OPT_RATE] = "RATE",       [OPT_OBJECT_SIZE] = "SIZE", [OPT_DURATION] = "TIME",
        [OPT_PERCENT] = "PERCENT",
    };
    size_t start = out->length;
    text_add(out, "  ");
    if (row->letter)
        text_printf(out, "-%c, ", row->letter);
    text_printf(out, "--%s", row->name);
    if (placeholders[row->type])
        text_printf(out, " %s", row->value ? row->value : placeholders[row->type]);
    size_t width = out->length - start;
    if (width >= HELP_COLUMN - 1)
        text_printf(out, "\n%*s", HELP_COLUMN - 1, "");
    else
        text_printf(out, "%*s", (int)(HELP_COLUMN - 1 - width), "");
}

static void add_row(const struct opt_row *row, struct text *out)
{
    AUTO_TEXT struct text help = {0};
    text_add(&help, row->help);
    if (row->choices)
        text_printf(&help, " [%s]", row->choices);
    if (row->fallback)
        text_printf(&help, " (default %s)", row->fallback);
    AUTO_STRLIST struct strlist words = {0};
    strlist_split(&words, help.data, " ");

    add_flag(row, out);
    size_t column = HELP_COLUMN - 1;
    for (size_t i = 0; i < words.count; i++) {
        size_t width = strlen(words.items[i]) + 1;
        if (column + width > PAGE_WIDTH) {
            text_printf(out, "\n%*s", HELP_COLUMN - 1, "");
            column = HELP_COLUMN - 1;
        }
        text_printf(out, " %s", words.items[i]);
        column += width;
    }
    text_add(out, "\n");
}

void opt_help(const struct opt_group *groups, struct text *out)
{
    const char *last_title = NULL;
    for (const struct opt_group *group = groups; group->rows; group++) {
        for (const struct opt_row *row = group->rows; row->name; row++) {
            if (row->flags & (OPT_HIDDEN | OPT_REFUSED) || opt_find(groups, row->name) != row)
                continue;
            if (!text_equal(last_title, group->title))
                text_printf(out, "\n%s:\n", group->title);
            last_title = group->title;
            add_row(row, out);
        }
    }
}
